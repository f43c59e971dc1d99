import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivr.dialog.schema import State
from ivr.errors import SourceError
from ivr.site.site import load_site
from tests.dialog.talk import Talk


def problems(path):
    with pytest.raises(SourceError) as error:
        load_site(path)
    return str(error.value).splitlines()


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("{goto: ned}", "2:13: unknown state 'ned'; did you mean 'end'?"),
        ("{gotto: end}", "2:7: unknown key 'gotto'; did you mean 'goto'?"),
        ("{transfer: desk, failed: end}", "2:17: unknown destination 'desk'"),
        ("{say: hi}", "2:3: state 'a' leads nowhere; add goto, transfer or hangup"),
        ("{ask: hi, goto: end}", "2:3: state 'a' asks, but has no grammar or choices"),
        ("{say: {audio: x.wav}, goto: end}", "2:20: unknown recording 'x.wav'"),
        ("{say: '{{ who }}', goto: end}", "2:12: unknown variable 'who'"),
        ("{tries: many, goto: end}", "2:14: tries: expected a whole number"),
        (
            "{say: {audio: d.yaml}, goto: end}",
            "2:20: d.yaml: not a WAV, FLAC, MP3, Ogg or AIFF recording",
        ),
        (
            "{ask: hi, grammar: bolean, goto: end}",
            "2:25: unknown grammar 'bolean'; did you mean 'boolean'?",
        ),
        (
            "{no_input_timeout: soon, goto: end}",
            "2:25: no_input_timeout: expected a length of time, such as 500ms, 5s or 2m",
        ),
        (
            "{ask: hi, choices: [{key: 1}, {phrases: b, key: 1}], goto: end}",
            "2:54: two choices have the key 1",
        ),
    ],
)
def test_a_mistake_is_reported_at_its_place(write, state, message):
    path = write("d.yaml", f"states:\n  a: {state}\n  end: {{hangup: true}}")
    assert problems(path) == [f"d.yaml:{message}"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("end_key: #", '3:13: # starts a comment in YAML; write end_key: "#"'),
        ("end_key: *", '3:14: * starts an alias in YAML; write end_key: "*"'),
        ("say: {{ now }}", '3:10: text that starts with {{ needs quotes; write "{{ now }}"'),
        (
            "say: {{ now }} it is",
            '3:10: text that starts with {{ needs quotes; write "{{ now }} it is"',
        ),
        ("say: Hours: nine", '3:10: text with a colon needs quotes; write "Hours: nine"'),
        (
            "say: [At {{ now }}]",
            '3:11: inside { } or [ ], text with {{ needs quotes; write "At {{ now }}"',
        ),
        (
            "say:\n      - Hours: nine",
            "4:9: text with a colon needs quotes, or 'Hours' is read as a key",
        ),
        (
            "say: {text: Hi, there}",
            "3:21: a comma ends text inside { }, so 'there' is read as a key; use quotes",
        ),
        (
            "say: Press # to end",
            "3:10: say: YAML takes '# to end' for a comment, which cuts the text short; "
            "put the text in quotes, or two spaces before a real comment",
        ),
        (
            "grammar: date\n    ask: [Sorry, which day]",
            "4:10: ask: the comma after 'Sorry' starts a new try; put each prompt in quotes",
        ),
        ("say: a\n\tbarge_in: no", "4:1: YAML cannot be indented with tabs; use spaces"),
        ("say: a\n    say: b", "4:5: 'say' appears twice; the first is on line 3"),
        (
            "choices: [{key: #, goto: end}]\n    ask: a",
            '3:21: # starts a comment in YAML; write key: "#"',
        ),
        ("say: '{{ 9 ** 9 ** 9 }}'", "3:10: in the template: ** is not allowed"),
        (
            "say: '{{ [1] * 999999999 }}'",
            "3:10: in the template: arithmetic needs numbers; use | int or | float",
        ),
        ("say: '{% include 1 %}'", "3:10: in the template: only `if` and plain `for` are allowed"),
        ("say: '{{ now | mony }}'", "3:10: unknown filter 'mony'; did you mean 'money'?"),
        ("say: '{{ call.form }}'", "3:10: unknown variable 'call.form'; did you mean 'call.from'?"),
        ("say: '{{ open.shop }}'", "3:10: unknown variable 'open.shop'"),
        ("forget: [vist.date]", "3:14: unknown variable 'vist'"),
        ("set: {now: 1}", "3:16: now: templates already have 'now'; choose another name"),
        (
            "http: 'http://{{ call.from }}/'",
            "3:11: only `settings` and `secrets` may choose the server of a URL",
        ),
        ("http: /accounts", "3:11: expected a URL that starts with http:// or https://"),
        ("dialog: d.yaml", "3:13: d.yaml contains itself"),
        ("failed: {nomatch: end}", "3:14: unknown failure 'nomatch'; did you mean 'no_match'?"),
        ("fields: {day: When?}", "3:14: field 'day' needs a grammar, or the state does"),
        (
            "ask: a\n    choices: [{phrases: '[my] bill'}, {phrases: [pay, bill]}]",
            "4:50: 'bill' picks both '[my] bill' and 'pay'",
        ),
    ],
    ids=lambda text: text[:24],
)
def test_a_mistake_is_explained_and_hides_no_other(write, lines, message):
    text = f"states:\n  a:\n    {lines}\n    goto: end\n  end:\n    goto: nowhere"
    last = text.count("\n") + 1
    assert problems(write("d.yaml", text)) == [
        f"d.yaml:{message}",
        f"d.yaml:{last}:11: unknown state 'nowhere'",
    ]


