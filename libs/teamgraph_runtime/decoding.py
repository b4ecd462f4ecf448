"""A repository's files as text, in whatever encoding they were saved."""

import re

import chardet

# A run of ASCII lines, or one other line.
_PIECE = re.compile(rb"[\x00-\x7f]*\n|[^\n]+\n?")


def source_text(data: bytes) -> str:
    """Decode a file, and end every line in a line feed alone."""
    return decode_lines(data).replace("\r\n", "\n").replace("\r", "\n")


def decode_lines(data: bytes) -> str:
    """Decode line by line, so that a stray byte spoils no line but its own, and a diff may mix encodings."""
    # UTF-16, which has zero bytes, cannot be cut at a line feed's byte.
    pieces = [data] if b"\0" in data else _PIECE.findall(data)
    return "".join(map(_decode, pieces))


def _decode(data: bytes) -> str:
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(data))
    return data.decode(found["encoding"] or "utf-8", errors="replace")
