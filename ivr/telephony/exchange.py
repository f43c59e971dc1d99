"""Answers SIP on one address, with as many workers as the calls need."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ivr.errors import UserError
from ivr.telephony.address import Address
from ivr.telephony.admission import Admission, Line
from ivr.telephony.config import TelephonyConfig
from ivr.telephony.front import Front
from ivr.telephony.leg import Leg
from ivr.telephony.supervisor import Worker

_log = logging.getLogger(__name__)

_START_S = 30.0
_RESTART_PAUSE_S = 0.2


@dataclass(frozen=True)
class Status:
    workers: int  # alive
    workers_wanted: int
    worker_restarts: int
    calls: int  # callers on the line, without the legs that bridges dialled
    refusals: Mapping[str, int]  # by cause, since the start
    registrations: Mapping[str, bool]  # by trunk: whether it is registered now


class Exchange:
    """Takes its address at once, so that a busy port is known before the models load."""

    def __init__(self, config: TelephonyConfig) -> None:
        address = Address.resolve(config.listen)
        if address.host == "0.0.0.0":
            raise UserError("listen on the address that callers reach, since RTP is sent to it too")
        self._max_calls = config.max_calls
        self._admission = Admission(config.max_calls)
        self._front = Front(address, self._admission)
        self._supervisors: list[asyncio.Task[None]] = []
        self._restarts = 0
        self.address = self._front.address

    def status(self) -> Status:
        return Status(
            workers=sum(line.capacity > 0 for line in self._admission.lines.values()),
            workers_wanted=len(self._supervisors),
            worker_restarts=self._restarts,
            calls=self._admission.calls,
            refusals=dict(+self._admission.refusals),
            registrations={},
        )

    @asynccontextmanager
    async def answering(
        self, on_call: Callable[[Leg], None], objection: Callable[[], str | None] = lambda: None
    ) -> AsyncIterator[None]:
        """While `objection` gives a cause, new calls and OPTIONS get 503 and old calls go on."""
        self._admission.objection = objection
        try:
            first = await self._add_worker(on_call)
            more = math.ceil(self._max_calls / first.capacity) - 1
            await asyncio.gather(*(self._add_worker(on_call) for _ in range(more)))
            await self._front.open()
            yield
        finally:
            for supervisor in self._supervisors:
                supervisor.cancel()
            await asyncio.gather(*self._supervisors, return_exceptions=True)
            await asyncio.sleep(0)  # lets the front pass on the last BYEs
            self._front.close()

    async def _add_worker(self, on_call: Callable[[Leg], None]) -> Line:
        ready: asyncio.Future[Line] = asyncio.Future()
        self._supervisors.append(asyncio.create_task(self._supervise(on_call, ready)))
        return await ready

    async def _supervise(self, on_call: Callable[[Leg], None], ready: asyncio.Future[Line]) -> None:
        while True:
            worker = Worker(self._admission, on_call)
            await worker.start(self.address)
            try:
                line = await worker.started(_START_S)
                if not ready.done():
                    if line is None:
                        ready.set_exception(UserError("a line worker (pjsua2) failed to start"))
                        return
                    ready.set_result(line)
                if line:
                    await worker.lost.wait()
            finally:
                await worker.stop()
            if line:
                self._admission.remove(line.address)
            self._restarts += 1
            _log.error("a line worker died; starting another")
            await asyncio.sleep(_RESTART_PAUSE_S)
