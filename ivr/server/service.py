"""A server from start to stop: logs, monitoring, reloading, and draining at a signal."""

import asyncio
import logging
import signal
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ivr.call.engines import Engines
from ivr.call.interpreter import models_for
from ivr.call.report import Began, Ended, Report
from ivr.models import store
from ivr.records.entries import new_call_id
from ivr.records.writer import LogWriter
from ivr.server.journal import Journal
from ivr.server.log import log_report, log_to_stderr
from ivr.server.metrics import Health, Metrics
from ivr.server.monitor import Monitor
from ivr.server.reload import Reloader, settle_memory
from ivr.server.server import Switchboard, in_background, prepare
from ivr.site.site import Site, load_site
from ivr.telephony.exchange import Exchange

_log = logging.getLogger(__name__)

_POLL_S = 0.02


def serve(path: Path, overrides: Mapping[str, Any]) -> None:
    """Until a signal stops it. `overrides` replace settings of `ivr.yaml`."""
    # The event loop must not wait 5 ms for its turn each time that a thread runs Python.
    sys.setswitchinterval(0.001)
    service = _Service(path, overrides)
    with service.monitor, closing(service.log):
        asyncio.run(service.run())


class _Service:
    def __init__(self, path: Path, overrides: Mapping[str, Any]) -> None:
        """Takes the ports and the folder first, so that a mistake shows before the models load."""
        self._loaded_at_ns = time.time_ns()
        site = load_site(path)
        self._config = config = site.config.model_copy(update=overrides)
        log_to_stderr(as_json=config.log_format == "json")
        self._warn(site)
        self._exchange = Exchange(config)
        self.monitor = Monitor(config.monitor)
        data = overrides.get("data") or site.root / config.data.expanduser()
        store.require(*models_for(site.grammars))  # here, so that Ctrl-C can stop a download
        self.log = LogWriter(data, config.retention)
        self._switchboard = Switchboard(site, Engines(), self._observe, data / "messages")
        self._reloader = Reloader(self._switchboard, partial(load_site, path), self._reconfigure)
        self._metrics = Metrics(self._health)
        self._calls: dict[int, tuple[str, Callable[[str], str], Journal]] = {}
        self._terminated, self._stopped = asyncio.Event(), asyncio.Event()

    async def run(self) -> None:
        loop, switchboard = asyncio.get_running_loop(), self._switchboard
        loop.add_signal_handler(signal.SIGINT, self._stop)
        loop.add_signal_handler(signal.SIGTERM, self._terminate)
        switchboard.closed_because = "starting"
        loading: asyncio.Future[Any] = asyncio.wrap_future(
            in_background(lambda: prepare(switchboard.site, switchboard.services.engines))
        )
        with self.monitor.serving(self._health, self._metrics):
            async with switchboard.answering(self._exchange):
                terminated = asyncio.create_task(self._terminated.wait())
                await asyncio.wait([loading, terminated], return_when=asyncio.FIRST_COMPLETED)
                if loading.done():
                    loading.result()
                    await self._answer_until_terminated()
                await self._drain()

    async def _answer_until_terminated(self) -> None:
        settle_memory()
        reloading = asyncio.create_task(self._reloader.run(self._loaded_at_ns))
        self._switchboard.closed_because = None
        where = f"sip:{self._exchange.address}, for {self._config.max_calls} calls"
        with suppress(OSError):  # the output may be a file on a full disk
            print(f"ready at {where}; health at {self.monitor.url}/healthz", flush=True)
        await self._terminated.wait()
        reloading.cancel()

    async def _drain(self) -> None:
        switchboard = self._switchboard
        switchboard.closed_because = "draining"
        if switchboard.calls and not self._stopped.is_set():
            _log.info("draining", extra={"fields": {"calls": len(switchboard.calls)}})
        deadline_s = time.monotonic() + switchboard.site.config.drain_timeout
        while switchboard.calls or self._exchange.status().calls:
            if self._stopped.is_set() or time.monotonic() > deadline_s:
                return
            await asyncio.sleep(_POLL_S)

    def _terminate(self) -> None:
        """The second time, it does not wait."""
        if self._terminated.is_set():
            self._stopped.set()
        self._terminated.set()

    def _stop(self) -> None:
        self._terminated.set()
        self._stopped.set()

    def _reconfigure(self, site: Site) -> None:
        self.log.retention_s = site.config.retention
        self._warn(site)

    def _warn(self, site: Site) -> None:
        for warning in site.warnings:
            _log.warning("%s", warning)

    def _observe(self, number: int, report: Report) -> None:
        if isinstance(report, Began):
            call, keep_audio = new_call_id(time.time()), self._switchboard.site.config.keep_audio
            journal = Journal(self.log, call, report, keep_audio=keep_audio)
            self._calls[number] = call, report.redact, journal
        is_last = isinstance(report, Ended)
        call, redact, journal = self._calls.pop(number) if is_last else self._calls[number]
        self._metrics.note(report)
        log_report(call, report, redact)
        journal.note(report)

    def _health(self) -> Health:
        services = self._switchboard.services
        return Health(
            refusing=self._switchboard.objection(),
            exchange=self._exchange.status(),
            recognition_wait_s=round(
                services.engines.passes.congestion.mean_wait_s(time.monotonic()), 3
            ),
            undelivered_messages=services.outbox.undelivered,
            log_is_failing=self.log.is_failing,
            log_entries_lost=self.log.lost,
            site_is_stale=self._reloader.is_stale,
        )
