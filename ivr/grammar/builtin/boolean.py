"""Yes or no."""

from ivr.grammar.builtin.wording import wording
from ivr.grammar.expression import Choice, constant
from ivr.grammar.rules import Rules
from ivr.grammar.words import keyed


def build(*_: object) -> Rules:
    keys = constant("answer", keyed("1"), "yes"), constant("answer", keyed("2"), "no")
    return Rules(wording("boolean", "{answer}"), Choice(keys), values=("yes", "no"))
