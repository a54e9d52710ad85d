"""Whose recording a file is, and when it began."""

import hashlib
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import numpy as np

from models.flight.clock import agreed_start, start_estimates_s
from schemas.frames import SampleSource
from schemas.settings.sources import Aircraft, SourceSettings

_DIGEST_CHARS = 16
_CLOCK_FIELDS = {"year", "month", "day", "hour", "minute"}
_PROBE_S = 256
_PROBES = 12


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_CHARS]


def printable_path(path: Path) -> str:
    """A name that is not valid in the file system's encoding must still go into JSON."""
    return str(path).encode(errors="surrogateescape").decode(errors="replace")


def tail_in_path(path: Path, settings: SourceSettings) -> str | None:
    text = printable_path(path.absolute()).replace("\\", "/")
    matches = (pattern.search(text) for pattern in settings.tail_patterns)
    return next((match["tail"] for match in matches if match and match["tail"]), None)


def tail_in_channel(samples: SampleSource, settings: SourceSettings) -> str | None:
    name = _named(settings.tail_channel, samples.channels.places)
    if name is None:
        return None
    values = samples.cut(0, _PROBE_S)[name]
    number = float(np.median(values)) if len(values) else np.nan
    return str(int(number)) if number > 0 and number.is_integer() else None


def registered(tail: str | None, settings: SourceSettings) -> tuple[str | None, Aircraft]:
    """The tail as the register spells it, and its entry."""
    for known, aircraft in settings.aircraft.items():
        if tail and known.casefold() == tail.casefold():
            return known, aircraft
    return tail, Aircraft()


def clock_names(samples: SampleSource, settings: SourceSettings) -> dict[str, str]:
    """The channel for each field of the clock that is recorded."""
    found = {field: _named(pattern, samples.channels.places) for field, pattern in settings.clock}
    return {field: name for field, name in found.items() if name}


def start_by_clock(samples: SampleSource, settings: SourceSettings) -> datetime | None:
    """From stretches spread over the recording, since a clock is often wrong on the ground."""
    names = clock_names(samples, settings)
    if not names.keys() >= _CLOCK_FIELDS:
        return None
    offsets_s = range(0, samples.duration_s, max(_PROBE_S, samples.duration_s // _PROBES))
    estimates_s = [start_estimates_s(samples.cut(offset_s, _PROBE_S), names) for offset_s in offsets_s]
    return agreed_start(np.concatenate(estimates_s), clock_step_s=0 if "second" in names else 60)


def _named(pattern: re.Pattern[str], names: Iterable[str]) -> str | None:
    return next(filter(pattern.fullmatch, names), None)
