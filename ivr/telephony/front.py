"""One SIP address for all the workers.

Dialogs, SDP and RTP stay in the workers, which see the front as a record-routing proxy (RFC 3261
§16). Peers see one user agent, with no loopback address in its messages. What a worker sends for a
call goes only to the address that the call was booked for, so no header can point us elsewhere.
"""

import asyncio
import hashlib
import re
import time

from ivr.telephony import sdp
from ivr.telephony.address import LOOPBACK, SIP_PORT, Address, UdpSocket
from ivr.telephony.admission import Admission, Booking, Line
from ivr.telephony.client import Client
from ivr.telephony.gate import MALFORMED, Gate, Reply
from ivr.telephony.keys import info_key
from ivr.telephony.network import Network
from ivr.telephony.sip import Dialog, MalformedError, Message, parameter, uri_of, via

_UNREAD_S = 0.25
_GOODBYE_S = 1.2  # time for one retransmission of a BYE, and its answer


class Front:
    def __init__(self, outer: UdpSocket, network: Network, admission: Admission) -> None:
        self.gate = Gate(network, admission)
        self.client = Client(outer)
        self.outer, self.inner = outer, UdpSocket(Address(LOOPBACK, 0))
        self.route = f"<sip:{self.inner.address};transport=udp;lr>"
        self._network = network
        self._admission = admission
        self._farewells: dict[str, asyncio.Task[object]] = {}  # by branch

    async def open(self) -> None:
        await self.outer.open(self.from_peer)
        await self.inner.open(self.from_worker)

    async def close(self) -> None:
        if self._farewells:
            await asyncio.wait(self._farewells.values(), timeout=_GOODBYE_S)
        for task in self._farewells.values():
            task.cancel()
        self.outer.close()
        self.inner.close()

    def from_peer(self, datagram: bytes, source: Address) -> None:
        try:
            message = Message.parse(datagram)
        except MalformedError:
            return  # keep-alives too; and without its headers it cannot be answered
        if message.status is None:
            self._peer_request(message, source)
        elif not self.client.receive(message):
            booking = self._admission.find(message.get("call-id"))
            if booking and self.gate.trusts(source, booking):
                self._peer_response(message, booking)

    def _peer_request(self, request: Message, source: Address) -> None:
        branch, method, now_s = _branch(request), request.method, time.monotonic()
        peer = _note_source(request, source)
        booking = self.gate.decide(request, peer, branch, now_s)
        if isinstance(booking, Reply):
            if method != "ACK":
                self._reply(request, booking, peer)
            return
        if method in ("INVITE", "UPDATE", "PRACK") and request.in_dialog:
            if not booking.line.pace(now_s, sdp.streams(request.body) or 1):
                return  # it will be sent again
            _refresh_target(booking.dialog, request)
        elif method == "INVITE":
            request.push("Record-Route", self.route)
        elif method == "INFO" and (key := info_key(request.content_type, request.body)):
            request.put("Content-Type", "application/dtmf-relay")  # the one form that pjsua2 reads
            request.put_body(f"Signal={key}\r\nDuration=100\r\n".encode())
        if request.content_type == sdp.TYPE:
            request.put_body(sdp.with_best_codec_first(request.body))
        request.push("Via", f"{via(self.inner.address, branch)};host={peer.host};port={peer.port}")
        self.inner.send(bytes(request), booking.line.address)

    def _peer_response(self, response: Message, booking: Booking) -> None:
        if response.method == "INVITE":
            if not (booking.inbound or booking.dialog) and response.start[8] == "2":
                booking.dialog = Dialog.of_caller(response)
            response.headers.append(("Record-Route", self.route))
        response.put("Via", via(booking.line.address, response.branch))
        self.inner.send(bytes(response), booking.line.address)

    def from_worker(self, datagram: bytes, worker: Address) -> None:
        if worker not in self._admission.lines:
            return
        try:
            message = Message.parse(datagram)
        except MalformedError:
            return
        booking = self._admission.find(message.get("call-id"))
        if booking is None:
            return
        if message.status is None:
            self._worker_request(message, booking, worker)
        else:
            self._worker_response(message, booking)

    def _worker_request(self, request: Message, booking: Booking, worker: Address) -> None:
        if request.method == "BYE":
            # The library would keep the place for up to 32 s, until the peer answered.
            self.inner.send(bytes(request.response("200 OK", "")), worker)
        self._disguise(request, booking.peer)
        request.put("Via", via(self._network.seen_from(booking.peer), request.branch))
        if booking.dialog:
            booking.dialog.sequence = max(booking.dialog.sequence, request.sequence)
        elif request.method == "INVITE":
            booking.invite = request
        if request.method != "BYE":
            self.outer.send(bytes(request), booking.peer)
            return
        self._insist(request, booking)
        # A destination that forks can answer twice, and the library then ends the second call.
        if booking.dialog and booking.dialog.has(request):
            self._admission.release(booking, time.monotonic())

    def _worker_response(self, response: Message, booking: Booking) -> None:
        ours, status, now_s = response.pop("via"), response.status or 0, time.monotonic()
        host, port = parameter(ours, "host"), parameter(ours, "port")
        if not (host and port):
            return
        peer = Address(host, int(port))
        if response.start.endswith("500 SDP negotiation failed"):  # of a re-INVITE
            response.start = "SIP/2.0 488 Not Acceptable Here"  # RFC 3261 §14.2
        self._disguise(response, peer)
        self.outer.send(bytes(response), peer)
        is_first = response.method == "INVITE" and parameter(ours, "branch") == booking.branch
        if is_first and 200 <= status < 300 and booking.invite and not booking.dialog:
            booking.dialog = Dialog.of_callee(booking.invite, response)
        elif is_first and status >= 300 and not booking.dialog:
            if booking.invite and (status in (406, 415, 488) or status >= 500):
                self.gate.count("media" if status < 500 else "worker_error", peer, now_s)
            booking.invite = None
            self._admission.release(booking, now_s)
        elif response.method == "BYE" and status == 200:
            self._admission.release(booking, now_s)

    def _disguise(self, message: Message, peer: Address) -> None:
        """Puts the address at which `peer` reaches us in place of the worker's own."""
        us, inner = self._network.seen_from(peer), f"<sip:{self.inner.address};"
        message.headers = [header for header in message.headers if not header[1].startswith(inner)]
        if message.get("contact"):
            message.put("Contact", f"<sip:ivr@{us}>")
        if message.content_type == sdp.TYPE:
            message.put_body(sdp.with_host(message.body, us.host))

    def refuse_unread(self, line: Line, read_s: float) -> None:
        """Answers the INVITEs that the library could not parse, and so dropped without a word."""
        for booking in list(line.bookings):
            if booking.invite and not booking.taken and booking.since_s < read_s - _UNREAD_S:
                self._reply(booking.invite, MALFORMED, booking.peer)
                self.gate.refuse(MALFORMED, booking.peer, booking.branch, read_s)
                self._admission.release(booking, read_s)

    def end_calls(self, line: Line) -> None:
        """Does for a worker that has gone what it would have done to hang up."""
        for booking in self._admission.remove(line, time.monotonic()):
            if booking.dialog:
                us = self._network.seen_from(booking.peer)
                self._insist(booking.dialog.request("BYE", us), booking)
            elif booking.invite and booking.inbound:
                self._reply(booking.invite, Reply("503 Service Unavailable"), booking.peer)
            elif booking.invite:
                self._insist(booking.invite.sibling("CANCEL"), booking)

    def _insist(self, request: Message, booking: Booking) -> None:
        if (branch := request.branch) not in self._farewells:  # else the worker sent it twice
            sending = self.client.request(request, booking.peer, booking.login)
            self._farewells[branch] = task = asyncio.create_task(sending)
            task.add_done_callback(lambda _: self._farewells.pop(branch))

    def _reply(self, request: Message, reply: Reply, peer: Address) -> None:
        tag = _branch(request)[-8:]
        response = request.response(reply.status, tag, ("Server", "ivr"), *reply.headers)
        self.outer.send(bytes(response), peer)


