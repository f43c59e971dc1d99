"""Runs a dialog's tests as real calls on loopback, with a synthesized caller."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass

from ivr.audio import Samples, from_pcm
from ivr.call.interpreter import Interpreter
from ivr.caller.phone import Phone
from ivr.caller.script import next_prompt
from ivr.dialog.messages import Listen, Record
from ivr.dialog.prompts import Respeller, Speech
from ivr.dialog.session import Session
from ivr.errors import UserError
from ivr.evaluation.rehearsal import Rehearsal
from ivr.evaluation.suite import Result, Suite
from ivr.evaluation.testfile import Test
from ivr.server.reload import settle_memory
from ivr.server.server import answering, load_engines
from ivr.site.site import Site
from ivr.telephony.config import TelephonyConfig
from ivr.telephony.exchange import Exchange

_AT_ONCE = 4
_PATIENCE_S = 180.0
_POLL_S = 0.02
_REDIALS, _REDIAL_S = 10, 2.0


@dataclass(frozen=True)
class _Stage(Site):
    """Each test dials a number of its own, which leads to its rehearsal."""

    rehearsals: dict[str, Rehearsal]

    def session(self, call: Mapping[str, str]) -> Session:
        return self.rehearsals[call["to"]]


class _SpokenLine:
    def __init__(
        self, phone: Phone, call: Rehearsal, speech: Mapping[str, Samples], interpreter: Interpreter
    ) -> None:
        self._phone, self._call, self._speech, self._interpreter = phone, call, speech, interpreter
        call.on_transfer = self._expect_refer
        self._expect_refer()

    def _expect_refer(self) -> None:
        self._phone.transfer_status = "486 Busy Here" if self._call.transfer_failure else "200 OK"

    async def say(self, text: str) -> None:
        turns = self._call.turns
        if text:
            if isinstance(action := self._call.action, Listen):
                self._call.meant = await asyncio.to_thread(
                    self._interpreter.read, text, action.grammars
                )
            await self._phone.media.play(self._speech[text])
        await self.settle(turns)

    async def press(self, keys: str) -> None:
        turns = self._call.turns
        await self._phone.media.press(keys)
        await self.settle(turns)

    async def hang_up(self) -> None:
        self._call.hung_up = True
        await self._phone.request("BYE")
        self._phone.ended.set()

    async def settle(self, turns: int) -> None:
        """Waits until the dialog has moved on from `turns`, and has finished its next question."""
        call, phone = self._call, self._phone
        async with asyncio.timeout(_PATIENCE_S):
            while not phone.ended.is_set():
                if call.turns > turns and isinstance(call.action, Listen | Record):
                    await next_prompt(phone)
                    return
                await asyncio.sleep(_POLL_S)
        call.hung_up = True
        if not phone.transfers:
            call.transferred = None


async def _dial(uri: str, stack: AsyncExitStack) -> Phone:
    """On a busy machine, the server refuses calls for a while."""
    for _ in range(_REDIALS):
        with suppress(UserError):
            return await stack.enter_async_context(Phone(uri))
        await asyncio.sleep(_REDIAL_S)
    return await stack.enter_async_context(Phone(uri))


def run_spoken(suite: Suite) -> list[Result]:
    stage = _Stage(**vars(suite.site), rehearsals={})
    engines = load_engines(stage)
    exchange = Exchange(TelephonyConfig(listen="127.0.0.1:0", max_calls=2 * _AT_ONCE))
    respell = Respeller(stage.locale.pronunciations)

    def speak(text: str) -> Samples:
        part = respell(Speech(text))
        return from_pcm(engines.voice.synthesize(getattr(part, "respelled", None) or text))

    texts = {str(step.says) for test in suite.tests for step in test.steps if step.says}
    speech = {text: speak(text) for text in texts}
    # The callers share this process, so whatever is slow the first time would cut their speech.
    asyncio.run(suite.run_typed(engines.interpreter))
    settle_memory()

    async def place(number: int, test: Test, lines: asyncio.Semaphore) -> Result:
        call = stage.rehearsals[str(number)] = Rehearsal(stage, test)
        async with lines, AsyncExitStack() as stack:
            phone = await _dial(f"sip:{number}@{exchange.address}", stack)
            line = _SpokenLine(phone, call, speech, engines.interpreter)
            await line.settle(0)
            return await suite.run(test, call, line)

    async def place_all() -> list[Result]:
        results: dict[int, Result] = {}
        lines = asyncio.Semaphore(_AT_ONCE)
        async with answering(stage, engines, exchange, lambda *_: None):
            for at in dict.fromkeys(test.call.at for test in suite.tests):
                suite.at = at  # the site has one clock
                now = {n: place(n, t, lines) for n, t in enumerate(suite.tests) if t.call.at == at}
                results |= zip(now, await asyncio.gather(*now.values()), strict=True)
        return [results[number] for number in sorted(results)]

    return asyncio.run(place_all())
