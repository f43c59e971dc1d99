import pytest

from ivr.errors import SourceError
from ivr.grammar import examples as module
from ivr.grammar.arpa import read_arpa

TWO = "examples:\n  a: [pay a bill]\n  b: [lost card]\n"
ARPA = """
A note from the tool that made it.
\\data\\
ngram 1=5

\\1-grams:
-99\t<s>\t-0.30103
-0.30103\t</s>
-0.60206\tPAY\t-0.30103
-1\tbill
-1\t<unk>

\\2-grams:
-0.30103 PAY bill

\\4-grams:
-0.1 pay pay pay bill

\\end\\
"""


def test_examples_are_kept_as_the_recognizer_writes_them(examples):
    grammar = examples("""
        examples:
          LostCard: ["I’ve lost my card!", "i've lost my card"]
          pay_bill: Pay $65 to { payee }.
        titles: {pay_bill: a payment}
        slots: {payee: [gas, water]}
    """)  # noqa: RUF001
    assert grammar.sentences == {
        "LostCard": ("i've lost my card",),
        "pay_bill": ("pay sixty five dollars to {payee}",),
    }
    assert grammar.titles == {"LostCard": "lost card", "pay_bill": "a payment"}


def test_a_spreadsheet_reads_as_its_clean_form(examples, write):
    saved = "\ufeffReasons\r\nLabel;Text\r\npay;Pay, please\r\n;\r\nPay;my bill\r\ncard;lost it\r\n"
    wanted = {"pay": ("pay please", "my bill"), "card": ("lost it",)}
    assert examples(saved, "sheet.csv").sentences == wanted
    assert examples("examples: sheet.csv\nslots: {n: number}").sentences == wanted


def test_texts_are_split_into_sentences(examples, write):
    write("leaflet.txt", "Ask Dr. Leigh today. It's free!\n\nJoin MediSaver")
    assert examples(TWO + "texts: leaflet.txt").texts == {
        "leaflet.txt": ("ask dr leigh today", "it's free", "join medisaver")
    }


def test_an_arpa_file_backs_off(write):
    model = read_arpa(write("general.arpa", ARPA))
    assert model.probability(("<s>", "pay", "bill")) == pytest.approx(0.5)
    assert model.probability(("pay", "pay")) == pytest.approx(0.5 * 0.25)
    assert model.probability(("<unk>",)) == 0
    assert max(map(len, model.listed)) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("examples: {a: [hello]}", "1:1: examples need at least two labels"),
        ("examples: {a: [hello], b: []}", "1:27: b: cannot be empty"),
        ("examples: {a: [hello], b: ['?']}", "1:28: an example has no words"),
        (
            "examples: {a: [hello], b: [привет]}",
            "1:28: the recognizer hears English; write examples in Latin letters",
        ),
        (
            "examples: {a: [hi], b: ['pay {amont}']}\nslots: {amount: currency}",
            "1:25: unknown slot 'amont'; did you mean 'amount'?",
        ),
        (TWO + "titles: {c: other}", "4:10: unknown label 'c'"),
        (TWO + "slots: {n: numbr}", "4:12: unknown grammar 'numbr'; did you mean 'number'?"),
        (
            TWO + "slots: {to whom: [a]}",
            "4:9: slot 'to whom': a name is made of letters, digits and underscores",
        ),
        (TWO + "texts: a.pdf", "4:8: a.pdf: expected a .txt file of sentences, or an .arpa file"),
        (TWO + "texts: empty.txt", "4:8: empty.txt: there are no sentences in it"),
        (TWO + "threshold: 70", "4:12: threshold: expected less than 1"),
    ],
)
def test_a_mistake_is_named_with_its_place(examples, write, text, message):
    write("empty.txt", "--\n")
    with pytest.raises(SourceError) as error:
        examples(text)
    assert str(error.value) == f"reasons.yaml:{message}"


def test_a_row_with_no_label_is_not_guessed(examples):
    with pytest.raises(SourceError) as error:
        examples("text,label\npay,a\nmy bill,\nlost,b\n", "reasons.csv")
    assert str(error.value) == "reasons.csv:3:1: this example has no label"


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("MAX_EXAMPLES", "1:1: there are more than 1 examples"),
        ("MAX_LABELS", "1:1: examples may have up to 1 labels"),
        ("MAX_TEXT_WORDS", "4:8: more.txt: a text may have up to 1 words"),
    ],
)
def test_limits(examples, write, monkeypatch, limit, message):
    write("more.txt", "two words")
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(SourceError) as error:
        examples(TWO + "texts: more.txt")
    assert str(error.value) == f"reasons.yaml:{message}"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\", "", "18:1: the file stops before its \\end\\"),
        ("-grams:", "", "1:1: no \\1-grams: section"),
        (
            "-1\tbill",
            "bill",
            "9:1: expected a log probability, a word and perhaps a back-off weight",
        ),
        (
            "-1\tbill",
            "2 bill",
            "9:1: expected a log probability, a word and perhaps a back-off weight",
        ),
        (
            "PAY bill",
            "PAY",
            "13:1: expected a log probability, 2 words and perhaps a back-off weight",
        ),
    ],
)
def test_a_broken_arpa_file(write, old, new, message):
    with pytest.raises(SourceError) as error:
        read_arpa(write("general.arpa", ARPA.replace(old, new)))
    assert str(error.value) == f"general.arpa:{message}"
