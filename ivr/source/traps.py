"""Explains the lines that YAML does not read as people mean them."""

import json
import re
from pathlib import Path

import yaml

from ivr.errors import Place, Problem

BRACES = "put text that starts with { or [ in quotes"

_ENTRY = re.compile(r"""(\s*(?:- +)*(?:(?P<key>[\w.+-]+|"[^"]*"): +)?)(?P<value>\S.*?)\s*""")
_SIGN = re.compile(r"(\b\w+): +([*#][\d*#]*)(?=\s*(?:[,}]|$|\s#))")
_INLINE_TEMPLATE = re.compile(
    r"(?:(?<=: )|(?<=\[))((?:[^\"'{}\[\],:]|:(?! ))*\{\{.*?\}\}[^\"{},\]]*)"
)


def hash_key(key: str) -> str:
    return f'# starts a comment in YAML; write {key}: "#"'


def mend(path: Path, lines: list[str], suspects: list[int]) -> list[Problem]:
    """Puts right the trap on or just above a suspect line, so that reading can go on."""
    near = dict.fromkeys([*suspects, *(number - 1 for number in suspects)])
    for number in (n for n in near if 0 <= n < len(lines)):
        line = lines[number]
        if re.match(r" *\t", line):
            return _untab(path, lines)
        if line.startswith("```"):
            lines[number] = ""
            return [Problem(Place(path, number + 1), "this line is Markdown, not YAML; remove it")]
        if found := _trap(line):
            start, end, message = found
            lines[number] = line[:start] + json.dumps(line[start:end]) + line[end:]
            return [Problem(Place(path, number + 1, start + 1), message)]
    return []


def advice(error: yaml.MarkedYAMLError) -> str:
    problem = error.problem or ""
    if "quoted scalar" in (error.context or "") and error.context_mark:
        if "escape" in problem:
            return "; inside double quotes, write \\ as \\\\"
        return f"; the quote on line {error.context_mark.line + 1} is never closed"
    if re.search("expected key|expected '-'|mapping values", problem):
        return "; check the indentation, and the colon after each key"
    return ""


def _untab(path: Path, lines: list[str]) -> list[Problem]:
    problems, above = [], ""
    only_tabs = not any(line.startswith(" ") for line in lines)
    for number, line in enumerate(lines):
        if indent := re.match(r" *\t\s*(?=\S)", line):
            # Among spaces, only the line above shows how wide a tab was meant to be.
            width = len(above) - len(above.lstrip()) + 2 * above.rstrip().endswith(":")
            lines[number] = " " * (2 * len(indent[0]) if only_tabs else width) + line.lstrip()
            place = Place(path, number + 1, line.index("\t") + 1)
            problems.append(Problem(place, "YAML cannot be indented with tabs; use spaces"))
        above = lines[number] if line.strip() else above
    return problems


def _trap(line: str) -> tuple[int, int, str] | None:
    """The span of `line` that needs quotes, and why."""
    if sign := _SIGN.search(line):
        key, value = sign.groups()
        why = (
            hash_key(key)
            if value[0] == "#"
            else f'* starts an alias in YAML; write {key}: "{value}"'
        )
        return *sign.span(2), why
    entry = _ENTRY.fullmatch(line)
    if not entry or _reads(entry["value"]):
        return None
    value, (start, end) = entry["value"], entry.span("value")
    if re.match(r"\[|\{(?![{%])", value):
        inner = _INLINE_TEMPLATE.search(line, start)
        if not inner or line.count('"', 0, inner.start()) % 2:
            return None
        value, (start, end) = inner[1], inner.span(1)
        why = "inside { } or [ ], text with {{ needs quotes"
    elif value.startswith(("{{", "{%")):
        why = f"text that starts with {value[:2]} needs quotes"
    elif value[0] in "*@%`":
        why = f"text that starts with {value[0]} needs quotes"
    elif entry["key"] and value[0] not in "\"'" and re.search(r":(\s|$)", value):
        why = "text with a colon needs quotes"
    else:
        return None
    return start, end, f"{why}; write {json.dumps(value, ensure_ascii=False)}"


def _reads(value: str) -> bool:
    try:
        list(yaml.parse(f"key: {value}", yaml.CBaseLoader))
    except yaml.YAMLError:
        return False
    return not re.match(r"\{\{|[\[{][^\"']*\{\{", value)
