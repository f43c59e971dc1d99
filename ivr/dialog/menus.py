"""Compiles `choices` and `always`, and finds those that clash."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ivr.dialog import schema
from ivr.dialog.model import Always, route_key
from ivr.dialog.scope import Scope
from ivr.grammar.choices import Option, menu
from ivr.grammar.expression import Choice, Expression, Repeat, Rule, Sequence, Word
from ivr.grammar.locale import Locale
from ivr.grammar.rules import Rules
from ivr.grammar.words import Words

_MAX_SENTENCES = 200  # of each choice, when looking for clashes
_REPEAT = (
    *("repeat", "repeat that", "please repeat", "please repeat that", "repeat the question"),
    *("say that again", "say again", "can you repeat that", "could you repeat that", "pardon"),
    *("can you say that again", "what was that"),
)
_BACK = ("go back", "please go back", "can i go back", "previous question", "previous menu")


@lru_cache(maxsize=8)
def commands(locale: Locale) -> Always:
    options = [Option("repeat", _REPEAT, "*"), Option("back", _BACK, None)]
    names = {"repeat": "repeat", "back": "back"}
    return Always(menu(options, locale), titles={"back": "go back"}, commands=names)


def compile_menu(scope: Scope, choices: Iterable[schema.Choice]) -> tuple[Rules, dict[str, str]]:
    """The grammar, and the words for each value."""
    options: list[Option] = []
    keys: set[str] = set()
    titles: dict[str, str] = {}
    owners: dict[Words, str] = {}
    for choice in choices:
        option = _option(choice)
        if choice.key and choice.key in keys:
            scope.problems.add(choice.key, f"two choices have the key {choice.key}")
        elif route_key(option.value) in titles:
            scope.problems.add(choice.name, f"two choices have the value {choice.name!r}")
        with scope.problems.gather(choice.name):
            sentences = _sentences(menu([option]).speech)
            clash = next((s for s in sentences if s in owners), None)
            if clash and route_key(option.value) not in titles:
                message = f"{' '.join(clash)!r} picks both {owners[clash]!r} and {choice.name!r}"
                scope.problems.add(choice.phrases[0], message)
            owners |= dict.fromkeys(sentences, str(option.value))
            plain = [str(p) for p in choice.phrases if not re.search(r"[(\[|+]", p)]
            named = [str(choice.value).replace("_", " ")] if choice.value else []
            said = [" ".join(sentence) for sentence in sentences[:1]]
            titles[route_key(option.value)] = [*plain, *named, *said, option.value][0]
            options.append(option)
        keys.add(choice.key or "")
    grammar = menu(options, scope.library.locale)
    scope.grammars[grammar] = None
    return grammar, titles


def compile_always(scope: Scope, entries: list[schema.Always]) -> Always | None:
    if not entries:
        return None
    grammar, titles = compile_menu(scope, entries)
    sound = [entry for entry in entries if entry.anywhere and route_key(entry.name) in titles]
    doing = {route_key(entry.name): str(entry.do) for entry in entries if entry.do}
    for title in titles.values():
        scope.words(title)
    return Always(grammar, menu(map(_option, sound)) if sound else None, titles, doing)


def _option(choice: schema.Choice) -> Option:
    return Option(str(choice.name), choice.phrases, choice.key)


def _sentences(node: Expression) -> list[Words]:
    """Some of what `node` matches, with the optional words left out first."""
    match node:
        case Word(text):
            return [(text,)]
        case Rule(_, body):
            return _sentences(body)
        case Repeat(item, least):
            return [()] * (not least) + _sentences(item)
        case Choice(items):
            return [sentence for item in items for sentence in _sentences(item)]
    found: list[Words] = [()]
    assert isinstance(node, Sequence)
    for item in node.items:
        endings = _sentences(item)[:_MAX_SENTENCES]
        found = [start + ending for start in found for ending in endings][:_MAX_SENTENCES]
    return found
