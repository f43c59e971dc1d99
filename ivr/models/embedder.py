"""Sentence embeddings."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from ivr.models.runtime import open_session, saturates

Vectors = NDArray[np.float32]  # a row of unit length for each sentence

MAX_TOKENS = 128  # in one pass, and so in one sentence
_SHARES = np.array([0.6, 0.4], np.float32)  # a vector's first half is meaning, its second wording


def similarities(rows: Vectors, columns: Vectors) -> tuple[Vectors, Vectors]:
    """Cosines in meaning alone, and overall.

    Wording tells close requests apart, but also makes any two with "I'd like to" look alike.
    """
    half = rows.shape[1] // 2
    meaning = rows[:, :half] @ columns[:, :half].T
    return meaning / _SHARES[0], meaning + rows[:, half:] @ columns[:, half:].T


class Embedder:
    def __init__(self, folder: Path) -> None:
        unsigned = saturates(folder / "probe.onnx")
        self._session = open_session(folder / "model.onnx", unsigned_weights=unsigned)
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

    def embed(self, sentences: Sequence[str]) -> Vectors:
        return np.concatenate([self._run(batch) for batch in self._batches(sentences)])

    def _batches(self, sentences: Sequence[str]) -> Iterator[list[list[int]]]:
        """Reading the weights is half the cost of a short sentence, so several share a pass."""
        batch: list[list[int]] = []
        for sentence in sentences:
            ids = list(self._tokenizer.encode(sentence).ids)
            if sum(map(len, batch)) + len(ids) > MAX_TOKENS:
                yield batch
                batch = []
            batch.append(ids)
        yield batch

    def _run(self, batch: list[list[int]]) -> Vectors:
        lengths = [len(ids) for ids in batch]
        inputs = {
            "ids": np.concatenate(batch),
            "positions": np.concatenate([np.arange(length) for length in lengths]),
            "members": np.eye(len(batch), dtype=np.float32).repeat(lengths, axis=1),
        }
        views = self._session.run(None, inputs)[0]
        views *= np.sqrt(_SHARES)[:, None, None] / np.linalg.norm(views, axis=2, keepdims=True)
        return np.hstack(views)
