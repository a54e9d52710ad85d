"""Bytes as text."""

import codecs
import io
from functools import partial
from itertools import chain
from pathlib import Path

import chardet

_SAMPLE_BYTES = 1 << 18
# Among many more code pages, a table's few accented letters would be taken for the wrong one's.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp932", "cp949", "gb18030",
)  # fmt: skip


def as_text(data: bytes) -> str:
    """With any kind of line end as a line feed."""
    return io.TextIOWrapper(io.BytesIO(data), _codec(_detected(data))).read()


def file_encoding(path: Path, stated: str | None) -> str:
    """Judged where the file first differs from ASCII, which can be far below its headings."""
    if stated:
        return _codec(stated)
    with path.open("rb") as file:
        opening = file.read(_SAMPLE_BYTES)
        samples = chain([opening], iter(partial(file.read, _SAMPLE_BYTES), b""))
        return _codec(_detected(next((sample for sample in samples if not sample.isascii()), opening)))


def _detected(data: bytes) -> str:
    return chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _codec(encoding: str) -> str:
    """Python's name for it. UTF-8 is read with or without a byte-order mark."""
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name in {"ascii", "utf-8"} else name
