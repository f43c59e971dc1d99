"""The caller's side of one SIP dialog (RFC 3261), which accepts a REFER without following it."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Address
from secrets import token_hex
from typing import Self
from urllib.parse import quote

from ivr.caller.media import EVENT_TYPE, PAYLOAD_TYPES, Media
from ivr.errors import UserError
from ivr.telephony import sdp
from ivr.telephony.address import Address, UdpSocket, local_host
from ivr.telephony.client import Client
from ivr.telephony.sip import Dialog, MalformedError, Message, host_of, uri_of

_ANSWER_S = 16.0
SDP = "Content-Type", sdp.TYPE


class Phone:
    """Dials on entering `async with`, and hangs up on leaving."""

    def __init__(
        self,
        uri: str,
        number: str = "caller",
        codec: str = "PCMU",
        make_socket: Callable[[str], UdpSocket] = lambda host: UdpSocket(Address(host, 0)),
    ) -> None:
        if not re.fullmatch(r"sip:(?:[!-?A-~]+@)?[^;@\s]+(;[!-~]*)?", uri):
            raise UserError(f"{uri!r} is not a SIP address, such as sip:bank@127.0.0.1:5060")
        self.peer = Address.resolve(host_of(uri))
        self.sip = make_socket(local_host(self.peer))
        self.media = Media(make_socket(self.sip.address.host), codec)
        self.ended = asyncio.Event()
        self.transfers: list[str] = []
        self.transfer_status = "200 OK"  # what we say became of a transfer
        self.contact = "Contact", f"<sip:{quote(number, '+')}@{self.sip.address}>"
        self.dialog = Dialog(
            token_hex(12), f"{self.contact[1]};tag={token_hex(4)}", f"<{uri}>", uri
        )
        self._client = Client(self.sip)
        self._refers: set[int] = set()
        self._acks: dict[int, Message] = {}
        self._tasks: list[asyncio.Task[object]] = []

    async def __aenter__(self) -> Self:
        await self.sip.open(self._receive)
        try:
            await self.dial()
        except BaseException:
            self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            if not self.ended.is_set():
                with suppress(UserError):
                    await self.request("BYE")
        finally:
            self.close()

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self.sip.close()
        self.media.socket.close()

    async def dial(self) -> None:
        answer = await self.invite(SDP, body=self.offer())
        if (answer.status or 0) >= 300:
            to = f" to {uri_of(answer.get('contact'))}" if answer.start[8] == "3" else ""
            raise UserError(f"the call was refused: {answer.start[8:]}{to}")
        self.start_media(answer)

    async def invite(self, *headers: tuple[str, str], body: str = "", ack: str = "") -> Message:
        """Sends an INVITE and acknowledges its final response, with the SDP `ack` if given."""
        invite = self._message("INVITE", *headers, body=body)
        answer = await self._transact(invite)
        if (answer.status or 0) >= 300:
            done = invite.sibling("ACK")
            done.put("To", answer.get("to"))
        else:
            if not invite.in_dialog:
                self.dialog = Dialog.of_caller(answer)
            done = self._message("ACK", *([SDP] if ack else []), body=ack)
            done.put("CSeq", f"{invite.sequence} ACK")
        self._acks[invite.sequence] = done
        self.sip.send(bytes(done), self.peer)
        return answer

    def offer(self) -> str:
        (host, port), kind = self.media.socket.address, PAYLOAD_TYPES[self.media.codec]
        return (
            f"v=0\r\no=- 1 {self.dialog.sequence} IN IP4 {host}\r\ns=-\r\nc=IN IP4 {host}\r\n"
            f"t=0 0\r\nm=audio {port} RTP/AVP {kind} {EVENT_TYPE}\r\n"
            f"a=rtpmap:{kind} {self.media.codec}/8000\r\n"
            f"a=rtpmap:{EVENT_TYPE} telephone-event/8000\r\na=fmtp:{EVENT_TYPE} 0-15\r\n"
        )

    def start_media(self, description: Message) -> None:
        text = description.body.decode("latin-1")
        host, port = re.search(r"c=IN IP4 (\S+)", text), re.search(r"m=audio (\d{1,5})", text)
        if not (host and port):
            raise UserError("the call was answered with no audio")
        to = Address.resolve(f"{host[1]}:{port[1]}")
        if IPv4Address(self.peer.host).is_loopback and not IPv4Address(to.host).is_loopback:
            to = Address(self.peer.host, to.port)  # it is here, but gave its public address
        self._tasks.append(asyncio.create_task(self.media.run(to)))

    async def request(self, method: str, *headers: tuple[str, str], body: str = "") -> Message:
        """Sends a request in the dialog, and gives its final response."""
        return await self._transact(self._message(method, *headers, body=body))

    def _message(self, method: str, *headers: tuple[str, str], body: str) -> Message:
        sender = self.sip.address
        return self.dialog.request(method, sender, self.contact, *headers, body=body.encode())

    async def _transact(self, request: Message) -> Message:
        if response := await self._client.request(request, self.peer, timeout_s=_ANSWER_S):
            return response
        raise UserError(f"no answer from {self.peer}")

    def _receive(self, datagram: bytes, sender: Address) -> None:
        try:
            message = Message.parse(datagram)
        except MalformedError:
            return
        if message.status is None:
            if response := self.respond(message):
                self.sip.send(bytes(response), sender)
        elif not self._client.receive(message) and message.sequence in self._acks:
            self.sip.send(bytes(self._acks[message.sequence]), self.peer)

    def respond(self, request: Message) -> Message | None:
        if request.get("call-id") != self.dialog.call_id or request.method == "ACK":
            return None
        if request.method == "BYE":
            self.ended.set()
        if request.method != "REFER":
            known = request.method in ("BYE", "OPTIONS")
            return request.response("200 OK" if known else "501 Not Implemented", "")
        if request.sequence not in self._refers:
            self._refers.add(request.sequence)
            self.transfers.append(uri_of(request.get("refer-to")))
            self._tasks.append(asyncio.create_task(self.notify(request.sequence)))
        return request.response("202 Accepted", "", self.contact)

    async def notify(self, refer: int) -> None:
        with suppress(UserError):
            await self.request(
                "NOTIFY",
                ("Event", f"refer;id={refer}"),
                ("Subscription-State", "terminated;reason=noresource"),
                ("Content-Type", "message/sipfrag"),
                body=f"SIP/2.0 {self.transfer_status}\r\n",
            )
