"""Shares the cores among all calls' recognition passes."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from itertools import count
from queue import PriorityQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")

_RECENT_S = 5.0
_TOO_LONG_S = 0.25  # the mean wait for a core, past which new calls are refused
_ENOUGH = 12  # passes to judge by: one call's stall is not overload


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Passes:
    """The one that is needed soonest goes first. A cancelled one never starts."""

    def __init__(self, threads: int) -> None:
        self._queue: PriorityQueue[tuple[float, int, Callable[[], None]]] = PriorityQueue()
        self._order = count()
        self._waits: deque[tuple[float, float]] = deque(maxlen=200)  # when each ended, how long
        for _ in range(threads):
            Thread(target=self._work, name="recognizer", daemon=True).start()

    async def run(self, work: Callable[[], T], due_s: float) -> T:
        result: Future[Any] = Future()
        queued_s = time.monotonic()

        def job() -> None:
            if result.set_running_or_notify_cancel():
                self._waits.append((now_s := time.monotonic(), now_s - queued_s))
                try:
                    result.set_result(work())
                except Exception as error:
                    result.set_exception(error)

        self._queue.put((due_s, next(self._order), job))
        answer: T = await asyncio.wrap_future(result)
        return answer

    def wait_s(self, now_s: float) -> float:
        """How long passes have lately waited for a core."""
        recent = [wait_s for at_s, wait_s in self._waits.copy() if now_s - at_s < _RECENT_S]
        return sum(recent) / max(len(recent), _ENOUGH)

    def is_overloaded(self, now_s: float) -> bool:
        return self.wait_s(now_s) > _TOO_LONG_S

    def _work(self) -> None:
        while True:
            self._queue.get()[2]()
