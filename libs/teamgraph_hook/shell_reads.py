"""What a shell command looks at: the files that it shows, the paths that it names, and whether that is all it does."""

import os
import re

from teamgraph_hook.patches import absolute

_VIEWERS = ("cat", "sed", "nl", "head", "tail", "bat", "less")
_COMMAND = rf"(?:^|[;&|\n(])\s*({'|'.join(_VIEWERS)}|cd|pushd)\s([^;&|\n<>)]*)"
_WORD = r"""'([^']*)'|"([^"]*)"|([^\s;&|<>()=]+)"""
_MAX_COMMAND_CHARACTERS = 4000
_MAX_NAMED_PATHS = 20
_READ_ONLY = {
    *_VIEWERS,
    *("ls", "tree", "find", "grep", "egrep", "rg", "wc", "sort", "uniq", "cut", "tr", "diff", "jq", "stat", "file"),
    *("du", "cd", "pwd", "echo", "printf", "test", "[", "true", "which", "basename", "dirname", "date", "sleep"),
    "xargs",
}
_READ_ONLY_GIT = ("status", "diff", "log", "show", "blame", "grep", "ls-files", "rev-parse", "branch", "remote")
_WRITING_OPTIONS = {"sed": ("-i", "-Ei", "-ri", "-ni", "--in-place"), "sort": ("-o",), "find": ("-delete", "-fp")}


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


def only_reads(command: str) -> bool:
    """Return whether a command line plainly changes no file."""
    from teamgraph_core.shell.commands import commands_in  # Late, so that a file tool does not pay for it.

    unredirected = command.replace("> ", ">").replace(">/dev/null", "").replace(">&1", "").replace(">&2", "")
    if ">" in unredirected and ">" in re.sub(r"""'[^']*'|"[^"$]*\"""", "", unredirected):
        return False
    return all(_is_read_only(os.path.basename(words[0]), words[1:]) for words in commands_in(command))


def _is_read_only(program: str, arguments: list[str]) -> bool:
    if program == "git":
        return next((word for word in arguments if not word.startswith("-")), "") in _READ_ONLY_GIT
    if program in ("bash", "sh", "zsh"):
        return arguments[:1] in (["-c"], ["-lc"])  # The commands of its script are listed too.
    return program in _READ_ONLY and not any(word.startswith(_WRITING_OPTIONS.get(program, ())) for word in arguments)


def _words(text: str) -> list[str]:
    words = ("".join(parts) for parts in re.findall(_WORD, text))
    return [word for word in words if word and not word.startswith("-") and "\0" not in word]
