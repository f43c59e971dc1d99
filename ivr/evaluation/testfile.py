"""What a dialog's test file may say. It is plain data, so a program can write one too."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from ivr.dialog.model import Dialog
from ivr.dialog.schema import Keys
from ivr.errors import UserError, unknown
from ivr.source.document import load_yaml
from ivr.source.problems import Problems
from ivr.source.schema import OneOrMore, Schema, salvage, shorthand
from ivr.source.text import Text

TRANSFER_OUTCOMES = ("answered", "busy", "no_answer", "timeout")
_HTTP_FAULTS = ("timeout", "unreachable", "too_large", "bad_response")


def moment(text: Any) -> datetime:
    try:
        return datetime.fromisoformat(re.sub(r" (\d:)", r" 0\1", str(text)))
    except ValueError:
        raise ValueError("expected a date and time such as 2027-03-02 10:00") from None


def _one_of(kind: str, names: tuple[str, ...]) -> AfterValidator:
    def check(text: Text) -> Text:
        if text not in names and not re.fullmatch(r"[2-6]\d\d", text):
            raise ValueError(f"{unknown(kind, text, names)} (use a status, or {', '.join(names)})")
        return text

    return AfterValidator(check)


class CallDetails(Schema):
    caller: Text | None = Field(default=None, alias="from")
    to: Text | None = None
    at: Annotated[datetime, BeforeValidator(moment), WithJsonSchema({"type": "string"})] | None = (
        None
    )


class Response(Schema):
    status: Annotated[Text, _one_of("response", _HTTP_FAULTS)] | None = None
    body: Any = Field(default=None, alias="json")


class SentRequest(Schema):
    url: Text = Field(description="Written like a key of `http`.")
    body: Any = Field(default=None, alias="json")


class Expectation(Schema):
    state: Text | None = None
    prompt: OneOrMore[Text] = Field(default_factory=list, description="Said since the last step.")
    not_prompt: OneOrMore[Text] = Field(default_factory=list)
    variables: dict[Text, Any] = Field(default_factory=dict)
    request: Annotated[SentRequest, shorthand(lambda url: {"url": url})] | None = None
    transferred: Text | None = Field(default=None, description="A destination, or its address.")
    ended: bool | None = None

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("expected something to check, such as {state: goodbye}")
        return self


class Step(Schema):
    says: Text | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] = 1.0
    press: Keys | None = None
    silence: Text | None = None
    hangup: Text | None = None
    expect: Expectation | None = None

    @model_validator(mode="after")
    def _one_act(self) -> Self:
        acts = self.model_fields_set & {"says", "press", "silence", "hangup"}
        if len(acts) > 1 or not (acts or self.expect):
            raise ValueError("a step has one of says, press, silence, hangup or expect")
        return self

    @property
    def act(self) -> Text | None:
        acts = (self.says, self.press, self.silence, self.hangup)
        return next((act for act in acts if act is not None), None)


def _bare_step(word: Text) -> dict[str, Text]:
    if word not in ("silence", "hangup"):
        raise ValueError(unknown("step", word, ("silence", "hangup")))
    return {str(word): word}


_Responses = OneOrMore[Annotated[Response, shorthand(lambda status: {"status": status})]]
_Outcomes = OneOrMore[Annotated[Text, _one_of("outcome", TRANSFER_OUTCOMES)]]


class World(Schema):
    """What lies outside the dialog. A list is used in order, and its last entry again."""

    call: CallDetails = CallDetails()
    http: dict[Text, Annotated[_Responses, Field(min_length=1)]] = Field(default_factory=dict)
    transfers: dict[Text, Annotated[_Outcomes, Field(min_length=1)]] = Field(default_factory=dict)


class Test(World):
    __test__ = False  # for pytest

    name: Text
    steps: Annotated[list[Annotated[Step, shorthand(_bare_step)]], Field(min_length=1)]


class TestFile(World):
    """What it says of the world holds for each test that does not say otherwise."""

    __test__ = False

    tests: Annotated[list[Test], Field(min_length=1)]


def is_test_file(path: Path) -> bool:
    return path.suffixes[-2:-1] == [".test"]


def dialog_of(tests: Path) -> Path:
    name = Path(tests.stem).stem
    found = [path for end in (".yaml", ".yml") if (path := tests.with_name(name + end)).exists()]
    return found[0] if found else tests.with_name(name + tests.suffix)


def test_files(path: Path) -> list[Path]:
    """For a site, a dialog or a test file."""
    if path.is_dir():
        return sorted([*path.glob("dialogs/*.test.y*ml"), *path.glob("*.test.y*ml")])
    if not path.exists():
        raise UserError(f"{path}: No such file or directory")
    beside = (path.with_suffix(f".test{end}") for end in (".yaml", ".yml"))
    return [path] if is_test_file(path) else [tests for tests in beside if tests.exists()]


def load_tests(path: Path, dialog: Dialog) -> list[Test]:
    problems = Problems()
    file = salvage(TestFile, load_yaml(path, problems), problems)
    states = {short for name in dialog.graph.states for short in (name, name.rpartition("/")[2])}
    destinations = {
        state.target for state in dialog.graph.states.values() if state.kind == "transfer"
    }
    for world in (file, *file.tests):
        for name in world.transfers:
            problems.check_name("destination", name, destinations)
    for step in (step for test in file.tests for step in test.steps):
        if step.expect and step.expect.state:
            problems.check_name("state", step.expect.state, states)
    problems.raise_any()
    return [_with_defaults(test, file) for test in file.tests]


def _with_defaults(test: Test, file: World) -> Test:
    own = {name: getattr(test.call, name) for name in test.call.model_fields_set}
    return test.model_copy(
        update={
            "call": file.call.model_copy(update=own),
            "http": test.http | {k: v for k, v in file.http.items() if k not in test.http},
            "transfers": file.transfers | test.transfers,
        }
    )
