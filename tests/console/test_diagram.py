from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivr.console.atlas import graph_names
from ivr.console.diagram import draw
from ivr.console.layout import NODE_HEIGHT, NODE_WIDTH, lay_out
from ivr.site.example import examples
from ivr.site.site import load_site

NODES = tuple("abcdefg")


@given(st.sets(st.permutations(NODES).map(lambda names: (names[0], names[1])), max_size=14))
def test_any_graph_is_laid_out_with_no_box_on_another(links):
    layout = lay_out(NODES, tuple((link, 40) for link in sorted(links)))
    for (x0, y0), (x1, y1) in combinations(layout.centres.values(), 2):
        assert abs(x0 - x1) > NODE_WIDTH or abs(y0 - y1) > NODE_HEIGHT
    assert all(0 < x < layout.width and 0 < y < layout.height for x, y in layout.centres.values())
    for link in links:
        points = layout.routes[link].points
        for node, (x, y) in zip(link, (points[0], points[-1]), strict=True):
            assert abs(x - layout.centres[node][0]) < NODE_WIDTH / 2
            assert abs(y - layout.centres[node][1]) == NODE_HEIGHT / 2


@pytest.mark.parametrize("site", examples().values(), ids=examples())
def test_every_state_of_an_example_is_drawn(site):
    for dialog in load_site(site).distinct_dialogs:
        assert {box.name for box in draw(dialog, {}, {}).boxes} >= set(dialog.graph.states)


def test_calls_that_leave_a_shared_flow_count_on_the_edge_of_the_state_that_used_it():
    dialog = load_site(examples()["utility"]).dialogs["else"]
    wheres = {name: where for where, name in graph_names(dialog).items()}
    steps = {(wheres["identify/unknown"], wheres["balance"]): 3}
    busy = {arrow.link: arrow.calls for arrow in draw(dialog, steps, {}).arrows if arrow.calls}
    assert busy == {("identify", "balance"): 3}
