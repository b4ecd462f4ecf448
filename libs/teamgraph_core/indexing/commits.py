"""Reads a branch's commits from git, with the files and symbols that each changed. Nothing is ever fetched."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypedDict, TypeVar

from teamgraph_core.indexing import commit_symbols
from teamgraph_core.indexing.commit_messages import (
    author_name,
    is_explaining_merge,
    noise_of,
    parse_message,
    without_paths,
)
from teamgraph_core.indexing.commit_words import added_words
from teamgraph_core.indexing.limits import (
    BATCH_COMMITS,
    MAX_COMMIT_FILES,
    MAX_COMMIT_TIME,
    MAX_MESSAGE_CHARS,
    MAX_NAME_CHARS,
    MAX_PARENTS,
)
from teamgraph_core.indexing.skipping import is_secret, is_usable
from teamgraph_core.paths import selected
from teamgraph_core.workspace.git import GitFailed, run_git

MESSAGE_ONLY, WITH_PATHS, WITH_CONTENTS = 0, 1, 2
"""How much a clone knows of a commit. A treeless clone and a shallow one's boundary know no paths, and a blobless
clone knows neither symbols nor the renames that changed a file."""

_MAX_SOURCE_FILES_FOR_SYMBOLS = 100
_NO_MESSAGE = "(no message)"
"""An empty message would be taken for one that is withheld."""
_FEWEST_TO_SPLIT = 8
"""When git fails on a batch for a missing blob, its halves are tried, down to this size."""
# The first is new in git 2.45. The second stops an older git, by allowing it no protocol.
_NEVER_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
# Git finds hunk headers twice as fast without a multi-byte locale.
_LOCALE = {"LC_ALL": "C"}
_HASH = re.compile(r"^[0-9a-f]{40}(?:[0-9a-f]{24})?\b", re.MULTILINE)

T = TypeVar("T")


class Change(TypedDict):
    path: str
    old_path: str
    """Empty unless the commit renamed the file."""
    added: bool
    symbols: list[str]
    words: str
    """Those of the first lines that it added, redacted, in alphabetical order."""


class LoggedCommit(TypedDict):
    hash: str
    parents: list[str]
    author: str
    authored: int
    committed: int
    message: str
    changes: list[Change]
    """A merge has none, unless its message explains them."""
    detail: int
    symbols_known: bool
    reformat: bool
    """Whether .git-blame-ignore-revs lists it."""
    withheld: bool
    """Whether the policy's exclusions took something out."""


