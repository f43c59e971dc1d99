"""One utterance, as the acoustic model scores it."""

from functools import cached_property

from ivr.audio import RATE_HZ, Samples
from ivr.audio.levels import LEAD_S, TAIL_S, speech_span, trim
from ivr.models.acoustic import AcousticModel, Scores
from ivr.models.filterbank import log_mel, normalize
from ivr.recognizer.features import telephone_features

_CLOSER_TAIL_S = 0.15
_CLOSER_LEAD_S = 0.06


class Speech:
    """False if there is no speech in the samples."""

    def __init__(self, samples: Samples, model: AcousticModel) -> None:
        self._model = model
        self._samples = trim(samples)
        self.total_s = len(samples) / RATE_HZ
        self.length_s = len(self._samples) / RATE_HZ
        self.start_s = speech_span(samples).start / RATE_HZ - LEAD_S

    def __bool__(self) -> bool:
        return bool(self.length_s)

    @cached_property
    def scores(self) -> Scores:
        return self._model.score(telephone_features(self._samples))

    @cached_property
    def second_look(self) -> Scores:
        """With closer margins and plain normalization, the model makes other mistakes."""
        lead, tail = (
            round(cut * RATE_HZ) for cut in (LEAD_S - _CLOSER_LEAD_S, TAIL_S - _CLOSER_TAIL_S)
        )
        closer = self._samples[lead:-tail] / abs(self._samples).max()
        return self._model.score(normalize(log_mel(closer, RATE_HZ)))
