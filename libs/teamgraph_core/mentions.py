"""Finds what looks like a path or an identifier in text. It does not check that such a file or symbol exists."""

import re

MAX_MENTIONS = 40

_URL = re.compile(r"\b\w{2,10}://\S+")
_TOKEN = re.compile(r"(`?)([\w./\\@#:$\[\]-]+)(\(|`)?", re.ASCII)
_LOCATION = re.compile(r"(?::\d+){1,2}(?:-\d+)?$|#L\d[L\d-]*$")
_PATH = re.compile(r".*/.*\w|[\w.-]*\w\w\.[A-Za-z]\w{0,9}")
_NAME = re.compile(r"[A-Za-z_$][\w$]*(?:(?:\.|::|#)[A-Za-z_$][\w$]*)*")
_LOOKS_LIKE_CODE = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|_|\w\w\.\w\w|::|#")


def code_mentions(text: str, limit: int = MAX_MENTIONS) -> list[str]:
    """Return paths, and names that are quoted, called, or spelt like code: `tax`, tax(), tax_rate, TaxRate."""
    found: dict[str, None] = {}
    for opening, token, closing in _TOKEN.findall(_URL.sub(" ", text).replace("](", " ")):
        marked = closing == "(" or bool(opening and closing)
        if len(token) > 300 or (token.isalpha() and token[1:].islower() and not marked):
            continue
        token = without_location(token.rstrip(".:-]").lstrip("[@")).replace("\\", "/").removeprefix("./")
        if "/" in token:
            token = token.partition("#")[0].partition("::")[0]
        if _PATH.fullmatch(token) or (_NAME.fullmatch(token) and (marked or _LOOKS_LIKE_CODE.search(token))):
            found[token] = None
            if len(found) == limit:
                break
    return list(found)


def without_location(path: str) -> str:
    """Return `a.py` for `a.py:12`, `a.py:12:5` or `a.py#L12-L20`."""
    return _LOCATION.sub("", path)
