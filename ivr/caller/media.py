"""The caller's RTP stream (RFC 3550): G.711 audio, and keys as RFC 4733 events."""

import asyncio
import random
import struct
import time
from collections import deque
from itertools import count
from typing import NamedTuple

import numpy as np

from ivr.audio import FRAME_S, FRAME_SAMPLES, Samples, g711, silence
from ivr.audio.levels import levels_db
from ivr.telephony.address import Address, UdpSocket
from ivr.telephony.keys import KEYS

PAYLOAD_TYPES = {"PCMU": 0, "PCMA": 8}
EVENT_TYPE = 101

_HEADER = struct.Struct("!BBHII")
_MARKER = _END = 0x80
_VOLUME = 10
_KEY_FRAMES, _END_REPEATS, _KEY_GAP_S = 5, 3, 0.06
_LOUD_DB = -50.0


class _Frame(NamedTuple):
    kind: int  # the marker bit and the payload type
    payload: bytes
    age: int = 0  # in frames: every packet of an event carries the time of its start


class Media:
    def __init__(self, socket: UdpSocket, codec: str) -> None:
        self.codec = codec
        self.socket = socket
        self.heard: list[Samples] = []
        self.loud_at_s: list[float] = []  # when each loud frame arrived
        self.keys = ""  # that the other side pressed
        self._key_at = -1
        self._outbox: deque[_Frame] = deque()
        self._sent = asyncio.Event()

    async def run(self, peer: Address) -> None:
        """Sends a packet every 20 ms, until cancelled."""
        await self.socket.open(self._receive)
        quiet = self._frames(silence(FRAME_S))[0]
        source, first, start_s = random.getrandbits(32), random.getrandbits(15), time.monotonic()
        for tick in count():
            kind, payload, age = self._outbox.popleft() if self._outbox else quiet
            timestamp = (first + tick - age) * FRAME_SAMPLES % 2**32
            header = _HEADER.pack(0x80, kind, (first + tick) % 2**16, timestamp, source)
            self.socket.send(header + payload, peer)
            if not self._outbox:
                self._sent.set()
            await asyncio.sleep(start_s + (tick + 1) * FRAME_S - time.monotonic())

    async def play(self, samples: Samples) -> None:
        await self._send(self._frames(samples))

    async def press(self, keys: str) -> None:
        frames = []
        for key in keys:
            for age in range(_KEY_FRAMES + _END_REPEATS):
                flags = _VOLUME | (_END if age >= _KEY_FRAMES else 0)
                duration = min(age + 1, _KEY_FRAMES) * FRAME_SAMPLES
                event = struct.pack("!BBH", KEYS.index(key), flags, duration)
                frames.append(_Frame(EVENT_TYPE | (0 if age else _MARKER), event, age))
            frames += self._frames(silence(_KEY_GAP_S))
        await self._send(frames)

    async def _send(self, frames: list[_Frame]) -> None:
        self._outbox += frames
        self._sent.clear()
        await self._sent.wait()

    def _frames(self, samples: Samples) -> list[_Frame]:
        whole = np.pad(samples, (0, -len(samples) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
        return [_Frame(PAYLOAD_TYPES[self.codec], g711.encode(f, self.codec)) for f in whole]

    def _receive(self, packet: bytes, _: Address) -> None:
        if len(packet) <= _HEADER.size:
            return
        _flags, kind, _number, timestamp, _source = _HEADER.unpack_from(packet)
        kind, payload = kind & ~_MARKER, packet[_HEADER.size :]
        if kind == PAYLOAD_TYPES[self.codec]:
            self.heard.append(samples := g711.decode(payload, self.codec))
            if (levels_db(samples) > _LOUD_DB).any():
                self.loud_at_s.append(time.monotonic())
        elif kind == EVENT_TYPE and timestamp != self._key_at:
            self._key_at, self.keys = timestamp, self.keys + KEYS[payload[0] : payload[0] + 1]