@pytest.mark.parametrize(
    ("grammar", "value", "advice"),
    [
        ("boolean", "true", "; it gives yes, no"),
        ("'digits?length=2'", "123", ""),
        ("time", "noon", "; its values look like 14:30"),
        ("sizes.yaml", "smal", "; did you mean 'small'?"),
    ],
)
def test_a_goto_value_that_the_grammar_cannot_give(write, grammar, value, advice):
    write("sizes.yaml", "phrases: ['{size}']\nslots: {size: [small, large]}")
    state = f"  a:\n    goto: {{{value}: a, else: a}}\n    ask: a\n    grammar: {grammar}"
    found = problems(write("d.yaml", f"states:\n{state}"))
    assert found == [f"d.yaml:3:12: the grammar cannot give {value!r}{advice}"]


def test_loops_that_never_wait_and_states_out_of_reach(write):
    dialog = """
        states:
          a: {goto: [{if: now.hour > 12, goto: poll}, {goto: b}]}
          b: {say: Hello., goto: a}
          poll: {http: "http://127.0.0.1/", goto: limited, failed: poll}
          limited: {http: "http://127.0.0.1/", max_visits: 3, goto: limited}
          lost: {hangup: true}
        """
    assert problems(write("d.yaml", dialog)) == [
        "d.yaml:2:3: a loop that never waits for the caller: a, b; add a question, or max_visits",
        "d.yaml:4:3: warning: a loop that never waits for the caller: poll; "
        "limit it with max_visits",
        "d.yaml:6:3: warning: nothing leads to state 'lost'",
    ]


def test_shared_flows_must_agree_with_their_callers_and_have_an_end(write):
    write("who.yaml", "states: {a: {return: known}}")
    path = write("d.yaml", "states: {a: {dialog: who.yaml, goto: {knwon: b}}, b: {hangup: true}}")
    assert problems(path) == ["d.yaml:1:39: who.yaml never returns 'knwon'; did you mean 'known'?"]
    for n in range(12):
        write(f"f{n}.yaml", f"states: {{a: {{dialog: f{n + 1}.yaml}}}}")
    assert problems(path.with_name("f0.yaml")) == [
        "f10.yaml:1:22: shared flows are nested more than 10 deep"
    ]


def test_a_misspelt_key_does_not_hide_what_is_under_it(write):
    path = write("d.yaml", "states:\n  a: {ask: hi, gramar: bolean, tries: x, goto: a}")
    assert problems(path) == [
        "d.yaml:2:16: unknown key 'gramar'; did you mean 'grammar'?",
        "d.yaml:2:24: unknown grammar 'bolean'; did you mean 'boolean'?",
        "d.yaml:2:39: tries: expected a whole number",
    ]


_WORDS = "a b else x true 1 boolean date d.yaml {{x}} always when from if goto url to audio digits"
_KEYS = [field.alias or name for name, field in State.model_fields.items()] + _WORDS.split()
_VALUES = st.recursive(
    st.sampled_from(["", *_WORDS.split()]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)
_STATES = st.dictionaries(st.sampled_from(_KEYS), _VALUES, max_size=4) | _VALUES


@settings(max_examples=400)
@given(
    _STATES,
    _STATES,
    st.dictionaries(
        st.sampled_from(["always", "defaults", "destinations", "start"]), _VALUES, max_size=1
    ),
)
def test_any_file_compiles_or_is_refused_with_a_message(tmp_path_factory, a, b, rest):
    path = tmp_path_factory.getbasetemp() / "d.yaml"
    path.write_text(json.dumps({"states": {"a": a, "b": b}, **rest}))
    try:
        assert Talk(load_site(path)).action
    except SourceError as error:
        assert error.problems


def test_every_mistake_is_reported_at_once_in_its_own_file(write):
    write("grammars/g.yaml", "phrases: ['(a']")
    path = write("dialogs/d.yaml", "states:\n  a: {ask: hi, grammar: g.yaml, goto: b}")
    assert problems(path) == [
        "dialogs/d.yaml:2:39: unknown state 'b'",
        "grammars/g.yaml:1:11: '(' is never closed in '(a'",
    ]
