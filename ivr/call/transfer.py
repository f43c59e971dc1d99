"""Puts a caller through."""

import time

from ivr.dialog.messages import Failure, Transfer
from ivr.telephony.leg import HungUpError, Leg
from ivr.telephony.wire import Kind

_TRANSFER_S = 60.0
_FAILURES = {486: "busy", 600: "busy", 408: "no_answer", 480: "no_answer", 487: "no_answer"}


async def transfer(leg: Leg, order: Transfer) -> Failure | None:
    """None when the caller has been put through, and is no longer ours to talk to."""
    leg.transfer(order.uri)
    deadline_s = time.monotonic() + _TRANSFER_S
    try:
        while (event := await leg.next_event()).kind is not Kind.TRANSFER_ENDED:
            if event.at_s > deadline_s:
                return Failure(("timeout",))
    except HungUpError:
        return None  # many phones and PBXs hang up as soon as they accept a REFER
    status = int(event.payload)
    if 200 <= status < 300:
        return None
    return Failure((str(status), _FAILURES[status]) if status in _FAILURES else (str(status),))
