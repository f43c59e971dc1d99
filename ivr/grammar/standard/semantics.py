"""Tags: literal text, and the everyday assignments of SISR 1.0. No script is ever run."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, UnexpectedInput

from ivr.grammar.expression import Match, Value
from ivr.source.text import Text

TAG = "<tag>"

_SCRIPT = r"""
start: ";"* (statement ";"*)*
statement: "out" path OPERATOR sum
path: ("." NAME)*
?sum: product | sum "+" product -> add
?product: atom | product "*" atom -> multiply
?atom: STRING -> literal | NUMBER -> literal | "true" -> true | "false" -> false | "(" sum ")"
    | "{" [NAME ":" sum ("," NAME ":" sum)*] "}" -> object | "new" "Object" "(" ")" -> object
    | "out" path -> out | "rules" "." NAME ["(" ")"] path -> rule
    | "meta" "." NAME ["(" ")"] "." "text" -> text
OPERATOR: "=" | "+="
NAME: /[^\W\d]\w*/
STRING: /"([^"\\\n]|\\[\\'"nt])*"|'([^'\\\n]|\\[\\'"nt])*'/
NUMBER: /-?(0|[1-9]\d*)(\.\d+)?/
%ignore /\s+|\/\/[^\n]*/
"""
_LOOKS_LIKE_SCRIPT = re.compile(r"\s*(var\s|if\s*\(|[\w$.\[\]'\"]+\s*\+?=|[\w.]+\(.*\);)")
_MAX_CHARACTERS = 2000
_SUPPORTED = 'literal text, and assignments such as out="x" or out.city=rules.city'


class Result(NamedTuple):
    value: Value
    tagged: bool  # otherwise the value is only the words


@dataclass
class _Scope:
    text: dict[str, str]
    out: Value = field(default_factory=dict)
    rules: dict[str, Value] = field(default_factory=dict)
    assigned: bool = False


Tag = Callable[[_Scope], None]


@cache
def _parser() -> Lark:
    return Lark(_SCRIPT, parser="lalr", maybe_placeholders=False)


def parse_tag(content: Text, tag_format: Text | None) -> Tag:
    if len(content) > _MAX_CHARACTERS:
        raise content.error(f"a tag may have at most {_MAX_CHARACTERS} characters")
    declared = (tag_format or "").strip()
    if declared.endswith("literals") or not (
        declared == "semantics/1.0" or _LOOKS_LIKE_SCRIPT.match(content)
    ):
        return lambda scope: _assign(scope, [], content.strip())
    try:
        statements = _parser().parse(content).children
    except UnexpectedInput:
        script = " ".join(content.split())
        raise content.error(f"cannot use the script {script!r}: tags may be {_SUPPORTED}") from None

    def run(scope: _Scope) -> None:
        for statement in statements:
            path, operator, expression = statement.children  # type: ignore[union-attr]
            value = _evaluate(expression, scope)
            if operator == "+=":
                value = _add(_follow(scope.out, path) or None, value)
            _assign(scope, _names(path), value)

    return run


def _names(path: Any) -> list[str]:
    return list(map(str, path.children))


def _follow(value: Value, path: Any) -> Value:
    for name in _names(path):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _with(value: Value, names: list[str], new: Value) -> Value:
    """A copy, since other parses share the original."""
    if not names:
        return new
    members = value if isinstance(value, dict) else {}
    return {**members, names[0]: _with(members.get(names[0]), names[1:], new)}


def _assign(scope: _Scope, names: list[str], value: Value) -> None:
    if value is not None:  # an optional rule that was not said
        scope.out, scope.assigned = _with(scope.out, names, value), True


def _add(left: Value, right: Value) -> Value:
    if left is None or right is None:
        return right if left is None else left
    numbers = isinstance(left, int | float) and isinstance(right, int | float)
    return left + right if numbers else f"{left}{right}"


def _multiply(left: Value, right: Value) -> Value:
    with suppress(TypeError, ValueError):
        product = float(left) * float(right)
        return int(product) if product.is_integer() else product
    return None


def _evaluate(node: Any, scope: _Scope) -> Value:
    parts = node.children
    match node.data:
        case "literal":
            return ast.literal_eval(parts[0])
        case "true" | "false":
            return node.data == "true"
        case "add" | "multiply":
            operands = (_evaluate(part, scope) for part in parts)
            return (_add if node.data == "add" else _multiply)(*operands)
        case "object":
            return {
                str(k): _evaluate(v, scope) for k, v in zip(parts[::2], parts[1::2], strict=True)
            }
        case "out":
            return _follow(scope.out, parts[0])
        case "rule":
            return _follow(scope.rules.get(parts[0]), parts[1])
    return scope.text.get(parts[0])


def interpret(match: Match) -> Result:
    """A rule's value: from its tags, else from the last rule in it with tags, else its words."""
    scope = _Scope({"current": _text(match.words)})
    default = Result(scope.text["current"], tagged=False)
    for part in match.parts:
        if part.name == TAG:
            part.value(scope)
        else:
            scope.rules[part.name] = scope.rules["latest"] = part.value.value
            words = match.words[part.start - match.start : part.end - match.start]
            scope.text[part.name] = scope.text["latest"] = _text(words)
            default = part.value if part.value.tagged else default
    return Result(scope.out, tagged=True) if scope.assigned else default


def _text(words: tuple[str, ...]) -> str:
    are_keys = all(len(word) == 1 and not word.islower() for word in words)
    return ("" if are_keys else " ").join(words)
