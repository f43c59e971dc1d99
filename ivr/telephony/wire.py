"""The messages between the server and a worker, framed on one stream socket."""

import struct
from enum import IntEnum, auto
from typing import NamedTuple

_HEADER = struct.Struct("!BIdIH")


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


_KINDS = {kind.value: kind for kind in Kind}  # five times quicker than Kind(value)


class Packet(NamedTuple):
    kind: Kind
    call: int
    at_s: float  # on the monotonic clock, which all processes share
    payload: bytes
    played: bytes = b""  # with AUDIO: the 20 ms sent to the caller in the same tick, if any

    def __bytes__(self) -> bytes:
        sizes = len(self.payload), len(self.played)
        return _HEADER.pack(self.kind, self.call, self.at_s, *sizes) + self.payload + self.played


class Unframer:
    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> list[Packet]:
        data, start, packets = self._rest + data, 0, []
        while (body := start + _HEADER.size) <= len(data):
            kind, call, at_s, size, played_size = _HEADER.unpack_from(data, start)
            if (end := body + size + played_size) > len(data):
                break
            payload, played = data[body : body + size], data[body + size : end]
            packets.append(Packet(_KINDS[kind], call, at_s, payload, played))
            start = end
        self._rest = data[start:]
        return packets
