"""Turns scores into confidence.

A grammar always has a best path, so every value competes with one more alternative: that the
caller said something else. Its score is that of the best path under no grammar, less an allowance
for the model's habit of misspelling what it hears.
"""

from collections.abc import Sequence

import numpy as np

_TEMPERATURE = 1.6
_ALLOWANCE = 3.5
_ALLOWANCE_PER_WORD = 1.2


def elsewhere(free_score: float, word_count: int) -> float:
    return free_score - _ALLOWANCE - _ALLOWANCE_PER_WORD * word_count


def confidences(scores: Sequence[float], rival: float) -> list[float]:
    scaled = np.array([*scores, rival]) / _TEMPERATURE
    return list(map(float, np.exp(scaled - np.logaddexp.reduce(scaled))[:-1]))
