"""A real exchange with its workers but no dialog, and peers to try it with. All on loopback."""

import asyncio
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from secrets import token_hex

import numpy as np
import psutil

from ivr.audio import RATE_HZ, from_pcm
from ivr.caller.phone import SDP, Phone
from ivr.telephony.address import Address, UdpSocket
from ivr.telephony.config import TelephonyConfig
from ivr.telephony.exchange import Exchange
from ivr.telephony.sip import Dialog, MalformedError, Message
from ivr.telephony.wire import Kind

OFFER = (
    "v=0\r\no=- 1 1 IN IP4 127.0.0.1\r\ns=-\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n"
    "m=audio {port} RTP/AVP {codecs}\r\n"
)


async def until(condition, patience_s=30):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.01)
    return result


def tone(hz, seconds=0.5):
    return (0.3 * np.sin(2 * np.pi * hz * np.arange(seconds * RATE_HZ) / RATE_HZ)).astype("f")


def holds(frames, hz):
    """Whether some of the 20 ms frames are that tone."""
    probe = np.exp(2j * np.pi * hz * np.arange(160) / RATE_HZ)
    return sum(abs(frame @ probe) > 5 for frame in frames if len(frame) == 160) >= 3


async def hears(leg, hz):
    frames = []
    while not holds(frames[-50:], hz):
        if (event := await leg.next_event()).kind is Kind.AUDIO:
            frames.append(from_pcm(event.payload))


class Rig:
    def __init__(self, exchange):
        self.exchange = exchange
        self.address = Address("127.0.0.1", exchange.address.port)
        self.uri = f"sip:line@{self.address}"
        self.legs = {}
        self.objection = None
        self._strangers = set(psutil.Process().children())

    @property
    def status(self):
        return self.exchange.status()

    @property
    def workers(self):
        children = [p for p in psutil.Process().children() if p not in self._strangers]
        with suppress(psutil.NoSuchProcess):
            return [p for p in children if "ivr.telephony.worker" in p.cmdline()]
        return self.workers

    @asynccontextmanager
    async def call(self, phone=None):
        async with phone or Phone(self.uri) as phone:
            yield phone, await until(lambda: self.legs.get(phone.dialog.call_id))

    async def is_empty(self):
        """Whether it holds no call, on a worker either, and so takes `max_calls` new ones."""
        await until(lambda: not any(line.bookings for line in self._lines))
        return self.status.calls == 0

    @property
    def _lines(self):
        return self.exchange._admission.lines.values()


@asynccontextmanager
async def exchange(**settings):
    config = TelephonyConfig(**{"listen": "127.0.0.1:0", "max_calls": 4, **settings})
    rig = Rig(Exchange(config))
    async with rig.exchange.answering(
        lambda leg: rig.legs.update({leg.call_id: leg}), lambda: rig.objection
    ):
        yield rig


class Peer:
    """A bare SIP socket, which sends just what a test says."""

    def __init__(self, host="127.0.0.1"):
        self.socket = UdpSocket(Address(host, 0))
        self.address = self.socket.address
        self.received = []
        self.answer = lambda _: None

    async def __aenter__(self):
        await self.socket.open(self._receive)
        return self

    async def __aexit__(self, *_):
        self.socket.close()

    def _receive(self, datagram, source):
        with suppress(MalformedError):
            self.received.append(message := Message.parse(datagram))
            if message.status is None and (response := self.answer(message)):
                self.socket.send(bytes(response), source)

    def request(self, method, uri, *headers, codecs="0", media=""):
        us = f"<sip:peer@{self.address}>"
        dialog = Dialog(token_hex(8), f"{us};tag=1", f"<{uri}>", uri)
        if method != "INVITE":
            return dialog.request(method, self.address, *headers)
        # Our RTP comes to this same socket, so that nothing is sent to a port that is not ours.
        body = (OFFER.format(port=self.address.port, codecs=codecs) + media).encode()
        return dialog.request(method, self.address, ("Contact", us), SDP, *headers, body=body)

    def final(self, request):
        answers = (m for m in self.received if (m.status or 0) >= 200)
        key = request.branch, request.method
        return next((m for m in answers if (m.branch, m.method) == key), None)

    def requests(self, method):
        """Without retransmissions."""
        found = {m.branch: m for m in self.received if not m.status and m.method == method}
        return list(found.values())

    async def ask(self, request, to):
        self.socket.send(bytes(request), to)
        return await until(lambda: self.final(request))

    async def hang_up(self, answer, to):
        dialog = Dialog.of_caller(answer)
        self.socket.send(bytes(dialog.request("ACK", self.address)), to)
        assert (await self.ask(dialog.request("BYE", self.address), to)).status == 200


class Agent(Phone):
    """A destination. It gives the responses in `script` to an INVITE."""

    def __init__(self, server, *script, port=0):
        ports = iter([port, 0])  # for SIP, and for RTP
        super().__init__(server.uri, make_socket=lambda host: UdpSocket(Address(host, next(ports))))
        self.uri = f"sip:agent@{self.sip.address}"
        self.script = script
        self.requests = []

    async def dial(self):
        """It waits to be called."""

    async def __aexit__(self, *_):
        self.close()

    def got(self, method):
        return [request for request in self.requests if request.method == method]

    def respond(self, request):
        self.requests.append(request)
        if request.method == "CANCEL":
            self.send(self.got("INVITE")[-1], "487 Request Terminated")
            return request.response("200 OK", "agent")
        if request.method != "INVITE":
            return super().respond(request)
        for status in self.script:
            self.send(request, status)
        return None

    def send(self, invite, status, *headers):
        routes = (("Record-Route", route) for route in invite.all("record-route"))
        response = invite.response(status, "agent", self.contact, *routes, *headers)
        if response.status == 200:
            response.put(*SDP)
            response.put_body(self.offer().encode())
            if self.dialog.call_id != invite.get("call-id"):
                self.dialog = Dialog.of_callee(invite, response)
                self.start_media(invite)
        self.sip.send(bytes(response), self.peer)


@contextmanager
def muted(phone):
    """Sends no RTP."""
    phone.media.socket.send = lambda *_: None
    try:
        yield
    finally:
        del phone.media.socket.send
