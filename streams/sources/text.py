"""Bytes as text."""

from pathlib import Path

import charset_normalizer

from schemas.errors import Refusal

_SAMPLE_BYTES = 32_000_000
# Unicode, and the Windows code pages that a few accented letters are enough to tell apart.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1251", "cp932", "cp949", "gb18030"]


def encoding_of(data: bytes) -> str:
    match = charset_normalizer.from_bytes(data, threshold=1, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise Refusal("this is not text in a known encoding. If it is text, pass --encoding.")
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding


def as_text(data: bytes) -> str:
    return data.decode(encoding_of(data))


def file_encoding(path: Path, stated: str | None) -> str:
    if stated:
        return "utf-8-sig" if stated == "utf-8" else stated
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n") & ~1]  # whole characters, of one byte or two
    return encoding_of(sample)
