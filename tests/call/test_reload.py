import asyncio
import gc
import time
import weakref
from functools import partial
from pathlib import Path

from ivr.call.engines import Engines
from ivr.grammar.examples import Examples
from ivr.server.reload import Reloader
from ivr.server.server import Switchboard
from ivr.site.site import load_site
from tests.processes import eventually


def test_a_grammar_that_appears_late_is_loaded_and_the_old_version_is_freed(write, interpreter):
    dialog = "states: {first: {ask: Well, grammar: %s, goto: first}}"
    path = write("dialogs/line.yaml", dialog % "old.yaml")
    write("grammars/old.yaml", "examples: {apple: [a red apple], plum: [a ripe plum]}")

    async def run():
        engines = Engines(interpreter=interpreter)
        switchboard = Switchboard(load_site(path), engines, print, Path("messages"))
        engines.interpreter.prepare(switchboard.site.grammars)
        old = [weakref.ref(g) for g in switchboard.site.grammars if isinstance(g, Examples)]
        reloader = Reloader(switchboard, partial(load_site, path), lambda _: None)
        task = asyncio.create_task(reloader.run(time.time_ns()))
        await asyncio.sleep(0.2)
        write(path, dialog % "fruit/new.yaml")
        await asyncio.to_thread(eventually, lambda: reloader.is_stale, 30)
        assert old[0]() in switchboard.site.grammars
        write("grammars/fruit/new.yaml", "phrases: [pear]")
        await asyncio.to_thread(eventually, lambda: old[0]() is None, 60)
        assert any(grammar.parse("pear") for grammar in switchboard.site.grammars)
        task.cancel()

    try:
        asyncio.run(run())
    finally:
        gc.unfreeze()
