"""Builds the MPNet sentence encoder as an int8 ONNX graph, from its safetensors."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

from ivr.models.embedder import MAX_TOKENS
from ivr.models.graph import CONTRIB, Checkpoint, GraphWriter, Weights

LAYERS = 12
_MIDDLE = slice(3, 8)  # these layers keep the wording, which the last one smooths away
_WIDTH = 768
_HEADS = 12
_HEAD_WIDTH = _WIDTH // _HEADS
_FIRST_POSITION = 2  # the rows before it are for padding


def convert(checkpoint: Path, target: Path, on_layer: Callable[[], None]) -> None:
    """Writes `target`, which takes sentences laid end to end, so that none needs padding.

    `members` has a row for each sentence, with ones at its tokens. The result is (2, sentences,
    width): each sentence's sum over the last layer, and over the middle ones.
    """
    with target.with_suffix(".weights").open("wb") as weights:
        graph = GraphWriter(weights)
        encoder = _Encoder(graph, Checkpoint(checkpoint))
        x, bias = encoder.embed("ids", "positions"), encoder.attention_bias("members")
        layers = []
        for layer in range(LAYERS):
            layers.append(x := encoder.block(x, f"encoder.layer.{layer}", bias))
            on_layer()
        views = (graph.op("Unsqueeze", y, [0]) for y in (x, graph.op("Sum", *layers[_MIDDLE])))
        sums = graph.op("MatMul", "members", graph.op("Concat", *views, axis=0))
    inputs = [
        helper.make_tensor_value_info("ids", TensorProto.INT64, ["tokens"]),
        helper.make_tensor_value_info("positions", TensorProto.INT64, ["tokens"]),
        helper.make_tensor_value_info("members", TensorProto.FLOAT, ["sentences", "tokens"]),
    ]
    graph.save(target, inputs, sums)


def _distance_buckets() -> NDArray[np.int64]:
    """For each query and key: exact up to 8 tokens apart, then logarithmic, and by direction."""
    ahead = np.arange(MAX_TOKENS) - np.arange(MAX_TOKENS)[:, None]
    distance = np.abs(ahead)
    far = 8 + (2 * np.log2(np.maximum(distance, 8) / 8)).astype(int)
    return np.asarray(16 * (ahead > 0) + np.where(distance < 8, distance, np.minimum(far, 15)))


class _Encoder:
    def __init__(self, graph: GraphWriter, checkpoint: Checkpoint) -> None:
        self._graph = graph
        self._tensor, self._pair = checkpoint.tensor, checkpoint.pair

    def _norm(self, x: str, name: str) -> str:
        return self._graph.op("LayerNormalization", x, *self._pair(name), axis=-1, epsilon=1e-5)

    def _linear(self, x: str, weight: Weights, bias: Weights) -> str:
        """Scales each token by itself, since a few have values that would swamp the others'."""
        op = self._graph.op
        peak = op("ReduceMax", op("Abs", x), [-1])
        x = self._graph.linear(op("Div", x, peak), weight, np.zeros_like(bias))
        return op("Add", op("Mul", x, peak), bias)

    def embed(self, ids: str, positions: str) -> str:
        op = self._graph.op
        words = self._tensor("embeddings.word_embeddings.weight").astype(np.float16)
        places = self._tensor("embeddings.position_embeddings.weight")[_FIRST_POSITION:]
        x = op("Cast", op("Gather", words, ids), to=TensorProto.FLOAT)
        x = op("Add", x, op("Gather", places[:MAX_TOKENS], positions))
        return self._norm(x, "embeddings.LayerNorm")

    def attention_bias(self, members: str) -> str:
        """By distance within a sentence, and a bar between sentences."""
        op = self._graph.op
        table = self._tensor("encoder.relative_attention_bias.weight")[_distance_buckets()]
        together = op("MatMul", op("Transpose", members), members)
        near = op("Slice", table.transpose(2, 0, 1), [0, 0], op("Shape", together), [1, 2])
        return op("Where", op("Greater", together, 0.0), near, -1e4)

    def block(self, x: str, name: str, bias: str) -> str:
        op = self._graph.op
        x = op("Add", x, self._attention(x, f"{name}.attention.attn", bias))
        x = self._norm(x, f"{name}.attention.LayerNorm")
        wide = self._linear(x, *self._pair(f"{name}.intermediate.dense"))
        narrow = self._linear(op("Gelu", wide, domain=CONTRIB), *self._pair(f"{name}.output.dense"))
        return self._norm(op("Add", x, narrow), f"{name}.output.LayerNorm")

    def _attention(self, x: str, name: str, bias: str) -> str:
        op, scale = self._graph.op, _HEAD_WIDTH**-0.5
        (q, q_bias), (k, k_bias), (v, v_bias) = (self._pair(f"{name}.{p}") for p in "qkv")
        x = self._linear(
            x, np.concatenate([q * scale, k, v]), np.concatenate([q_bias * scale, k_bias, v_bias])
        )
        x = op("Transpose", op("Reshape", x, [-1, 3 * _HEADS, _HEAD_WIDTH]), perm=[1, 0, 2])
        query, key, value = self._graph.ops("Split", 3, x, axis=0, num_outputs=3)
        affinity = op("Add", op("MatMul", query, op("Transpose", key, perm=[0, 2, 1])), bias)
        x = op("MatMul", op("Softmax", affinity, axis=-1), value)
        x = op("Flatten", op("Transpose", x, perm=[1, 0, 2]), axis=1)
        return self._linear(x, *self._pair(f"{name}.o"))
