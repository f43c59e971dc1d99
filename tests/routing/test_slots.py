import pytest

LEIGH = [{"First": "Brian", "Last": "Leigh", "Ext": "11"}]


@pytest.mark.parametrize(
    ("text", "slots"),
    [
        ("pay sixty five dollars", {"amount": "65.00"}),
        ("the bill is $65.20, and I'd like to pay it", {"amount": "65.20"}),
        ("pay sixty um five dollars", {"amount": "65.00"}),
        ("i want to pay sixty five", {"amount": "65.00"}),
        ("pay my bill for account oh one two three four five", {"account": "012345"}),
        (
            "move ten dollars to savings from checking",
            {"amount": "10.00", "source": "checking", "target": "savings"},
        ),
        ("more trazodone please", {"medicine": "trazodone"}),
        ("is brian leigh there", {"person": LEIGH}),
        ("my name is anika bill can i speak to leigh", {"person": LEIGH}),
        ("pay sixty dollars not fifty dollars", {"amount": "60.00"}),
        # None of these is safe to take for an answer.
        ("send me a new one", {}),
        ("pay one of my bills", {}),
        ("i'd like to pay my bill", {}),
        ("pay fifty or sixty dollars", {}),
        ("pay between fifty and sixty dollars", {}),
        ("i owe ninety dollars but can pay twenty dollars", {}),
        ("hi how are you today i want to pay", {}),
        ("my name is brian leigh i need a refill", {}),
        ("pay with card one two three four five six seven eight nine", {}),
        ("what about savings", {}),
    ],
)
def test_slots_said_in_passing(interpreter, pharmacy, text, slots):
    assert interpreter.read(text, [pharmacy]).nbest[0].in_passing == slots


def test_a_date_is_worked_out(interpreter, pharmacy):
    found = interpreter.read("pay forty dollars on march third 2031", [pharmacy]).match
    assert (found.value, found.in_passing) == ("pay", {"amount": "40.00", "day": "2031-03-03"})


def test_a_callers_own_name_counts_where_an_example_has_it(interpreter, examples):
    grammar = examples("""
        examples:
          book: ["my name is {caller} and i need an appointment"]
          cancel: [cancel my visit]
        slots: {caller: [brian leigh]}
    """)
    found = interpreter.read("hi my name is brian leigh i'd like an appointment", [grammar]).match
    assert (found.value, found.in_passing) == ("book", {"caller": "brian leigh"})


@pytest.mark.parametrize(("share", "slots"), [(0.9, {"amount": "15.00"}), (0.6, {})])
def test_a_value_that_the_nbest_disputes_is_left_to_be_asked(interpreter, pharmacy, share, slots):
    lines = [("pay fifteen dollars", share), ("pay fifty dollars", 1 - share)]
    assert interpreter.router(pharmacy).route(pharmacy, lines)[0].in_passing == slots
