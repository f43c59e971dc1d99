"""Sentence embeddings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from ivr.models.runtime import open_session

_MAX_TOKENS = 128


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / "model.onnx")
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

    def embed(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each sentence."""
        means = np.stack([self._mean(sentence) for sentence in sentences])
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True), np.float32)

    def _mean(self, sentence: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(sentence).ids])
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return np.asarray(self._session.run(None, inputs)[0][0].mean(axis=0))
