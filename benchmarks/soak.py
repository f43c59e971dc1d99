"""Thousands of SIPp calls to `ivr serve` on loopback: do any fail, and does memory grow?"""

import csv
import re
import signal
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from ivr.audio import from_pcm, g711, silence
from ivr.voice.voice import Voice

_MAX_CALLS = 60
_SAMPLES = 10
_DIALOG = """
defaults: {no_input_timeout: 60s}
states:
  menu:
    ask: Sales or support?
    choices: [{phrases: sales, key: 1, goto: menu}, {phrases: support, key: 2, goto: end}]
  end: {hangup: true}
"""


def _prepare(folder: Path, spoken: float) -> None:
    scenario = Path(__file__).with_name("soak.xml").read_text()
    (folder / "soak.xml").write_text(scenario.replace("SPOKEN", str(spoken)))
    (folder / "line.yaml").write_text(_DIALOG)
    speech = np.concatenate([silence(0.5), from_pcm(Voice().synthesize("Support.")), silence(5)])
    (folder / "speech.alaw").write_bytes(g711.encode(speech, "PCMA"))
    (folder / "silence.alaw").write_bytes(g711.encode(silence(5), "PCMA"))


def _sipp(address: str, calls: int, rate: int) -> list[str]:
    loopback = "-i 127.0.0.1 -ci 127.0.0.1 -mi 127.0.0.1 -bind_local -p 15060 -mp 16000"
    load = f"-m {calls} -r {rate} -l {_MAX_CALLS} -timeout {3 * calls // rate + 60}"
    output = "-nostdin -trace_stat -stf calls.csv -fd 1 -trace_err -error_file errors.log"
    return ["sipp", address, "-sf", "soak.xml", *f"{loopback} {load} {output}".split()]


def _counts(folder: Path) -> tuple[int, int]:
    """The calls that SIPp has so far counted as successful, and as failed."""
    with (
        suppress(OSError, IndexError, TypeError, ValueError),
        (folder / "calls.csv").open() as file,
    ):
        last = list(csv.DictReader(file, delimiter=";"))[-1]
        return int(last["SuccessfulCall(C)"]), int(last["FailedCall(C)"])
    return 0, 0


def _report(server: psutil.Process, done: int, failed: int) -> None:
    workers_mb = sum(worker.memory_info().rss for worker in server.children()) / 1e6
    files = sum(process.num_fds() for process in [server, *server.children()])
    print(
        f"{done:>7} {failed:>7} {server.memory_info().rss / 1e6:>10.1f} {workers_mb:>11.1f}"
        f" {files:>6}",
        flush=True,
    )


def _run(folder: Path, server: psutil.Popen, calls: int, rate: int) -> bool:
    while not (ready := re.search(r"ready.* sip:([\d.:]+)", (folder / "log").read_text())):
        if server.poll() is not None:
            sys.exit((folder / "log").read_text())
        time.sleep(0.2)
    workers, reported = set(server.children()), 0
    print("  calls  failed  server MB  workers MB  files")
    _report(server, 0, 0)
    quiet = subprocess.DEVNULL
    with subprocess.Popen(_sipp(ready[1], calls, rate), cwd=folder, stdout=quiet) as sipp:
        while sipp.poll() is None:
            time.sleep(0.5)
            done, failed = _counts(folder)
            if calls > done >= (reported + 1) * calls / _SAMPLES:
                reported += 1
                _report(server, done, failed)
    _report(server, *_counts(folder))
    outcomes = Counter(re.findall(r"outcome=(\w+)", (folder / "log").read_text()))
    lost = len(workers - set(server.children()))
    print(f"outcomes in the server's log: {dict(outcomes)}; workers replaced: {lost}")
    print(*re.findall(r".* (?:WARNING|ERROR) .*", (folder / "log").read_text())[:20], sep="\n")
    if sipp.returncode and (folder / "errors.log").exists():
        print((folder / "errors.log").read_text(errors="replace")[:3000])
    return _counts(folder) == (calls, 0) and set(outcomes) == {"completed"} and not lost


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--rate", type=int, default=25, help="new calls a second")
    parser.add_argument("--spoken", type=float, default=0.05, help="the share that answer by voice")
    options = parser.parse_args()
    serve = f"-m ivr serve --listen 127.0.0.1:0 --max-calls {_MAX_CALLS}".split()
    with TemporaryDirectory() as name, Path(name, "log").open("a") as log:
        _prepare(folder := Path(name), options.spoken)
        server = psutil.Popen(
            [sys.executable, *serve, folder / "line.yaml"], stdout=log, stderr=log
        )
        try:
            passed = _run(folder, server, options.calls, options.rate)
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()
    sys.exit(not passed)


if __name__ == "__main__":
    main()
