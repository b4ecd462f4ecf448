"""Turns a file's bytes into text, in whatever encoding it was saved. `chardet` alone decides which."""

import chardet

from teamgraph_core.errors import Invalid


class NotText(Invalid):
    """The bytes are binary data."""


def decode(data: bytes) -> str:
    """Return the text of any bytes, with line ends unchanged. Bytes that are not text become U+FFFD."""
    return data.decode(_detect_encoding(data) or "utf-8", errors="replace")


def source_text(data: bytes) -> str:
    """Return a file's text, with every line ending in a line feed alone. Raises NotText."""
    encoding = _detect_encoding(data)
    if encoding is None:
        raise NotText("The file is not a text file.")
    return data.decode(encoding, errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def _detect_encoding(data: bytes) -> str | None:
    # By default chardet reads only the first 200 kB, and would miss a file's first accent after that.
    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(data) + 1
    )
    return found["encoding"]
