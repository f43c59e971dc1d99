"""A line worker: a small process that carries a few calls' audio and signalling with pjsua2.

Started as `python -m ivr.telephony.worker FD HOST PORT`, with the front's address. It exits when
the socket FD closes. Only the main thread calls the library: an unknown thread aborts it.
"""

import os
import socket
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from ctypes import c_void_p, string_at
from itertools import count
from typing import Any

import pjsua2 as pj

from ivr.telephony.wire import Kind, Packet, Unframer

_RATE_HZ = 8000
_FRAME_BYTES = 320
_SILENCE = bytes(_FRAME_BYTES)
_FORBIDDEN = 403
_GOODBYE_S = 0.3


class Link:
    """The socket to the server. Sending never blocks, so a busy server cannot stall the audio."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.setblocking(False)
        self._unframer = Unframer()
        self._unsent = bytearray()
        self._lock = threading.Lock()

    def send(self, kind: Kind, call: int, payload: bytes = b"", played: bytes = b"") -> None:
        with self._lock, suppress(OSError):
            self._unsent += bytes(Packet(kind, call, time.monotonic(), payload, played))
            del self._unsent[: self._socket.send(self._unsent)]

    def receive(self) -> list[Packet]:
        try:
            data = self._socket.recv(1 << 20)
        except BlockingIOError:
            return []
        if not data:
            raise ConnectionResetError
        return self._unframer.feed(data)


class Port(pj.AudioMediaPort):  # type: ignore[misc]
    """One call's audio, both ways. Its callbacks run on the library's clock thread.

    Ports are pooled, because dropping one can crash the process.
    """

    def __init__(self, link: Link) -> None:
        super().__init__()
        self.call = 0
        self.queue: deque[bytes | Packet] = deque()  # frames, and the marks between them
        self._link = link
        self._played = b""
        form = pj.MediaFormatAudio()
        form.init(pj.PJMEDIA_FORMAT_L16, _RATE_HZ, 1, 20_000, 16)
        self.createPort("line", form)

    def play(self, pcm: bytes) -> None:
        starts = range(0, len(pcm), _FRAME_BYTES)
        self.queue.extend([pcm[i : i + _FRAME_BYTES].ljust(_FRAME_BYTES, b"\0") for i in starts])

    def onFrameRequested(self, frame: Any) -> None:
        self._played = b""
        with suppress(IndexError):
            while isinstance(item := self.queue.popleft(), Packet):
                self._link.send(Kind.MARK, item.call, item.payload)
            self._played = item
        frame.type = pj.PJMEDIA_FRAME_TYPE_AUDIO
        frame.buf = pj.ByteVector(self._played or _SILENCE)

    def onFrameReceived(self, frame: Any) -> None:
        pcm = _SILENCE
        if frame.type == pj.PJMEDIA_FRAME_TYPE_AUDIO and frame.size == _FRAME_BYTES:
            vector = frame.buf  # bytes(vector) is 80 times slower than reading its storage
            pcm = string_at(c_void_p.from_address(int(vector.this)).value or 0, _FRAME_BYTES)
        if self.call:
            self._link.send(Kind.AUDIO, self.call, pcm, self._played)


class Call(pj.Call):  # type: ignore[misc]
    def __init__(self, account: "Account", slot: int, number: int) -> None:
        super().__init__(account, slot)
        self.port = account.ports.popleft()
        self.port.queue.clear()
        self._account = account
        self._number = number

    def obey(self, order: Packet) -> None:
        match order.kind:
            case Kind.PLAY:
                self.port.play(order.payload)
            case Kind.MARK:
                self.port.queue.append(order)
            case Kind.STOP:
                self.port.queue.clear()
            case Kind.TRANSFER:
                try:
                    self.xfer(order.payload.decode(), pj.CallOpParam())
                except pj.Error:
                    self._tell(Kind.TRANSFER_ENDED, b"500")
            case Kind.HANGUP:
                with suppress(pj.Error):
                    self.hangup(pj.CallOpParam())

    def _tell(self, kind: Kind, payload: bytes = b"") -> None:
        self._account.link.send(kind, self._number, payload)

    def onCallState(self, _: Any) -> None:
        state = self.getInfo().state
        if state == pj.PJSIP_INV_STATE_CONFIRMED:
            self._tell(Kind.CONNECTED)
            self.port.call = self._number
        elif state == pj.PJSIP_INV_STATE_DISCONNECTED:
            self.port.call = 0
            self._account.ports.append(self.port)
            del self._account.calls[self._number]
            self._tell(Kind.ENDED)
            # Left to the garbage collector, this would hang up the next call in the slot.
            pj.Call.__swig_destroy__(self)

    def onCallMediaState(self, _: Any) -> None:
        with suppress(pj.Error):  # no audio stream just now
            audio = self.getAudioMedia(-1)
            audio.startTransmit(self.port)
            self.port.startTransmit(audio)

    def onDtmfDigit(self, event: Any) -> None:
        self._tell(Kind.KEY, event.digit.encode())

    def onCallTransferStatus(self, event: Any) -> None:
        if event.finalNotify or event.statusCode >= 200:
            event.cont = False
            self._tell(Kind.TRANSFER_ENDED, b"%d" % event.statusCode)

    def onCallTransferRequest(self, request: Any) -> None:
        request.statusCode = _FORBIDDEN  # by default a caller's REFER makes us dial out

    def onCallReplaceRequest(self, request: Any) -> None:
        request.statusCode = _FORBIDDEN  # and Replaces takes over a call

    def onCallRedirected(self, _: Any) -> Any:
        return pj.PJSIP_REDIRECT_STOP


class Account(pj.Account):  # type: ignore[misc]
    def __init__(self, link: Link, capacity: int, host: str, port: str) -> None:
        super().__init__()
        self.link = link
        self.calls: dict[int, Call] = {}
        self.ports = deque(Port(link) for _ in range(capacity))
        self._numbers = count(1)
        config = pj.AccountConfig()
        config.idUri = f"sip:ivr@{host}"
        # Without these, Contact would give away the worker's own loopback port.
        config.sipConfig.contactForced = f"<sip:ivr@{host}:{port}>"
        config.natConfig.contactRewriteUse = config.natConfig.viaRewriteUse = 0
        rtp = config.mediaConfig.transportConfig
        rtp.boundAddress, rtp.publicAddress, rtp.port = host, host, 0
        self.create(config, True)

    def onIncomingCall(self, offer: Any) -> None:
        number = next(self._numbers)
        call = self.calls[number] = Call(self, offer.callId, number)
        info = call.getInfo()
        fields = "\n".join([info.callIdString, info.remoteUri, info.localUri])
        self.link.send(Kind.OFFERED, number, fields.encode(errors="surrogateescape"))
        answer = pj.CallOpParam(True)
        answer.statusCode = pj.PJSIP_SC_OK
        with suppress(pj.Error):  # the library has then refused the call
            call.answer(answer)


def _start_library(endpoint: Any) -> tuple[int, int]:
    """Gives the SIP port, and how many calls this build of the library holds."""
    endpoint.libCreate()
    config = pj.EpConfig()
    config.logConfig.level = config.logConfig.consoleLevel = 0  # its log shows callers' keys
    config.uaConfig.threadCnt, config.uaConfig.mainThreadOnly = 0, True
    config.uaConfig.userAgent = "ivr"
    media = config.medConfig
    media.clockRate, media.noVad, media.ecTailLen, media.sndAutoCloseTime = _RATE_HZ, True, 0, -1
    media.jbMax, media.jbMaxPre = 100, 60  # so that a network stall leaves little delay behind
    endpoint.libInit(config)
    transport = pj.TransportConfig()
    transport.boundAddress = transport.publicAddress = "127.0.0.1"
    handle = endpoint.transportCreate(pj.PJSIP_TRANSPORT_UDP, transport)
    endpoint.libStart()
    endpoint.audDevManager().setNullDev()
    for codec in endpoint.codecEnum2():
        priority = {"PCMU": 255, "PCMA": 254}.get(codec.codecId[:4], 0)
        endpoint.codecSetPriority(codec.codecId, priority)
    info = endpoint.transportGetInfo(handle)
    return int(info.localName.rpartition(":")[2]), config.uaConfig.maxCalls


def main(descriptor: str, host: str, port: str) -> None:
    link, endpoint = Link(int(descriptor)), pj.Endpoint()
    sip_port, capacity = _start_library(endpoint)
    account = Account(link, capacity, host, port)
    link.send(Kind.READY, 0, b"%d %d" % (sip_port, capacity))
    with suppress(ConnectionResetError):
        while True:
            endpoint.libHandleEvents(10)
            for order in link.receive():
                if call := account.calls.get(order.call):
                    call.obey(order)
    if account.calls:
        endpoint.hangupAllCalls()
        endpoint.libHandleEvents(int(_GOODBYE_S * 1000))
    os._exit(0)  # the library's own teardown can crash


if __name__ == "__main__":
    main(*sys.argv[1:])
