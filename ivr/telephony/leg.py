"""One caller's connection, as the rest of the system sees it."""

import asyncio
import time
from collections.abc import Callable
from itertools import count
from urllib.parse import unquote

from ivr.telephony.sip import user_of
from ivr.telephony.wire import Kind, Packet

_TICK_S = 0.1


class HungUpError(Exception):
    pass


class Leg:
    def __init__(self, offer: Packet, send: Callable[[Packet], None]) -> None:
        self.call_id, caller, callee = offer.payload.decode("latin-1").split("\n", 2)
        self.caller, self.callee = unquote(user_of(caller)), unquote(user_of(callee))
        #: AUDIO, KEY, MARK and TRANSFER_ENDED as they happen, and at last ENDED.
        self.events: asyncio.Queue[Packet] = asyncio.Queue()
        self._number = offer.call
        self._send = send
        self._marks = count()

    async def next_event(self) -> Packet:
        """Gives a TICK if the leg has gone quiet, so that every timer still runs."""
        if self.events.empty():
            timer = asyncio.get_running_loop().call_later(_TICK_S, self.wake)
            try:
                event = await self.events.get()
            finally:
                timer.cancel()
        else:
            event = self.events.get_nowait()
        if event.kind is Kind.ENDED:
            self.events.put_nowait(event)  # for whoever asks next
            raise HungUpError
        return event

    def wake(self) -> None:
        self.events.put_nowait(Packet(Kind.TICK, self._number, time.monotonic(), b""))

    def _order(self, kind: Kind, payload: bytes = b"") -> None:
        self._send(Packet(kind, self._number, time.monotonic(), payload))

    def play(self, pcm: bytes) -> None:
        """Queues 16-bit audio at 8 kHz."""
        self._order(Kind.PLAY, pcm)

    def mark(self) -> bytes:
        """The payload of a MARK event that comes when all audio queued so far has been played."""
        mark = b"%d" % next(self._marks)
        self._order(Kind.MARK, mark)
        return mark

    def stop(self) -> None:
        """Drops the queued audio, and its marks."""
        self._order(Kind.STOP)

    def transfer(self, uri: str) -> None:
        self._order(Kind.TRANSFER, f"<{uri}>".encode())

    def hang_up(self) -> None:
        self._order(Kind.HANGUP)
