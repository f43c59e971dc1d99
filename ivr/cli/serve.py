import asyncio
import logging
import signal
from argparse import Namespace

from ivr.server.log import log_report
from ivr.server.server import answering, load_engines
from ivr.site.loading import find_dialog, load_dialog
from ivr.telephony.address import Address
from ivr.telephony.exchange import Exchange


def run(options: Namespace) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("ivr").setLevel(logging.INFO)
    path = find_dialog(options.dialog)
    dialog = load_dialog(path)
    exchange = Exchange(Address.resolve(options.listen), options.max_calls)
    engines = load_engines(dialog)

    async def serve() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with answering(dialog, engines, exchange, log_report):
            print(f"ready: {path} at sip:{exchange.address}, {options.max_calls} calls", flush=True)
            await stop.wait()

    asyncio.run(serve())
