"""Starts pjsua2, and reaches the few functions of its C API that its Python classes leave out."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p
from importlib import import_module
from typing import Any

import pjsua2 as pj

from ivr.telephony.wire import Setup

FRAME_BYTES = 320
SILENCE = bytes(FRAME_BYTES)

_RATE_HZ = 8000
_SILENT_VECTOR = pj.ByteVector(SILENCE)
_CODECS = ["PCMU/8000/1", "PCMA/8000/1", "G722/16000/1", "GSM/8000/1"]  # best first
_SESSION_S, _SHORTEST_SESSION_S = 1800, 90  # RFC 4028

_c = ctypes.CDLL(import_module("pjsua2._pjsua2").__file__)
_c.pjsua_set_no_snd_dev.restype = c_void_p


class _Frame(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("buf", c_void_p),
        ("size", c_size_t),
        ("timestamp", c_uint64),
        ("bit_info", c_uint),
    )


class Port(pj.AudioMediaPort):  # type: ignore[misc]
    """One frame of audio each way, which the library reads and writes during a tick.

    Ports are pooled, because dropping one can crash the process.
    """

    def __init__(self) -> None:
        super().__init__()
        self.said, self.heard = b"", SILENCE
        form = pj.MediaFormatAudio()
        form.init(pj.PJMEDIA_FORMAT_L16, _RATE_HZ, 1, 20_000, 16)
        self.createPort("line", form)

    def onFrameRequested(self, frame: Any) -> None:
        frame.type = pj.PJMEDIA_FRAME_TYPE_AUDIO
        frame.buf = pj.ByteVector(self.said) if self.said else _SILENT_VECTOR

    def onFrameReceived(self, frame: Any) -> None:
        if frame.type == pj.PJMEDIA_FRAME_TYPE_AUDIO and frame.size == FRAME_BYTES:
            vector = frame.buf  # bytes(vector) is 80 times slower than reading its storage
            storage = c_void_p.from_address(int(vector.this))
            self.heard = ctypes.string_at(storage, FRAME_BYTES)


class Library:
    def __init__(self) -> None:
        self.endpoint = endpoint = pj.Endpoint()
        endpoint.libCreate()
        config = pj.EpConfig()
        log, agent, media = config.logConfig, config.uaConfig, config.medConfig
        log.level = log.consoleLevel = log.msgLogging = 0  # its log shows callers' keys
        agent.threadCnt, agent.mainThreadOnly, agent.userAgent = 0, True, "ivr"
        agent.natTypeInSdp = 0
        media.threadCnt, media.hasIoqueue = 0, False
        media.clockRate, media.noVad, media.ecTailLen = _RATE_HZ, True, 0
        media.jbMax = 400  # ms
        endpoint.libInit(config)
        transport = pj.TransportConfig()
        transport.boundAddress = transport.publicAddress = "127.0.0.1"
        handle = endpoint.transportCreate(pj.PJSIP_TRANSPORT_UDP, transport)
        endpoint.libStart()
        for codec in endpoint.codecEnum2():
            name = codec.codecId
            endpoint.codecSetPriority(name, 250 - _CODECS.index(name) if name in _CODECS else 0)
        info = endpoint.transportGetInfo(handle)
        self.sip_port = int(info.localName.rpartition(":")[2])
        self.capacity: int = agent.maxCalls  # fixed when the library was built
        self._mixer = c_void_p(_c.pjsua_set_no_snd_dev())
        self._buffer = ctypes.create_string_buffer(FRAME_BYTES)
        self._frame = _Frame(buf=ctypes.addressof(self._buffer))

    def tick(self) -> None:
        """Moves one frame between each stream and its port."""
        self._frame.size = FRAME_BYTES
        self._frame.timestamp += FRAME_BYTES // 2
        _c.pjmedia_port_get_frame(self._mixer, byref(self._frame))

    def busy_slots(self) -> list[int]:
        """A call keeps its slot after it has ended, until the other side agrees."""
        slots, count = (c_int * self.capacity)(), c_uint(self.capacity)
        _c.pjsua_enum_calls(slots, byref(count))
        return list(slots[: count.value])


def account_config(setup: Setup, inbound: bool, login: tuple[str, str] | None = None) -> Any:
    config = pj.AccountConfig()
    config.idUri = f"sip:ivr@{setup.domain if inbound else 'outbound.invalid'}"
    config.priority = int(inbound)
    sip, nat, calls = config.sipConfig, config.natConfig, config.callConfig
    sip.proxies.append(setup.front)
    sip.contactForced = "<sip:ivr@127.0.0.1>"  # the front rewrites it, and the SDP's address
    if login:
        sip.authCreds.append(pj.AuthCredInfo("digest", "*", login[0], 0, login[1]))
    nat.contactRewriteUse = nat.viaRewriteUse = nat.sipOutboundUse = 0
    calls.timerUse = pj.PJSUA_SIP_TIMER_OPTIONAL
    calls.timerSessExpiresSec, calls.timerMinSESec = _SESSION_S, _SHORTEST_SESSION_S
    media = config.mediaConfig
    # Many PBXs refuse an offer of optional SRTP, so we accept one but make none.
    unforced = pj.PJMEDIA_SRTP_OPTIONAL if inbound else pj.PJMEDIA_SRTP_DISABLED
    media.srtpUse = pj.PJMEDIA_SRTP_MANDATORY if setup.needs_srtp else unforced
    media.srtpSecureSignaling = 0  # TLS ends in front of us
    media.srtpOpt.keyings = pj.IntVector([pj.PJMEDIA_SRTP_KEYING_SDES])
    media.lockCodecEnabled = False
    rtp, (first, last) = media.transportConfig, setup.rtp_ports
    rtp.boundAddress, rtp.publicAddress = setup.rtp_host, "127.0.0.1"
    # Workers share the range: each starts somewhere in it, and passes over ports in use.
    rtp.port, rtp.portRange, rtp.randomizePort = first, max(1, last - 1 - first), True
    rtp.qosType = pj.PJ_QOS_TYPE_VOICE
    return config
