"""Answers what belongs to no call yet: admits an INVITE or refuses it, and answers OPTIONS."""

import logging
import math
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import NamedTuple

from ivr.telephony import sdp
from ivr.telephony.address import Address
from ivr.telephony.admission import Admission, Booking
from ivr.telephony.keys import info_key
from ivr.telephony.network import Network
from ivr.telephony.sip import MAX_BYTES, Message

_log = logging.getLogger(__name__)

_ROOM_BYTES = 300  # for the front's own headers
_REMEMBERED = 4096  # refusals, so that a retransmission gets the same answer
_LOG_EVERY_S = 10.0
_ALLOW = "Allow", "INVITE, ACK, BYE, CANCEL, OPTIONS, NOTIFY, UPDATE, INFO, PRACK"
_UNAVAILABLE = "503 Service Unavailable"
_EXPLAINED = {
    "not_allowed": "its address is not under `allow` or `trunks` in ivr.yaml",
    "full": "`max_calls` are in progress",
    "no_worker": "no line worker could take it just then",
    "too_large": f"its INVITE is over {MAX_BYTES - _ROOM_BYTES} bytes",
    "malformed": "its INVITE is malformed",
    "worker_error": "its line worker failed; are all the `rtp_ports` in use?",
    "loop": "a call with its Call-ID is in progress",
    "media": "it offers no audio that we accept (G.711, G.722 or GSM; see also `srtp`)",
}


class Reply(NamedTuple):
    status: str
    cause: str = ""  # of a refusal
    headers: tuple[tuple[str, str], ...] = ()


MALFORMED = Reply("400 Bad Request", "malformed")
_NO_SUCH_CALL = Reply("481 Call/Transaction Does Not Exist")


class Gate:
    def __init__(self, network: Network, admission: Admission) -> None:
        self.objection: Callable[[], str | None] = lambda: None
        self.refusals: Counter[str] = Counter()
        self._network = network
        self._admission = admission
        self._refused: OrderedDict[str, Reply] = OrderedDict()
        self._logged_s: dict[str, float] = {}

    def trusts(self, source: Address, booking: Booking | None) -> bool:
        in_call = booking is not None and booking.peer.host == source.host
        return in_call or self._network.allows(source.host)

    def decide(self, request: Message, peer: Address, branch: str, now_s: float) -> Booking | Reply:
        """The call that a request belongs to, or else our own answer to it."""
        is_new = request.method == "INVITE" and not request.in_dialog
        if is_new and branch in self._refused:
            return self._refused[branch]
        result = self._decide(request, peer, branch, now_s)
        if is_new and isinstance(result, Reply):
            self.refuse(result, peer, branch, now_s)
        return result

    def refuse(self, reply: Reply, peer: Address, branch: str, now_s: float) -> None:
        self._refused[branch] = reply
        if len(self._refused) > _REMEMBERED:
            self._refused.popitem(last=False)
        self.count(reply.cause, peer, now_s)

    def count(self, cause: str, peer: Address, now_s: float) -> None:
        self.refusals[cause] += 1
        if now_s - self._logged_s.get(cause, -math.inf) >= _LOG_EVERY_S:
            self._logged_s[cause] = now_s
            _log.warning("refused a call from %s: %s", peer.host, _EXPLAINED.get(cause, cause))

    def _decide(
        self, request: Message, peer: Address, branch: str, now_s: float
    ) -> Booking | Reply:
        booking = self._admission.find(request.get("call-id"))
        continues = request.in_dialog or request.method in ("CANCEL", "ACK")
        if not self.trusts(peer, booking if continues else None):
            return Reply("403 Forbidden", "not_allowed")
        if len(bytes(request)) > MAX_BYTES - _ROOM_BYTES:
            return Reply("513 Message Too Large", "too_large")
        if not request.is_consistent:
            return MALFORMED
        if sdp.streams(request.body) > sdp.MAX_STREAMS:
            return Reply("488 Not Acceptable Here", "media")
        if continues:
            return self._continue(request, booking) if booking else _NO_SUCH_CALL
        if request.method != "INVITE":
            return self._answer(request.method)
        if booking and booking.branch == branch:
            return booking
        if booking and booking.is_held:
            return Reply("482 Loop Detected", "loop")
        return self._admit(request, peer, branch, now_s)

    def _continue(self, request: Message, booking: Booking) -> Booking | Reply:
        """PBXs probe a call with OPTIONS or an empty INFO, to which the library would say 500."""
        is_key = request.method == "INFO" and info_key(request.content_type, request.body)
        if is_key or request.method not in ("OPTIONS", "INFO"):
            return booking
        if booking.is_held and booking.dialog and booking.dialog.has(request):
            return Reply("200 OK")
        return _NO_SUCH_CALL

    def _answer(self, method: str) -> Reply:
        if method == "OPTIONS" and (self.objection() or not self._admission.lines):
            return Reply(_UNAVAILABLE)
        # A PBX sends NOTIFY to an extension about its voicemail, and some keep NAT open with it.
        status = "200 OK" if method in ("OPTIONS", "NOTIFY") else "405 Method Not Allowed"
        return Reply(status, headers=(_ALLOW, ("Accept", "application/sdp")))

    def _admit(self, invite: Message, peer: Address, branch: str, now_s: float) -> Booking | Reply:
        if not (cause := self.objection()):
            streams = sdp.streams(invite.body) or 1  # with no offer, we make one
            if booking := self._admission.book(invite.get("call-id"), peer, True, now_s, streams):
                booking.branch, booking.invite = branch, invite.copy()
                return booking
            cause = "full" if self._admission.is_full else "no_worker"
        if overflow := self._network.config.overflow:
            return Reply("302 Moved Temporarily", cause, (("Contact", f"<{overflow}>"),))
        return Reply("486 Busy Here" if cause == "full" else _UNAVAILABLE, cause)
