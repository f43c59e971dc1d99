"""The three formats in the style of BNF: SRGS's ABNF, JSGF and IBM ViaVoice."""

import re
from functools import cache, partial
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedInput

from ivr.errors import Place, Problem, SourceError
from ivr.grammar.expression import Expression, Repeat, optional, sequence, weighted
from ivr.grammar.notation import MAX_NESTING
from ivr.grammar.standard.ruleset import RuleSet, repeat
from ivr.source.text import Text, read_text

_SHARED = r"""
choice: sequence ("|" sequence)*
sequence: WEIGHT? item+
?item: atom | item MARK -> marked
?group: WORD -> words | QUOTED -> words | "(" ")" -> empty
    | "(" choice ")" | "[" choice "]" -> optional
WEIGHT: /\/\s*\d*\.?\d+\.?\s*\//
%ignore /\s+|\/\/[^\n]*|\/\*(.|\n)*?\*\//
"""
_SYNTAXES = {
    "abnf": r"""
        start: HEADER (declaration ";")* rule*
        declaration: KEYWORD (WORD | STRING | NAME | URI)* | TAG
        STRING.2: /"[^"]*"|'[^']*'/
        rule: SCOPE? NAME "=" choice ";"
        ?atom: group | NAME -> reference | "$" URI -> uri | TAG -> tag
        HEADER: /#ABNF 1\.0( [\w-]+)?;[ \t]*(?=\r?\n)/
        KEYWORD: /(language|mode|root|tag-format|base|lexicon|meta|http-equiv)\b/
        SCOPE.2: /(public|private)(?=\s*\$[\w.-]+\s*=)/
        NAME: /\$\w[\w.-]*/
        URI: /<[^<>\s]*>(~<[^<>\s]*>)?/
        MARK: /<\s*\d[^<>]*>|![A-Za-z][\w-]*/
        TAG: /\{!\{(.|\n)*?\}!\}|\{(?!!\{)[^}]*\}/
        WORD: /[^\s;=|*+?<>()\[\]{}\/"$!]+/
        QUOTED: /"[^"]*"/
    """,
    "jsgf": r"""
        start: HEADER "grammar" WORD ";" imported* rule*
        imported: "import" NAME ";"
        rule: SCOPE? NAME "=" choice ";"
        ?atom: group | NAME -> reference | TAG -> tag
        HEADER: /#JSGF\s+[Vv]1\.0[^;\n]*;/
        SCOPE: "public"
        NAME: /<[^<>\s]+>/
        MARK: "*" | "+"
        TAG: /\{([^}\\]|\\.)*\}/
        WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
        QUOTED: /"([^"\\]|\\.)*"/
    """,
    "viavoice": r"""
        start: rule*
        rule: NAME ("=" | "::=") choice "."
        ?atom: group | NAME -> reference | TAG -> tag
        NAME: /<<[^<>]+>>|<[^<>]+>/
        MARK: "?" | "*" | "+"
        TAG: /:\s*("[^"]*"|-?\w+)/
        WORD: /[^\s;=|*+?<>()\[\]{}\/".:]+/
        QUOTED: /"[^"]*"/
        %ignore /;[^\n]*/
    """,
}
_MARKS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_ONCE_ONLY = ("language", "mode", "root", "tag-format", "base")


@cache
def _parser(syntax: str) -> Lark:
    return Lark(_SHARED + re.sub(r"\n +", "\n", _SYNTAXES[syntax]), parser="lalr")


def read_bnf(path: Path) -> RuleSet:
    text = "\n".join(read_text(path).splitlines()) + "\n"
    syntax = {".gram": "abnf", ".jsgf": "jsgf", ".bnf": "viavoice"}[path.suffix.lower()]
    syntax = "jsgf" if text.startswith("#JSGF") else syntax  # PocketSphinx names these .gram
    rules = RuleSet(path, "application/srgs" if syntax == "abnf" else None)
    try:
        tree = _parser(syntax).parse(text)
    except UnexpectedInput as error:
        place = Place(path, max(error.line, 1), max(error.column, 1))
        raise SourceError(Problem(place, _mistake(text, syntax, error))) from None
    _Reader(rules, syntax).read([part for part in tree.children if not isinstance(part, Token)])
    return rules


