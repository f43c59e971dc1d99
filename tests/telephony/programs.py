"""SIP software that shares no code with ours."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import pytest

from ivr.telephony.address import Address
from ivr.telephony.sip import Dialog
from tests.processes import eventually

PATH = os.environ["PATH"] + ":/usr/sbin"


def needs(program, package):
    reason = f"{program} is not installed (Debian package {package})"
    return pytest.mark.skipif(not shutil.which(program, path=PATH), reason=reason)


def free_port():
    """Free for UDP and TCP, and so is the next one, on which baresip takes TLS."""
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as udp, socket.socket() as tcp:
            udp.bind(("127.0.0.1", 0))
            port = udp.getsockname()[1]
            with suppress(OSError), socket.socket() as tls:
                tcp.bind(("127.0.0.1", port))
                tls.bind(("127.0.0.1", port + 1))
                return port


@contextmanager
def running(folder, program, *arguments):
    """Gives a function that reads its output so far."""
    with (folder / f"{program}.log").open("w") as log:
        process = subprocess.Popen(
            [shutil.which(program, path=PATH), *map(str, arguments)],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield lambda: (folder / f"{program}.log").read_text(errors="replace")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _answers(address):
    with socket.socket(type=socket.SOCK_DGRAM) as probe, suppress(TimeoutError):
        probe.bind(("127.0.0.1", 0))
        probe.settimeout(0.2)
        us = Address(*probe.getsockname())
        dialog = Dialog("probe", f"<sip:{us}>;tag=1", f"<sip:{address}>", f"sip:{address}")
        probe.sendto(bytes(dialog.request("OPTIONS", us)), address)
        return probe.recv(4000)


@contextmanager
def kamailio(folder, address):
    """With the kamailio.cfg in `folder`."""
    arguments = "-f", folder / "kamailio.cfg", "-Y", folder, "-w", folder, "-m", 128, "-DD", "-E"
    with running(folder, "kamailio", *arguments) as log:
        eventually(lambda: _answers(Address.parse(address)) or "ERROR" in log(), 30)
        assert "ERROR" not in log(), log()
        yield log


def baresip(folder, uri, codec="PCMU", account="", source="aubridge,echo", settings=""):
    """Dials `uri`. With the default source, it sends back what it hears."""
    folder.mkdir(exist_ok=True)
    (folder / "accounts").write_text(
        f"<sip:caller@127.0.0.1>;regint=0;audio_codecs={codec}{account}\n"
    )
    modules = "g711", "g722", "gsm", "srtp", "aufile", "aubridge"
    lines = [
        f"sip_listen 127.0.0.1:{free_port()}",
        "net_interface 127.0.0.1",
        "module_path /usr/lib/baresip/modules",
        f"audio_source {source}",
        "audio_player aubridge,echo",
        "audio_alert aubridge,nowhere",
        *(f"module {name}.so" for name in modules),
        "module_tmp account.so",
        "module_app menu.so",
        settings,
    ]
    (folder / "config").write_text("\n".join(lines) + "\n")
    return running(folder, "baresip", "-4", "-f", folder, "-t", 90, "-e", f"/dial {uri}")
