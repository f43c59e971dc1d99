"""Keeps enough workers running."""

import asyncio
import logging
import math

from ivr.errors import UserError
from ivr.telephony.admission import Line
from ivr.telephony.supervisor import Office, Worker

_log = logging.getLogger(__name__)

_START_S = 30.0
_RETRY_S = 1.0


class Pool:
    def __init__(self, office: Office) -> None:
        self.workers: dict[Line, Worker] = {}
        self.restarts = 0
        self._office = office
        self._capacity = 0  # of one worker, known once the first has started
        self._supervisors: list[asyncio.Task[None]] = []
        self._starting: set[asyncio.Future[bool]] = set()

    @property
    def size(self) -> int:
        return len(self._supervisors)

    async def start(self, places: int) -> None:
        if not (await self._add() and await self.grow(places)):
            raise UserError("a line worker (pjsua2) failed to start")

    async def grow(self, places: int) -> bool:
        """Whether the new workers, if it took any, have all started. They stay for good."""
        for _ in range(math.ceil(places / self._capacity) - self.size):
            self._add()
        return all(await asyncio.gather(*map(asyncio.shield, self._starting)))

    async def stop(self) -> None:
        for supervisor in self._supervisors:
            supervisor.cancel()
        await asyncio.gather(*self._supervisors, return_exceptions=True)

    def _add(self) -> asyncio.Future[bool]:
        started: asyncio.Future[bool] = asyncio.Future()
        self._starting.add(started)
        started.add_done_callback(self._starting.discard)
        self._supervisors.append(asyncio.create_task(self._supervise(started)))
        return started

    async def _supervise(self, started: asyncio.Future[bool]) -> None:
        while True:
            worker, cause = Worker(self._office), "hangup"
            try:
                fate, cause = await self._run(worker, started), "worker_lost"
            finally:
                await worker.stop(cause)
            self.restarts += 1
            _log.error("a line worker %s; starting another", fate)
            if worker.line is None:
                await asyncio.sleep(_RETRY_S)

    async def _run(self, worker: Worker, started: asyncio.Future[bool]) -> str:
        failure = "failed to start"
        try:
            await worker.start(_START_S)
        except OSError as error:  # out of memory or of files
            failure += f" ({error.strerror})"
        if not started.done():
            started.set_result(worker.line is not None)
        if (line := worker.line) is None:
            return failure
        self._capacity, self.workers[line] = line.capacity, worker
        try:
            return await worker.watch()
        finally:
            del self.workers[line]
