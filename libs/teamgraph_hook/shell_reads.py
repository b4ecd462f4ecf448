"""The files that a shell command shows, for clients whose agents read with `cat` and `sed`."""

import re

from teamgraph_hook.patches import absolute

_VIEWERS = ("cat", "sed", "nl", "head", "tail", "bat", "less")
_VIEWING = rf"(?:^|[;&|\n(])\s*(?:{'|'.join(_VIEWERS)})\s([^;&|\n<>)]*)"
_WORD = r"""'([^']*)'|"([^"]*)"|(\S+)"""
_LONGEST_COMMAND = 4000


def viewed_paths(command: str, cwd: str) -> list[str]:
    """Every argument of a viewer that may be a path. Which of them are files is for the caller to find out."""
    if not any(viewer in command for viewer in _VIEWERS):
        return []  # Without compiling a pattern.
    viewings = re.findall(_VIEWING, command[:_LONGEST_COMMAND])
    words = ("".join(word) for arguments in viewings for word in re.findall(_WORD, arguments))
    return [absolute(word, cwd) for word in words if word and not word.startswith("-") and "\0" not in word]
