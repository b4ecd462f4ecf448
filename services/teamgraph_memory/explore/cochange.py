"""Finds what usually changes with a file: other files, and folders that gain a new one."""

import math
import posixpath
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

from teamgraph_contracts.operations.code import CoChange
from teamgraph_memory.history.log import CommitLog
from teamgraph_memory.history.records import CommitRecord

_MAX_FILES = 30
"""A commit of more files is a sweeping change, which says little about any one of them."""

_RECENT_COMMITS = 30
_MIN_TOGETHER = 5
_MIN_SHARE = 0.6
"""What the lower confidence bound of a partner's share of the file's commits must reach."""
_MIN_FOLDER_SHARE = 0.4
_MIN_FOLDER_DEPENDENCE = 0.75
_MIN_EXCLUSIVE = 3
_MIN_EXCLUSIVE_SHARE = 0.75
"""In a short history, these suffice for a folder that never grew without the file."""
_Z = 1.645  # One-sided 95%.


def co_changes(log: CommitLog, path: str, is_shown: Callable[[str], bool]) -> list[CoChange]:
    """Return what the file's recent commits give strong evidence for, most frequent first.

    Only files for which `is_shown` holds are counted, so that none is named that is gone or hidden.
    """
    edits = (commit for commit in log.touching(path) if is_focused(commit) and path not in added_files(commit))
    commits = list(islice(edits, _RECENT_COMMITS))
    if len(commits) < _MIN_EXCLUSIVE:
        return []
    partners = Counter(other for commit in commits for other in set(commit.files) - {path})
    found = [
        CoChange(path=other, together=together, of=len(commits))
        for other, together in partners.items()
        if is_usual(together, len(commits)) and is_shown(other)
    ]
    folders = Counter(folder for commit in commits for folder in growing_folders(commit, is_shown))
    found += (
        CoChange(path=folder, new_file=True, together=together, of=len(commits))
        for folder, together in folders.items()
        if is_usual(together, len(commits)) or _depends_on(log, folder, together, commits, is_shown)
    )
    return sorted(found, key=lambda each: (-each.together, each.path))


def is_focused(commit: CommitRecord) -> bool:
    """Return whether a commit is one person's change to a few files."""
    return not commit.noise and not commit.is_merge and commit.file_count <= _MAX_FILES


def is_usual(together: int, total: int) -> bool:
    """Judge a share by the lower bound of its Wilson interval, so that a few commits must agree more than many."""
    share, spread = together / total, _Z**2 / total
    lower_bound = (share + spread / 2 - math.sqrt(spread * share * (1 - share) + spread**2 / 4)) / (1 + spread)
    return together >= _MIN_TOGETHER and lower_bound >= _MIN_SHARE


def added_files(commit: CommitRecord) -> list[str]:
    """Return the files that a commit created, under today's names."""
    if not commit.added:
        return []
    return [now for now, then in zip(commit.files, commit.paths, strict=True) if then in commit.added]


def growing_folders(commit: CommitRecord, is_shown: Callable[[str], bool]) -> set[str]:
    """Return the folders to which a commit added a file, each with a trailing slash. The root does not count."""
    folders = set()
    for path in filter(is_shown, added_files(commit)):
        folder = posixpath.dirname(path)
        if posixpath.basename(folder)[:1].isdigit():
            # Some tools give each migration a folder of its own, as in `migrations/20240101_add_user/up.sql`.
            folder = posixpath.dirname(folder)
        if folder:
            folders.add(f"{folder}/")
    return folders


def _depends_on(
    log: CommitLog, folder: str, together: int, commits: Sequence[CommitRecord], is_shown: Callable[[str], bool]
) -> bool:
    """Return whether a folder often grows with these commits, and seldom without them.

    Only some changes to a models file need a migration, but hardly any migration comes without one.
    """
    if together < _MIN_TOGETHER:
        is_frequent = together >= max(_MIN_EXCLUSIVE, _MIN_EXCLUSIVE_SHARE * len(commits))
        dependence = 1.0
    else:
        is_frequent, dependence = together >= _MIN_FOLDER_SHARE * len(commits), _MIN_FOLDER_DEPENDENCE
    if not is_frequent:
        return False
    additions = 0
    for commit in log.commits():
        additions += bool(commit.added) and is_focused(commit) and folder in growing_folders(commit, is_shown)
        if commit.id == commits[-1].id:
            break
    return together >= dependence * additions
