"""Groups similar answers. It works in the background, since a page cannot wait for a model."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cached_property
from threading import Lock

import numpy as np
from rapidfuzz import fuzz, process

from ivr.console.atlas import Asked, Atlas
from ivr.console.review.doubts import Doubt
from ivr.dialog.questions import listed_values
from ivr.errors import UserError
from ivr.grammar.examples import Examples
from ivr.models import catalog, store
from ivr.models.embedder import Embedder, Vectors
from ivr.routing.preamble import without_courtesies
from ivr.server.server import in_background

_SAME_MEANING = 0.6  # the mean similarity to a group's members
_SAME_SPELLING = 85  # percent


class _ByMeaning:
    """For open questions."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._means: Vectors | None = None
        self._sizes: list[int] = []

    def group(self, doubt: Doubt) -> object:
        vector = self._embedder.embed([without_courtesies(doubt.text) or doubt.text])[0]
        count = len(self._sizes)
        if self._means is None or count == len(self._means):  # it grows by doubling
            room = np.zeros((count + 1, len(vector)), np.float32)
            self._means = room if self._means is None else np.vstack([self._means, room])
        similarities = self._means[: count + 1] @ vector
        similarities[count] = _SAME_MEANING  # the spare row starts a new group
        if (best := int(similarities.argmax())) == count:
            self._sizes.append(0)
        self._sizes[best] += 1
        self._means[best] += (vector - self._means[best]) / self._sizes[best]
        return best


class _BySpelling:
    """For menus. In meaning, "Tuesday" is close to "Thursday", and so is each to its opposite."""

    def __init__(self) -> None:
        self._leaders: dict[str, list[str]] = defaultdict(list)

    def group(self, doubt: Doubt) -> object:
        guess = str([best["value"] for best in doubt.nbest[:1] if not doubt.unmatched])
        leaders, text = self._leaders[guess], without_courtesies(doubt.text) or doubt.text
        near = process.extractOne(text, leaders, scorer=fuzz.ratio, score_cutoff=_SAME_SPELLING)
        if not near:
            leaders.append(text)
        return guess, near[0] if near else text


class _Apart:
    """For numbers, dates and names, where one word makes another value."""

    def group(self, doubt: Doubt) -> object:
        return doubt.text


class Grouper:
    """An answer stays in the group that it first joined, so the page holds still."""

    def __init__(self) -> None:
        self._methods: dict[Asked, _ByMeaning | _BySpelling | _Apart] = {}
        self._groups: dict[tuple[Asked, str], object] = {}
        self._work: Future[None] | None = None
        self._starting = Lock()

    def groups(
        self, doubts: Sequence[Doubt], atlas: Atlas, patience_s: float
    ) -> tuple[list[list[Doubt]], int]:
        """The largest first; and how many doubts stand alone only because they are not yet done."""
        with self._starting:
            if self._work and self._work.done():
                finished, self._work = self._work, None
                finished.result()
            if not self._work and (new := self._new(doubts)):
                self._work = in_background(lambda: self._group(new, atlas))
            working = [self._work] if self._work else []
        wait(working, patience_s)
        waiting, found = len(self._new(doubts)), defaultdict(list)
        for doubt in doubts:
            found[doubt.asked, self._groups.get((doubt.asked, doubt.text), doubt.text)].append(
                doubt
            )
        return sorted(found.values(), key=lambda g: -sum(len(d.turns) for d in g)), waiting

    def _new(self, doubts: Sequence[Doubt]) -> list[Doubt]:
        return [doubt for doubt in doubts if (doubt.asked, doubt.text) not in self._groups]

    def _group(self, doubts: Sequence[Doubt], atlas: Atlas) -> None:
        for doubt in doubts:
            if doubt.asked not in self._methods:
                self._methods[doubt.asked] = self._method(doubt.asked, atlas)
            self._groups[doubt.asked, doubt.text] = self._methods[doubt.asked].group(doubt)

    def _method(self, asked: Asked, atlas: Atlas) -> _ByMeaning | _BySpelling | _Apart:
        grammars = atlas.questions[asked].grammars if asked in atlas.questions else ()
        if any(isinstance(grammar, Examples) for grammar in grammars):
            with suppress(UserError):  # the model cannot be fetched
                return _ByMeaning(self._embedder)
        is_menu = grammars and all(listed_values(grammar) for grammar in grammars)
        return _BySpelling() if is_menu else _Apart()

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(store.folder(catalog.EMBEDDER))
