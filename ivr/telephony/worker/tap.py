"""A second look at a call's RFC 4733 packets, before the library reads them.

The library tells presses apart by their durations. It drops a packet that was overtaken, and the
second key of "11" if only its end packets arrive, as with some gateways they always do.
"""

import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress

from ivr.telephony.keys import KEYS, Event

_SO_PEEK_OFF = 42  # Linux: each peek goes on from the last
_PLAIN_RTP = 0x80  # version 2, with no padding, extension or contributing sources
_EVENT = struct.Struct("!BBxxIxxxxBBH")
_DESCRIPTORS = 128
_PACKETS_AT_ONCE = 50
_NAT_PACKETS = 10  # after this many in a row from a new address, the library too believes it


def library_socket(port: int) -> socket.socket | None:
    """A second handle on the socket with that port, set up for peeking."""
    for descriptor in range(_DESCRIPTORS if sys.platform == "linux" else 0):
        with suppress(OSError):
            found = socket.socket(fileno=descriptor)
            try:
                if found.getsockname()[1:] == (port,):
                    found.setblocking(False)  # as it is already; else dup() would make it block
                    found.setsockopt(socket.SOL_SOCKET, _SO_PEEK_OFF, 0)
                    return found.dup()
            finally:
                found.detach()
    return None


class Tap:
    def __init__(self, rtp: socket.socket, peer: str, payload_type: int, rate_hz: int) -> None:
        host, _, port = peer.rpartition(":")
        self._peer = self._source = host, int(port)
        self._streak = 0
        self._socket = rtp
        self._payload_type = payload_type
        self._per_ms = rate_hz // 1000

    def events(self) -> Iterator[Event]:
        """Those that are waiting to be read."""
        for _ in range(_PACKETS_AT_ONCE):
            try:
                packet, source = self._socket.recvfrom(2048, socket.MSG_PEEK)
            except OSError:
                return
            self._source, self._streak = source, self._streak + 1 if source == self._source else 1
            if self._streak >= _NAT_PACKETS:
                self._peer = source
            if len(packet) != _EVENT.size or source != self._peer:
                continue  # audio, a stranger, or SRTP, which only the library can read
            first, kind, timestamp, code, flags, duration = _EVENT.unpack(packet)
            if (first, kind & 0x7F) == (_PLAIN_RTP, self._payload_type) and code < len(KEYS):
                times_ms = timestamp // self._per_ms, duration // self._per_ms
                yield Event(KEYS[code], *times_ms, flags >= 0x80)

    def close(self) -> None:
        self._socket.close()
