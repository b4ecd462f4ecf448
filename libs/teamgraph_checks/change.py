"""A change as the checks see it, whether it comes from git, from a diff or from a tool call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from teamgraph_checks.patterns import Lines

Stage = Literal["tool", "draft", "merge"]
"""One tool call that is about to run; work that is not committed yet; or commits that are to be merged."""
Status = Literal["added", "modified", "renamed", "deleted"]


def _unknown() -> None:
    return None


@dataclass(frozen=True)
class FileChange:
    path: str
    """For a deleted file, the path that it had."""
    status: Status = "modified"
    old_path: str = ""
    """Set for a renamed file, and for an added one whose diff is against the file that it was copied from."""
    added: Sequence[tuple[int, str]] = ()
    """The number and text of each line that the diff adds, including those that only move."""
    removed: Sequence[tuple[int, str]] = ()
    """The same for each line that it removes, numbered as in the old file."""
    new_text: Callable[[], str | None] = _unknown
    """Reads the whole file, when a check needs it. It is empty for no file or a binary one, and None if unknown."""
    old_text: Callable[[], str | None] = _unknown
    context: Sequence[tuple[int, str]] = ()
    """The unchanged lines that a diff shows, numbered as in the new file."""

    @property
    def paths(self) -> tuple[str, ...]:
        """Return the paths that the change touches, which for a rename are both of its ends."""
        return (self.path, self.old_path) if self.status == "renamed" else (self.path,)

    @cached_property
    def added_lines(self) -> Lines:
        return Lines(self.added)

    @cached_property
    def removed_lines(self) -> Lines:
        return Lines(self.removed)

    @cached_property
    def context_lines(self) -> Lines:
        return Lines(self.context)


class Commit(NamedTuple):
    id: str
    """Empty for a commit that is about to be made."""
    message: str


@dataclass(frozen=True)
class Change:
    stage: Stage
    files: Sequence[FileChange] = ()
    commits: Sequence[Commit] = ()
    """The change's own commits, without merges."""
    commands: Sequence[Sequence[str]] = ()
    """The words of each command that a tool call's shell line runs."""
    read_file: Callable[[str], str | None] = lambda path: None
    """Reads any file of the repository as it is after the change. It returns None for one that is absent or unknown."""


def changed_paths(change: Change) -> list[str]:
    return sorted({path for file in change.files for path in file.paths})
