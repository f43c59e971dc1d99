import pytest

from ivr.grammar.loader import load_grammar

PHARMACY = """
examples:
  refill:
    - i need a refill of {medicine}
    - can you renew my prescription
    - i'm running out of tablets
    - order more {medicine} for me
  pay:
    - pay {amount} on {day}
    - i'd like to pay my bill
    - move {amount} from {source} to {target}
    - settle my account
  person:
    - can i speak to {person}
    - put me through to {person}
    - i want to talk with the manager
  opening_hours:
    - when do you close
    - are you open on sunday
    - what time does the store open
titles:
  pay: paying a bill
slots:
  medicine: [atorvastatin, trazodone, medisaver]
  amount: currency
  day: date
  account: digits?length=6
  source: [checking, savings]
  target: [checking, savings]
  person: staff.yaml
"""


@pytest.fixture(scope="session")
def pharmacy_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pharmacy")
    (folder / "staff.csv").write_text("First,Last,Ext\nBrian,Leigh,11\nAnika,Bill,12\n")
    (folder / "staff.yaml").write_text("table: staff.csv\nphrases: ['[{First}] {Last}']\n")
    (folder / "requests.yaml").write_text(PHARMACY)
    return folder / "requests.yaml"


@pytest.fixture(scope="session")
def pharmacy(pharmacy_file):
    return load_grammar(str(pharmacy_file))


@pytest.fixture
def examples(write):
    def load(text, name="reasons.yaml"):
        return load_grammar(str(write(name, text)))

    return load
