"""One SIP address for all the workers: a record-routing UDP proxy (RFC 3261 §16).

Dialogs, SDP and RTP stay in the workers. What a worker sends for a call goes only to the address
that the call came from, so no header can point us at a third party.
"""

import hashlib
import re
import time

from ivr.telephony.address import LOOPBACK, Address, UdpSocket
from ivr.telephony.admission import Admission, Booking
from ivr.telephony.sip import MAX_BYTES, MalformedError, Message, parameter

_ALLOW = "Allow", "INVITE, ACK, BYE, CANCEL, OPTIONS, NOTIFY, UPDATE, INFO"


class Front:
    def __init__(self, address: Address, admission: Admission) -> None:
        self._admission = admission
        self._outer = UdpSocket(address)
        self._inner = UdpSocket(Address(LOOPBACK, 0))

    @property
    def address(self) -> Address:
        return self._outer.address

    async def open(self) -> None:
        await self._outer.open(self._from_peer)
        await self._inner.open(self._from_worker)

    def close(self) -> None:
        self._outer.close()
        self._inner.close()

    def _from_peer(self, datagram: bytes, peer: Address) -> None:
        try:
            message = Message.parse(datagram)
        except MalformedError:
            return  # keep-alives too; and without its headers it cannot be answered
        booking = self._admission.find(message.get("call-id"))
        if message.status is None:
            self._peer_request(message, peer, booking)
        elif booking and len(message.all("via")) > 1:
            message.pop("via")
            self._inner.send(bytes(message), booking.line.address)
            if booking.closing and message.method == "BYE" and message.status >= 200:
                booking.closing = False
                self._admission.ended(message.get("call-id"), time.monotonic())

    def _peer_request(self, request: Message, peer: Address, booking: Booking | None) -> None:
        branch, method = _branch(request), request.method
        via = re.sub(r";\s*(received|rport)\b[^;]*", "", request.pop("via"), flags=re.IGNORECASE)
        request.push("Via", f"{via};received={peer.host};rport={peer.port}")  # RFC 3581
        in_dialog = parameter(request.get("to"), "tag") is not None or method == "CANCEL"

        refusal = None
        if len(bytes(request)) > MAX_BYTES - 300:  # the room for our own headers
            refusal = "513 Message Too Large"
        elif in_dialog:
            refusal = None if booking else "481 Call/Transaction Does Not Exist"
        elif not booking and (cause := self._admission.objection()):
            refusal = "503 Service Unavailable"
            self._admission.refusals[cause] += method == "INVITE"
        elif method != "INVITE":
            refusal = "200 OK" if method == "OPTIONS" else "405 Method Not Allowed"
        elif booking and booking.branch != branch and booking.live:
            refusal = "482 Loop Detected"
        elif not booking or booking.branch != branch:
            booking = self._admission.book(request.get("call-id"), peer, branch, time.monotonic())
            refusal = None if booking else "486 Busy Here"
            self._admission.refusals["full"] += not booking

        if refusal and method != "ACK":
            self._outer.send(bytes(request.response(refusal, branch[-8:], _ALLOW)), peer)
        elif booking and not refusal:
            if not in_dialog:
                request.push("Record-Route", f"<sip:{self._outer.address};lr>")
                request.push("Record-Route", f"<sip:{self._inner.address};lr>")  # RFC 5658
            self._forward(request, branch, self._inner, booking.line.address)

    def _from_worker(self, datagram: bytes, worker: Address) -> None:
        if worker not in self._admission.lines:
            return
        try:
            message = Message.parse(datagram)
        except MalformedError:
            return
        call_id = message.get("call-id")
        booking = self._admission.find(call_id)
        if booking is None:
            return
        if message.status is None:
            booking.closing |= message.method == "BYE" and booking.live
            self._forward(message, _branch(message), self._outer, booking.peer)
            return
        branch = parameter(message.pop("via"), "branch")
        host, port = (parameter(message.get("via"), name) for name in ("received", "rport"))
        if host and port:
            self._outer.send(bytes(message), Address(host, int(port)))
        # The library refuses some INVITEs by itself, and then the worker never hears of them.
        if message.method == "INVITE" and branch == booking.branch and message.status >= 300:
            self._admission.ended(call_id, time.monotonic())

    def _forward(self, request: Message, branch: str, through: UdpSocket, to: Address) -> None:
        ours = tuple(f"<sip:{socket.address};" for socket in (self._outer, self._inner))
        while request.get("route").startswith(ours):
            request.pop("route")
        request.push("Via", f"SIP/2.0/UDP {through.address};branch={branch};rport")
        through.send(bytes(request), to)


def _branch(request: Message) -> str:
    """The same for a retransmission, a CANCEL and a failure's ACK (RFC 3261 §16.11)."""
    via = parameter(request.get("via"), "branch")
    transaction = f"{via} {request.get('call-id')} {request.sequence}"
    return "z9hG4bK" + hashlib.blake2s(transaction.encode(), digest_size=12).hexdigest()