def _mistake(text: str, syntax: str, error: UnexpectedInput) -> str:
    if not error.pos_in_stream and syntax != "viavoice":
        return f"the first line must be {'#ABNF 1.0;' if syntax == 'abnf' else '#JSGF V1.0;'}"
    ending = "." if syntax == "viavoice" else ";"
    if getattr(getattr(error, "token", None), "type", None) == "$END":
        return f"the last rule does not end with {ending!r}"
    found = text[error.pos_in_stream :].split()[0]
    hint = f"; does the rule before end with {ending!r}?" if found[0] == "=" else ""
    return f"unexpected {found!r}{hint}"


class _Reader:
    def __init__(self, rules: RuleSet, syntax: str) -> None:
        self._rules = rules
        self._syntax = syntax

    def _text(self, token: Token, content: str) -> Text:
        return Text(content, Place(self._rules.path, token.line or 1, token.column or 1))

    def _name(self, token: Token) -> Text:
        return self._text(token, token.strip("$<>").strip())

    def read(self, statements: list[Any]) -> None:
        rules = self._rules
        if self._syntax == "abnf":
            self._declare([part.children for part in statements if part.data == "declaration"])
        rules.imports = [self._name(s.children[0]) for s in statements if s.data == "imported"]
        for *scope, name, body in (part.children for part in statements if part.data == "rule"):
            public = scope == ["public"] or self._syntax == "viavoice"
            rules.define(self._name(name), partial(self._expansion, body, 0), public=public)
            # ViaVoice's root is in double brackets, or else the first rule.
            if self._syntax == "viavoice" and (name.startswith("<<") or not rules.root):
                rules.root = self._name(name)

    def _declare(self, declarations: list[list[Token]]) -> None:
        found: dict[str, Text] = {}
        for keyword, *values in declarations:
            if keyword in _ONCE_ONLY:
                if keyword in found or len(values) != 1:
                    raise self._name(keyword).error(f"{keyword} is declared once, with one value")
                found[keyword] = self._name(values[0])
            elif keyword == "meta" and values and values[0].strip("'\"") == "base":
                self._rules.base = values[-1].strip("'\"")
        self._rules.declare(found.get("mode"), found.get("language"))
        self._rules.root, self._rules.tag_format = found.get("root"), found.get("tag-format")
        self._rules.base = found.get("base", self._rules.base)

    def _expansion(self, tree: Any, depth: int) -> Expression:
        first = tree.children[0] if tree.children else None
        if depth > 2 * MAX_NESTING:
            raise self._rules.error(f"brackets are nested more than {MAX_NESTING} deep")
        match tree.data:
            case "choice":
                return weighted(self._alternative(child.children, depth) for child in tree.children)
            case "optional":
                return optional(self._expansion(first, depth + 1))
            case "marked":
                return self._marked(self._expansion(first, depth + 1), tree.children[1])
        return self._leaf(tree.data, first) if first else sequence([])

    def _alternative(self, items: list[Any], depth: int) -> tuple[Expression, float]:
        weight = float(items.pop(0).strip("/")) if isinstance(items[0], Token) else 1.0
        return sequence(self._expansion(item, depth + 1) for item in items), weight

    def _marked(self, item: Expression, mark: Token) -> Expression:
        if mark in _MARKS:
            return Repeat(item, *_MARKS[mark])
        if mark.startswith("!"):  # a language, and the recognizer has only one
            return item
        return repeat(item, self._text(mark, mark.strip("<>").partition("/")[0]))

    def _leaf(self, kind: str, token: Token) -> Expression:
        if kind == "words":
            return self._rules.tokens(self._text(token, token))
        if kind == "reference":
            return self._rules.refer(self._name(token))
        if kind == "uri":
            uri, _, media_type = token[1:-1].partition(">~<")
            return self._rules.refer_by_uri(self._text(token, uri), media_type or None)
        if self._syntax == "viavoice":
            content = token[1:].strip().strip('"')
        else:
            content = token[3:-3] if token.startswith("{!{") else token[1:-1]
        return self._rules.tag(self._text(token, content))
