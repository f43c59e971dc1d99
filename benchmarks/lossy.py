"""Calls through a wire that loses, delays and reorders packets: does the number still arrive?"""

import asyncio
import csv
import random
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from ivr.audio.files import read_audio
from ivr.caller.phone import Phone
from ivr.caller.script import Reply, converse
from ivr.errors import UserError
from ivr.server.server import answering, load_engines
from ivr.site.site import load_site
from ivr.telephony.address import Address, UdpSocket
from ivr.telephony.config import TelephonyConfig
from ivr.telephony.exchange import Exchange

DIALOG = """
destinations: {desk: {uri: "sip:{number}@desk.invalid", allow: XXXXX}}
states:
  ask: {ask: Number please., grammar: "digits?length=5", confirm: never, save: number, goto: end}
  end: {transfer: {to: desk, number: "{{ number }}"}}
"""
_TRIES = 3
_AT_ONCE = 10
_DIALS, _REDIAL_S = 5, 5.0


class LossySocket(UdpSocket):
    """Each packet, both ways, is lost by chance or else delayed by up to `jitter_s`."""

    def __init__(self, host: str, loss: float, jitter_s: float, seed: str) -> None:
        super().__init__(Address(host, 0))
        self._loss, self._jitter_s = loss, jitter_s
        self._chances = random.Random(f"{seed} out"), random.Random(f"{seed} in")

    def _carry(self, way: int, deliver: Callable[[], None]) -> None:
        if self._chances[way].random() >= self._loss:
            delay_s = self._chances[way].uniform(0, self._jitter_s)
            asyncio.get_running_loop().call_later(delay_s, deliver)

    async def open(self, receive: Callable[[bytes, Address], None]) -> None:
        await super().open(lambda data, source: self._carry(1, lambda: receive(data, source)))

    def send(self, data: bytes, to: Address) -> None:
        self._carry(0, lambda: UdpSocket.send(self, data, to))


async def place(uri: str, number: str, reply: Reply, loss: float, jitter_s: float) -> str:
    """Gives the reply until the call ends, and says how that went."""
    seeds = iter(f"{number} {kind}" for kind in ("sip", "rtp"))
    phone = Phone(uri, make_socket=lambda host: LossySocket(host, loss, jitter_s, next(seeds)))
    tries: list[Reply] = []
    async with phone:
        await converse(phone, [reply] * _TRIES, on_reply=tries.append)
    if phone.transfers != [f"sip:{number}@desk.invalid"]:
        return "wrong number" if phone.transfers else "not completed"
    return "right at once" if len(tries) == 1 else "right when repeated"


async def _measure(uri: str, replies: dict[str, Reply], loss: float, jitter_s: float) -> str:
    lines, outcomes = asyncio.Semaphore(_AT_ONCE), Counter[str]()

    async def call(number: str) -> None:
        async with lines:
            for _ in range(_DIALS):
                try:
                    outcome = await place(uri, number, replies[number], loss, jitter_s)
                except UserError as error:  # such as a busy machine's 503
                    outcomes[f"redialled after: {error}"] += 1
                    await asyncio.sleep(_REDIAL_S)
                else:
                    outcomes[outcome] += 1
                    return
            outcomes["never connected"] += 1

    await asyncio.gather(*map(call, replies))
    return str(dict(outcomes))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a CSV of `audio` and `value`, for five digits")
    parser.add_argument("--calls", type=int, default=100, help="at most, of each kind")
    parser.add_argument("--loss", type=float, default=0.05)
    parser.add_argument("--jitter-ms", type=float, default=60)
    options = parser.parse_args()
    with options.cases.open() as cases:
        files = {row["value"]: row["audio"] for row in csv.DictReader(cases)}
    numbers = [number for number in files if len(number) == 5][: options.calls]
    repetitive = ["".join(digits) for digits in product("012", repeat=5)]  # "11" is the hard case
    keyed = random.Random(0).sample(repetitive, min(options.calls, len(repetitive)))
    kinds = {
        "voice": {n: Reply("", read_audio(options.cases.parent / files[n])) for n in numbers},
        "keys": {number: Reply("", keys=number) for number in keyed},
    }
    with TemporaryDirectory() as folder:
        Path(folder, "line.yaml").write_text(DIALOG)
        site = load_site(Path(folder, "line.yaml"))
    engines, exchange = load_engines(site), Exchange(TelephonyConfig(listen="127.0.0.1:0"))

    async def run() -> None:
        async with answering(site, engines, exchange, lambda *_: None):
            for kind, replies in kinds.items():
                wire = options.loss, options.jitter_ms / 1000
                print(kind, await _measure(f"sip:line@{exchange.address}", replies, *wire))

    asyncio.run(run())


if __name__ == "__main__":
    main()
