"""Identifiers in a title, such as `user_id` and `userId`, whose exact spelling is part of what the title says."""

import re
from itertools import pairwise

# Scripts with capitals. Others put no space between a name and the words around it.
_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏΑ-ωЀ-ӿ"
_TOKEN = re.compile(rf"`[^`\s]+`|-{{0,2}}[_{_LETTER}]+(?:[.-][_{_LETTER}]+)*")
_FILE_OR_MEMBER = re.compile(r"[^\W\d]\w\.[^\W\d]")
_FLAG = re.compile(r"--?[A-Za-z]")


def tokens(title: str) -> list[str]:
    """Split a title into words, keeping whole a name that holds `_`, `-` or `.`, or stands in backticks."""
    return _TOKEN.findall(title)


def exact_spelling(token: str) -> str:
    """Return an identifier as it is spelt, or an empty string for a prose word, whose case and hyphens are ignored."""
    name = token.strip("`").removesuffix("()")
    is_quoted_name = token.startswith("`") and name != letters(name)
    if is_quoted_name or "_" in name or _FLAG.match(name) or _has_inner_capital(name):
        return name
    # `Node.js` and `node.js` are one name.
    return name.casefold() if _FILE_OR_MEMBER.search(name) else ""


def letters(token: str) -> str:
    """Return the casefolded letters and digits, which all spellings of an identifier share."""
    return "".join(filter(str.isalnum, token.casefold()))


def is_compound(token: str) -> bool:
    """Tell whether a token joins words, as `user_id`, `userId` and `user-id` do and `github` does not."""
    return bool(exact_spelling(token)) or "-" in token


def _has_inner_capital(name: str) -> bool:
    return any(first.islower() and second.isupper() for first, second in pairwise(name))
