"""Text files as people really save them."""

import codecs

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16, UTF-32 or, failing those, Windows-1252. Every line then ends in a line feed alone."""
    try:
        text = data.decode(unicode_encoding(data), errors="strict")
    except UnicodeDecodeError:
        marked = data.startswith(tuple(mark for mark, _ in _MARKS))
        text = data.decode(unicode_encoding(data) if marked else "cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str) -> str:
    """Raises OSError."""
    with open(path, "rb") as file:
        return decode(file.read())


def unicode_encoding(data: bytes) -> str:
    """The encoding that a byte order mark, or the zero bytes of unmarked UTF-16, point to. Otherwise UTF-8."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:200]
    even, odd = head[0::2], head[1::2]
    if odd and odd.count(0) > 0.8 * len(odd) and 0 not in even:
        return "utf-16-le"
    if odd and even.count(0) > 0.8 * len(even) and 0 not in odd:
        return "utf-16-be"
    return "utf-8"
