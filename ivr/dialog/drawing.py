"""Draws a dialog's graph, in the languages of Graphviz and Mermaid."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from textwrap import shorten, wrap

from ivr.dialog.graph import Edge, Graph
from ivr.errors import UserError

_SHAPES = {
    "ask": 'shape=box style="rounded,filled" fillcolor="#dbeafe"',
    "http": 'shape=cylinder style=filled fillcolor="#fef3c7"',
    "transfer": 'shape=box style=filled fillcolor="#dcfce7"',
    "dialog": "shape=box3d",
    "hangup": 'shape=box style=filled fillcolor="#e5e7eb"',
    "any": "shape=plaintext",
}
_SHAPES |= {"form": _SHAPES["ask"], "record": _SHAPES["ask"], "return": _SHAPES["hangup"]}
_STYLES = {
    "failed": 'style=dashed color="#b91c1c"',
    "always": "style=dotted",
    "dialog": "style=bold",
}
_PICTURES = (".svg", ".png", ".pdf")


def _simplified(graph: Graph) -> tuple[dict[str, tuple[str, list[str]]], list[Edge]]:
    """Nodes with their kind and lines, and edges. What many states share is drawn once."""
    nodes = {}
    for name, state in graph.states.items():
        detail = wrap(shorten(state.says, 80, placeholder="..."), 30)
        nodes[name] = (
            state.kind,
            [name, *detail, *([f"{state.kind}: {state.target}"] if state.target else [])],
        )
    labels: dict[tuple[str, str, str], dict[str, None]] = {}
    for edge in graph.edges:
        source = edge.source
        if edge.common:
            flow = source[: source.rfind("/") + 1]
            source = f"{flow}(any {'question' if edge.kind == 'always' else 'failure'})"
            nodes[source] = "any", [source]
        label = edge.label or ("failed" if edge.kind == "failed" else "")
        labels.setdefault((source, edge.target, edge.kind), {})[label] = None
    return nodes, [
        Edge(*key, shorten(", ".join(filter(None, texts)), 60, placeholder="..."))
        for key, texts in labels.items()
    ]


def _dot(graph: Graph) -> Iterator[str]:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    nodes, edges = _simplified(graph)
    yield "digraph dialog {"
    yield '  node [shape=box fontname="Helvetica" fontsize=11]'
    yield '  edge [fontname="Helvetica" fontsize=9]'
    yield f'  "(start)" [shape=point width=0.15]; "(start)" -> {quoted(graph.start)}'
    for name, (kind, lines) in nodes.items():
        yield f"  {quoted(name)} [label={quoted(chr(10).join(lines))} {_SHAPES.get(kind, '')}]"
    for edge in edges:
        ends = f"{quoted(edge.source)} -> {quoted(edge.target)}"
        yield f"  {ends} [label={quoted(edge.label)} {_STYLES.get(edge.kind, '')}]"
    yield "}"


def _mermaid(graph: Graph) -> Iterator[str]:
    def escaped(text: str) -> str:
        return "".join(f"#{ord(c)};" if c in '"#&<>`|' else c for c in text)

    nodes, edges = _simplified(graph)
    ids = {name: f"s{number}" for number, name in enumerate(nodes)}
    yield f"flowchart TD\n  begin((start)) --> {ids[graph.start]}"
    for name, (_, lines) in nodes.items():
        yield f'  {ids[name]}["{"<br>".join(map(escaped, lines))}"]'
    for edge in edges:
        arrow = "-->" if edge.kind in ("goto", "dialog") else "-.->"
        label = f'|"{escaped(edge.label)}"|' if edge.label else ""
        yield f"  {ids[edge.source]} {arrow}{label} {ids[edge.target]}"


def _json(graph: Graph) -> Iterator[str]:
    yield json.dumps(asdict(graph), indent=2, default=str, ensure_ascii=False)


FORMATS = {"dot": _dot, "mermaid": _mermaid, "json": _json}


def draw(graph: Graph, language: str) -> str:
    return "\n".join(FORMATS[language](graph)) + "\n"


def save(graph: Graph, path: Path, language: str | None) -> None:
    """A picture, or else text; by default the file's ending says which."""
    ending = path.suffix.lower()
    if ending not in _PICTURES:
        usual = {".mmd": "mermaid", ".json": "json"}.get(ending, "dot")
        path.write_text(draw(graph, language or usual), "utf-8")
        return
    try:
        done = subprocess.run(
            ["dot", f"-T{ending[1:]}"], input=draw(graph, "dot").encode(), capture_output=True
        )
    except FileNotFoundError:
        raise UserError("a picture needs Graphviz; install it, or use --format mermaid") from None
    if done.returncode:
        raise UserError(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    path.write_bytes(done.stdout)
