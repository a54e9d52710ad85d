"""Bytes as text."""

import codecs
from pathlib import Path

import chardet

_SAMPLE_BYTES = 32_000_000
# Among many more code pages, a table's few accented letters would be taken for the wrong one's.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp932", "cp949", "gb18030",
)  # fmt: skip


def as_text(data: bytes) -> str:
    return data.decode(_codec(_detected(data)))


def file_encoding(path: Path, stated: str | None) -> str:
    with path.open("rb") as file:
        return _codec(stated or _detected(file.read(_SAMPLE_BYTES)))


def _detected(data: bytes) -> str:
    return chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _codec(encoding: str) -> str:
    """Python's name for it. UTF-8 is read with or without a byte-order mark."""
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name in {"ascii", "utf-8"} else name
