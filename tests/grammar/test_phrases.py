import pytest

from ivr.errors import UserError
from ivr.grammar.loader import load_grammar

ORDER = """
phrases:
  - "[<opening>] (a | an) [{size}] {drink} [for table {table}]"
rules:
  opening: can i get | I'd like
slots:
  size: [small, 12 ounce]
  drink:
    latte: [latte, café latte]
    espresso: [espresso]
  table: digits?length=2
"""


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("an espresso", [{"drink": "espresso"}]),
        ("I’d like a Small cafe latte!", [{"size": "small", "drink": "latte"}]),  # noqa: RUF001
        ("a twelve ounce latte", [{"size": "12 ounce", "drink": "latte"}]),
        ("a latte for table 07", [{"drink": "latte", "table": "07"}]),
        ("a latte for table 7", []),
        ("a small", []),
    ],
)
def test_the_value_is_the_slots_that_were_said(write, text, values):
    assert load_grammar(str(write("order.yaml", ORDER))).parse(text) == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("phrases: ['(a | b']", "g.yaml:1:11: '(' is never closed in '(a | b'"),
        ("phrases: ['a | | b']", "g.yaml:1:11: unexpected '|' in 'a | | b'"),
        ("phrases: ['a |']", "g.yaml:1:11: words are missing at the end in 'a |'"),
        ("phrases: ['...']", "g.yaml:1:11: a phrase has no words"),
        ("phrases: [да]", "g.yaml:1:11: the recognizer hears English; write 'да' in Latin letters"),
        (
            "phrases: ['{sise}']\nslots: {size: [big]}",
            "g.yaml:1:11: unknown slot 'sise'; did you mean 'size'?",
        ),
        (
            "phrases: [<a>]\nrules: {a: x <a>}",
            "g.yaml:2:12: <a> contains itself; write + after what may be repeated",
        ),
        ("phrases: ['{a}']\nslots: {a: g.yaml}", "g.yaml:2:12: g.yaml contains itself"),
        ("phrase: [a]", "g.yaml:1:1: unknown key 'phrase'; did you mean 'phrases'?"),
        ("examples: {a: [hello]}", "g.yaml:1:1: examples need at least two labels"),
    ],
)
def test_mistakes(write, text, message):
    with pytest.raises(UserError) as error:
        load_grammar(str(write("g.yaml", text)))
    assert str(error.value) == message


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("uh, a small, sorry, twelve ounce latte, thanks", {"size": "12 ounce", "drink": "latte"}),
        ("a latte, no, an espresso", {"drink": "espresso"}),
        ("i would like a latte", {"drink": "latte"}),
        ("not a latte", None),
        ("i don't want a latte", None),
        ("a latte is not what i want", None),
    ],
)
def test_unscripted_text(write, text, value):
    assert next(iter(load_grammar(str(write("o.yaml", ORDER))).parse(text)), None) == value


def test_values_weights_and_repeats(write):
    departments = write("d.yaml", "phrases: {sales: [orders], finance: [billing, /5/ orders]}")
    assert load_grammar(str(departments)).parse("orders") == ["finance", "sales"]
    pizza = write("p.yaml", "phrases: ['{top} [(and {top})+]']\nslots: {top: [ham, egg]}")
    assert load_grammar(str(pizza)).parse("ham and egg") == [{"top": ["ham", "egg"]}]


def test_a_grammar_that_would_explode_is_refused_at_its_file(write, monkeypatch):
    monkeypatch.setattr("ivr.grammar.automaton.MAX_PARTS", 10_000)
    rules = "".join(f"\n  r{n}: <r{n + 1}> <r{n + 1}> <r{n + 1}>" for n in range(17))
    write("g.yaml", f"phrases: <r0>\nrules:{rules}\n  r17: a | b")
    with pytest.raises(UserError) as error:
        load_grammar("g.yaml")
    assert (
        str(error.value) == "g.yaml:1:1: the grammar is too large: it expands to over 10,000 parts"
    )
