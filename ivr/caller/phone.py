"""The caller's side of one SIP dialog (RFC 3261), which accepts a REFER without following it."""

import asyncio
import re
import socket
from contextlib import suppress
from itertools import count
from secrets import token_hex
from typing import Self

from ivr.caller.media import EVENT_TYPE, PAYLOAD_TYPES, Media
from ivr.errors import UserError
from ivr.telephony.address import Address, UdpSocket
from ivr.telephony.sip import MalformedError, Message, uri_of

_T1_S = 0.5
_TRIES = 4  # 7.5 s in all
_RING_S = 60.0


def _local_host(peer: Address) -> str:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(peer)  # sends nothing
        return str(probe.getsockname()[0])


class Phone:
    """Dials on entering `async with`, and hangs up on leaving."""

    def __init__(self, uri: str, number: str = "caller", codec: str = "PCMU") -> None:
        found = re.fullmatch(r"sip:(?:[!-?A-~]+@)?([^;@\s]+)(;[!-~]*)?", uri)
        if not found:
            raise UserError(f"{uri!r} is not a SIP address, such as sip:bank@127.0.0.1:5060")
        self._peer = Address.resolve(found[1])
        self._sip = UdpSocket(Address(_local_host(self._peer), 0))
        self.media = Media(self._sip.address.host, codec)
        self.ended = asyncio.Event()
        self.transfers: list[str] = []
        self.transfer_status = "200 OK"  # what we say became of a transfer
        self._target, self._to = uri, f"<{uri}>"
        self._contact = f"<sip:{number}@{self._sip.address}>"
        self._from, self._call_id = f"{self._contact};tag={token_hex(4)}", token_hex(12)
        self._routes: list[str] = []
        self._sequence = count(1)
        self._responses: dict[int, asyncio.Queue[Message]] = {}
        self._refers: set[int] = set()
        self._ack: Message | None = None
        self._tasks: list[asyncio.Task[object]] = []

    async def __aenter__(self) -> Self:
        await self._sip.open(self._receive)
        try:
            await self._dial()
        except BaseException:
            self._close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            if not self.ended.is_set():
                with suppress(UserError):
                    await self.request("BYE")
        finally:
            self._close()

    def _close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._sip.close()
        self.media.socket.close()

    async def _dial(self) -> None:
        invite = self._message("INVITE", [("Content-Type", "application/sdp")], self._offer())
        answer = await self._transact(invite)
        self._to = answer.get("to")
        refused = (answer.status or 0) >= 300
        if not refused:
            self._target, self._routes = uri_of(answer.get("contact")), answer.all("record-route")
        self._ack = self._message("ACK", [], "", invite.sequence)
        if refused:  # then the ACK belongs to the INVITE's own transaction
            self._ack.pop("via")
            self._ack.push("Via", invite.get("via"))
        self._sip.send(bytes(self._ack), self._peer)
        if refused:
            raise UserError(f"the call was refused: {answer.start[8:]}")
        sdp = answer.body.decode("latin-1")
        host, port = re.search(r"c=IN IP4 (\S+)", sdp), re.search(r"m=audio (\d+)", sdp)
        if not (host and port):
            raise UserError("the call was answered with no audio")
        self._tasks.append(asyncio.create_task(self.media.run(Address(host[1], int(port[1])))))

    def _offer(self) -> str:
        (host, port), kind = self.media.socket.address, PAYLOAD_TYPES[self.media.codec]
        return (
            f"v=0\r\no=- 1 1 IN IP4 {host}\r\ns=-\r\nc=IN IP4 {host}\r\nt=0 0\r\n"
            f"m=audio {port} RTP/AVP {kind} {EVENT_TYPE}\r\n"
            f"a=rtpmap:{kind} {self.media.codec}/8000\r\n"
            f"a=rtpmap:{EVENT_TYPE} telephone-event/8000\r\na=fmtp:{EVENT_TYPE} 0-15\r\n"
        )

    async def request(self, method: str, *headers: tuple[str, str], body: str = "") -> Message:
        """Sends a request in the dialog, and gives its final response."""
        return await self._transact(self._message(method, list(headers), body))

    def _message(
        self, method: str, headers: list[tuple[str, str]], body: str, sequence: int | None = None
    ) -> Message:
        common = [
            ("Via", f"SIP/2.0/UDP {self._sip.address};branch=z9hG4bK{token_hex(8)};rport"),
            *(("Route", route) for route in reversed(self._routes)),
            ("Max-Forwards", "70"),
            ("From", self._from),
            ("To", self._to),
            ("Call-ID", self._call_id),
            ("CSeq", f"{sequence or next(self._sequence)} {method}"),
            ("Contact", self._contact),
            ("Content-Length", str(len(body))),
        ]
        return Message(f"{method} {self._target} SIP/2.0", common + headers, body.encode())

    async def _transact(self, request: Message) -> Message:
        responses = self._responses[request.sequence] = asyncio.Queue()
        for attempt in range(_TRIES):
            self._sip.send(bytes(request), self._peer)
            with suppress(TimeoutError):
                response = await asyncio.wait_for(responses.get(), _T1_S * 2**attempt)
                while (response.status or 0) < 200:
                    response = await asyncio.wait_for(responses.get(), _RING_S)
                return response
        raise UserError(f"no answer from {self._peer}")

    def _receive(self, datagram: bytes, sender: Address) -> None:
        try:
            message = Message.parse(datagram)
        except MalformedError:
            return
        if message.get("call-id") != self._call_id or message.method == "ACK":
            return
        if message.status is None:
            self._sip.send(bytes(self._respond(message)), sender)
        elif self._ack and message.sequence == self._ack.sequence:
            self._sip.send(bytes(self._ack), self._peer)
        elif message.sequence in self._responses:
            self._responses[message.sequence].put_nowait(message)

    def _respond(self, request: Message) -> Message:
        if request.method == "BYE":
            self.ended.set()
            return request.response("200 OK", "")
        if request.method != "REFER":
            return request.response("501 Not Implemented", "")
        if request.sequence not in self._refers:
            self._refers.add(request.sequence)
            self.transfers.append(uri_of(request.get("refer-to")))
            self._tasks.append(asyncio.create_task(self._notify(request.sequence)))
        return request.response("202 Accepted", "", ("Contact", self._contact))

    async def _notify(self, refer: int) -> None:
        with suppress(UserError):
            await self.request(
                "NOTIFY",
                ("Event", f"refer;id={refer}"),
                ("Subscription-State", "terminated;reason=noresource"),
                ("Content-Type", "message/sipfrag"),
                body=f"SIP/2.0 {self.transfer_status}\r\n",
            )
