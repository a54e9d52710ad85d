"""A flight recorder for tests. It shares no code with the decoder."""

import numpy as np

SYNC_WORDS = (0x247, 0x5B8, 0xA47, 0xDB8)
PACKINGS = ("aligned little", "aligned big", "bits low", "bits high", "bits swapped")


def blank_subframes(seconds, words_per_second=64, seed=0):
    """A row for each second: the sync word, then random words, of which the later half change slowly."""
    words = np.random.default_rng(seed).integers(0, 4096, (seconds, words_per_second))
    half = words_per_second // 2
    words[:, half:] = (words[0, half:] + words[:, half:] % 8) % 4096
    words[:, 0] = np.resize(SYNC_WORDS, seconds)
    return words


def pack(words, packing="aligned little", leading_bits=0, spare_nibble=0):
    words = words.ravel()
    if packing.startswith("aligned"):
        slots = (words | spare_nibble << 12).astype("<u2" if packing.endswith("little") else ">u2")
        return bytes(leading_bits // 8) + slots.tobytes()
    order = "big" if packing == "bits high" else "little"
    bits = (words[:, None] >> np.arange(12)[:: -1 if order == "big" else 1]) & 1
    data = np.packbits(np.concatenate([np.ones(leading_bits, int), bits.ravel()]), bitorder=order).tobytes()
    if packing == "bits swapped":
        return np.frombuffer(data + bytes(len(data) % 2), "<u2").byteswap().tobytes()
    return data


def timed_subframes(seconds, first_frame=0, start_s=36_000):
    """Word 2 is the second, word 3 the frame counter, and words 4 to 6 the clock, as in `TIMED_LAYOUT`."""
    words, second = blank_subframes(seconds), np.arange(seconds)
    clock_s = start_s + second
    words[:, 1] = second % 4096
    words[:, 2] = (first_frame + second // 4) % 4096
    words[:, 3:6] = np.stack([clock_s // 3600 % 24, clock_s // 60 % 60, clock_s % 60], axis=1)
    return words


TIMED_LAYOUT = """
words_per_second = 64
counter = { word = 3 }
[parameters]
SECOND = { parts = [{ word = 2 }], per_frame = 4 }
UTC_HOUR = { parts = [{ word = 4 }] }
UTC_MIN = { parts = [{ word = 5 }] }
UTC_SEC = { parts = [{ word = 6 }] }
"""
