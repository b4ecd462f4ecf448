"""A repository's files as text, in whatever encoding they were saved."""

import re

import chardet

# A run of ASCII lines, or one other line.
_PIECE = re.compile(rb"[\x00-\x7f]*\n|[^\n]+\n?")
_SOUND_PER_FAULT = 8


def source_text(data: bytes) -> str:
    """Decode a file, and end every line in a line feed alone."""
    return decode_lines(data).replace("\r\n", "\n").replace("\r", "\n")


def decode_lines(data: bytes) -> str:
    """Decode line by line, so that a stray byte spoils no line but its own, and a diff may mix encodings."""
    # UTF-16, which has zero bytes, cannot be cut at a line feed's byte.
    pieces = [data] if b"\0" in data else _PIECE.findall(data)
    return "".join(map(_decode, pieces))


def _is_nearly_utf8(data: bytes, text: str) -> bool:
    """Say whether `text`, which is `data` read as UTF-8, has too many sound characters to be another encoding."""
    faults = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", errors="ignore")) - faults
    return faults > 0 and sound >= _SOUND_PER_FAULT * faults and b"\0" not in data


def _decode(data: bytes) -> str:
    # A minified file is a single line, so a wrong guess would spoil all of it.
    if _is_nearly_utf8(data, text := data.decode(errors="replace")):
        return text.removeprefix("\ufeff")
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(data))
    return data.decode(found["encoding"] or "utf-8", errors="replace")
