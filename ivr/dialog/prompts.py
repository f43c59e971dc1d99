"""Prompts: written as templates, and rendered to parts that the voice can cache."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ivr.source.text import Text

MAX_CHARACTERS = 2000

# Private-use characters fence each inserted value off from the administrator's own words.
_FENCE = "\ue000"


@dataclass(frozen=True)
class Speech:
    text: str
    fixed: bool = True  # known at load, and free of any caller's data


@dataclass(frozen=True)
class Recording:
    path: Path


Part: TypeAlias = Speech | Recording
Prompt: TypeAlias = tuple[Part, ...]


class PromptError(Exception):
    """A template failed during a call."""


def speakable(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(map(speakable, value.values()))
    if isinstance(value, list):
        return ", ".join(map(speakable, value))
    return str(value).replace("_", " ").replace(_FENCE, "")


@cache
def _environment() -> jinja2.Environment:
    environment = ImmutableSandboxedEnvironment(
        undefined=jinja2.StrictUndefined, finalize=lambda v: f"{_FENCE}{speakable(v)}{_FENCE}"
    )
    environment.globals.clear()
    return environment


def _speech(text: str, *, fixed: bool) -> Iterator[Speech]:
    if re.search(r"\w", text):
        yield Speech(" ".join(text.split()), fixed)


class Template:
    """Words to say, perhaps with `{{ values }}` among them."""

    def __init__(self, source: Text) -> None:
        if len(source) > MAX_CHARACTERS:
            raise source.error(f"a prompt may have at most {MAX_CHARACTERS} characters")
        self.source = source
        self.variables: set[str] = set()
        self._template = None
        texts = [str(source)]
        if "{" in source:
            try:
                tree = _environment().parse(source)
                self.variables = meta.find_undeclared_variables(tree)
                texts = [node.data for node in tree.find_all(nodes.TemplateData)]
                self._template = _environment().from_string(source)
            except jinja2.TemplateSyntaxError as error:
                raise source.error(f"in the template: {error.message}") from None
        self.fixed = tuple(part for text in texts for part in _speech(text, fixed=True))

    def render(self, variables: Mapping[str, Any]) -> Prompt:
        if self._template is None:
            return self.fixed
        try:
            pieces = [
                p for chunk in self._template.generate(variables) for p in chunk.split(_FENCE)
            ]
        except Exception as error:  # an expression can raise anything
            raise PromptError(f"{self.source.place}: in the template: {error}") from None
        parts = (part for piece in pieces for part in _speech(piece, fixed=True))
        return tuple(part if part in self.fixed else Speech(part.text, False) for part in parts)


Script: TypeAlias = tuple[Template | Recording, ...]


def render(script: Script, variables: Mapping[str, Any]) -> Prompt:
    rendered = ((s,) if isinstance(s, Recording) else s.render(variables) for s in script)
    return tuple(part for parts in rendered for part in parts)


def written(prompt: Prompt) -> str:
    return " ".join(p.text if isinstance(p, Speech) else f"[{p.path.name}]" for p in prompt)
