"""The rules of one file in a standard format, whichever format that is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ivr.errors import Place, Problem, SourceError, UserError
from ivr.grammar.expression import EMPTY, NOTHING, Expression, Garbage, Repeat, Rule, constant
from ivr.grammar.standard.semantics import TAG, interpret, parse_tag
from ivr.grammar.words import keyed, spoken
from ivr.source.text import Text

MAX_REPEAT = 1000

SPECIAL: dict[str, Expression] = {
    "NULL": EMPTY,
    "VOID": NOTHING,
    "GARBAGE": Repeat(Garbage(), 0, None),
}
_KEY_NAMES = {"star": "*", "pound": "#"}


@dataclass
class Reference:
    """A use of a rule, whose `stand_in` gets its body once every file has been read."""

    stand_in: Rule
    rule: Text | None  # None for the root
    uri: Text | None  # None for this file
    media_type: str | None
    user: Text  # the rule that it stands in


@dataclass(eq=False)
class RuleSet:
    path: Path
    media_type: str | None = None
    dtmf: bool = False
    base: str = ""
    tag_format: Text | None = None
    root: Text | None = None
    imports: list[Text] = field(default_factory=list)  # JSGF's: `file.rule` or `file.*`
    rules: dict[Text, Rule] = field(default_factory=dict)
    public: list[Text] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    named_in_tags: list[tuple[Text, Text]] = field(default_factory=list)  # the user, and the rule
    _defining: Text = field(init=False)

    def declare(self, mode: Text | None, language: Text | None) -> None:
        """SRGS's header."""
        if mode not in (None, "voice", "dtmf"):
            raise self.error(f"the mode is voice or dtmf, not {mode!r}")
        self.dtmf = mode == "dtmf"
        if not (self.dtmf or language):
            raise self.error("a voice grammar must declare its language, such as en-US")

    def define(self, name: Text, build: Callable[[], Expression], *, public: bool) -> None:
        if name in SPECIAL:
            raise name.error(f"{name} is a special rule, and cannot be defined")
        if name in self.rules:
            raise name.error(f"rule {name!r} is defined twice")
        self._defining = name
        self.rules[name] = Rule(str(name), build(), interpret)
        if public:
            self.public.append(name)

    def refer(
        self, rule: Text | None, uri: Text | None = None, media_type: str | None = None
    ) -> Expression:
        if uri is None and rule in SPECIAL:
            return SPECIAL[rule]
        stand_in = Rule("reference", NOTHING)
        self.references.append(Reference(stand_in, rule, uri, media_type, self._defining))
        return stand_in

    def refer_by_uri(self, uri: Text, media_type: str | None) -> Expression:
        file, _, rule = (Text(part, uri.place) for part in uri.partition("#"))
        return self.refer(rule or None, file or None, media_type)

    def tokens(self, text: Text) -> Expression:
        if self.dtmf:
            keys = "".join(_KEY_NAMES.get(key, key) for key in text.replace('"', " ").split())
            if keys.strip("0123456789*#ABCD"):
                raise text.error(f"{text.strip()!r} is not a key, and the mode is dtmf")
            return keyed(keys)
        try:
            return spoken(text.replace("_", " "))
        except UserError as error:
            raise text.error(str(error)) from None

    def tag(self, content: Text) -> Expression:
        tag, named = parse_tag(content, self.tag_format)
        self.named_in_tags += ((self._defining, name) for name in named)
        return constant(TAG, EMPTY, tag)

    def error(self, message: str) -> SourceError:
        return SourceError(Problem(Place(self.path), message))


def repeat(item: Expression, counts: Text) -> Expression:
    """`counts` is SRGS's: `3`, `1-3` or `1-`."""
    least, dash, most = counts.replace(" ", "").partition("-")
    most = most if dash else least
    if not least.isdecimal() or (most and not (most.isdecimal() and int(least) <= int(most))):
        raise counts.error(f"a repeat is written as 3, 1-3 or 1-, not as {counts!r}")
    if int(most or least) > MAX_REPEAT:
        raise counts.error(f"a repeat may count up to {MAX_REPEAT}")
    return Repeat(item, int(least), int(most) if most else None)
