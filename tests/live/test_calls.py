import asyncio
import time

import numpy as np
import pytest

from ivr.audio import silence
from ivr.caller.phone import Phone
from ivr.caller.script import Reply, converse, next_prompt
from tests.processes import ivr

SALES, SUPPORT, OPERATOR = (f"sip:{user}@127.0.0.1:5079" for user in ("sales", "support", "0"))


def call(server, *replies, **options):
    async def run():
        async with Phone(server.uri, **options) as phone:
            await converse(phone, replies)
        return phone

    return asyncio.run(run())


def keys(pressed):
    return Reply("", keys=pressed)


@pytest.mark.parametrize("codec", ["PCMU", "PCMA"])
def test_speech_is_put_through(server, speak, interpreter, codec):
    phone = call(server, Reply("", speak("Support.")), codec=codec)
    assert phone.transfers == [SUPPORT]
    assert phone.ended.is_set()
    assert interpreter.hear(np.concatenate(phone.media.heard), []).text == "sales or support"


def test_keys_typed_ahead_reach_the_next_question(server):
    assert call(server, keys("3012345")).transfers == [SALES]


def test_a_pause_inside_a_number_does_not_end_it(server, speak):
    number = np.concatenate([speak("zero one two,"), silence(1.4), speak("three four five.")])
    assert call(server, keys("3"), Reply("", number)).transfers == [SALES]


@pytest.mark.parametrize("spoken", [True, False])
def test_the_caller_interrupts_a_long_prompt(server, speak, spoken):
    async def run():
        async with Phone(server.uri) as phone:
            await phone.media.press("4")
            await asyncio.sleep(1.5)
            assert time.monotonic() - phone.media.loud_at_s[-1] < 0.7, "the prompt is playing"
            await (phone.media.play(speak("Sales.")) if spoken else phone.media.press("1"))
            await asyncio.wait_for(phone.ended.wait(), 5)
            return len(phone.media.loud_at_s) * 0.02

    assert asyncio.run(run()) < 3  # seconds heard, of more than ten


def test_a_silent_caller_hears_an_apology_and_is_let_go(server, interpreter):
    phone = call(server, Reply(""), Reply(""))
    assert phone.ended.is_set()
    heard = interpreter.hear(np.concatenate(phone.media.heard), []).text
    assert "didn't hear anything" in heard
    assert heard.replace(" ", "").endswith("goodbye")


def test_a_busy_destination_takes_the_failed_route(server):
    async def run():
        async with Phone(server.uri) as phone:
            phone.transfer_status = "486 Busy Here"
            await phone.media.press("1")
            await asyncio.wait_for(phone.ended.wait(), 15)
            return phone.transfers

    assert asyncio.run(run()) == [SALES, SUPPORT]


def test_a_callers_own_refer_is_refused(server):
    async def run():
        async with Phone(server.uri) as phone:
            response = await phone.request("REFER", ("Refer-To", f"<{SALES}>"))
            assert response.status == 403
            assert await next_prompt(phone) is not None

    asyncio.run(run())


def test_the_call_command(server):
    result = ivr("call", server.uri, "--press", "3", "--say", "Operator.")
    assert result.returncode == 0, result.stderr
    assert f"Transferred to {OPERATOR}" in result.stdout
