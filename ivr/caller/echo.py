"""Answers one real call in the server's place, and says how far it got."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import numpy as np

from ivr.audio import RATE_HZ, from_pcm, to_pcm
from ivr.audio.levels import levels_db
from ivr.caller.doctor import Finding
from ivr.telephony.config import TelephonyConfig
from ivr.telephony.exchange import Exchange
from ivr.telephony.leg import HungUpError, Leg
from ivr.telephony.wire import Kind

_CALL_S = 30.0
_SOUND_DB = -55.0
_BEEP_HZ, _BEEP_S = 800, 0.5


async def echo_test(config: TelephonyConfig, wait_s: float) -> AsyncIterator[Finding]:
    exchange, calls = Exchange(config), asyncio.Queue[Leg]()
    async with exchange.answering(calls.put_nowait):
        yield Finding(
            "note",
            f"waiting at {exchange.address}: call in, speak after the beep, and press some keys",
        )
        try:
            leg = await asyncio.wait_for(calls.get(), wait_s)
        except TimeoutError:
            yield _no_call(exchange)
            return
        yield Finding("ok", f"a call arrived from {leg.caller!r} to {leg.callee!r}")
        heard, keys = await _echo(leg)
    ports = "{}-{}".format(*config.rtp_ports)
    if heard:
        yield Finding("ok", "its audio arrived; if you heard yourself, ours arrived too")
    else:
        yield Finding("problem", f"no audio arrived; open UDP {ports}, and check `public_address`")
    if keys:
        yield Finding("ok", f"{keys} key{'s' * (keys != 1)} arrived")
    else:
        yield Finding("note", "no key arrived by RFC 4733 or SIP INFO; tones are less reliable")


def _no_call(exchange: Exchange) -> Finding:
    status = exchange.status()
    if status.calls:
        text = "a call arrived, but no ACK for our answer did; check `public_address`"
    elif status.refusals:
        text = "a call arrived and was refused, as the line above explains"
    elif not all(status.registrations.values()):
        text = "no call arrived, and a trunk is not registered"
    else:
        port = exchange.address.port
        text = (
            f"no call arrived; check the number's route, and that UDP {port} reaches this machine"
        )
    return Finding("problem", text)


async def _echo(leg: Leg) -> tuple[bool, int]:
    """Gives whether any sound came, and how many keys."""
    phases = 2 * np.pi * _BEEP_HZ * np.arange(_BEEP_S * RATE_HZ) / RATE_HZ
    leg.play(to_pcm(0.2 * np.sin(phases).astype(np.float32)))
    heard, keys = False, 0
    with suppress(HungUpError, TimeoutError):
        async with asyncio.timeout(_CALL_S):
            while True:
                event = await leg.next_event()
                keys += event.kind is Kind.KEY
                if event.kind is Kind.AUDIO:
                    heard |= bool((levels_db(from_pcm(event.payload)) > _SOUND_DB).any())
                    leg.relay(event)
    return heard, keys
