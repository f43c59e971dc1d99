"""A telephone line to a browser. It does for a `Leg` what a line worker does."""

import time
from collections import deque
from collections.abc import Callable, Mapping

from ivr.audio import FRAME_SAMPLES, from_pcm, g711, to_pcm
from ivr.telephony.leg import HungUpError, Leg, Parties
from ivr.telephony.wire import Kind, Packet

FRAME_BYTES = 2 * FRAME_SAMPLES
_MAX_WAITING = 500  # events; a call that is ten seconds behind has no use for more


class BrowserLine:
    """The browser's sound card is its clock: each frame that comes in is answered with one."""

    def __init__(self, parties: Parties, play: Callable[[bytes], None]) -> None:
        self.leg = Leg(0, parties, self._obey, _never_dial)
        self._play = play
        self._unplayed = bytearray()
        self._marks: deque[tuple[int, bytes]] = deque()  # each after so many bytes in all
        self._played_bytes = 0

    def hear(self, frame: bytes) -> None:
        played = bytes(self._unplayed[:FRAME_BYTES])
        del self._unplayed[:FRAME_BYTES]
        self._played_bytes += len(played)
        if played:
            self._play(played := _by_telephone(played.ljust(FRAME_BYTES, b"\0")))
        self._tell(Kind.AUDIO, _by_telephone(frame), played)
        while self._marks and self._marks[0][0] <= self._played_bytes:
            self._tell(Kind.MARK, self._marks.popleft()[1])

    def press(self, key: str) -> None:
        self._tell(Kind.KEY, key.encode())

    def hang_up(self) -> None:
        self.leg.events.put_nowait(Packet(Kind.ENDED, 0, time.monotonic(), b""))

    def _tell(self, kind: Kind, payload: bytes, played: bytes = b"") -> None:
        if self.leg.events.qsize() < _MAX_WAITING:
            self.leg.events.put_nowait(Packet(kind, 0, time.monotonic(), payload, played))

    def _obey(self, order: Packet) -> None:
        if order.kind is Kind.PLAY:
            self._unplayed += order.payload
        elif order.kind is Kind.MARK:
            self._marks.append((self._played_bytes + len(self._unplayed), order.payload))
        elif order.kind is Kind.STOP:
            self._unplayed.clear()
            self._marks.clear()


def _by_telephone(pcm: bytes) -> bytes:
    return to_pcm(g711.decode(g711.encode(from_pcm(pcm), "PCMU"), "PCMU"))


async def _never_dial(uri: str, caller_id: str, headers: Mapping[str, str]) -> Leg:
    raise HungUpError("503")
