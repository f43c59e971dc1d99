"""Tags: literal text, and the everyday assignments of SISR 1.0. No script is ever run."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from operator import mul, sub
from typing import Any, NamedTuple

from lark import Lark, UnexpectedInput

from ivr.grammar.expression import Match, Value
from ivr.source.text import Text

TAG = "<tag>"

# `$`, `$$` and `$name` are the draft's spellings, which many older grammars keep.
_SCRIPT = r"""
start: ";"* (statement ";"*)*
statement: _out path OPERATOR sum | _out path PUSH sum ")"
_out: "out" | "$"
path: ("." NAME | "[" STRING "]")*
?sum: product | sum "+" product -> add | sum "-" product -> subtract
?product: atom | product "*" atom -> multiply
?atom: STRING -> literal | NUMBER -> literal | "true" -> true | "false" -> false | "(" sum ")"
    | "{" [_key ":" sum ("," _key ":" sum)*] "}" -> object | "new" "Object" "(" ")" -> object
    | "[" [sum ("," sum)*] "]" -> array | "new" "Array" "(" ")" -> array
    | "Number" "(" sum ")" -> number | "parseFloat" "(" sum ")" -> number
    | "parseInt" "(" sum ["," "10"] ")" -> integer
    | "String" "(" sum ")" -> string | atom _TO_STRING -> string
    | _out path -> out | _rule path -> rule
    | "meta" "." NAME ["(" ")"] "." "text" -> text
_rule: "rules" "." NAME ["(" ")"] | "rules" "[" STRING "]" | DRAFT_RULE
_key: NAME | STRING
DRAFT_RULE.2: /\$(\$|[^\W\d]\w*)/
OPERATOR: "=" | "+="
PUSH.2: ".push("
_TO_STRING.2: ".toString()"
NAME: /[^\W\d]\w*/
STRING: /"([^"\\\n]|\\[\\'"nt])*"|'([^'\\\n]|\\[\\'"nt])*'/
NUMBER: /-?((0|[1-9]\d*)(\.\d+)?|\.\d+)/
%ignore /\s+|\/\/[^\n]*|\/\*[\s\S]*?\*\//
"""
_LOOKS_LIKE_SCRIPT = re.compile(
    r"\s*(/[*/]|var\s|if\s*\(|[\w$.\[\]'\"]+\s*\+?=|[\w.]+\(.*\);|(out|\$)[.\[])"
)
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "subtract": sub,
    "multiply": mul,
    "number": float,
    "integer": int,
}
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


def parse_tag(content: Text, tag_format: Text | None) -> tuple[Tag, list[Text]]:
    """The tag, and the rules that it names."""
    if len(content) > _MAX_CHARACTERS:
        raise content.error(f"a tag may have at most {_MAX_CHARACTERS} characters")
    declared = (tag_format or "").strip()
    if declared.endswith("literals") or not (
        declared == "semantics/1.0" or _LOOKS_LIKE_SCRIPT.match(content)
    ):
        return (lambda scope: _assign(scope, [], content.strip())), []
    try:
        tree = _parser().parse(content)
    except UnexpectedInput:
        script = " ".join(content.split())
        raise content.error(f"cannot use the script {script!r}: tags may be {_SUPPORTED}") from None

    def run(scope: _Scope) -> None:
        for statement in tree.children:
            path, operator, expression = statement.children  # type: ignore[union-attr]
            value = _evaluate(expression, scope)
            if operator == "+=":
                before = _follow(scope.out, path)
                value = _add(None if before == {} else before, value)
            elif operator != "=" and value is not None:
                before = _follow(scope.out, path)
                value = [*(before if isinstance(before, list) else ()), value]
            _assign(scope, _names(path), value)

    named = (_name(node.children[0]) for node in tree.find_data("rule"))
    return run, [Text(name, content.place) for name in named if name != "latest"]


def _name(token: Any) -> str:
    if token.type == "STRING":
        return str(ast.literal_eval(token))
    return "latest" if token == "$$" else str(token).removeprefix("$")


def _names(path: Any) -> list[str]:
    return list(map(_name, path.children))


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


def _calculate(operation: Callable[..., float], operands: list[Value]) -> Value:
    """Text that holds a number counts as one, as in ECMAScript."""
    with suppress(TypeError, ValueError, OverflowError):
        result = float(operation(*map(float, operands)))
        return int(result) if result == int(result) else result
    return None


def _evaluate(node: Any, scope: _Scope) -> Value:
    parts = node.children
    match node.data:
        case "literal":
            return ast.literal_eval(parts[0])
        case "true" | "false":
            return node.data == "true"
        case "add":
            return _add(*(_evaluate(part, scope) for part in parts))
        case "string":
            return None if (value := _evaluate(parts[0], scope)) is None else str(value)
        case "array":
            return [value for part in parts if (value := _evaluate(part, scope)) is not None]
        case operation if operation in _ARITHMETIC:
            return _calculate(_ARITHMETIC[operation], [_evaluate(part, scope) for part in parts])
        case "object":
            return {
                _name(k): _evaluate(v, scope) for k, v in zip(parts[::2], parts[1::2], strict=True)
            }
        case "out":
            return _follow(scope.out, parts[0])
        case "rule":
            return _follow(scope.rules.get(_name(parts[0])), parts[1])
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
