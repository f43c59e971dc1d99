"""What the SIP and RTP side costs with no dialog: CPU, memory, delay, and time to recover."""

import asyncio
import statistics
import time
from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack, suppress
from multiprocessing import get_context

import numpy as np
import psutil

from ivr.audio import FRAME_SAMPLES
from ivr.caller.phone import Phone
from ivr.telephony.config import TelephonyConfig
from ivr.telephony.exchange import Exchange
from ivr.telephony.leg import HungUpError, Leg

_MEASURE_S = 10.0
_CLICKS = 20


async def _echo(leg: Leg) -> None:
    with suppress(HungUpError):
        while True:
            leg.relay(await leg.next_event())


def _callers(uri: str, calls: int) -> float:
    """Runs in a process of its own. Gives the median time for a sound to come back."""

    async def run() -> float:
        async with AsyncExitStack() as stack:
            phones = [await stack.enter_async_context(Phone(uri)) for _ in range(calls)]
            await asyncio.sleep(_MEASURE_S + 2)
            delays_s = []
            for phone in phones[:_CLICKS]:
                await phone.media.play(np.full(FRAME_SAMPLES, 0.3, np.float32))
                sent_s = time.monotonic()
                await asyncio.sleep(0.3)
                delays_s.append(phone.media.loud_at_s[0] - sent_s)
            return statistics.median(delays_s)

    return asyncio.run(run())


async def _until(condition: Callable[[], bool]) -> None:
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.005)


async def _cost(label: str, workers: list[psutil.Process]) -> None:
    def cpu_s() -> tuple[float, float]:
        return time.process_time(), sum(sum(worker.cpu_times()[:2]) for worker in workers)

    before = cpu_s()
    await asyncio.sleep(_MEASURE_S)
    server, lines = (1000 * (b - a) / _MEASURE_S for a, b in zip(before, cpu_s(), strict=True))
    memory_mb = sum(worker.memory_full_info().pss for worker in workers) / 1e6
    print(
        f"{label}: server {server:.0f} and {len(workers)} workers {lines:.0f} CPU ms a second;"
        f" workers {memory_mb:.0f} MB"
    )


async def _run(calls: int) -> None:
    exchange, echoes = Exchange(TelephonyConfig(listen="127.0.0.1:0", max_calls=calls)), []
    async with exchange.answering(lambda leg: echoes.append(asyncio.create_task(_echo(leg)))):
        workers = psutil.Process().children()
        await _cost("idle", workers)
        with ProcessPoolExecutor(1, get_context("spawn")) as elsewhere:
            delay = elsewhere.submit(_callers, f"sip:echo@{exchange.address}", calls)
            await _until(lambda: len(echoes) == calls or delay.done())
            await _cost(f"{calls} calls, each echoed", workers)
            print(f"there and back: {1000 * await asyncio.wrap_future(delay):.0f} ms")
        killed_s = time.monotonic()
        workers[0].kill()
        await _until(lambda: exchange.status().worker_restarts > 0)
        await _until(lambda: exchange.status().workers == len(workers))
        print(f"a killed worker was replaced in {1000 * (time.monotonic() - killed_s):.0f} ms")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=60)
    asyncio.run(_run(parser.parse_args().calls))
