"""The messages between the server and a worker, framed on one stream socket."""

import struct
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

_HEADER = struct.Struct("!BIdI")


class Kind(IntEnum):
    # From a worker.
    READY = auto()  # "PORT CAPACITY"
    OFFERED = auto()  # the Call-ID, From and To, a line each
    CONNECTED = auto()
    AUDIO = auto()  # 20 ms of PCM
    KEY = auto()
    MARK = auto()  # sent back when the audio queued before it has been played
    TRANSFER_ENDED = auto()  # a SIP status
    ENDED = auto()
    # To a worker.
    PLAY = auto()  # PCM
    STOP = auto()
    TRANSFER = auto()  # a URI
    HANGUP = auto()
    # Within the server: only time has passed.
    TICK = auto()


class Packet(NamedTuple):
    kind: Kind
    call: int
    at_s: float  # on the monotonic clock, which all processes share
    payload: bytes

    def __bytes__(self) -> bytes:
        return _HEADER.pack(self.kind, self.call, self.at_s, len(self.payload)) + self.payload


class Unframer:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Packet]:
        self._buffer += data
        while len(self._buffer) >= _HEADER.size:
            kind, call, at_s, size = _HEADER.unpack_from(self._buffer)
            end = _HEADER.size + size
            if len(self._buffer) < end:
                return
            payload = bytes(self._buffer[_HEADER.size : end])
            del self._buffer[:end]
            yield Packet(Kind(kind), call, at_s, payload)
