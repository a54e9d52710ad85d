"""Copies of the real 186-channel flight, each under a tail of its own and with gaps of its own."""

import numpy as np
import orjson
from scipy.io import loadmat, savemat

from tests.needs import SHARED_DATA

FLIGHT = SHARED_DATA / "flights" / "666200402020631.mat"
HOURS = 6560 / 3600
SHORTEST_GAP_S, LONGEST_GAP_S = 5, 600


def write_damaged(folder, count, lost_share, seed, repeats=1):
    """Gaps fall on any channel at any time, with lengths spread evenly on a log scale."""
    folder.mkdir()
    rng = np.random.default_rng(seed)
    whole = {name: value for name, value in loadmat(FLIGHT, simplify_cells=True).items() if name[0] != "_"}
    whole = {name: channel | {"data": np.tile(channel["data"], repeats)} for name, channel in whole.items()}
    names, samples = [*whole], sum(channel["data"].size for channel in whole.values())
    for number in range(count):
        channels, lost = dict(whole), 0
        while lost < lost_share * samples:
            name = rng.choice(names)
            data = channels[name]["data"].astype(float)
            gap_s = np.exp(rng.uniform(np.log(SHORTEST_GAP_S), np.log(LONGEST_GAP_S)))
            start = rng.integers(data.size)
            gap = data[start : start + round(gap_s * channels[name]["Rate"])]
            lost += np.isfinite(gap).sum()
            gap[:] = np.nan
            channels[name] = channels[name] | {"data": data}
        savemat(folder / f"{100 + number}{FLIGHT.name[3:]}", channels, do_compression=True, oned_as="column")
    return sorted(folder.iterdir())


def json_seconds(recording):
    """One document for each second, with a list of samples for each channel."""
    for block in recording.blocks(1):
        signals = block.signals
        channels = {name: np.ascontiguousarray(signals[name]) for name in signals.channels.places}
        document = {"tail": block.info.tail, "second": signals.offset_s, "channels": channels}
        yield orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)
