"""A grammar made of rules: one tree for speech, and one for keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from ivr.grammar.automaton import Automaton
from ivr.grammar.expression import NOTHING, Expression, Value
from ivr.grammar.locale import DEFAULT_LOCALE, Locale
from ivr.grammar.parser import Parser
from ivr.grammar.words import Words, readings

_LOOKAHEAD_STEPS = 300


class Language:
    """The sentences of one tree. Its root must yield one value."""

    def __init__(self, root: Expression) -> None:
        self.root = root
        self._parser = Parser(root)
        self.is_final = lru_cache(maxsize=256)(self._is_final)

    @cached_property
    def automaton(self) -> Automaton:
        return Automaton(self.root)

    def values(self, words: Words) -> list[Value]:
        """The distinct meanings of `words`, the preferred one first."""
        found: list[Value] = []
        for parse in self._parser.parse(words):
            if parse.parts[-1].value not in found:
                found.append(parse.parts[-1].value)
        return found

    def _is_final(self, words: Words) -> bool:
        """Whether nothing that could still be said would change the meaning."""
        longer = self.automaton.extensions(words, _LOOKAHEAD_STEPS)
        meaning = self.values(words)[:1]
        return longer is not None and all(self.values(more)[:1] == meaning for more in longer)


@dataclass(eq=False, repr=False)
class Rules:
    speech: Expression
    keys: Expression = NOTHING
    locale: Locale = DEFAULT_LOCALE
    kind: str | None = None  # the name of a built-in, or `table`
    secret: bool = False
    values: tuple[Value, ...] | None = None  # all that it can give, where that is a short list
    slots: Mapping[str, "Rules"] = field(default_factory=dict)  # each as a grammar of its own

    @cached_property
    def spoken(self) -> Language:
        return Language(self.speech)

    @cached_property
    def keyed(self) -> Language:
        return Language(self.keys)

    def parse(self, text: str) -> list[Value]:
        """The meanings of typed text, by the first reading of it that has any."""
        return next(filter(None, map(self.spoken.values, readings(text))), [])
