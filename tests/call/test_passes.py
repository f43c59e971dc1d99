import asyncio
import time
from functools import partial
from threading import Event

import pytest

from ivr.call.passes import Passes


def run_behind_a_busy_core(passes, dues_s, cancelled=(), busy_s=0):
    done, release = [], Event()

    async def run():
        busy = asyncio.create_task(passes.run(release.wait, 0))
        tasks = {d: asyncio.create_task(passes.run(partial(done.append, d), d)) for d in dues_s}
        await asyncio.sleep(busy_s)
        for due_s in cancelled:
            tasks[due_s].cancel()
        await asyncio.sleep(0.01)
        release.set()
        await asyncio.wait([busy, *tasks.values()])

    asyncio.run(run())
    return done


def test_the_pass_needed_soonest_goes_first_and_a_stale_one_never_runs():
    assert run_behind_a_busy_core(Passes(1), [4, 2, 1, 3], cancelled=[2]) == [1, 3, 4]


def test_a_long_queue_is_overload_until_it_has_been_short_for_a_while():
    passes = Passes(1)
    assert not passes.is_overloaded(time.monotonic())
    run_behind_a_busy_core(passes, range(1, 20), busy_s=0.4)
    assert passes.is_overloaded(time.monotonic())
    assert not passes.is_overloaded(time.monotonic() + 6)


def test_a_pass_that_fails_costs_no_thread():
    passes = Passes(1)
    with pytest.raises(ZeroDivisionError):
        asyncio.run(passes.run(lambda: 1 / 0, 0))
    assert asyncio.run(passes.run(lambda: 1, 0)) == 1
