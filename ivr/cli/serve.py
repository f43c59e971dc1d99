import asyncio
import logging
import signal
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from ivr.server.log import log_report
from ivr.server.server import answering, load_engines
from ivr.site.site import load_site
from ivr.telephony.config import MAX_CALLS
from ivr.telephony.exchange import Exchange


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dialog", type=Path, nargs="?", default=Path(), help="a file, or a site (default: here)"
    )
    parser.add_argument("--listen", metavar="HOST:PORT", help="default: 127.0.0.1:5060")
    parser.add_argument("--max-calls", type=_call_count, metavar="N", help="default: 20")


def _call_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MAX_CALLS:
        raise ArgumentTypeError(f"expected a number from 1 to {MAX_CALLS}")
    return int(text)


def run(options: Namespace) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("ivr").setLevel(logging.INFO)
    site = load_site(options.dialog)
    given = {name: value for name in ("listen", "max_calls") if (value := getattr(options, name))}
    config = site.config.model_copy(update=given)
    exchange = Exchange(config)
    engines = load_engines(site)

    async def serve() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with answering(site, engines, exchange, log_report):
            print(f"ready at sip:{exchange.address}, for {config.max_calls} calls", flush=True)
            await stop.wait()

    asyncio.run(serve())
