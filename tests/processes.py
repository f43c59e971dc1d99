"""Runs the `ivr` command as a user does."""

import json
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

IVR = [sys.executable, "-m", "ivr"]


def ivr(*arguments, timeout=120, **options):
    command = [*IVR, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


def eventually(condition, timeout=10):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Server:
    def __init__(self, process, log, data):
        self.process = process
        self.data = data
        self._log = log

    @property
    def log(self):
        return self._log.read_text()

    @property
    def address(self):
        host, port = re.search(r"ready.* sip:([\d.]+):(\d+)", self.log).groups()
        return host, int(port)

    @property
    def uri(self):
        return "sip:line@{}:{}".format(*self.address)

    @property
    def monitor(self):
        return re.search(r"health at (\S+)/healthz", self.log)[1]

    def calls(self, *arguments):
        """The call log, as `ivr calls --json` gives it."""
        result = ivr("calls", "--data", self.data, "--json", *arguments)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    @property
    def workers(self):
        listings = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for listing in listings for pid in listing.read_text().split()]


@contextmanager
def serving(*arguments, data=None, **options):
    """On a free port, with its data in a temporary folder. `arguments` may say otherwise."""
    with TemporaryDirectory() as folder, Path(folder, "log").open("a") as log:
        data = data or Path(folder, "data")
        command = [*IVR, "serve", "--listen", "127.0.0.1:0", "--data", data, *map(str, arguments)]
        process = subprocess.Popen(
            command, stdout=log, stderr=log, start_new_session=True, **options
        )
        server = Server(process, Path(log.name), data)
        try:
            eventually(lambda: "ready" in server.log or process.poll() is not None, 180)
            assert process.poll() is None, server.log
            yield server
            assert "Traceback" not in server.log, server.log
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(15)
            finally:
                process.kill()
