"""Makes sense of a caller's line all through a call: speech, background, echo and keys."""

from collections import deque
from typing import NamedTuple

from ivr.audio import FRAME_S, Samples, from_pcm, silence
from ivr.audio.detector import BandMeter, Powers, SpeechDetector
from ivr.audio.dtmf import ToneDetector
from ivr.audio.echo import EchoGate
from ivr.call.keypad import Keypad
from ivr.telephony.wire import Kind, Packet

_HISTORY_FRAMES = round(3.0 / FRAME_S)  # enough to learn the echo from
_SILENT_FRAME = silence(FRAME_S)
_USUAL_PEAK = 10 ** (-17 / 10)


class Frame(NamedTuple):
    samples: Samples
    played: Samples | None  # what we sent in the same 20 ms
    powers: Powers
    speech_power: float  # zero if it is not speech
    at_s: float


class Ear:
    def __init__(self) -> None:
        self.keypad = Keypad()
        self.detector = SpeechDetector()
        self.history: deque[Frame] = deque(maxlen=_HISTORY_FRAMES)
        self.voice_power = _USUAL_PEAK  # the caller's loudest frame, once they have been understood
        self.has_bystanders = False
        self._meter = BandMeter()
        self._gate = EchoGate()
        self._tones = ToneDetector()

    def take(self, event: Packet) -> Frame | None:
        if event.kind is Kind.KEY:
            self.keypad.event(event.payload.decode(), event.at_s)
        if event.kind is not Kind.AUDIO:
            return None
        samples = from_pcm(event.payload)
        if key := self._tones.press(samples):
            self.keypad.tone(key, event.at_s)
        if self._tones.held:
            self.keypad.tone_goes_on(self._tones.held, event.at_s)
        played = from_pcm(event.played) if event.played else None
        powers = self._meter.measure(samples)
        speech_power = self.detector.speech_power(powers, self._gate.bound(powers, played))
        if self._tones.held:  # it is not speech, and no recording may give the key away
            samples, speech_power = _SILENT_FRAME, 0.0
        frame = Frame(samples, played, powers, speech_power, event.at_s)
        self.history.append(frame)
        return frame
