"""What a tool call would do to files, as far as can be told before it runs."""

import os
from collections.abc import Callable, Container, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from teamgraph_hook.events import Placement

Action = Literal[
    "read", "write", "edit", "delete", "mkdir", "git", "commit", "administer", "apply", "override", "verify"
]
Scope = Literal["file", "tree", "somewhere"]

_MAX_FILES = 5000
"""This many files of a folder are checked one by one. A larger folder is checked as a whole."""


class AccessRequest(NamedTuple):
    action: Action
    """`write` creates a file or replaces it. `git` changes the history, the index or the branch of the repository at
    `path`. Only people may `override` a check, `administer` a project that has roles, `apply` a policy where there
    are roles, rules or commands, or `verify` a run in an environment of their choosing where there are rules or
    commands. For those four, `path` holds the command's words. `commit` needs no permission of its own, and has the
    commit's message as its `new_text`."""
    path: str
    """Absolute, with links and `..` as they were given."""
    scope: Scope = "file"
    """`tree` is the path with all that lies below it. `somewhere` is files below it that cannot be named."""
    new_text: str = ""
    old_text: str = ""
    placement: Placement = "text"
    source: str = ""
    """For a write, the file whose content it takes."""
    reason: str = ""
    """For a command, what its refusal says after the command's words, if not that it is for people."""

    @property
    def changes_files(self) -> bool:
        return self.action in ("write", "edit", "delete", "mkdir")

    def targets(self) -> list[str]:
        """Return the resolved paths. Some tools write through a link and others replace it, so both count."""
        if self.action == "delete":
            return [resolve_parent(self.path)]
        real = os.path.realpath(self.path)
        return [real] if self.action == "read" else list(dict.fromkeys([real, resolve_parent(self.path)]))


def resolve_parent(path: str, resolve: Callable[[str], str] = os.path.realpath) -> str:
    """Resolve every link in a path except its last name."""
    folder, name = os.path.split(path)
    return resolve(path) if name in ("", ".", "..") else os.path.join(resolve(folder), name)


def is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def files_below(folder: str, skipping: Container[str] = ()) -> list[str] | None:
    """List what `walk` finds, or return None if there are too many files."""
    found = list(islice(walk(folder, skipping), _MAX_FILES + 1))
    return None if len(found) > _MAX_FILES else found


def walk(folder: str, skipping: Container[str] = ()) -> Iterator[str]:
    """Yield a folder's files, relative to it. An empty folder and a link each count as a file."""
    for parent, folders, files in os.walk(folder):
        inside = "" if parent == folder else os.path.relpath(parent, folder)
        if inside and not (folders or files):
            yield inside
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        yield from (os.path.join(inside, name) for name in (*files, *links))
        folders[:] = [name for name in folders if os.path.join(parent, name) not in skipping]
