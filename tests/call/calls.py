"""Whole calls on a fake clock, from a dialog's YAML to the call log."""

import asyncio
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from benchmarks.simulation import InlinePasses, simulate
from ivr.call.call import Call, Services
from ivr.call.engines import Engines
from ivr.call.outbox import Outbox
from ivr.call.report import Began
from ivr.dialog.messages import Done
from ivr.grammar.answer import Answer, match_text
from ivr.records.entries import new_call_id
from ivr.records.reader import LogReader
from ivr.records.writer import LogWriter
from ivr.server.journal import Journal
from ivr.site.site import load_site
from tests.call.sounds import Humming

DATA = Path("data")


class Saying:
    """An interpreter that hears each of `texts` in turn, and raises one that is an error."""

    def __init__(self, texts):
        self._texts = iter(texts)

    def hear(self, samples, grammars, confirmed):
        if isinstance(text := next(self._texts, ""), Exception):
            raise text
        return match_text(grammars, text) if text else Answer()


class SlowBackend:
    def __init__(self, seconds):
        self._seconds = seconds

    async def fetch(self, request, content=None):
        await asyncio.sleep(self._seconds)
        return Done({})


def place(dialog, line, *texts, backend_s=0, bridged_s=0):
    """Gives the call as it was logged, in the working directory's data folder."""
    site, voice, call_id = load_site(dialog), Humming(), new_call_id(time.time())
    journals = []

    def observe(report):
        if isinstance(report, Began):
            journals.append(Journal(log, call_id, report, keep_audio=site.config.keep_audio))
        journals[0].note(report)

    async def put_through(_):
        line.transferred_s = asyncio.get_running_loop().time()
        await asyncio.sleep(bridged_s)

    async def run():
        backend, engines = SlowBackend(backend_s), Engines(voice, Saying(texts), InlinePasses())
        services = Services(engines, backend, Outbox(DATA / "messages", backend, dict))
        await Call(line, put_through, site, services, observe).run()

    with closing(log := LogWriter(DATA)):
        simulate(run())
    with LogReader(DATA) as reader:
        return SimpleNamespace(
            **vars(reader.call(call_id)),
            path=[step.state for step in reader.path(call_id)],
            turns=reader.turns(call_id),
            audio=reader.audio(call_id),
            said=[getattr(part, "text", "") for part in voice.parts],
        )
