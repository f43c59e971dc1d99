"""The messages between the server and a worker, framed on one stream socket."""

import struct
from enum import IntEnum, auto
from typing import NamedTuple

_HEADER = struct.Struct("!BIdIH")


class Kind(IntEnum):
    # From a worker.
    READY = auto()  # "PORT CAPACITY"
    ALIVE = auto()  # it has read all the SIP that reached it
    OFFERED = auto()  # the branch of the INVITE
    CONNECTED = auto()
    AUDIO = auto()  # 20 ms of PCM
    KEY = auto()  # one press; to a worker, a key to send
    MARK = auto()  # sent back when the audio queued before it has been played
    HELD = auto()  # "1" when the other end holds the call, and nothing when it comes back
    TRANSFER_ACCEPTED = auto()
    TRANSFER_RINGING = auto()
    TRANSFER_ENDED = auto()  # a SIP status
    ENDED = auto()  # the cause, or a SIP status if the call was never answered
    FREED = auto()  # the library has room for another call
    # To a worker.
    SETUP = auto()  # `Setup`
    DIAL = auto()  # `Invitation`
    PLAY = auto()  # PCM
    RELAY = auto()  # 20 ms of live PCM, which is dropped rather than played late
    STOP = auto()
    TRANSFER = auto()  # `Invitation`
    HANGUP = auto()
    # Within the server: only time has passed.
    TICK = auto()


class Setup(NamedTuple):
    """Sent as JSON, on the socket and not the command line, where anyone could read it."""

    front: str  # where the worker sends all its SIP
    domain: str
    rtp_host: str
    rtp_ports: tuple[int, int]
    rtp_timeout_s: float
    needs_srtp: bool
    logins: dict[str, tuple[str, str]]  # by trunk


class Invitation(NamedTuple):
    """Sent as JSON."""

    to: str
    headers: dict[str, str]
    caller: str = ""
    call_id: str = ""
    trunk: str = ""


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
