"""Decides which worker takes a call, or that none can."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from ivr.telephony.address import Address

# The 33rd INVITE within 500 ms aborts pjsua2, even if every one is refused.
_BURST, _BURST_S = 20, 0.6
_TRANSACTION_S = 32.0  # RFC 3261 timer B: how long a message may still be retransmitted


@dataclass(eq=False)
class Line:
    """A worker, as the front sees it."""

    address: Address
    capacity: int
    invites_s: deque[float] = field(default_factory=lambda: deque(maxlen=_BURST))

    def is_paced(self, now_s: float) -> bool:
        return len(self.invites_s) == _BURST and now_s - self.invites_s[0] < _BURST_S


@dataclass
class Booking:
    """The place of one call on a line."""

    line: Line
    peer: Address
    branch: str  # of its first INVITE, to know a retransmission from a new call
    expires_s: float | None  # None for as long as the worker has the call
    live: bool = True
    closing: bool = False  # pjsua2 keeps the place until its BYE is answered


class Admission:
    def __init__(self, max_calls: int) -> None:
        self.lines: dict[Address, Line] = {}
        self.refusals: Counter[str] = Counter()
        self.objection: Callable[[], str | None] = lambda: None
        self._max_calls = max_calls
        self._held: dict[str, Booking] = {}
        self._past: dict[str, Booking] = {}  # oldest first; kept to route retransmissions

    @property
    def calls(self) -> int:
        return sum(booking.live for booking in self._held.values())

    def find(self, call_id: str) -> Booking | None:
        return self._held.get(call_id) or self._past.get(call_id)

    def book(self, call_id: str, peer: Address, branch: str, now_s: float) -> Booking | None:
        self._expire(now_s)
        if sum(booking.live for booking in self._held.values()) >= self._max_calls:
            return None
        room = {line: line.capacity for line in self.lines.values() if not line.is_paced(now_s)}
        for booking in self._held.values():
            if booking.line in room:
                room[booking.line] -= 1
        line = max(room, key=room.__getitem__, default=None)
        if line is None or room[line] <= 0:
            return None
        line.invites_s.append(now_s)
        self._held[call_id] = Booking(line, peer, branch, now_s + _TRANSACTION_S)
        return self._held[call_id]

    def taken(self, call_id: str) -> None:
        if call_id in self._held:
            self._held[call_id].expires_s = None

    def ended(self, call_id: str, now_s: float) -> None:
        if booking := self._held.get(call_id):
            booking.live, booking.expires_s = False, now_s + _TRANSACTION_S
            if not booking.closing:
                self._past.pop(call_id, None)
                self._past[call_id] = self._held.pop(call_id)

    def remove(self, address: Address) -> None:
        line = self.lines.pop(address)
        self._held = {key: held for key, held in self._held.items() if held.line is not line}
        self._past = {key: past for key, past in self._past.items() if past.line is not line}

    def _expire(self, now_s: float) -> None:
        def expired(booking: Booking) -> bool:
            return booking.expires_s is not None and booking.expires_s < now_s

        self._held = {key: held for key, held in self._held.items() if not expired(held)}
        while self._past and expired(self._past[oldest := next(iter(self._past))]):
            del self._past[oldest]
