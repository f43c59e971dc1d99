import json

import pytest

from ivr.audio.files import write_audio
from ivr.evaluation.cases import Case
from tests.processes import ivr

CASES = "Text;Value\nyes please;yes\nnope;yes\nperhaps;no\nof course;\nbanana;\n"


def test_text_cases_are_right_wrong_rejected_or_let_in(write, tmp_path):
    cases = write("cases.csv", CASES)
    result = ivr("evaluate", "--grammar", "boolean", cases, "--json", "--plot", "plot.png")
    report = json.loads(result.stdout)
    counts = [report[name] for name in ("right", "wrong", "rejected", "false_accepts")]
    assert (report["inside"], report["outside"], counts) == (3, 2, [1, 1, 1, 1])
    assert report["confusions"][0] == {"value": "yes", "taken_for": "no", "inputs": ["nope"]}
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_recordings_are_found_beside_the_cases_and_give_a_word_error_rate(write, speak, tmp_path):
    cases = write("set/cases.csv", "audio,value,text\na.wav,412,4 1 2\na.wav,419,four one nine")
    write_audio(tmp_path / "set/a.wav", speak("four, one, two."))
    lines = [
        " ".join(line.split())
        for line in ivr("evaluate", "--grammar", "digits", cases).stdout.splitlines()
    ]
    assert {"right 50.0% 1", "word error rate 16.7%", "1 419 taken for 412, as in a.wav"} <= set(
        lines
    )


def test_a_missing_recording_is_reported_at_its_row(write):
    result = ivr("evaluate", "--grammar", "digits", write("c.csv", "audio,value\n\ngone.wav,1"))
    assert result.stderr == "c.csv:3:1: gone.wav: No such file or directory\n"


@pytest.mark.parametrize(
    ("label", "value", "right"),
    [
        ("12.5", "12.50", True),
        ("123", "0123", False),
        ("42", 42, True),
        ('{"size": "Large"}', {"size": "large", "drink": "tea"}, True),
        ('{"size": "large", "drink": "tea"}', {"size": "large"}, False),
        ("102", [{"Ext": "101"}, {"Ext": "102"}], True),
    ],
)
def test_labels(label, value, right):
    assert Case(label).is_right(value) is right


def test_phrases_lists_and_warns(write):
    ways = "finance: [billing, help], support: [help, fifteen], sales: fifty"
    result = ivr("phrases", "--grammar", write("g.yaml", f"phrases: {{{ways}}}"), "--limit", 2)
    assert result.stdout.splitlines() == [
        "Accepts, shortest first:",
        '  billing: "finance"',
        '  fifteen: "support"',
        "  and more",
        "Ambiguous:",
        '  help: "finance" or "support"',
        "Sound alike:",
        "  fifteen / fifty",
    ]
