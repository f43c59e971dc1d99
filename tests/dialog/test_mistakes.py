import pytest

from ivr.errors import SourceError
from ivr.site.site import load_site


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


def test_every_mistake_is_reported_at_once_in_its_own_file(write):
    write("grammars/g.yaml", "phrases: ['(a']")
    path = write("dialogs/d.yaml", "states:\n  a: {ask: hi, grammar: g.yaml, goto: b}")
    assert problems(path) == [
        "dialogs/d.yaml:2:39: unknown state 'b'",
        "grammars/g.yaml:1:11: '(' is never closed in '(a'",
    ]
