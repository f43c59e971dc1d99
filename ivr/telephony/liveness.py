"""Tells a dead line from a quiet one."""

from enum import Enum, auto

_GAP_S = 1.0


class Verdict(Enum):
    ALIVE = auto()
    ASK = auto()  # silence is to be expected, so only SIP can tell whether anyone is there
    DEAD = auto()


class Liveness:
    def __init__(self, timeout_s: float, now_s: float) -> None:
        self._timeout_s = timeout_s
        self._packets = self._reports = 0
        self._packet_s = self._sign_s = now_s
        self._paused = self._suppresses_silence = False

    def sign_of_life(self, now_s: float) -> None:
        self._sign_s = now_s

    def check(self, packets: int, reports: int, held: bool, now_s: float) -> Verdict:
        """Takes the counts of RTP packets and RTCP reports that have arrived."""
        if packets != self._packets or held:
            self._suppresses_silence |= self._paused and not held
            self._paused, self._packet_s = False, now_s
        elif now_s - self._packet_s >= _GAP_S:
            self._paused = True
        if (packets, reports) != (self._packets, self._reports):
            self._packets, self._reports, self._sign_s = packets, reports, now_s
        if now_s - self._sign_s < self._timeout_s:
            return Verdict.ALIVE
        self._sign_s = now_s
        return Verdict.ASK if held or self._suppresses_silence else Verdict.DEAD
