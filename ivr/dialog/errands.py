"""Requests, messages and transfers, with a call's values put safely into them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import punctuation
from typing import Any
from urllib.parse import quote

from ivr.dialog.destinations import Address
from ivr.dialog.memory import Memory
from ivr.dialog.messages import Record, Request, Transfer
from ivr.dialog.prompts import Prompt
from ivr.dialog.templates import Piece, Template, TemplateError, as_text

MAX_URL = 8000
MAX_HEADER = 4000
MAX_SIP_HEADER = 256  # all of them must fit in one datagram

ORIGIN = re.compile(r"https?://[^\s/?#]+", re.IGNORECASE)


@dataclass(frozen=True)
class Backend:
    method: str
    url: Template
    headers: Mapping[str, Template]
    body: Any  # JSON, with templates in it
    timeout_s: float

    def request(self, memory: Memory) -> Request:
        body = json.loads(json.dumps(memory.evaluate(self.body)[0], default=as_text))
        headers = _headers(self.headers, memory, MAX_HEADER)
        return Request(self.method, _url(self.url, memory), headers, body, self.timeout_s)


@dataclass(frozen=True)
class Voicemail:
    max_s: float
    url: Template | None
    headers: Mapping[str, Template]

    def record(self, prompt: Prompt, no_input_timeout_s: float, memory: Memory) -> Record:
        url = _url(self.url, memory) if self.url else None
        headers = _headers(self.headers, memory, MAX_HEADER)
        return Record(prompt, self.max_s, no_input_timeout_s, url, headers)


@dataclass(frozen=True)
class Referral:
    name: str
    address: Address
    number: Template | None
    ring_s: float | None
    caller_id: Template | None
    headers: Mapping[str, Template]

    def uri(self, memory: Memory) -> str | None:
        return self.address.dial(as_text(memory.evaluate(self.number)[0]))

    def transfer(self, prompt: Prompt, uri: str, memory: Memory) -> Transfer:
        caller_id = as_text(memory.evaluate(self.caller_id)[0])
        caller_id = re.sub(r"[^\w+.-]", "", caller_id, flags=re.ASCII)[:64]
        headers = _headers(self.headers, memory, MAX_SIP_HEADER)
        return Transfer(prompt, uri, self.ring_s, caller_id or None, headers, self.name)


def join_url(pieces: list[Piece]) -> str:
    """Escapes every value, except what `ivr.yaml` gives for the part before the query."""
    url = ""
    for piece in pieces:
        text = piece if isinstance(piece, str) else as_text(piece.value)
        if isinstance(piece, str) or (piece.trusted and "?" not in url):
            url += quote(text.strip("\n"), safe=punctuation, errors="replace")
        elif not re.match(rf"{ORIGIN.pattern}[/?]", url, re.IGNORECASE):
            raise ValueError("only `settings` and `secrets` may choose the server of a URL")
        else:  # `..` would climb out of its path
            url += quote(text, safe="", errors="replace") if text.strip(".") else "%2E" * len(text)
    if not ORIGIN.match(url):
        raise ValueError("expected a URL that starts with http:// or https://")
    if len(url) > MAX_URL:
        raise ValueError(f"the URL is longer than {MAX_URL:,} characters")
    return url


def _url(template: Template, memory: Memory) -> str:
    pieces = template.pieces(memory.visible())
    try:
        url = join_url(pieces)
    except ValueError as error:
        raise TemplateError(template, error) from None
    if memory.is_secret(template):
        memory.redact.add(url)
    return url


def _headers(templates: Mapping[str, Template], memory: Memory, limit: int) -> dict[str, str]:
    """Each on one line of ASCII."""
    texts = {name: as_text(memory.evaluate(t)[0]) for name, t in templates.items()}
    return {
        name: quote(" ".join(text.split()), safe=f" {punctuation}", errors="replace")[
            :limit
        ].strip()
        for name, text in texts.items()
    }
