"""`ivr serve` as an operator meets it. The tests share one server, and the last one stops it."""

import asyncio
import json
import resource
import signal
from pathlib import Path

import httpx2
import pytest

from ivr.caller.phone import Phone
from ivr.caller.script import next_prompt
from ivr.errors import UserError
from tests.call.backends import backend, reply
from tests.call.sounds import babble, tone
from tests.processes import eventually, ivr, serving

DIALOG = """
destinations: {desk: "sip:VERSION@127.0.0.1:5079"}
defaults: {no_input_timeout: 60s}
states:
  menu:
    ask: Well?
    choices: [{key: 1, goto: desk}, {key: 2, goto: pin}, {key: 3, goto: message}]
  pin: {ask: Well?, grammar: "digits?length=6", secret: true, save: pin, goto: check}
  check: {http: {url: "BACKEND/{{ pin }}"}, goto: menu, failed: {404: desk}}
  message: {record: {deliver: BACKEND/messages}, goto: menu}
  desk: {transfer: desk}
"""


@pytest.fixture(scope="module")
def service():
    with backend(reply(404)) as service:
        yield service


@pytest.fixture(scope="module")
def save(tmp_path_factory, service):
    path = tmp_path_factory.mktemp("site") / "line.yaml"

    def save(version, more=""):
        draft = path.with_name(".draft")
        draft.write_text(DIALOG.replace("VERSION", version).replace("BACKEND", service.url) + more)
        return draft.replace(path)

    return save


@pytest.fixture(scope="module")
def line(models, save, tmp_path_factory):
    with serving(save("one"), "--max-calls", 4, data=tmp_path_factory.mktemp("data")) as server:
        yield server


def get(server, page):
    return httpx2.get(f"{server.monitor}/{page}", trust_env=False, timeout=20)


async def until(condition):
    await asyncio.to_thread(eventually, condition, 30)


async def finish(phone, keys="1"):
    await phone.media.press(keys)
    await asyncio.wait_for(phone.ended.wait(), 20)
    return phone.transfers[0].partition("@")[0]


async def whole_call(server, keys="1"):
    async with Phone(server.uri) as phone:
        return await finish(phone, keys)


def test_a_secret_reaches_the_backend_and_no_log(line, service):
    assert asyncio.run(whole_call(line, "2975319")) == "sip:one"
    assert service.requests[-1].path == "/975319"
    [call] = eventually(lambda: line.calls("--outcome", "transferred"))
    assert call["path"] == ["menu", "pin", "check", "desk"]
    assert [(turn["status"], turn["detail"]) for turn in call["turns"][1:3]] == [
        ("match", None),
        ("failed", "404"),
    ]
    assert f"failed call={call['id']} state=check reason=404" in line.log
    files = [path.read_bytes() for path in line.data.glob("*.*")]
    assert b"975319" not in b"".join([*files, line.log.encode()])
    assert 'ivr_calls_total{outcome="transferred"} 1.0' in get(line, "metrics").text


def test_tones_in_the_audio_are_keys(line):
    async def run():
        async with Phone(line.uri) as phone:
            await next_prompt(phone)
            await phone.media.play(tone("1", 0.3))
            return await finish(phone, "")

    assert asyncio.run(run()) == "sip:one"


def test_a_second_server_finds_its_own_monitor_port(line, server):
    assert line.monitor != server.monitor
    assert get(line, "healthz").json()["status"] == get(server, "healthz").json()["status"] == "ok"
    taken = line.monitor.removeprefix("http://")
    dialog = Path(__file__).with_name("line.yaml")
    result = ivr("serve", dialog, "--listen", "127.0.0.1:0", "--monitor", taken)
    assert result.stderr == f"ivr: monitor: cannot listen on {taken}: Address already in use\n"


def test_saving_reloads_and_neither_that_nor_a_broken_edit_touches_a_call(line, save):
    async def run():
        async with Phone(line.uri) as early:
            await next_prompt(early)
            save("two")
            await until(lambda: "INFO reloaded" in line.log)
            path = save("three", "  lost: {goto: mneu}\n")
            await until(lambda: "not reloaded" in line.log)
            assert f"{path}:12:16: unknown state 'mneu'; did you mean 'menu'?" in line.log
            assert get(line, "healthz").json()["site_is_stale"]
            return await asyncio.gather(finish(early), whole_call(line))

    assert asyncio.run(run()) == ["sip:one", "sip:two"]
    save("two")
    eventually(lambda: line.log.count("INFO reloaded") == 2, 30)


def test_a_full_disk_costs_no_call(line):
    """A limit on the size of files stands in for it. The server's own output is within that."""
    _, hard = limits = resource.prlimit(line.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(line.process.pid, resource.RLIMIT_FSIZE, (len(line.log) + 8000, hard))
    try:
        assert asyncio.run(whole_call(line)) == "sip:two"
        eventually(lambda: "ERROR the call log cannot be written" in line.log)
        assert "ivr_log_failing 1.0" in get(line, "metrics").text
    finally:
        resource.prlimit(line.process.pid, resource.RLIMIT_FSIZE, limits)
    eventually(lambda: "the call log is being written again" in line.log)


def test_sigterm_drains_and_the_next_run_delivers_a_message_and_survives_a_kill(
    line, save, service
):
    async def drain():
        async with Phone(line.uri) as phone:
            await phone.media.press("3")
            await next_prompt(phone)
            line.process.send_signal(signal.SIGTERM)
            await until(lambda: "draining" in line.log)
            health = get(line, "healthz")
            assert (health.status_code, health.json()["status"]) == (503, "draining")
            with pytest.raises(UserError, match="503"):
                await whole_call(line)
            await phone.media.play(babble(1))
            assert not phone.ended.is_set()

    async def kill(server):
        phone = Phone(server.uri, "last")
        await phone.__aenter__()
        await phone.media.press("2")
        await until(lambda: [c for c in server.calls("--outcome", "live") if c["state"] == "pin"])
        server.process.kill()
        phone.close()

    asyncio.run(drain())
    assert line.process.wait(30) == 0
    service.requests, service.replies = [], [reply(200)]
    (dialog := save("two")).with_name("ivr.yaml").write_text("log_format: json")
    with serving(dialog, "--max-calls", 1, data=line.data) as server:
        eventually(lambda: not list(line.data.glob("messages/*")))
        asyncio.run(kill(server))
        server.process.wait()
        events = [json.loads(text) for text in server.log.splitlines() if "ready" not in text]
    assert [(request.path, request.body[:4]) for request in service.requests] == [
        ("/messages", b"RIFF")
    ]
    [call] = server.calls("--from", "last")
    assert (call["outcome"], call["turns"][0]["text"]) == ("interrupted", "2")
    assert call["id"] in [event.get("call") for event in events]
