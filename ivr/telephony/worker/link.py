"""The socket to the server."""

import socket
import time
from contextlib import suppress

from ivr.telephony.wire import Kind, Packet, Unframer

_BACKLOG_BYTES = 4 << 20  # half a minute of four calls


class Link:
    """Sending never blocks, so a busy server cannot stall the audio."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.setblocking(True)
        self._unframer = Unframer()
        self._unsent = bytearray()

    def send(self, kind: Kind, call: int, payload: bytes = b"", played: bytes = b"") -> None:
        if len(self._unsent) < _BACKLOG_BYTES or kind not in (Kind.AUDIO, Kind.ALIVE):
            self._unsent += bytes(Packet(kind, call, time.monotonic(), payload, played))

    def flush(self) -> None:
        if self._unsent:
            with suppress(BlockingIOError):
                del self._unsent[: self._socket.send(self._unsent, socket.MSG_DONTWAIT)]

    def receive(self, wait: bool = False) -> list[Packet]:
        """Raises ConnectionError once the server has gone."""
        packets: list[Packet] = []
        with suppress(BlockingIOError):
            while data := self._socket.recv(1 << 16, 0 if wait else socket.MSG_DONTWAIT):
                packets += self._unframer.feed(data)
                wait = wait and not packets
            raise ConnectionResetError
        return packets
