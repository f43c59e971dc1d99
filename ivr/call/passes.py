"""Shares the cores among all calls' recognition passes."""

import asyncio
import os
import time
from collections.abc import Callable
from concurrent.futures import Future
from itertools import count
from queue import PriorityQueue
from threading import Thread
from typing import Any, TypeVar

from ivr.call.congestion import Congestion

T = TypeVar("T")

_TOO_LONG_S = 0.15  # the mean wait for a core, past which new calls are refused


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Passes:
    """The one that is needed soonest goes first. A cancelled one never starts."""

    def __init__(self, threads: int) -> None:
        self._queue: PriorityQueue[tuple[float, int, Callable[[], None]]] = PriorityQueue()
        self._order = count()
        self.congestion = Congestion(_TOO_LONG_S)
        for _ in range(threads):
            Thread(target=self._work, name="recognizer", daemon=True).start()

    async def run(self, work: Callable[[], T], due_s: float) -> T:
        result: Future[Any] = Future()
        queued_s = time.monotonic()

        def job() -> None:
            if result.set_running_or_notify_cancel():
                now_s = time.monotonic()
                self.congestion.add(now_s - queued_s, now_s)
                try:
                    result.set_result(work())
                except Exception as error:
                    result.set_exception(error)

        self._queue.put((due_s, next(self._order), job))
        answer: T = await asyncio.wrap_future(result)
        return answer

    def _work(self) -> None:
        while True:
            self._queue.get()[2]()
