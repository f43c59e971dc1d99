"""Puts a caller through: by REFER, or by dialling the destination and relaying both ways."""

import asyncio
import logging
import math
import re
import time
from collections.abc import Mapping
from functools import cache
from urllib.parse import quote

import numpy as np

from ivr.audio import RATE_HZ, to_pcm
from ivr.dialog.messages import Failure, Transfer
from ivr.telephony.leg import HungUpError, Leg
from ivr.telephony.wire import Kind

_log = logging.getLogger(__name__)

NOTIFY_S = 6.0  # RFC 3515 wants the first NOTIFY at once
REFER_S = 60.0  # for the destination to answer, once a NOTIFY has said that it is being tried
MAX_HEADER_BYTES = 2400  # as they are and escaped, since a REFER holds them both ways
NO_NOTIFY = Failure(("timeout", "no_answer"))

_QUIET_S = 1.5  # most REFERs are over by then, and need no ringback
_RING_HZ, _RING_S, _RING_CYCLE_S, _RING_LEVEL = (440, 480), 2.0, 6.0, 0.08
_TAIL_S = 0.2  # for the last word to be played out before the hang-up
_FAILURES = {486: "busy", 600: "busy", 408: "no_answer", 480: "no_answer", 487: "no_answer"}


async def transfer(leg: Leg, order: Transfer) -> Failure | None:
    """None when the caller has been put through, and is no longer ours to talk to.

    A bridge returns when it has ended. Raises HungUpError if the caller gives up first.
    """
    headers = {name: _one_line(value) for name, value in order.headers.items()}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items()).encode()
    if len(lines) + len(quote(lines, safe="")) > MAX_HEADER_BYTES:
        _log.error("cannot transfer: its headers do not fit in a SIP message")
        return failure_of("513")
    try:
        if order.ring_s is None:
            return await _refer(leg, order.uri, headers)
        return await _bridge(leg, order, headers)
    finally:
        leg.stop()


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029\ud800-\udfff]+", " ", text).strip()


def failure_of(status: str) -> Failure:
    """The reasons that a SIP status gives to `failed`."""
    status = status if status.isdecimal() else "503"  # its worker was lost
    return Failure((status, _FAILURES[int(status)]) if int(status) in _FAILURES else (status,))


@cache
def _ring() -> bytes:
    times_s = np.arange(round(_RING_S * RATE_HZ)) / RATE_HZ
    tones = np.sin(2 * np.pi * np.outer(_RING_HZ, times_s)).sum(axis=0)
    return to_pcm((_RING_LEVEL * tones).astype(np.float32))


class _Ringback:
    def __init__(self, leg: Leg, start_s: float) -> None:
        self._leg = leg
        self._due_s = start_s

    def keep_up(self, now_s: float) -> None:
        if now_s >= self._due_s:
            self._due_s = now_s + _RING_CYCLE_S
            self._leg.play(_ring())


async def _refer(leg: Leg, uri: str, headers: Mapping[str, str]) -> Failure | None:
    leg.transfer(uri, headers)
    began_s, accepted = time.monotonic(), False
    deadline_s, ringback = began_s + NOTIFY_S, _Ringback(leg, began_s + _QUIET_S)
    try:
        while (event := await leg.next_event()).kind is not Kind.TRANSFER_ENDED:
            if event.kind is Kind.TRANSFER_ACCEPTED:
                accepted = True
            elif event.kind is Kind.TRANSFER_RINGING:
                accepted, deadline_s = True, began_s + REFER_S
            if event.at_s > deadline_s:
                return NO_NOTIFY
            ringback.keep_up(event.at_s)
    except HungUpError as error:
        if accepted and error.cause == "hangup":
            return None  # many phones and PBXs hang up as soon as they accept a REFER
        raise
    return None if event.payload.startswith(b"2") else failure_of(event.payload.decode())


async def _bridge(leg: Leg, order: Transfer, headers: Mapping[str, str]) -> Failure | None:
    now_s = time.monotonic()
    deadline_s, ringback = now_s + (order.ring_s or math.inf), _Ringback(leg, now_s)
    answered = asyncio.Event()
    caller_id = leg.caller if order.caller_id is None else order.caller_id
    callee: Leg | None = None

    async def call() -> str | None:
        """Gives the status of a failure, or else runs until the destination hangs up."""
        nonlocal callee
        try:
            callee = await leg.dial(order.uri, caller_id, headers)
            while (await callee.next_event()).kind is not Kind.CONNECTED:
                pass
            answered.set()
            leg.stop()
            while True:
                leg.relay(await callee.next_event())
        except HungUpError as error:
            if not answered.is_set() or error.cause == "worker_lost":
                return error.cause
        await asyncio.sleep(_TAIL_S)
        return None

    far_end = asyncio.create_task(call())
    try:
        while not far_end.done():
            event = await leg.next_event()
            if callee and answered.is_set():
                callee.relay(event)
            elif event.at_s > deadline_s:
                return Failure(("no_answer",))
            else:
                ringback.keep_up(event.at_s)
        return None if (status := far_end.result()) is None else failure_of(status)
    except HungUpError:
        if not answered.is_set():
            raise
        await asyncio.sleep(_TAIL_S)
        return None
    finally:
        far_end.cancel()
        if callee:
            callee.hang_up()