class CommitReader:
    """Reads the commits up to one tip. Its methods raise GitFailed."""

    def __init__(self, root: Path, tip: str) -> None:
        self._root = root
        self._tip = tip

    def has_tip(self) -> bool:
        try:
            return bool(self.hashes(1))
        except GitFailed:
            return False

    def hashes(self, limit: int) -> list[str]:
        """Return the newest commits' hashes, newest first."""
        return self._git("rev-list", f"--max-count={limit}", "--end-of-options", self._tip, "--").split()

    @cached_property
    def detail(self) -> int:
        settings = self._optional("config", "--get-regexp", r"^remote\..*\.(promisor|partialclonefilter)$")
        if "tree:" in settings:
            return MESSAGE_ONLY
        return WITH_PATHS if re.search("promisor true|partialclonefilter", settings) else WITH_CONTENTS

    @cached_property
    def boundary(self) -> frozenset[str]:
        """The commits whose parents a shallow clone lacks. Git shows each as if it had added every file."""
        file = self._root / self._git("rev-parse", "--git-path", "shallow").rstrip("\n")
        with suppress(FileNotFoundError):
            return frozenset(file.read_text().split())
        return frozenset()

    @cached_property
    def reformats(self) -> frozenset[str]:
        return frozenset(_HASH.findall(self._optional("cat-file", "blob", f"{self._tip}:.git-blame-ignore-revs")))

    def read(self, hashes: Sequence[str], *, symbols: bool = True) -> Iterator[LoggedCommit]:
        for start in range(0, len(hashes), BATCH_COMMITS):
            commits = self._messages(hashes[start : start + BATCH_COMMITS])
            self._add_changes([commit for commit in commits if commit["detail"] >= WITH_PATHS])
            if symbols:
                self._add_symbols([commit for commit in commits if _is_worth_a_patch(commit)])
            yield from commits

    def _messages(self, hashes: Sequence[str]) -> list[LoggedCommit]:
        options = ("--no-walk=unsorted", "--stdin", "-z", "--no-show-signature", "--encoding=UTF-8")
        output = self._run("log", *options, "--format=%H%n%P%n%at%n%ct%n%aN%n%B", "--", lines=hashes)
        commits = []
        for record in output.decode(errors="replace").split("\0")[:-1]:
            hash, parents, authored, committed, author, message = record.split("\n", 5)
            is_boundary = hash in self.boundary
            commit = LoggedCommit(
                hash=hash,
                parents=(self._recorded_parents(hash) if is_boundary else parents.split())[:MAX_PARENTS],
                author=author_name(author)[:MAX_NAME_CHARS],
                authored=_seconds(authored),
                committed=_seconds(committed),
                message=parse_message(message[: 4 * MAX_MESSAGE_CHARS]).text[:MAX_MESSAGE_CHARS] or _NO_MESSAGE,
                changes=[],
                detail=MESSAGE_ONLY if is_boundary else self.detail,
                symbols_known=False,
                reformat=hash in self.reformats,
                withheld=False,
            )
            commits.append(commit)
        return commits

    def _recorded_parents(self, hash: str) -> list[str]:
        header = self._git("cat-file", "commit", hash).partition("\n\n")[0]
        return re.findall(r"^parent (\w+)$", header, re.MULTILINE)

    def _add_changes(self, commits: Sequence[LoggedCommit]) -> None:
        by_hash = {commit["hash"]: commit for commit in commits if _has_own_changes(commit)}
        # A merge is compared with its first parent alone, which gives what it brought in.
        lines = [" ".join([hash, *commit["parents"][:1]]) for hash, commit in by_hash.items()]
        fields = iter(self._changed_paths(lines).split("\0")[:-1])
        changes: list[Change] = []
        for field in fields:
            if field in by_hash:
                changes = by_hash[field]["changes"]
                continue
            old_path, path = next(fields) if field.startswith("R") else "", next(fields)
            if is_usable(path):
                old_path = old_path if old_path and is_usable(old_path) else ""
                changes.append(Change(path=path, old_path=old_path, added=field == "A", symbols=[], words=""))
        for commit in by_hash.values():
            if len(commit["changes"]) > MAX_COMMIT_FILES:
                # A rename that was left out would cut a file's whole history off.
                commit["changes"].sort(key=lambda change: not change["old_path"])
                del commit["changes"][MAX_COMMIT_FILES:]

    def _changed_paths(self, lines: Sequence[str]) -> str:
        """Finding a file that was renamed and changed takes blobs, and a clone may lack some."""
        command = ("diff-tree", "--stdin", "-r", "--root", "-z", "--name-status")
        if self.detail == WITH_CONTENTS:
            try:
                return self._git(*command, "-M", lines=lines)
            except GitFailed:
                if len(lines) > _FEWEST_TO_SPLIT:
                    return "".join(map(self._changed_paths, _halves(lines)))
        return self._git(*command, "-M100%", lines=lines)

    def _add_symbols(self, commits: Sequence[LoggedCommit]) -> None:
        try:
            patches = self._patches(commits) if commits else ""
        except GitFailed:
            for half in _halves(commits) if len(commits) > _FEWEST_TO_SPLIT else ():
                self._add_symbols(half)
            return
        names, words = commit_symbols.changed_symbols(patches), added_words(patches)
        for commit in commits:
            commit["symbols_known"] = True
            for change in (change for change in commit["changes"] if not is_secret(change["path"])):
                change["symbols"] = names.get(commit["hash"], {}).get(change["path"], [])
                change["words"] = words.get(commit["hash"], {}).get(change["path"], "")

    def _patches(self, commits: Sequence[LoggedCommit]) -> str:
        with tempfile.NamedTemporaryFile("w") as attributes:
            attributes.write(commit_symbols.ATTRIBUTES)
            attributes.flush()
            settings = (f"core.attributesFile={attributes.name}", "core.quotePath=false", "core.bigFileThreshold=1m")
            return self._git(
                *(part for setting in (*settings, commit_symbols.SCRIPT_DRIVER) for part in ("-c", setting)),
                *("diff-tree", "--stdin", "-r", "--root", "-p", "-U0", "-M", "--no-ext-diff", "--no-textconv"),
                *("--", *(f"*{suffix}" for suffix in commit_symbols.SUFFIXES)),
                lines=[commit["hash"] for commit in commits],
            )

    def _run(self, *arguments: str, lines: Sequence[str] = ()) -> bytes:
        stdin = "".join(f"{line}\n" for line in lines).encode()
        return run_git(self._root, *arguments, stdin=stdin, variables=_NEVER_FETCH | _LOCALE)

    def _git(self, *arguments: str, lines: Sequence[str] = ()) -> str:
        return os.fsdecode(self._run(*arguments, lines=lines))

    def _optional(self, *arguments: str) -> str:
        try:
            return self._git(*arguments)
        except GitFailed:
            return ""


