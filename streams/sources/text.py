"""Which encoding a user's text was saved in."""

import chardet

JUDGED_BYTES = 8_000_000
# Among many more code pages, a table's few accented letters would be taken for the wrong one's.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp932", "cp949", "gb18030",
)  # fmt: skip


def encoding_of(opening: bytes) -> str:
    """Python's name for it. What starts as ASCII may go on as UTF-8."""
    found = chardet.detect(opening, max_bytes=JUDGED_BYTES, include_encodings=_ENCODINGS, compat_names=False)
    return "utf-8" if found["encoding"] is None or found["encoding"] == "ascii" else found["encoding"]
