"""As much of a SIP message (RFC 3261) as it takes to route it."""

import re
from dataclasses import dataclass, field
from typing import Self

MAX_BYTES = 4000  # pjsua2 drops anything longer

_COMPACT = {"v": "via", "f": "from", "t": "to", "i": "call-id", "m": "contact", "r": "refer-to"}
_LISTS = {"via", "route", "record-route"}
_REQUIRED = ("via", "from", "to", "call-id", "cseq")
_START = re.compile(r"SIP/2\.0 ([1-6][0-9][0-9])(?: .*)?|([A-Za-z]+) (\S+) SIP/2\.0")
_LIST_ITEM = re.compile(r'(?:"[^"]*"|<[^<>]*>|[^,])+')


class MalformedError(ValueError):
    pass


def _canonical(name: str) -> str:
    return _COMPACT.get(name.lower(), name.lower())


def parameter(header: str, name: str) -> str | None:
    """A header's own parameter, as against those of the URI in it."""
    for item in header.rpartition(">")[2].split(";")[1:]:
        key, _, value = item.partition("=")
        if key.strip().lower() == name:
            return value.strip()
    return None


def uri_of(header: str) -> str:
    if header.count("<"):
        return header.rpartition("<")[2].partition(">")[0]
    return header.partition(";")[0].strip()


def user_of(header: str) -> str:
    """The number or name in a From or To header."""
    scheme, _, rest = uri_of(header).partition(":")
    user = rest if scheme.lower() == "tel" else rest.rpartition("@")[0]
    return user.partition(";")[0]


@dataclass
class Message:
    start: str
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""

    @classmethod
    def parse(cls, datagram: bytes) -> Self:
        head, _, body = datagram.lstrip(b"\r\n").partition(b"\r\n\r\n")
        # Latin-1 keeps every byte as it came.
        start, *lines = re.sub(r"\r\n[ \t]+", " ", head.decode("latin-1")).split("\r\n")
        if not _START.fullmatch(start):
            raise MalformedError("not a SIP request or response")
        message = cls(start, [], body)
        for line in filter(None, lines):
            name, colon, value = (part.strip(" \t") for part in line.partition(":"))
            if not colon or "\n" in line or "\r" in line:
                raise MalformedError("a bad header line")
            values = _LIST_ITEM.findall(value) if _canonical(name) in _LISTS else [value]
            message.headers += [(name, item.strip(" \t")) for item in values]
        for name in _REQUIRED:
            if not message.get(name):
                raise MalformedError(f"no {name} header")
        if not re.fullmatch(r"[0-9]{1,10}\s+[A-Za-z]+", message.get("cseq")):
            raise MalformedError("a bad CSeq header")
        return message

    def __bytes__(self) -> bytes:
        lines = [self.start, *(f"{name}: {value}" for name, value in self.headers), "", ""]
        return "\r\n".join(lines).encode("latin-1") + self.body

    @property
    def status(self) -> int | None:
        """None for a request."""
        return int(self.start[8:11]) if self.start.startswith("SIP/2.0 ") else None

    @property
    def method(self) -> str:
        """That of a request, or of the request that a response answers."""
        return self.get("cseq").split()[1] if self.status else self.start.split()[0]

    @property
    def sequence(self) -> int:
        return int(self.get("cseq").split()[0])

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.headers if _canonical(key) == name]

    def get(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def push(self, name: str, value: str) -> None:
        self.headers.insert(0, (name, value))

    def pop(self, name: str) -> str:
        index = next(i for i, (key, _) in enumerate(self.headers) if _canonical(key) == name)
        return self.headers.pop(index)[1]

    def response(self, status: str, tag: str, *headers: tuple[str, str]) -> "Message":
        """An answer with no body. `status` is a code and its reason."""
        copied = [(name, value) for name, value in self.headers if _canonical(name) in _REQUIRED]
        response = Message(f"SIP/2.0 {status}", [*copied, *headers, ("Content-Length", "0")])
        if parameter(self.get("to"), "tag") is None:
            response.headers.insert(len(copied) - 1, ("To", f"{response.pop('to')};tag={tag}"))
        return response
