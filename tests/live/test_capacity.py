import asyncio
import csv
import os
import signal
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from ivr.audio.files import read_audio
from ivr.caller.phone import Phone
from ivr.caller.script import Reply, converse, next_prompt
from ivr.errors import UserError
from tests.live.conftest import DIALOG
from tests.processes import eventually, serving


def each_number_reaches_its_own_destination(write, replies):
    lines = ["destinations:", *(f"  d{n}: sip:{n}@127.0.0.1:5079" for n in replies), "states:"]
    routes = ", ".join(f"{number}: s{number}" for number in replies)
    lines.append(f"  ask: {{ask: Number please., grammar: 'digits?length=5', goto: {{{routes}}}}}")
    lines += [f"  s{number}: {{transfer: d{number}}}" for number in replies]

    async def call(uri, reply):
        async with Phone(uri) as phone:
            await converse(phone, [reply])
            return phone.transfers

    async def calls(uri):
        return await asyncio.gather(*(call(uri, reply) for reply in replies.values()))

    with serving(write("numbers.yaml", "\n".join(lines))) as server:
        assert asyncio.run(calls(server.uri)) == [[f"sip:{n}@127.0.0.1:5079"] for n in replies]


def test_eleven_calls_at_once(write, speak):
    numbers = [f"{(digit + 1) * 73_939 % 100_000:05}" for digit in range(10)]
    replies = {number: Reply("", speak(", ".join(number))) for number in numbers}
    each_number_reaches_its_own_destination(write, replies | {"01100": Reply("", keys="01100")})


def test_eleven_calls_at_once_with_real_speech(write, models, corpus):
    with (corpus / "digits/cases.csv").open() as cases:
        files = {row["value"]: row["audio"] for row in csv.DictReader(cases)}
    numbers = [number for number in files if len(number) == 5][:10]
    replies = {n: Reply("", read_audio(corpus / "digits" / files[n])) for n in numbers}
    each_number_reaches_its_own_destination(write, replies | {"01100": Reply("", keys="01100")})


def test_twenty_calls_are_held_and_the_next_is_refused_until_one_ends(server):
    async def run():
        async with AsyncExitStack() as stack:
            phones = [await stack.enter_async_context(Phone(server.uri)) for _ in range(19)]
            async with Phone(server.uri):
                with pytest.raises(UserError, match="486 Busy Here"):
                    await stack.enter_async_context(Phone(server.uri))
            await asyncio.sleep(0.1)
            phones.append(await stack.enter_async_context(Phone(server.uri)))
            prompts = await asyncio.gather(*map(next_prompt, phones))
            assert all(prompt is not None for prompt in prompts)

    asyncio.run(run())


def test_a_killed_worker_is_replaced_and_ctrl_c_leaves_nothing_behind(models):
    async def interrupt_during_a_call(server):
        async with Phone(server.uri) as phone:
            assert await next_prompt(phone) is not None
            os.killpg(server.process.pid, signal.SIGINT)  # as a terminal does
            await asyncio.wait_for(phone.ended.wait(), 5)

    with serving(DIALOG, "--max-calls", 5) as server:
        killed, _ = server.workers
        os.kill(killed, signal.SIGKILL)
        eventually(lambda: killed not in server.workers and len(server.workers) == 2)
        workers = server.workers
        asyncio.run(interrupt_during_a_call(server))
        assert server.process.wait(10) == 0
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)
