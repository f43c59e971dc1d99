"""The server's side of one worker process."""

import asyncio
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from ivr.telephony.address import LOOPBACK, Address
from ivr.telephony.admission import Admission, Line
from ivr.telephony.leg import Leg
from ivr.telephony.wire import Kind, Packet, Unframer

_EXIT_S = 2.0


class Worker(asyncio.Protocol):
    _process: asyncio.subprocess.Process
    _transport: asyncio.Transport

    def __init__(self, admission: Admission, on_call: Callable[[Leg], None]) -> None:
        self.lost = asyncio.Event()
        self._line: Line | None = None
        self._settled = asyncio.Event()
        self._admission = admission
        self._on_call = on_call
        self._unframer = Unframer()
        self._legs: dict[int, Leg] = {}

    async def start(self, front: Address) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._transport, _ = await asyncio.get_running_loop().create_connection(
                lambda: self, sock=ours
            )
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "ivr.telephony.worker"),
                *map(str, (theirs.fileno(), *front)),
                pass_fds=[theirs.fileno()],
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the server, which then ends calls in order
            )

    async def started(self, timeout_s: float) -> Line | None:
        """Its line, or None if it died or hung instead."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._settled.wait(), timeout_s)
        return self._line

    async def stop(self) -> None:
        """The worker hangs up its calls, and exits."""
        self._transport.abort()
        try:
            await asyncio.wait_for(self._process.wait(), _EXIT_S)
        except TimeoutError:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.wait()

    def _send(self, packet: Packet) -> None:
        if not self._transport.is_closing():
            self._transport.write(bytes(packet))

    def data_received(self, data: bytes) -> None:
        for packet in self._unframer.feed(data):
            match packet.kind:
                case Kind.READY:
                    port, capacity = map(int, packet.payload.split())
                    self._line = Line(Address(LOOPBACK, port), capacity)
                    self._admission.lines[self._line.address] = self._line
                    self._settled.set()
                case Kind.OFFERED:
                    leg = self._legs[packet.call] = Leg(packet, self._send)
                    self._admission.taken(leg.call_id)
                case Kind.CONNECTED:
                    self._on_call(self._legs[packet.call])
                case Kind.ENDED:
                    leg = self._legs.pop(packet.call)
                    self._admission.ended(leg.call_id, packet.at_s)
                    leg.events.put_nowait(packet)
                case _ if packet.call in self._legs:
                    self._legs[packet.call].events.put_nowait(packet)

    def connection_lost(self, exc: Exception | None) -> None:
        for number, leg in self._legs.items():
            leg.events.put_nowait(Packet(Kind.ENDED, number, time.monotonic(), b""))
        if self._line:
            self._line.capacity = 0  # not removed yet: the front still passes on its BYEs
        self._settled.set()
        self.lost.set()
