# TEMP-ALIAS: delete this module once nothing imports it.

import codecs

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)

_AS_WINDOWS_1252 = "teamgraph.cp1252"


def _read_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


codecs.register_error(_AS_WINDOWS_1252, _read_as_windows_1252)


def decode(data: bytes) -> str:
    """Read Unicode, and a byte that is not valid in it as Windows-1252. Every line then ends in a line feed alone."""
    text = data.decode(unicode_encoding(data), errors=_AS_WINDOWS_1252)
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
