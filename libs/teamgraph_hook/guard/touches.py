"""What a tool call would do, as far as can be told before it runs."""

import os

from teamgraph_core.lean import Literal, NamedTuple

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


def files_below(folder: str) -> list[str] | None:
    """Relative to the folder, or None if there are too many. An empty folder and a link each count as a file."""
    found: list[str] = []
    for parent, folders, files in os.walk(folder):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        names = [*files, *links] if folders or files else [""]
        found += [os.path.relpath(os.path.join(parent, name), folder) for name in names]
        if len(found) > MOST_FILES:
            return None
    return [path for path in found if path != "."]
