"""What a model may use of each channel: its value, its rate of change, and lagging copies of it."""

import numpy as np

from schemas.arrays import Samples

_LAGS_S = (4, 24)  # an exhaust temperature follows thrust by seconds, and oil by tens of them
ALL_KINDS = 2 + len(_LAGS_S)


def kinds_within(most_features: int, channel_count: int) -> int:
    """A wide layout has enough inputs without rates and lags, and no time for them."""
    return max(1, min(ALL_KINDS, most_features // channel_count))


def features_of(values: Samples, kinds: int) -> Samples:
    """Seconds × (`kinds` × channels), the first `kinds` of: value, rate, and each lag."""
    if kinds == 1:
        return values
    features = np.zeros((len(values), kinds, values.shape[1]), np.float32)
    features[:, 0] = values
    if len(values) > 1:
        features[:, 1] = np.gradient(values, axis=0)
    for kind, lag_s in enumerate(_LAGS_S[: kinds - 2], start=2):
        features[:, kind] = _lagging(values, lag_s)
    return features.reshape(len(values), -1)


def _lagging(values: Samples, lag_s: int) -> Samples:
    from scipy.signal import lfilter  # slow to import, and a worker on a wide layout never needs it

    lagging: Samples = lfilter([1 / lag_s], [1, 1 / lag_s - 1], values - values[0], axis=0)
    return lagging
