"""Calls take real time, so they are all placed at once, and each test looks at one of them."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ivr.audio import FRAME_S, silence
from ivr.caller.phone import Phone
from ivr.caller.script import Reply, converse, next_prompt
from tests.processes import eventually, ivr

SALES, SUPPORT, OPERATOR = (f"sip:{user}@127.0.0.1:5079" for user in ("sales", "support", "0"))


def keys(pressed):
    return Reply("", keys=pressed)


def saying(*replies):
    async def script(phone):
        await converse(phone, replies)
        await asyncio.wait_for(phone.ended.wait(), 30)

    return script


def interrupting(speech=None):
    async def script(phone):
        await next_prompt(phone)
        phone.media.loud_at_s.clear()
        await phone.media.press("4")
        await asyncio.to_thread(eventually, lambda: len(phone.media.loud_at_s) > 25)
        await (phone.media.press("1") if speech is None else phone.media.play(speech))
        await asyncio.wait_for(phone.ended.wait(), 30)

    return script


async def reaching_a_busy_line(phone):
    phone.transfer_status = "486 Busy Here"
    await phone.media.press("1")
    await asyncio.wait_for(phone.ended.wait(), 30)


async def referring(phone):
    phone.response = await phone.request("REFER", ("Refer-To", f"<{SALES}>"))
    await phone.media.press("2")
    await asyncio.wait_for(phone.ended.wait(), 30)


@pytest.fixture(scope="module")
def call(server, speak):
    """Gives the phone of a finished call, by name."""
    number = np.concatenate([speak("zero one two,"), silence(1.4), speak("three four five.")])
    scripts = {
        "pause": saying(keys("3"), Reply("", number)),
        "silent": saying(Reply(""), Reply("")),
        "speech interrupts": interrupting(speak("Sales.")),
        "key interrupts": interrupting(),
        "PCMU": saying(Reply("", speak("Support."))),
        "PCMA": saying(Reply("", speak("Support."))),
        "ahead": saying(keys("3012345")),
        "busy": reaching_a_busy_line,
        "refer": referring,
    }

    async def place(name):
        async with Phone(server.uri, codec="PCMA" if name == "PCMA" else "PCMU") as phone:
            await scripts[name](phone)
        return phone

    with ThreadPoolExecutor(5) as threads:
        calls = {name: threads.submit(asyncio.run, place(name)) for name in scripts}
    return lambda name: calls[name].result()


def words(phone, interpreter):
    return interpreter.hear(np.concatenate(phone.media.heard), []).text


@pytest.mark.parametrize("codec", ["PCMU", "PCMA"])
def test_speech_is_put_through(call, interpreter, codec):
    assert call(codec).transfers == [SUPPORT]
    assert words(call(codec), interpreter) == "sales or support"


def test_keys_typed_ahead_reach_the_next_question(call):
    assert call("ahead").transfers == [SALES]


def test_a_pause_inside_a_number_does_not_end_it(call):
    assert call("pause").transfers == [SALES]


@pytest.mark.parametrize("name", ["speech interrupts", "key interrupts"])
def test_the_caller_interrupts_a_long_prompt(call, name):
    assert len(call(name).media.loud_at_s) * FRAME_S < 4  # seconds heard, of more than ten


def test_a_silent_caller_hears_an_apology_and_is_let_go(call, interpreter):
    heard = words(call("silent"), interpreter)
    assert "didn't hear anything" in heard
    assert heard.replace(" ", "").endswith("goodbye")


def test_a_busy_destination_takes_the_failed_route(call):
    assert call("busy").transfers == [SALES, SUPPORT]


def test_a_callers_own_refer_is_refused(call):
    assert (call("refer").response.status, call("refer").transfers) == (403, [SUPPORT])


def test_the_call_command(server):
    result = ivr("call", server.uri, "--press", "3", "--say", "Operator.")
    assert result.returncode == 0, result.stderr
    assert f"Transferred to {OPERATOR}" in result.stdout
