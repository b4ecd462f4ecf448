"""Finds the files that a shell command shows, since some agents read with `cat` and `sed`, and the paths it names."""

import os
import re

from teamgraph_hook.patches import absolute

_VIEWERS = ("cat", "sed", "nl", "head", "tail", "bat", "less")
_COMMAND = rf"(?:^|[;&|\n(])\s*({'|'.join(_VIEWERS)}|cd|pushd)\s([^;&|\n<>)]*)"
_WORD = r"""'([^']*)'|"([^"]*)"|([^\s;&|<>()=]+)"""
_MAX_COMMAND_CHARACTERS = 4000
_MAX_NAMED_PATHS = 20


def viewed_paths(command: str, cwd: str) -> list[str]:
    """Return the files that are given to a viewer, following `cd`."""
    if not any(viewer in command for viewer in _VIEWERS):
        return []  # This spares most commands the compiling of a pattern.
    folder, viewed = cwd, []
    for program, arguments in re.findall(_COMMAND, command[:_MAX_COMMAND_CHARACTERS]):
        for word in _words(arguments):
            if program in _VIEWERS:
                # Some clients report the folder that the command ended in, so `cwd` may have followed already.
                viewed += [path for start in (folder, cwd) if os.path.isfile(path := absolute(word, start))][:1]
            elif os.path.isdir(target := absolute(word, folder)):
                folder = target
    return viewed


def named_paths(command: str, cwd: str) -> list[str]:
    """Return the words of a command that may be paths into another worktree."""
    if "/" not in command and ".." not in command:
        return []
    words = dict.fromkeys(word for word in _words(command[:_MAX_COMMAND_CHARACTERS]) if "/" in word or word == "..")
    return [absolute(word, cwd) for word in words][:_MAX_NAMED_PATHS]


def _words(text: str) -> list[str]:
    words = ("".join(parts) for parts in re.findall(_WORD, text))
    return [word for word in words if word and not word.startswith("-") and "\0" not in word]
