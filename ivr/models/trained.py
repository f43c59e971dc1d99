"""Keeps arrays trained from a site's files, so that the next start need not train them again."""

from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ivr.cache import cached

Arrays = Mapping[str, NDArray[Any]]


def trained(kind: str, content: object, train: Callable[[], Arrays]) -> Arrays:
    """The `repr` of `content` must hold all that `train` depends on."""

    def make() -> bytes:
        np.savez(packed := BytesIO(), allow_pickle=False, **train())
        return packed.getvalue()

    return dict(np.load(BytesIO(cached(kind, repr(content).encode(), make))))
