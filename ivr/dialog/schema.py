"""What a dialog file may say. Short forms are expanded here, so the rest sees one form."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from ivr.dialog.destinations import Destinations
from ivr.source.document import Items
from ivr.source.schema import OneOrMore, Schema, Seconds, shorthand
from ivr.source.text import Text

GIVEN = ("call", "now", "open", "settings", "secrets")  # the variables that every template sees

_SENTENCE_END = tuple(".?!")
_UNFINISHED = re.compile(r"(^|\b(press|hit|dial|the|then|by|with|or|and))$", re.IGNORECASE)


def _keys(value: Text) -> Text:
    if not re.fullmatch(r"[0-9*#]+", value):
        raise ValueError('expected keys of the keypad, such as 1, "*" or "#" (with the quotes)')
    return value


def _variable(value: Text) -> Text:
    if not value.isidentifier() or value.startswith("_"):
        raise ValueError("expected a name of letters, digits and underscores")
    if value in GIVEN:
        raise ValueError(f"templates already have {value!r}; choose another name")
    return value


def _whole(text: Text) -> Text:
    """A comment after a finished sentence, or after two spaces, is taken to be meant as one."""
    hidden = text.rest.lstrip()
    close = hidden and text.rest[1] == "#" and not text.endswith(_SENTENCE_END)
    if close or (hidden and _UNFINISHED.search(text)):
        raise ValueError(
            f"YAML takes {hidden!r} for a comment, which cuts the text short; "
            "put the text in quotes, or two spaces before a real comment"
        )
    return text


def _uncut(tries: Any) -> Any:
    if isinstance(tries, Items) and tries.inline:
        for text in tries[:-1]:
            if isinstance(text, Text) and text.bare and not text.endswith(_SENTENCE_END):
                raise ValueError(
                    f"the comma after {text!r} starts a new try; put each prompt in quotes"
                )
    return tries


Keys = Annotated[Text, AfterValidator(_keys)]
Variable = Annotated[Text, AfterValidator(_variable)]
Headers = dict[Text, Text]


class Part(Schema):
    text: Annotated[Text, AfterValidator(_whole)] | None = None
    audio: Text | None = Field(
        default=None, description="A recording; with `digits`, a folder of them."
    )
    digits: Text | None = Field(
        default=None, description="A value to read one character at a time."
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.text) == bool(self.audio or self.digits):
            raise ValueError("expected words to say, or {audio: FILE}")
        return self


Prompt = Annotated[
    OneOrMore[Annotated[Part, shorthand(lambda text: {"text": text})]], Field(min_length=1)
]
Tries = Annotated[OneOrMore[Prompt], Field(min_length=1), BeforeValidator(_uncut)]
#: By reason. A lone name is short for `{else: name}`.
Failures = Annotated[dict[Text, Text], shorthand(lambda name: {Text("else", name.place): name})]


class Route(Schema):
    condition: Text | None = Field(default=None, alias="if")
    value: Text | None = None
    goto: Text


def _routes(short: Any) -> list[dict[str, Any]]:
    if isinstance(short, str):
        return [{"goto": short}]
    return [
        {"goto": to} if key == "else" else {"value": key, "goto": to} for key, to in short.items()
    ]


Routes = Annotated[
    list[Route], shorthand(_routes, (str, dict), lambda _: {"type": ["string", "number", "object"]})
]


class Choice(Schema):
    phrases: OneOrMore[Text] = Field(default_factory=list)
    key: Keys | None = None
    value: Text | None = None
    goto: Text | None = None

    @model_validator(mode="after")
    def _can_be_picked(self) -> Self:
        if not self.phrases and not self.key:
            raise ValueError("a choice needs phrases or a key")
        return self

    @property
    def name(self) -> Text:
        """The value that picking it gives."""
        return self.value or [*self.phrases, self.key][0]  # type: ignore[return-value]


class Always(Choice):
    anywhere: bool = Field(default=False, description="Also heard inside a longer sentence.")
    do: Literal["repeat", "back"] | None = None

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        if bool(self.goto) == bool(self.do):
            raise ValueError("an entry of `always` needs either goto or do")
        return self


class DataChoices(Schema):
    items: Text = Field(alias="from", description="A list; each `item` of it is a choice.")
    phrase: OneOrMore[Text] = Field(default_factory=list)
    say: Prompt | None = None


_AS_PHRASE = shorthand(lambda phrase: {"phrases": phrase})
Choices = Annotated[
    Annotated[list[Annotated[Choice, _AS_PHRASE]], Field(min_length=1), Tag("(listed)")]
    | Annotated[DataChoices, Tag("(data)")],
    Discriminator(lambda value: "(data)" if isinstance(value, dict) else "(listed)"),
]


class Confirm(Schema):
    when: Literal["if_unsure", "always", "never"] = "if_unsure"
    ask: Prompt | None = Field(default=None, description="What was heard is `value`.")


class FormField(Schema):
    ask: Tries
    grammar: Text | None = Field(default=None, description="Default: the slot of the same name.")
    secret: bool = False


class Http(Schema):
    url: Text
    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH", "DELETE"] | None,
        BeforeValidator(lambda name: str(name).upper()),
    ] = None
    headers: Headers = Field(default_factory=dict)
    body: Any = Field(default=None, alias="json")
    timeout: Annotated[Seconds, Field(le=300)] = 10


class Transfer(Schema):
    to: Text
    number: Text | None = None
    ring: Annotated[Seconds, Field(le=600)] | None = None
    caller_id: Text | None = None
    headers: Headers = Field(default_factory=dict)


class Record(Schema):
    max: Annotated[Seconds, Field(le=600)] = 120
    deliver: Text | None = None
    headers: Headers = Field(default_factory=dict)


class Settings(Schema):
    """Set for every state under `defaults`, or for one state."""

    tries: Annotated[int, Field(ge=1, le=20)] = 3
    max_visits: Annotated[int, Field(ge=1)] | None = None
    no_input_timeout: Seconds = 5
    key_timeout: Seconds = 3
    end_key: Annotated[Literal["#", "*", "none"], BeforeValidator(lambda key: key or "none")] = "#"
    input: Literal["both", "keys", "speech"] = "both"
    barge_in: bool = True
    confirm: Annotated[Confirm, shorthand(lambda when: {"when": when})] = Confirm()
    no_match: Prompt | None = Field(default=None, description="Said before asking again.")
    no_input: Prompt | None = Field(default=None, description="Said before asking again.")
    waiting: Prompt | None = Field(default=None, description="Said while a backend is slow.")
    apology: Prompt | None = Field(default=None, description="Said when the call cannot go on.")
    failed: Failures = Field(default_factory=dict, description="Where to go, by reason.")


class State(Settings):
    forget: OneOrMore[Text] = Field(default_factory=list)
    assign: dict[Variable, Any] = Field(default_factory=dict, alias="set")
    say: Prompt | None = None
    ask: Tries | None = Field(default=None, description="A list has one prompt for each try.")
    grammar: Text | None = Field(default=None, description="A built-in's name, or a file.")
    choices: Choices | None = None
    fields: (
        Annotated[
            dict[Variable, Annotated[FormField, shorthand(lambda ask: {"ask": ask})]],
            Field(min_length=1),
        ]
        | None
    ) = None
    http: Annotated[Http, shorthand(lambda url: {"url": url})] | None = None
    record: Annotated[Record, shorthand(lambda on: {} if on == "true" else {"max": on})] | None = (
        None
    )
    transfer: Annotated[Transfer, shorthand(lambda to: {"to": to})] | None = None
    dialog: Text | None = Field(
        default=None, description="A shared flow, which ends with `return`."
    )
    result: Text | None = Field(default=None, alias="return")
    hangup: bool = False
    save: Variable | None = None
    secret: bool = False
    goto: Routes = Field(default_factory=list, description="A state, a map by value, or a list.")

    @property
    def verb(self) -> str:
        return [*self.verbs, "pass"][0]

    @property
    def verbs(self) -> list[str]:
        """What it does. More than one is a mistake."""
        doing = {
            "form" if self.fields else "ask": self.asks,
            "http": self.http,
            "record": self.record,
            "transfer": self.transfer,
            "dialog": self.dialog,
            "return": self.result,
            "hangup": self.hangup,
        }
        return [verb for verb, given in doing.items() if given]

    @property
    def asks(self) -> bool:
        return bool(self.ask or self.fields or isinstance(self.choices, DataChoices))

    @property
    def listed(self) -> list[Choice]:
        return self.choices if isinstance(self.choices, list) else []


class DialogFile(Schema):
    start: Text | None = Field(default=None, description="Default: the first state.")
    destinations: Destinations = Field(default_factory=dict)
    defaults: Settings = Settings()
    always: list[Always] = Field(default_factory=list, description="Heard at every question.")
    states: Annotated[dict[Text, State], Field(min_length=1)]
