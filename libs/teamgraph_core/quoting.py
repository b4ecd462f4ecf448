"""Reads a path as git prints it in a patch."""

import codecs
import re


def unquote_path(path: str) -> str:
    """Undo git's quoting of an unusual path as a C string of UTF-8 bytes."""
    if not re.fullmatch(r'"(?:[^\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*"', path):
        return path
    return (
        codecs.decode(path[1:-1].encode(errors="replace"), "unicode_escape").encode("latin-1").decode(errors="replace")
    )
