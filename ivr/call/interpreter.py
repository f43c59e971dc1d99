"""Makes sense of speech or text under a turn's grammars, for calls and commands alike."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ivr.grammar.answer import SURE, Answer, Completeness, Grammar, match_text
from ivr.grammar.examples import Examples
from ivr.grammar.rules import Rules
from ivr.models import catalog, store

if TYPE_CHECKING:
    from ivr.audio import Samples
    from ivr.models.embedder import Embedder
    from ivr.recognizer.recognizer import Recognizer
    from ivr.routing.router import Router


def models_for(grammars: Sequence[Grammar]) -> list[catalog.Model]:
    free_form = any(isinstance(grammar, Examples) for grammar in grammars)
    return [catalog.ACOUSTIC, catalog.EMBEDDER] if free_form else [catalog.ACOUSTIC]


class Interpreter:
    """Imports and loads each model when it is first needed, so that parsing text is quick."""

    def __init__(self) -> None:
        self._routers: WeakKeyDictionary[Examples, Router] = WeakKeyDictionary()

    @cached_property
    def _recognizer(self) -> "Recognizer":
        from ivr.models.acoustic import AcousticModel
        from ivr.recognizer.recognizer import Recognizer

        return Recognizer(AcousticModel(store.folder(catalog.ACOUSTIC)))

    @cached_property
    def _embedder(self) -> "Embedder":
        from ivr.models.embedder import Embedder

        return Embedder(store.folder(catalog.EMBEDDER))

    def router(self, examples: Examples) -> "Router":
        from ivr.routing.router import Router

        if examples not in self._routers:
            self._routers[examples] = Router(examples, self._embedder)
        return self._routers[examples]

    def prepare(self, grammars: Sequence[Grammar]) -> None:
        """Does all the slow work of hearing under `grammars`, so that no caller waits for it."""
        store.require(*models_for(grammars))
        for grammar in grammars:
            if isinstance(grammar, Examples):
                self.router(grammar)
        self._recognizer.prepare(_rules(grammars))

    def hear(
        self, samples: "Samples", grammars: Sequence[Grammar], confirmed: Sequence[str] = ()
    ) -> Answer:
        scores = self._recognizer.score(samples)
        if scores is None:
            return Answer()
        return self._route(self._recognizer.decode(scores, _rules(grammars)), grammars)

    def read(self, text: str, grammars: Sequence[Grammar]) -> Answer:
        return self._route(match_text(grammars, text.strip()), grammars)

    def _route(self, answer: Answer, grammars: Sequence[Grammar]) -> Answer:
        """Adds the labels of a free-form question, unless a rule has surely matched."""
        free_form = [grammar for grammar in grammars if isinstance(grammar, Examples)]
        if not free_form or not answer.text or (answer.match and answer.match.confidence >= SURE):
            return answer
        labels = [
            heard
            for examples in free_form
            for heard in self.router(examples).route(examples, [(answer.text, 1.0)])
        ]
        nbest = sorted([*answer.nbest[:1], *labels], key=lambda heard: -heard.confidence)
        return replace(answer, nbest=tuple(nbest), completeness=Completeness.EXTENDABLE)


def _rules(grammars: Sequence[Grammar]) -> list[Rules]:
    return [grammar for grammar in grammars if isinstance(grammar, Rules)]
