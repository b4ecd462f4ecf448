"""Names from code in a title, such as `user_id` and `userId`, whose exact spelling is part of what the title says."""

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


def spelling(token: str) -> str:
    """Return a name as it is spelt, or nothing for a word of prose, whose case and hyphens mean nothing."""
    name = token.strip("`").removesuffix("()")
    is_quoted_name = token.startswith("`") and name != letters(name)
    if is_quoted_name or "_" in name or _FLAG.match(name) or _has_inner_capital(name):
        return name
    # `Node.js` and `node.js` are one name.
    return name.casefold() if _FILE_OR_MEMBER.search(name) else ""


def letters(token: str) -> str:
    """Return what all spellings of a name have in common."""
    return "".join(filter(str.isalnum, token.casefold()))


def follows_a_convention(token: str) -> bool:
    """Tell whether a token shows how to join words, as `user_id`, `userId` and `user-id` do and `github` does not."""
    return bool(spelling(token)) or "-" in token


def _has_inner_capital(name: str) -> bool:
    return any(first.islower() and second.isupper() for first, second in pairwise(name))
