import asyncio
from argparse import ArgumentParser, Namespace

from ivr.audio import from_pcm
from ivr.call.report import Acted, Heard, Report
from ivr.caller.phone import Phone
from ivr.caller.script import Reply, converse
from ivr.dialog.prompts import written
from ivr.errors import UserError
from ivr.grammar.answer import Answer
from ivr.server.server import answering, load_engines
from ivr.site.example import SITE
from ivr.site.site import load_site
from ivr.telephony.config import TelephonyConfig
from ivr.telephony.exchange import Exchange

_REQUEST = "I see a charge that I never made."


def add_arguments(_: ArgumentParser) -> None:
    """It takes none."""


def _show(_: int, report: Report) -> None:
    match report:
        case Acted(_, action):
            print(f"  ivr:    {written(action.prompt)}", flush=True)
        case Heard(_, Answer(text, (best, *_))):
            print(f'  heard:  "{text}" means {best.value} (confidence {best.confidence:.2f})')


def run(_: Namespace) -> None:
    site = load_site(SITE)
    engines = load_engines(site)
    exchange = Exchange(TelephonyConfig(listen="127.0.0.1:0", max_calls=1))
    request = Reply(_REQUEST, from_pcm(engines.voice.synthesize(_REQUEST)))

    async def call() -> list[str]:
        uri = f"sip:bank@{exchange.address}"
        async with answering(site, engines, exchange, _show):
            print(f"Calling {uri}", flush=True)
            async with Phone(uri) as phone:
                await converse(phone, [request], on_reply=lambda _: print(f"  caller: {_REQUEST}"))
        return phone.transfers

    transfers = asyncio.run(call())
    if not transfers:
        raise UserError("the call was not put through")
    print(f"Transferred to {transfers[0]}\n\nFor a site of your own: ivr init my-site")
