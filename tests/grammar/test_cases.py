import pytest

from ivr.errors import SourceError
from ivr.evaluation.cases import read_cases
from ivr.grammar.loader import load_grammar


def test_a_date_that_a_spreadsheet_has_rewritten_is_refused(write):
    path = write("c.csv", "text,value\nhello,\nMarch fourth 1990,3/4/1990\n")
    with pytest.raises(SourceError) as error:
        read_cases(path, load_grammar("date"))
    assert str(error.value) == (
        "c.csv:3:1: expected a value such as 2027-03-02, not '3/4/1990';"
        " in a spreadsheet, format the column as text"
    )


def test_a_time_that_a_spreadsheet_has_rewritten_is_understood(write):
    [case] = read_cases(write("c.csv", "text,value\nnine oh five,9:05:00\n"), load_grammar("time"))
    assert case.is_right("09:05")
    assert not case.is_right("21:05")
