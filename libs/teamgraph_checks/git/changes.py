"""Reads what differs between two commits or trees, and the commits that lead there."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Literal, NamedTuple

from teamgraph_checks.change import Change, Commit, FileChange, Stage
from teamgraph_checks.diffs import file_change, parse_diff
from teamgraph_checks.git.repository import Repository
from teamgraph_contracts.operations.enforcement import MAX_DIFF_CHARS
from teamgraph_runtime.decoding import NotText, decode, source_text

_STATUSES: dict[str, Literal["added", "renamed", "deleted"]] = {"A": "added", "R": "renamed", "D": "deleted"}
_MODES_WITHOUT_CONTENT = ("000000", "160000")
"""Those of no file, and of a submodule."""
_BINARY = re.compile(rb"(?m)^Binary files .* differ$")
_ONE_LINE_WITH_CARRIAGE_RETURNS = re.compile(rb"(?m)^@@ -\S+ \+1 @@.*\n(?:[-\\].*\n)*\+.*\r.*\n\\ ")


class Comparison(NamedTuple):
    change: Change
    unread: list[str]
    """The files whose lines were skipped for their size, since no rule covers them."""


def compare(repository: Repository, old: str, new: str, stage: Stage, is_covered: Callable[[str], bool]) -> Comparison:
    """Return the change from one commit or tree to another. Raises GitFailed.

    Binary and very large files are read only if `is_covered` accepts their path. Whole texts are read on demand,
    which works for as long as the repository is open.
    """
    # This command, unlike `git diff`, ignores the user's settings for colour, prefixes and external tools.
    output = repository.run("diff-tree", "-r", "-M", "--ignore-submodules=none", "--raw", "-z", "-U0", old, new, "--")
    listing, _, patch = output.partition(b"\0\0")
    files, unread = [], []
    for file, section in zip(_parse_files(repository, listing), _split_patch(patch), strict=True):
        is_large, is_binary = len(section) > MAX_DIFF_CHARS, bool(_BINARY.search(section))
        if (is_large or is_binary) and not any(map(is_covered, filter(None, [file.path, file.old_path]))):
            files.append(file)
            if is_large:
                unread.append(file.path)
        # Git calls UTF-16 binary, and whatever `.gitattributes` marks so. Neither may get a line past the gate.
        elif is_binary or _ONE_LINE_WITH_CARRIAGE_RETURNS.search(section):
            lines = file_change(file.path, file.old_text() or "", file.new_text() or "")
            files.append(replace(file, added=lines.added, removed=lines.removed))
        else:
            files.append(_with_lines(file, section))
    read_file = cache(lambda path: _text(repository, f"{new}:{path}"))
    return Comparison(Change(stage, files, read_file=read_file), unread)


def changed_names(repository: Repository, parents: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the paths in which each commit differs from the given parent, if it has one. Raises GitFailed.

    One process lists them all, which is much quicker than comparing each.
    """
    pairs = "".join(f"{commit} {parent}".strip() + "\n" for commit, parent in parents.items())
    fields = iter(_fields(repository.run("diff-tree", "--stdin", "--root", "-r", "-z", stdin=pairs.encode())))
    names: dict[str, list[str]] = {commit: [] for commit in parents}
    commit = ""
    for field in fields:
        if field.startswith(":"):
            names[commit].append(next(fields))
        else:
            commit = field
    return names


def own_commits(repository: Repository, *revisions: str) -> list[Commit]:
    """Return the commits that `git log` selects with these arguments, the latest first. Raises GitFailed."""
    options = ("-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %B")
    entries = (entry.partition(" ") for entry in _fields(repository.run("log", *options, *revisions, "--")))
    return [Commit(id, message) for id, _, message in entries]


def _fields(output: bytes) -> list[str]:
    return list(filter(None, output.decode(errors="replace").split("\0")))


def _parse_files(repository: Repository, raw: bytes) -> Iterator[FileChange]:
    fields = iter(_fields(raw))
    for summary in fields:
        old_mode, new_mode, old_blob, new_blob, status = summary.removeprefix(":").split()
        old_path = next(fields) if status.startswith("R") else ""
        yield FileChange(
            path=next(fields),
            status=_STATUSES.get(status[0], "modified"),
            old_path=old_path,
            new_text=_text_reader(repository, new_mode, new_blob),
            old_text=_text_reader(repository, old_mode, old_blob),
        )


def _split_patch(patch: bytes) -> Iterator[bytes]:
    """Return a section for each file. Git prints two, under one header, when a file becomes a link."""
    sections = re.split(rb"(?<=\n)(?=diff --git )", patch) if patch else []
    return (b"".join(same) for _, same in groupby(sections, key=lambda section: section.partition(b"\n")[0]))


def _with_lines(file: FileChange, section: bytes) -> FileChange:
    # Not `source_text`: a lone carriage return ends no line for git.
    parts = parse_diff(decode(section))
    added, removed = [line for part in parts for line in part.added], [line for part in parts for line in part.removed]
    return replace(file, added=added, removed=removed)


def _text_reader(repository: Repository, mode: str, blob: str) -> Callable[[], str | None]:
    return cache(lambda: "" if mode in _MODES_WITHOUT_CONTENT else _text(repository, blob))


def _text(repository: Repository, name: str) -> str | None:
    """Return a file's text, with its lines numbered as git's diff numbers them. It is empty for binary data."""
    if (content := repository.blob(name)) is None:
        return None
    if b"\n" in content and b"\0" not in content:
        return decode(content).replace("\r\n", "\n")
    try:
        return source_text(content)
    except NotText:
        return ""
