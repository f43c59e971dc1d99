import pytest

from ivr.errors import UserError
from ivr.grammar.answer import Completeness, match_keys
from ivr.grammar.loader import load_grammar


@pytest.mark.parametrize(
    ("grammar", "text", "value"),
    [
        ("boolean", "yeah that's right", "yes"),
        ("boolean", "that's not right", "no"),
        ("boolean", "perhaps", None),
        ("digits", "oh one two", "012"),
        ("digits", "010", "010"),
        ("digits?length=3", "one two", None),
        ("digits?minlength=2;maxlength=3", "one two three", "123"),
    ],
)
def test_speech(grammar, text, value):
    assert next(iter(load_grammar(grammar).parse(text)), None) == value


@pytest.mark.parametrize(
    ("keys", "value", "completeness"),
    [
        ("0", None, Completeness.INCOMPLETE),
        ("01", "01", Completeness.EXTENDABLE),
        ("011", "011", Completeness.FINAL),
        ("0*", None, Completeness.FINAL),
    ],
)
def test_keys(keys, value, completeness):
    answer = match_keys([load_grammar("digits?minlength=2;maxlength=3")], keys)
    assert (answer.match and answer.match.value, answer.completeness) == (value, completeness)


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("digits?lenght=8", "digits: unknown parameter 'lenght'; did you mean 'length'?"),
        ("digits?length=0", "digits?length=0: length should be greater than or equal to 1"),
        ("digits?minlength=5;maxlength=4", "minlength is more than maxlength"),
    ],
)
def test_mistakes(grammar, message):
    with pytest.raises(UserError) as error:
        load_grammar(grammar)
    assert str(error.value).endswith(message)
