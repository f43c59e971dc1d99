"""Keeps the graphs of a site's grammars on disk, by their content."""

from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np

from ivr.cache import cached
from ivr.grammar.rules import Rules
from ivr.models import catalog
from ivr.recognizer.fst import Arcs
from ivr.recognizer.graph import SearchGraph, TokenTrie, compile_graph


@cache
def _compiler_version() -> bytes:
    """Any change to the code that makes graphs outdates them."""
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("recognizer/*.py"), *package.glob("pronunciation/*.py")])
    return b"".join(map(Path.read_bytes, sources)) + catalog.ACOUSTIC.folder.encode()


def stored_graph(grammar: Rules, trie: TokenTrie) -> SearchGraph:
    automaton, locale = grammar.heard.automaton, grammar.locale

    def make() -> bytes:
        graph, content = compile_graph(automaton, locale.pronouncer, trie), BytesIO()
        np.savez(content, *graph.tokens, *graph.words, *graph.joins, graph.start, graph.final_cost)
        return content.getvalue()

    key = (
        _compiler_version()
        + repr((automaton.arcs, automaton.loops, dict(locale.pronunciations))).encode()
    )
    with np.load(BytesIO(cached("graphs", key, make))) as saved:
        arrays = list(saved.values())
    tokens, words, joins = (Arcs(*arrays[start : start + 4]) for start in (0, 4, 8))
    return SearchGraph(tokens, words, joins, int(arrays[-2]), arrays[-1])
