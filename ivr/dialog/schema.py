"""What a dialog file may say. Short forms are expanded here, so the rest sees one form."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from ivr.source.schema import OneOrMore, Schema, Seconds, shorthand
from ivr.source.text import Text


def _keys(value: Text) -> Text:
    if not re.fullmatch(r"[0-9*#]+", value):
        raise ValueError('expected keys of the keypad, such as 1, "*" or "#" (with the quotes)')
    return value


def _variable(value: Text) -> Text:
    if not value.isidentifier():
        raise ValueError("expected a name of letters, digits and underscores")
    return value


class Part(Schema):
    text: Text | None = None
    audio: Text | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> "Part":
        if bool(self.text) == bool(self.audio):
            raise ValueError("expected words to say, or {audio: FILE}")
        return self


Keys = Annotated[Text, AfterValidator(_keys)]
Prompt = Annotated[
    OneOrMore[Annotated[Part, shorthand(lambda text: {"text": text})]], Field(min_length=1)
]
#: By value or by reason. A lone name is short for `{else: name}`.
Routes = Annotated[dict[Text, Text], shorthand(lambda name: {Text("else", name.place): name})]


class Choice(Schema):
    phrases: OneOrMore[Text] = Field(default_factory=list)
    key: Keys | None = None
    value: Text | None = None
    goto: Text | None = None

    @model_validator(mode="after")
    def _can_be_picked(self) -> "Choice":
        if not self.phrases and not self.key:
            raise ValueError("a choice needs phrases or a key")
        return self

    @property
    def name(self) -> Text:
        """The value that picking it gives."""
        return self.value or [*self.phrases, self.key][0]  # type: ignore[return-value]


Choices = list[Annotated[Choice, shorthand(lambda phrase: {"phrases": phrase})]]


class Settings(Schema):
    """Set for every state under `defaults`, or for one state."""

    tries: Annotated[int, Field(ge=1, le=20)] = 3
    no_input_timeout: Seconds = 5
    key_timeout: Seconds = 3
    barge_in: bool = True
    confirm: Literal["if_unsure", "always", "never"] = "if_unsure"
    failed: Routes = Field(default_factory=dict)


class State(Settings):
    say: Prompt | None = None
    ask: Annotated[OneOrMore[Prompt], Field(min_length=1)] | None = None
    grammar: Text | None = None
    choices: Annotated[Choices, Field(min_length=1)] | None = None
    save: Annotated[Text, AfterValidator(_variable)] | None = None
    transfer: Text | None = None
    hangup: bool = False
    goto: Routes = Field(default_factory=dict)

    def setting(self, name: str, defaults: Settings) -> Any:
        return getattr(self if name in self.model_fields_set else defaults, name)


class DialogFile(Schema):
    start: Text | None = None
    destinations: dict[Text, Text] = Field(default_factory=dict)
    defaults: Settings = Settings()
    always: Choices = Field(default_factory=list)
    states: Annotated[dict[Text, State], Field(min_length=1)]