def _branch(request: Message) -> str:
    """The same for a retransmission, a CANCEL and a failure's ACK (RFC 3261 §16.11)."""
    transaction = f"{request.branch} {request.get('call-id')} {request.sequence}"
    return "z9hG4bK" + hashlib.blake2s(transaction.encode(), digest_size=12).hexdigest()


def _refresh_target(dialog: Dialog | None, request: Message) -> None:
    if dialog and request.get("contact") and dialog.has(request):
        dialog.target = uri_of(request.get("contact"))


def _note_source(request: Message, source: Address) -> Address:
    """Adds it to the Via, and gives the address to answer (RFC 3261 §18.2, RFC 3581).

    A sender whose Via names another host is behind NAT, where only its source port is open.
    """
    top = request.get("via")
    sent_by, *parameters = top.split(";")
    kept = [
        p for p in parameters if p.partition("=")[0].strip().lower() not in ("received", "rport")
    ]
    host, _, port = sent_by.rpartition(" ")[2].partition(":")
    kept.append(f"received={source.host}")
    if host == source.host and parameter(top, "rport") is None:
        stated = re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 65536
        source = Address(host, int(port) if stated else SIP_PORT)
    else:
        kept.append(f"rport={source.port}")
    request.put("Via", ";".join([sent_by, *kept]))
    return source
