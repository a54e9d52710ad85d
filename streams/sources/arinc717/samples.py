"""A raw recording's channels, decoded as they are asked for."""

from collections.abc import Iterable

import numpy as np

from schemas.frame_layout import SUBFRAMES, SUPERFRAME_FRAMES
from schemas.signals import Channels, Group, Signals
from streams.sources.arinc717.fields import Field
from streams.sources.arinc717.frames import UNKNOWN, Frames, Track

_STRETCH_S = 2048
"""Decoded at once, so that the cost of each parameter's calls is spread over many samples."""
_MARGIN_FRAMES = 2 * SUPERFRAME_FRAMES


class RawSamples:
    def __init__(self, track: Track, fields: Iterable[Field]) -> None:
        self._track = track
        self.duration_s = track.duration_s
        by_timing: dict[tuple[float, float], list[Field]] = {}
        for field in fields:
            by_timing.setdefault((field.rate_hz, self._phase_s(field)), []).append(field)
        timings = sorted(by_timing)
        self._members = [by_timing[timing] for timing in timings]
        self.channels = Channels(tuple(map(_group, timings, self._members)))
        self._latest: Signals | None = None

    def cut(self, offset_s: int, duration_s: int) -> Signals:
        end_s = min(offset_s + duration_s, self.duration_s)
        latest = self._latest
        if latest and latest.offset_s <= offset_s and end_s <= latest.end_s:
            return latest.cut(offset_s, duration_s)
        is_next = offset_s == 0 or (latest is not None and offset_s <= latest.end_s)
        stop_s = min(max(end_s, offset_s + _STRETCH_S), self.duration_s) if is_next else end_s
        signals = Signals.missing(self.channels, offset_s, stop_s - offset_s)
        for start_s in range(offset_s, stop_s, _STRETCH_S):
            self._decode_into(signals.cut(start_s, _STRETCH_S))
        self._latest = signals if signals.duration_s <= _STRETCH_S else None
        return signals.cut(offset_s, duration_s)

    def _phase_s(self, field: Field) -> float:
        """A slow parameter is timed by its subframe. Within a second, samples are taken as evenly spaced."""
        second = int(field.subframes[0, 0]) if field.rate_hz < 1 else 0
        if field.in_superframe:
            known = int(np.argmax(self._track.cycle != UNKNOWN))
            frame = self._track.seconds[known] // SUBFRAMES - self._track.cycle[known]
            second += SUBFRAMES * (int(frame) + (field.parts[0].frame or 1) - 1)
        return round((second - self._track.start_s) % (1 / field.rate_hz), 9) % (1 / field.rate_hz)

    def _decode_into(self, signals: Signals) -> None:
        first = (signals.offset_s + self._track.start_s) // SUBFRAMES - _MARGIN_FRAMES
        frames = self._track.frames(first, signals.duration_s // SUBFRAMES + 2 * _MARGIN_FRAMES)
        if not frames.recorded.any():
            return
        frames_start_s = first * SUBFRAMES - self._track.start_s
        for group, members, matrix in zip(self.channels.groups, self._members, signals.matrices, strict=True):
            wanted = group.indices(signals.offset_s, signals.duration_s)
            for row, field in zip(matrix, members, strict=True):
                with np.errstate(over="ignore"):
                    _place(
                        row, field, frames, (frames_start_s - group.phase_s) * group.rate_hz - wanted.start
                    )


def _place(row: np.ndarray, field: Field, frames: Frames, frames_start: float) -> None:
    """`frames_start` is where the frames begin, in samples from the start of the row."""
    joined = field.join(frames)
    values = field.values(joined).ravel()
    into_frame_s = int(field.subframes[0, 0]) if field.rate_hz < 1 else 0
    if field.in_superframe:
        # After a gap, superframes need not keep to the old beat.
        places = np.floor(
            frames_start + (joined.frames * SUBFRAMES + into_frame_s) * field.rate_hz + 0.5
        ).astype(int)
        inside = (places >= 0) & (places < len(row)) & ~np.isnan(values)
        row[places[inside]] = values[inside]
    else:
        skipped = -round(frames_start + into_frame_s * field.rate_hz)
        row[:] = values[skipped : skipped + len(row)]


def _group(timing: tuple[float, float], members: list[Field]) -> Group:
    names, units = tuple(f.name for f in members), tuple(f.parameter.unit for f in members)
    return Group(timing[0], names, units, timing[1])
