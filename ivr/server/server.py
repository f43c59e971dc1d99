"""Answers calls with a dialog."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from ivr.call.backend import Backend
from ivr.call.call import Call, Engines
from ivr.call.interpreter import Interpreter, models_for
from ivr.call.outbox import Outbox
from ivr.call.report import Report
from ivr.models import store
from ivr.site.site import Site
from ivr.telephony.exchange import Exchange
from ivr.telephony.leg import Leg
from ivr.voice.voice import Voice

Observer = Callable[[int, Report], None]  # calls are numbered from 1


def load_engines(site: Site) -> Engines:
    """Does the slow work of starting. Not on a thread, so that Ctrl-C can stop it."""
    store.require(*models_for(site.grammars))
    engines = Engines(Voice(), Interpreter(), ThreadPoolExecutor(os.cpu_count(), "recognizer"))
    engines.voice.prepare(site.fixed_parts)
    engines.interpreter.prepare(site.grammars)
    return engines


@asynccontextmanager
async def answering(
    site: Site, engines: Engines, exchange: Exchange, observer: Observer
) -> AsyncIterator[None]:
    """Calls are answered inside the block, and hung up when it ends."""
    calls: set[asyncio.Task[None]] = set()
    numbers = count(1)
    backend, folder = Backend(), TemporaryDirectory()
    outbox = Outbox(Path(folder.name), backend, dict)

    def on_call(leg: Leg) -> None:
        call = Call(leg, site, engines, backend, outbox, partial(observer, next(numbers)))
        task = asyncio.create_task(call.run())
        calls.add(task)
        task.add_done_callback(calls.discard)

    try:
        async with exchange.answering(on_call):
            yield
    finally:
        for task in calls:
            task.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        await outbox.close()
        await backend.close()
        folder.cleanup()
