"""Channel normalization: prepares telephone speech for the acoustic model.

The model expects each band at zero mean and unit variance, which removes the line's gain and
colour. A one-word answer gives poor estimates of both, so they are blended with a prior.
"""

import numpy as np

from ivr.audio import RATE_HZ, Samples
from ivr.models.filterbank import BANDS, Features, log_mel

_RANGE_DB = 60.0  # digital silence would swamp the variance
_NATS_PER_DB = np.log(10) / 10
_BANDS = 64  # those below 4 kHz; the rest are empty on a phone line, and stay zero
_LEAST_DEVIATION = 0.3
_PRIOR_FRAMES = 120
# In long speech every band varies about equally, but for those at the edges of the line.
_PRIOR_SHAPE = np.interp(range(_BANDS), [0, 4, 60, 61, 62, 63], [0.25, 1, 1, 0.75, 0.1, 0])
_PRIOR_MEAN = 0.33  # in deviations: the margins are more of a short answer, and lower its mean


def telephone_features(speech: Samples) -> Features:
    mel = log_mel(speech / np.abs(speech).max(), RATE_HZ)[:, :_BANDS]
    mel = np.logaddexp(mel, mel.max() - _RANGE_DB * _NATS_PER_DB)
    prior = _PRIOR_FRAMES / (_PRIOR_FRAMES + len(mel))
    own = np.maximum(mel.std(axis=0), _LEAST_DEVIATION)
    deviation = (1 - prior) * own + prior * _PRIOR_SHAPE * own.mean() / _PRIOR_SHAPE.mean()
    features = np.zeros((len(mel), BANDS), np.float32)
    features[:, :_BANDS] = (mel - mel.mean(axis=0)) / deviation - prior * _PRIOR_MEAN
    return features
