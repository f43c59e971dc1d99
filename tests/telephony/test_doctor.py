import asyncio

import pytest

from ivr.audio import to_pcm
from ivr.caller import doctor
from ivr.caller.echo import echo_test
from ivr.caller.phone import Phone
from ivr.errors import UserError
from ivr.telephony.config import TelephonyConfig
from tests.processes import ivr
from tests.telephony.programs import free_port, kamailio, needs
from tests.telephony.rig import Peer, exchange, holds, muted, tone, until
from tests.telephony.test_trunks import pbx


async def findings(**settings):
    config = TelephonyConfig(**{"listen": f"127.0.0.1:{free_port()}", **settings})
    return "\n".join([f"{level}: {text}" async for level, text in doctor.examine(config)])


def test_the_command_with_no_server(write):
    write("dialogs/line.yaml", "states: {bye: {say: Goodbye., hangup: true}}")
    write("ivr.yaml", f"{{listen: '127.0.0.1:{(port := free_port())}', allow: 10.0.0.5}}")
    result = ivr("doctor")
    assert (result.returncode, result.stderr) == (1, "")
    assert result.stdout.splitlines() == [
        f"problem  nothing is listening on 127.0.0.1:{port}; start `ivr serve`",
        f"problem  only this machine can call 127.0.0.1:{port}; for others, set "
        f"`listen: 0.0.0.0:{port}`",
    ]


async def test_a_running_server():
    async with exchange() as rig:
        examined = asyncio.create_task(findings(listen=str(rig.address)))
        (leg,) = await until(lambda: list(rig.legs.values()))
        leg.play(to_pcm(tone(500)))
        assert "ok: a test call was answered, and heard the greeting" in await examined
        assert "problem" not in examined.result()
        rig.objection = "draining"
        assert "problem: the server is refusing calls" in await findings(listen=str(rig.address))


async def test_an_address_that_is_not_ours():
    async with Peer() as other:
        other.answer = lambda request: request.response("200 OK", "t", ("Server", "Some PBX"))
        assert "belongs to 'Some PBX'" in await findings(listen=str(other.address))
    found = await findings(listen="203.0.113.7", allow="127.0.0.1")  # only tries to bind it
    assert "listen on 0.0.0.0 and make it `public_address`" in found


async def test_nat_is_seen_in_a_trunks_answer():
    def through_nat(request):
        request.put("Via", request.get("via") + ";received=203.0.113.7")
        return request.response("200 OK", "t")

    async with Peer() as carrier:
        carrier.answer, trunks = through_nat, {"carrier": str(carrier.address)}
        assert (
            "problem: trunk carrier: it sees us as '203.0.113.7', but is told to send audio to "
            "127.0.0.1; set `public_address`"
        ) in await findings(trunks=trunks)
        assert "problem: trunk" not in await findings(trunks=trunks, public_address="203.0.113.7")


async def test_a_silent_registrar(monkeypatch):
    monkeypatch.setattr(doctor, "ANSWER_S", 0.1)
    async with Peer() as silent:
        trunk = {"host": str(silent.address), "username": "u", "password": "p"}
        found = await findings(trunks={"a": trunk})
    assert f"problem: trunk a: {silent.address}: no answer; check its host and port" in found


@needs("kamailio", "kamailio")
async def test_a_password_is_tried_without_disturbing_the_registration(tmp_path):
    trunk = pbx(tmp_path)
    with kamailio(tmp_path, trunk["host"]):
        found = await findings(trunks={"good": trunk, "bad": trunk | {"password": "wrong"}})
    assert f"ok: trunk good: {trunk['host']} accepts the password" in found
    assert "note: trunk good: calls are sent to nobody just now" in found
    assert "problem: trunk bad: cannot register: '401 Unauthorized'; check the username" in found


async def waiting(wait_s, **settings):
    config = TelephonyConfig(listen=f"127.0.0.1:{free_port()}", max_calls=1, **settings)
    test = echo_test(config, wait_s)
    await anext(test)

    async def rest():
        return [f"{level}: {text}" async for level, text in test]

    return Phone(f"sip:700@{config.listen}"), asyncio.create_task(rest())


async def test_waiting_for_a_call_that_works():
    phone, found = await waiting(30)
    async with phone:
        await phone.media.play(tone(1500, 1))
        await phone.media.press("12")
        await until(lambda: holds(phone.media.heard, 1500))
    assert await found == [
        "ok: a call arrived from 'caller' to '700'",
        "ok: its audio arrived; if you heard yourself, ours arrived too",
        "ok: 2 keys arrived",
    ]


async def test_waiting_for_a_call_whose_audio_is_blocked():
    phone, found = await waiting(30)
    with muted(phone):
        async with phone:
            await until(lambda: phone.media.loud_at_s)
    assert "problem: no audio arrived; open UDP 20000-29999" in (await found)[1]


async def test_waiting_for_a_call_from_a_stranger(caplog):
    phone, found = await waiting(1.5, allow="127.0.0.9")
    with pytest.raises(UserError, match="403"):
        await phone.__aenter__()
    assert await found == ["problem: a call arrived and was refused, as the line above explains"]
    assert "refused a call from 127.0.0.1" in caplog.text
