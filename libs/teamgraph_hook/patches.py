"""Finds the files that the text of an `apply_patch` call changes."""

import os
import re

from teamgraph_hook.events import FileUse

_HEADER = r"(?m)^[ \t]*\*\*\* (Add|Update|Delete) File:[ \t]*(.+?)[ \t\r]*$"
_MOVE = r"(?m)^[ \t]*\*\*\* Move to:[ \t]*(.+?)[ \t\r]*$"


def patch_files(patch: str, cwd: str) -> tuple[FileUse, ...]:
    """Return what the patch does to each file. A move deletes one path and writes the other."""
    uses: list[FileUse] = []
    parts = re.split(_HEADER, patch)
    for verb, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = absolute(name, cwd)
        added, removed = _lines_with_prefix(body, "+"), _lines_with_prefix(body, "-")
        if move := re.search(_MOVE, body):
            uses += [FileUse("delete", path), FileUse("write", absolute(move[1], cwd), added)]
        elif verb == "Update":
            uses.append(FileUse("edit", path, added, removed))
        else:
            uses.append(FileUse("write", path, added) if verb == "Add" else FileUse("delete", path))
    return tuple(uses)


def absolute(path: str, cwd: str) -> str:
    # `..` stays, because behind a symbolic link it leads to the parent of the link's target.
    return os.path.join(cwd, os.path.expanduser(path))


def _lines_with_prefix(body: str, prefix: str) -> str:
    return "".join(f"{line[1:]}\n" for line in body.split("\n") if line.startswith(prefix))
