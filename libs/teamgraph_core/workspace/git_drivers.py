"""Keeps git from running filters and merge drivers, whose commands may name a script that an agent wrote."""

import os
import re

from teamgraph_core.local.home import AnyPath
from teamgraph_core.workspace.git import try_git

_DRIVER_KEYS = r"^(filter\..+\.(clean|smudge|process)|merge\..+\.driver)$"
# These read no code from the working tree, and a file that they manage is unusable without them.
_INSTALLED_FILTER = re.compile(r'"?(/[\w/.@+-]+/)?git[- ](lfs|crypt)"?( [\w%-]+)*')
_TEXT_MERGE = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B || exit 1"


def without_drivers(folder: AnyPath) -> dict[str, str]:
    """Return the variables that turn off every filter but Git LFS and git-crypt, and every custom merge driver."""
    settings = {}
    for key in _untrusted_keys(folder):
        if key.startswith("merge."):
            settings[key] = _TEXT_MERGE
        else:
            settings |= {key: "", f"{key.rpartition('.')[0]}.required": "false"}
    if not settings:
        return {}
    # Unlike `-c`, these take a driver whose name holds an equals sign.
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def skipped_filters(folder: AnyPath) -> set[str]:
    """Return the names of the filters that `without_drivers` keeps from running when a file is checked out."""
    keys = [key for key in _untrusted_keys(folder) if key.endswith((".smudge", ".process"))]
    return {key.removeprefix("filter.").rpartition(".")[0] for key in keys}


def _untrusted_keys(folder: AnyPath) -> list[str]:
    entries = (try_git(folder, "config", "--null", "--get-regexp", _DRIVER_KEYS) or "").split("\0")[:-1]
    commands = {key: command for key, _, command in (entry.partition("\n") for entry in entries)}
    return [key for key, command in commands.items() if command not in ("", "cat") and not _is_installed(command)]


def _is_installed(command: str) -> bool:
    return _INSTALLED_FILTER.fullmatch(command) is not None
