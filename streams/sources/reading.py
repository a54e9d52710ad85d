"""The one way in for users' files: recordings and maintenance tables, in every format."""

import stat
from pathlib import Path

from schemas.errors import Refusal
from schemas.frames import MAX_RECORDING_S, RecordingInfo
from schemas.recording_table import UNKNOWN_TAIL
from streams.home import Home
from streams.sources import identity
from streams.sources.decoded import Decoded, FileRecording, check_channel_count
from streams.sources.finding import find_files
from streams.sources.formats import Format, format_of, open_sheets
from streams.sources.limits import MAX_FILE_BYTES, check_size
from streams.sources.maintenance.reading import read_event_table
from streams.sources.maintenance.table import EventTable
from streams.sources.matlab import read_matlab
from streams.sources.options import ReadOptions
from streams.sources.refusals import naming
from streams.sources.tables.plain import PlainTable
from streams.sources.tables.recording import TableRecording, read_table_recording

__all__ = [
    "EventTable", "FileRecording", "PlainTable", "ReadOptions",
    "find_files", "read_any", "read_file", "read_plain_table", "read_recording",
]  # fmt: skip

_MAX_SOURCE_CHARS = 1000


def read_file(path: Path, options: ReadOptions, home: Home) -> FileRecording | EventTable:
    """For results that are kept. A recording is refused unless its aircraft is known."""
    read = read_any(path, options, home)
    if isinstance(read, FileRecording) and read.info.tail == UNKNOWN_TAIL:
        with naming(path):
            raise Refusal("nothing says which aircraft this is. Pass --tail, or set sources.tail_patterns.")
    return read


def read_recording(path: Path, options: ReadOptions, home: Home) -> FileRecording:
    """For work on one file, where the tail may be `UNKNOWN_TAIL`."""
    return read_plain_table(path, options, home)[0]


def read_plain_table(path: Path, options: ReadOptions, home: Home) -> tuple[FileRecording, PlainTable | None]:
    """As `read_recording`, and the cells as they were written if the file is a table."""
    _ = home.settings, home.profiles  # their faults are not the file's
    with naming(path):
        content = _read(path, options, home)
        if isinstance(content, EventTable):
            raise Refusal("this is a maintenance table, and a recording is needed here.")
        if isinstance(content, TableRecording):
            return _identify(content.decoded, path, options, home), content.table
        return _identify(content, path, options, home), None


def read_any(path: Path, options: ReadOptions, home: Home) -> FileRecording | EventTable:
    _ = home.settings, home.profiles  # their faults are not the file's
    with naming(path):
        content = _read(path, options, home)
        if isinstance(content, EventTable):
            return content
        return _identify(
            content.decoded if isinstance(content, TableRecording) else content, path, options, home
        )


def _read(path: Path, options: ReadOptions, home: Home) -> Decoded | TableRecording | EventTable:
    _check_file(path)
    file_format = format_of(path)
    if file_format is Format.MATLAB:
        return read_matlab(path)
    sheets = open_sheets(path, file_format, options)
    return read_event_table(path, sheets, options, home.settings.sources) or read_table_recording(
        sheets, options
    )


def _check_file(path: Path) -> None:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        next(path.iterdir(), None)  # raises, with the cause, if the folder cannot be listed
        raise Refusal("this is a folder, and a file is needed here.")
    if not stat.S_ISREG(status.st_mode):
        raise Refusal("this is a pipe or a device. Save its content as a file.")
    if not status.st_size:
        raise Refusal("the file is empty.")
    check_size(status.st_size, MAX_FILE_BYTES, "the file")


def _identify(decoded: Decoded, path: Path, options: ReadOptions, home: Home) -> FileRecording:
    samples, settings = decoded.samples, home.settings.sources
    check_channel_count(len(samples.channels.places))
    if samples.duration_s > MAX_RECORDING_S:
        raise Refusal(
            f"the recording spans {samples.duration_s / 3600:,.0f} hours, and the limit is {MAX_RECORDING_S // 3600:,}."
        )
    tail = options.tail or decoded.tail or identity.tail_in_path(path, settings)
    tail, aircraft = identity.registered(tail or identity.tail_in_channel(samples, settings), settings)
    profile = options.profile or aircraft.profile or decoded.profile
    home.profiles.pick(samples.channels, profile)
    info = RecordingInfo(
        tail=tail or UNKNOWN_TAIL,
        recording=decoded.digest or identity.content_digest(path),
        start=decoded.start or identity.start_by_clock(samples, settings),
        fleet=options.fleet or aircraft.fleet or decoded.fleet,
        profile=profile,
        source=identity.printable_path(path)[-_MAX_SOURCE_CHARS:],
    )
    return FileRecording(info, samples, decoded.account)
