"""The parser and the automaton come from one tree, and must accept what a regex of it does."""

import re
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from ivr.grammar.automaton import FINAL, Automaton
from ivr.grammar.expression import Choice, Repeat, Sequence, Word
from ivr.grammar.parser import Parser

trees = st.recursive(
    st.sampled_from("ab").map(Word),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map(tuple).map(Sequence),
        st.lists(inner, min_size=1, max_size=9).map(tuple).map(Choice),
        st.builds(Repeat, inner, st.integers(0, 2), st.sampled_from([2, 3, None])),
    ),
    max_leaves=12,
)
SENTENCES = [words for length in range(1, 5) for words in product("ab", repeat=length)]


def regex(node):
    match node:
        case Word(text):
            return text
        case Sequence(items):
            return "".join(map(regex, items))
        case Choice(items):
            return f"(?:{'|'.join(map(regex, items))})"
        case Repeat(item, least, most):
            return f"(?:{regex(item)}){{{least},{most or ''}}}"


@given(trees)
def test_all_three_agree(tree):
    parser, automaton, pattern = Parser(tree), Automaton(tree), re.compile(regex(tree))
    for words in SENTENCES:
        accepted = bool(pattern.fullmatch("".join(words)))
        assert bool(parser.parse(words)) == accepted
        assert (FINAL in automaton.after(words)) == accepted
