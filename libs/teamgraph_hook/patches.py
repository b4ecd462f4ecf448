"""Finds what a patch does to each file, in the format of `apply_patch` and in the hunks of a unified diff."""

import os
import re

from teamgraph_hook.events import FileUse

_HEADER = r"(?m)^[ \t]*\*\*\* (Add|Update|Delete) File:[ \t]*(.+?)[ \t\r]*$"
_MOVE = r"(?m)^[ \t]*\*\*\* Move to:[ \t]*(.+?)[ \t\r]*$"


def patch_files(patch: str, cwd: str) -> tuple[FileUse, ...]:
    """Return what the patch does, with one edit for each hunk. A move deletes one path and writes the other."""
    uses: list[FileUse] = []
    parts = re.split(_HEADER, patch)
    for verb, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path, lines = absolute(name, cwd), body.replace("\r\n", "\n").split("\n")[1:]
        if verb == "Delete":
            uses.append(FileUse("delete", path))
        elif verb == "Add":
            uses.append(FileUse("write", path, "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))))
        else:
            if move := re.search(_MOVE, body):
                source, path = path, absolute(move[1], cwd)
                uses += [FileUse("delete", source), FileUse("write", path, source=source)]
            uses += hunk_edits(path, lines) or [FileUse("edit", path)]
    return tuple(uses)


def hunk_edits(path: str, lines: list[str]) -> list[FileUse]:
    """Return an edit for each hunk among one file's lines of a patch. Both of its texts hold the context lines."""
    hunks: list[list[str]] = [[]]
    for line in lines:
        if line.startswith("@@"):
            # `apply_patch` names a line that the hunk comes after. A hunk that keeps that line leads there too.
            hunks += [[line[2:]], []] if line[2:].strip() and not line.startswith("@@ -") else [[]]
        elif line[:1] in ("", " ", "+", "-"):
            hunks[-1].append(line)
    edits = []
    for hunk in hunks:
        while hunk and not hunk[-1]:
            hunk.pop()
        old, new = ("".join(f"{line[1:]}\n" for line in hunk if not line.startswith(other)) for other in "+-")
        if hunk:
            edits.append(FileUse("edit", path, new, old, "lines" if old else "end"))
    return edits


def absolute(path: str, cwd: str) -> str:
    # `..` stays, because behind a symbolic link it leads to the parent of the link's target.
    return os.path.join(cwd, os.path.expanduser(path))
