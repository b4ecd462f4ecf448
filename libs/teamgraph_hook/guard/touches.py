"""What a tool call would do, as far as can be told before it runs."""

import os
from collections.abc import Container, Iterator
from itertools import islice
from typing import Literal, NamedTuple

Deed = Literal["read", "write", "edit", "delete", "mkdir", "git", "administer", "overrule"]
Reach = Literal["file", "tree", "somewhere"]

MOST_FILES = 5000
"""Files of one folder that are judged one by one. A larger folder is judged as a whole."""


class Touch(NamedTuple):
    deed: Deed
    """`write` creates a file or replaces it. `git` changes the history, the index or the branch of the repository at
    `path`. To `overrule` a check is for people only, and so is to `administer` a project that has roles. For those
    two, `path` holds the command's words."""
    path: str
    """Absolute, with links and `..` as they were given."""
    reach: Reach = "file"
    """`tree` is the path with all that lies below it. `somewhere` is files below it that cannot be named."""
    new_text: str = ""
    old_text: str = ""

    @property
    def changes_files(self) -> bool:
        return self.deed in ("write", "edit", "delete", "mkdir")


def files_below(folder: str, skipping: Container[str] = ()) -> list[str] | None:
    """List what `walk` finds, or return None if that is too much."""
    found = list(islice(walk(folder, skipping), MOST_FILES + 1))
    return None if len(found) > MOST_FILES else found


def walk(folder: str, skipping: Container[str] = ()) -> Iterator[str]:
    """Yield a folder's files, relative to it. An empty folder and a link each count as a file."""
    for parent, folders, files in os.walk(folder):
        inside = "" if parent == folder else os.path.relpath(parent, folder)
        if inside and not (folders or files):
            yield inside
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        yield from (os.path.join(inside, name) for name in (*files, *links))
        folders[:] = [name for name in folders if os.path.join(parent, name) not in skipping]
