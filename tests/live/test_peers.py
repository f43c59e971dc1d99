"""Calls from SIP software that shares no code with ours, and over a bad wire."""

import asyncio
import subprocess
from pathlib import Path

import numpy as np
import pytest

from benchmarks import lossy
from ivr.audio import g711, silence
from ivr.audio.files import write_audio
from ivr.caller.phone import Phone
from ivr.caller.script import Reply
from tests.processes import eventually, ivr, serving
from tests.telephony.programs import baresip, free_port, needs, running
from tests.telephony.rig import Agent, holds, tone, until

AGENT_PORT = free_port()
SITE = {
    "ivr.yaml": "numbers: {1: agent.yaml, 2: number.yaml, 3: bridge.yaml, else: agent.yaml}",
    "dialogs/number.yaml": lossy.DIALOG,
    "dialogs/agent.yaml": f"""
destinations: {{agent: "sip:agent@127.0.0.1:{AGENT_PORT}"}}
states:
  ask: {{ask: "Do you want an agent?", grammar: boolean, confirm: never, goto: {{yes: agent}}}}
  agent: {{transfer: agent}}
""",
    "dialogs/bridge.yaml": f"""
destinations: {{agent: "sip:agent@127.0.0.1:{AGENT_PORT}"}}
states:
  agent:
    say: {{audio: first.wav}}
    transfer:
      to: agent
      ring: 30s
      caller_id: "700"
      headers: {{X-Dialled: "{{{{ call.to }}}}"}}
    failed: {{busy: bye}}
  bye: {{say: {{audio: last.wav}}, hangup: true}}
""",
}


@pytest.fixture(scope="module")
def site(models, tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    (root / "dialogs").mkdir()
    for name, text in SITE.items():
        (root / name).write_text(text)
    write_audio(root / "dialogs/first.wav", tone(1000))
    write_audio(root / "dialogs/last.wav", tone(2000))
    with serving(root) as server:
        server.root, server.at = root, "{}:{}".format(*server.address)
        yield server


def sipp(*arguments):
    local = ["-i", "127.0.0.1", "-ci", "127.0.0.1", "-mi", "127.0.0.1", "-bind_local"]
    return ["sipp", *map(str, arguments), *local, "-m", "1", "-timeout", "30", "-nostdin"]


@needs("sipp", "sip-tester")
def test_sipp_speaks_and_is_transferred(server, speak, tmp_path):
    speech = np.concatenate([silence(2), speak("Support.")])
    (tmp_path / "speech.alaw").write_bytes(g711.encode(speech, "PCMA"))
    scenario = Path(__file__).with_name("sipp_caller.xml")
    command = sipp("{}:{}".format(*server.address), "-sf", scenario, "-p", free_port())
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=40)
    assert result.returncode == 0, result.stdout + result.stderr


@needs("baresip", "baresip-core")
@needs("sipp", "sip-tester")
def test_baresip_speaks_and_follows_the_transfer_to_an_agent(site, speak, tmp_path):
    speech = tmp_path / "speech.wav"
    write_audio(speech, np.concatenate([silence(2.5), speak("Yes."), silence(30)]))
    before = site.log.count("outcome=transferred")
    with (
        running(tmp_path, *sipp("-sn", "uas", "-p", AGENT_PORT)),
        baresip(tmp_path, f"sip:1@{site.at}", source=f"aufile,{speech}"),
    ):
        eventually(lambda: site.log.count("outcome=transferred") > before, 30)


def test_a_busy_bridge_and_that_no_prompt_is_cut_at_either_end(site):
    async def run():
        uri = f"sip:3@{site.at}"
        async with Agent(site, "486 Busy Here", port=AGENT_PORT) as agent, Phone(uri) as phone:
            await until(phone.ended.is_set)
        return agent.got("INVITE")[0], phone.media.heard

    invite, heard = asyncio.run(run())
    assert (invite.get("x-dialled"), invite.get("from")[:9]) == ("3", "<sip:700@")
    for hz in (1000, 2000):  # every frame of half a second, with silence before and after
        assert sum(holds([frame] * 3, hz) for frame in heard) >= 25
    assert not np.concatenate([*heard[:5], *heard[-5:]]).any()


def test_calls_complete_by_voice_and_by_keys_with_loss_and_jitter(site, speak):
    replies = {number: Reply("", speak(", ".join(number))) for number in ("73939", "21817")}
    replies |= {number: Reply("", keys=number) for number in ("11100", "00220", "19911")}

    async def run():
        uri = f"sip:2@{site.at}"
        calls = (lossy.place(uri, *case, loss=0.05, jitter_s=0.06) for case in replies.items())
        return await asyncio.gather(*calls)

    assert all(outcome.startswith("right") for outcome in asyncio.run(run()))


def test_the_doctor_finds_a_working_server_well(site):
    result = ivr("doctor", site.root, "--listen", site.at)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "a test call was answered, and heard the greeting" in result.stdout
