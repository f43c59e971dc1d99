"""Started as `python -m ivr.telephony.worker FD`. It exits when the socket FD closes."""

import json
import os
import re
import signal
import sys
import time
import traceback
from collections import deque
from itertools import count
from typing import Any, NoReturn

import pjsua2 as pj

from ivr.telephony.wire import Invitation, Kind, Packet, Setup
from ivr.telephony.worker.call import Call
from ivr.telephony.worker.library import Library, Port, account_config
from ivr.telephony.worker.link import Link

_FRAME_S = 0.02
_IDLE_MS = 100  # a dial waits for this long at worst; an INVITE wakes us at once
_CATCH_UP_S = 0.4  # after a longer stall, the lost frames are skipped
_ALIVE_S = 0.25
_CHECK_S = 0.5
_EVENTS_AT_ONCE = 50


class Account(pj.Account):  # type: ignore[misc]
    def __init__(self, worker: "Worker", config: Any, is_default: bool = False) -> None:
        super().__init__()
        self._worker = worker
        self.create(config, is_default)

    def onIncomingCall(self, offer: Any) -> None:
        found = re.search(r";branch=(\w+)", offer.rdata.wholeMsg)  # the front's Via is first
        self._worker.answer(self, offer.callId, found[1] if found else "")

    def onIncomingSubscribe(self, request: Any) -> None:
        request.code = pj.PJSIP_SC_FORBIDDEN


class Worker:
    def __init__(self, link: Link, setup: Setup) -> None:
        self._link = link
        self._setup = setup
        self._library = Library()
        self._calls: dict[int, Call] = {}
        self._closing: dict[int, int] = {}  # the slots of calls that have ended
        self._ports = deque(Port() for _ in range(self._library.capacity))
        self._numbers = count(1, 2)  # the server gives even ones to the calls that it dials
        self._inbound = Account(self, account_config(setup, True), True)
        self._outbound = {
            trunk: Account(self, account_config(setup, False, login))
            for trunk, login in [("", None), *setup.logins.items()]
        }

    def run(self) -> NoReturn:
        library, link = self._library, self._link
        link.send(Kind.READY, 0, b"%d %d" % (library.sip_port, library.capacity))
        tick_s = alive_s = check_s = 0.0
        while True:
            link.flush()
            tick_s = self._wait(tick_s)
            now_s = time.monotonic()
            for call in self._live():
                call.peek_at_keys(now_s)
            is_read = any(library.endpoint.libHandleEvents(0) <= 0 for _ in range(_EVENTS_AT_ONCE))
            for order in link.receive():
                self._obey(order)
            if now_s >= check_s:
                check_s = now_s + _CHECK_S
                for call in self._live():
                    call.check_line(now_s)
            self._tick()
            if is_read and now_s >= alive_s:
                alive_s = now_s + _ALIVE_S
                link.send(Kind.ALIVE, 0, repr(now_s).encode())

    def _wait(self, last_s: float) -> float:
        """All workers tick together, so that the server too wakes once for many frames."""
        now_s, tick_s = time.monotonic(), last_s + _FRAME_S
        if not self._calls:
            self._library.endpoint.libHandleEvents(_IDLE_MS)
            return 0.0
        if now_s - tick_s > _CATCH_UP_S:
            tick_s = (now_s // _FRAME_S + 1) * _FRAME_S
        if tick_s > now_s:
            time.sleep(tick_s - now_s)
        return tick_s

    def _live(self) -> list[Call]:
        return [call for call in self._calls.values() if not call.ended]

    def _tick(self) -> None:
        self._bury()
        for call in self._calls.values():
            call.before_tick()
        self._library.tick()
        for call in self._calls.values():
            call.after_tick()
        if self._closing:
            busy = set(self._library.busy_slots()) - {call.slot for call in self._calls.values()}
            for number in [number for number, slot in self._closing.items() if slot not in busy]:
                del self._closing[number]
                self._link.send(Kind.FREED, number)

    def _bury(self) -> None:
        for number in [number for number, call in self._calls.items() if call.ended]:
            call = self._calls.pop(number)
            self._ports.append(call.port)
            self._closing[number] = call.slot

    def _add(self, number: int, account: Account, slot: int) -> Call:
        self._bury()

        def tell(kind: Kind, payload: bytes = b"", played: bytes = b"") -> None:
            self._link.send(kind, number, payload, played)

        call = Call(account, slot, self._ports.popleft(), tell, self._setup.rtp_timeout_s)
        self._calls[number] = call
        return call

    def answer(self, account: Account, slot: int, branch: str) -> None:
        call = self._add(next(self._numbers), account, slot)
        call.tell(Kind.OFFERED, branch.encode())
        call.accept()

    def _obey(self, order: Packet) -> None:
        if order.kind is not Kind.DIAL:
            if (call := self._calls.get(order.call)) and not call.ended:
                call.obey(order)
        elif len(self._live()) < self._library.capacity:
            invitation = Invitation(*json.loads(order.payload))
            account = self._outbound.get(invitation.trunk, self._outbound[""])
            self._add(order.call, account, pj.PJSUA_INVALID_ID).dial(invitation)
        else:
            self._link.send(Kind.ENDED, order.call, b"503")
            self._link.send(Kind.FREED, order.call)


def main(descriptor: str) -> None:
    # A service manager signals every process at once, but calls go on while the server drains.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    link = Link(int(descriptor))
    try:
        Worker(link, Setup(*json.loads(link.receive(wait=True)[0].payload))).run()
    except ConnectionError:
        os._exit(0)  # the library's own teardown can crash
    except Exception:
        traceback.print_exc()
        os._exit(1)


main(*sys.argv[1:])
