"""The files that a shell command shows, for clients whose agents read with `cat` and `sed`."""

import re

from teamgraph_hook.patches import absolute

_VIEWER = re.compile(r"(?:^|[;&|\n(])\s*(?:cat|sed|nl|head|tail|bat|less)\s([^;&|\n<>)]*)")
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|(\S+)""")
_LONGEST_COMMAND = 4000


def viewed_paths(command: str, cwd: str) -> list[str]:
    """Every argument of a viewer that may be a path. Which of them are files is for the caller to find out."""
    words = ("".join(word) for found in _VIEWER.findall(command[:_LONGEST_COMMAND]) for word in _WORD.findall(found))
    return [absolute(word, cwd) for word in words if word and not word.startswith("-") and "\0" not in word]
