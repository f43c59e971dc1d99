"""The files in deploy/, with a real Kamailio in front of two real nodes."""

import asyncio
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

import numpy as np
import pytest

from ivr.audio import silence
from ivr.audio.files import write_audio
from ivr.caller.phone import Phone
from ivr.errors import UserError
from ivr.telephony.address import Address
from tests.processes import serving
from tests.telephony.programs import baresip, free_port, kamailio, needs
from tests.telephony.rig import Peer, until

DEPLOY = Path(__file__).parents[2] / "deploy"
DIALOG = """
destinations: {desk: "sip:desk@desk.invalid"}
defaults: {no_input_timeout: 60s}
states:
  menu:
    ask: Yes?
    choices: [{phrases: goodbye, goto: end}, {key: 1, goto: desk}]
  desk: {transfer: desk}
  end: {hangup: true}
"""


def install(folder, port, tls_port, nodes):
    """Copies the configuration, and fills it in as the docs say."""
    shutil.copytree(DEPLOY / "kamailio", folder)
    changes = {
        "/etc/kamailio": str(folder),
        "192.0.2.10:5060": f"127.0.0.1:{port}",
        "192.0.2.10:5061": f"127.0.0.1:{tls_port}",
        "192.0.2.11:5060": "{}:{}".format(*nodes[0]),
        "192.0.2.12:5060": "{}:{}".format(*nodes[1]),
        "203.0.113.7/32": "127.0.0.1/32",
    }
    for file in folder.iterdir():
        text = file.read_text()
        for old, new in changes.items():
            text = text.replace(old, new)
        file.write_text(text)
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1"
    files = "-keyout", folder / "key.pem", "-out", folder / "certificate.pem"
    subprocess.run([*request.split(), *files], check=True, capture_output=True)


@pytest.fixture
def cluster(models, tmp_path):
    (tmp_path / "line.yaml").write_text(DIALOG)
    with ExitStack() as stack, ThreadPoolExecutor() as both:
        servers = [serving(tmp_path / "line.yaml", "--max-calls", 3) for _ in range(2)]
        nodes = list(both.map(stack.enter_context, servers))
        port, tls_port = free_port(), free_port()
        install(tmp_path / "kamailio", port, tls_port, [node.address for node in nodes])
        with kamailio(tmp_path / "kamailio", f"127.0.0.1:{port}") as log:
            yield nodes, port, tls_port, log


async def is_transferred(phone):
    await until(lambda: phone.media.loud_at_s)
    await phone.media.press("1")
    await phone.ended.wait()
    return phone.transfers == ["sip:desk@desk.invalid"]


@needs("kamailio", "kamailio, with kamailio-tls-modules")
@needs("baresip", "baresip-core")
@needs("openssl", "openssl")
async def test_kamailio_in_front_of_two_nodes(cluster, tmp_path, speak):
    nodes, port, tls_port, log = cluster
    uri, front = f"sip:line@127.0.0.1:{port}", Address("127.0.0.1", port)

    def count(text):
        return [node.log.count(text) for node in nodes]

    async with Peer("127.0.0.4") as stranger, Peer() as peer:
        assert (await stranger.ask(stranger.request("INVITE", uri), front)).status == 403
        assert (await peer.ask(peer.request("OPTIONS", uri), front)).status == 200
        relayed = peer.request("BYE", f"sip:{stranger.address}", ("Route", f"<sip:{front};lr>"))
        relayed.put("To", relayed.get("to") + ";tag=2")
        assert (await peer.ask(relayed, front)).status == 403

    # Both nodes fill up before a caller hears that the line is busy.
    async with AsyncExitStack() as stack:
        phones = [await stack.enter_async_context(Phone(uri)) for _ in range(6)]
        with pytest.raises(UserError, match="486"):
            await Phone(uri).__aenter__()
        assert all(await asyncio.gather(*map(is_transferred, phones)))
    await until(lambda: count("outcome=transferred") == [3, 3])

    # Over TCP, and over TLS with SRTP. Our BYE finds the caller's own connection.
    speech = tmp_path / "speech.wav"
    write_audio(speech, np.concatenate([silence(1.5), speak("Goodbye."), silence(60)]))
    source, secure = f"aufile,{speech}", f"sip:line@127.0.0.1:{tls_port};transport=tls"
    with (
        baresip(tmp_path / "tcp", f"{uri};transport=tcp", source=source) as tcp,
        baresip(tmp_path / "tls", secure, account=";mediaenc=srtp-mand", source=source) as tls,
    ):
        await until(lambda: sum(count("outcome=completed")) == 2)
        await until(lambda: "terminated" in tcp() and "terminated" in tls())
        assert "SRTP is Enabled" in tls()

    nodes[0].process.kill()
    async with Phone(uri) as first, Phone(uri) as second:  # one tries the dead node first
        assert await asyncio.gather(is_transferred(first), is_transferred(second)) == [True, True]
    await until(lambda: "node down: sip:{}:{}".format(*nodes[0].address) in log())


@needs("systemd-analyze", "systemd")
def test_the_unit_is_valid_and_confined(tmp_path):
    unit = tmp_path / "ivr.service"
    unit.write_text((DEPLOY / "ivr.service").read_text().replace("/opt/ivr/bin/ivr", "/bin/true"))
    for check in (["verify"], ["security", "--offline=true", "--threshold=15"]):
        result = subprocess.run(["systemd-analyze", *check, unit], capture_output=True, text=True)
        assert (result.returncode, "ivr.service:" in result.stderr) == (0, False), result
