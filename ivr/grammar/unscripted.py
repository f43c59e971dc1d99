"""What callers say around an answer: fillers, carrier phrases, repairs and negations."""

from collections.abc import Container

from ivr.grammar.expression import (
    Choice,
    Expression,
    Garbage,
    Match,
    Repeat,
    Rule,
    Sequence,
    Series,
    Value,
    constant,
    optional,
)
from ivr.grammar.words import exactly

#: Skipped anywhere, unless the grammar has a use for them.
FILLERS = ("uh", "um", "ah", "er", "erm", "hmm")

_INTERJECTIONS = "oh|well|so|okay|ok|yes|yeah|sure|alright|all right|hi|hello|just|please|actually"
_CARRIERS = (
    "it's|it is|that's|that is|that would be|it would be|that'd be|this is|it was|i think|i guess"
    "|i think it's|i said|i want|i need|i'd like|i would like|i'll take|i'll have|give me|can i get"
    "|can i have|let's do|let's say|let's see|let's go with|how about|make it|make that|maybe"
    "|probably|the number is|my number is|my account number is|my card number is"
    "|my name is|my date of birth is|my birthday is|i was born on|i'm calling about|i'm looking for"
    "|i'd like to speak to|i want to speak to|can i speak to|i'd like to talk to|i want to talk to"
)
_CLOSINGS = (
    "please|thanks|thank you|please thanks|please thank you|thank you very much|i think|i guess"
    "|i believe|would be great"
)
# Whatever came before one of these is withdrawn. The weaker cues must follow a whole answer.
_RESTARTS = "sorry|i mean|i meant|scratch that"
_REPAIRS = f"{_RESTARTS}|no|wait|actually|or rather|make that|make it|oh no|oh wait|oh sorry"
_NEGATIONS = (
    "not|no|i don't want|i do not want|i don't need|don't want|it's not|it isn't|anything but"
)

_CARRIER_COST = 2.5
_MAX_CUES = 3


def _any_of(phrases: str, openers: Container[str] = (), cost: float = _CARRIER_COST) -> Choice:
    """Leaves out the words that may open an answer: before digits, "oh" is a zero."""
    kept = [tuple(phrase.split()) for phrase in phrases.split("|") if phrase not in openers]
    return Choice(tuple(map(exactly, kept)), (cost,) * len(kept))


def repairable(item: Expression, openers: Container[str]) -> Expression:
    """`item`, perhaps corrected: "Tuesday, no, sorry, Wednesday"."""
    cues = Repeat(_any_of(_REPAIRS, openers), 1, _MAX_CUES)
    return Series(item, Sequence((cues, optional(_any_of("it's|i said")))))


def _answer(match: Match) -> Value | None:
    return None if match.parts[0].name == "negation" else match.parts[-1].value


def unscripted(answer: Expression, openers: Container[str]) -> Expression:
    """An utterance that holds `answer`. Its value is that of the last one said.

    A negated answer is in the language too, with no value, so that it outscores the bare answer.
    """
    withdrawn = Sequence((Repeat(Garbage(), 0, None), optional(_any_of("no|oh no"))))
    body = (
        optional(Sequence((withdrawn, _any_of(_RESTARTS, openers)))),
        Repeat(_any_of(_INTERJECTIONS, openers), 0, 2),
        optional(constant("negation", _any_of(_NEGATIONS, cost=0), True)),
        optional(_any_of(_CARRIERS)),
        optional(_any_of("the|my")),
        repairable(answer, openers),
        optional(_any_of(_CLOSINGS)),
    )
    return Rule("utterance", Sequence(body), _answer)