def without_excluded(commit: LoggedCommit, exclude: Sequence[str]) -> LoggedCommit:
    """Return a commit without its excluded paths, and without its message and author if it may have no others."""
    if not exclude:
        return commit
    changes = [kept for change in commit["changes"] if (kept := _without_excluded_end(change, exclude))]
    is_unknown = commit["detail"] == MESSAGE_ONLY and _has_own_changes(commit)
    if changes == commit["changes"] and not is_unknown:
        return commit
    if changes:
        paths = (path for change in commit["changes"] for path in (change["path"], change["old_path"]) if path)
        message = without_paths(commit["message"], (path for path in paths if selected(path, exclude)))
        return {**commit, "changes": changes, "message": message, "withheld": True}
    return {**commit, "changes": [], "message": "", "author": "", "withheld": True}


def _without_excluded_end(change: Change, exclude: Sequence[str]) -> Change | None:
    """Make a move into excluded paths a deletion, and a move out of them an addition."""
    old_path = "" if change["old_path"] and selected(change["old_path"], exclude) else change["old_path"]
    if selected(change["path"], exclude):
        return Change(path=old_path, old_path="", added=False, symbols=[], words="") if old_path else None
    return change if old_path == change["old_path"] else {**change, "old_path": "", "added": True}


def _has_own_changes(commit: LoggedCommit) -> bool:
    return len(commit["parents"]) < 2 or is_explaining_merge(parse_message(commit["message"]))


def _is_worth_a_patch(commit: LoggedCommit) -> bool:
    changes = commit["changes"]
    if commit["detail"] < WITH_CONTENTS or len(commit["parents"]) > 1 or commit["reformat"]:
        return False
    if sum(change["path"].endswith(commit_symbols.SUFFIXES) for change in changes) > _MAX_SOURCE_FILES_FOR_SYMBOLS:
        return False
    return not noise_of(parse_message(commit["message"]), commit["author"], len(changes), is_merge=False)


def _halves(items: Sequence[T]) -> tuple[Sequence[T], Sequence[T]]:
    return items[: len(items) // 2], items[len(items) // 2 :]


def _seconds(field: str) -> int:
    """Read a time. Imported histories hold some that are empty, negative or absurd."""
    return int(field) if field.isdecimal() and int(field) < MAX_COMMIT_TIME else 0
