"""Calls from SIP software that shares no code with ours."""

import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

from ivr.audio import g711, silence
from ivr.audio.files import write_audio
from tests.processes import eventually, serving


def needs(program, package):
    reason = f"{program} is not installed (Debian package {package})"
    return pytest.mark.skipif(not shutil.which(program), reason=reason)


def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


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
def test_baresip_speaks_and_follows_the_transfer_to_an_agent(write, speak):
    agent_port = free_port()
    dialog = write(
        "line.yaml",
        f"""
        destinations: {{agent: "sip:agent@127.0.0.1:{agent_port}"}}
        states:
          ask: {{ask: "Do you want an agent?", grammar: boolean, goto: {{yes: agent}}}}
          agent: {{transfer: agent}}
        """,
    )
    write_audio(Path("speech.wav"), np.concatenate([silence(2.5), speak("Yes."), silence(20)]))
    write("accounts", "<sip:caller@127.0.0.1>;regint=0\n")
    write(
        "config",
        f"""
        sip_listen 127.0.0.1:{free_port()}
        net_interface 127.0.0.1
        module_path /usr/lib/baresip/modules
        audio_source aufile,speech.wav
        audio_player aubridge,nowhere
        audio_alert aubridge,nowhere
        module g711.so
        module aufile.so
        module aubridge.so
        module_tmp account.so
        module_app menu.so
        """,
    )
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with serving(dialog, "--max-calls", 1) as server:
        dial = ["baresip", "-4", "-f", Path.cwd(), "-t", "20", "-e", f"/dial {server.uri}"]
        with (
            subprocess.Popen(sipp("-sn", "uas", "-p", agent_port), **quiet) as agent,
            subprocess.Popen(dial, **quiet) as phone,
        ):
            try:
                eventually(lambda: "transferred" in server.log, 15)
            finally:
                phone.kill()
                agent.kill()
