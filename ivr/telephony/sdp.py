"""The little that the front reads and changes in a session description (RFC 4566)."""

import re

TYPE = "application/sdp"
MAX_STREAMS = 2  # some PBXs offer one with SRTP and one without

_STREAM = re.compile(rb"(?i)m=audio(?! 0 )")
_HOST = re.compile(rb"(?<=IN IP4 )(?!0\.0\.0\.0\b)\S+")
_FORMATS = re.compile(rb"(?m)^(m=audio \d+ \S+)((?: \d+)+)")
_RANKS = {b"0": 0, b"8": 0, b"9": 1, b"3": 2}  # G.711, G.722, GSM


def streams(body: bytes) -> int:
    """The library opens two sockets for each, and aborts when it has 64."""
    return len(_STREAM.findall(body))


def with_host(description: bytes, host: str) -> bytes:
    return _HOST.sub(host.encode(), description)


def with_best_codec_first(description: bytes) -> bytes:
    """The library answers with the first codec of an offer that it knows."""

    def reorder(line: re.Match[bytes]) -> bytes:
        formats = sorted(line[2].split(), key=lambda kind: _RANKS.get(kind, len(_RANKS)))
        return b" ".join([line[1], *formats])

    return _FORMATS.sub(reorder, description)
