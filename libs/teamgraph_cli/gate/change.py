"""A change in git, as the arguments of `knowledge_gate`."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from teamgraph_cli.gate.history import Repository
from teamgraph_contracts.operations.enforcement import MAX_COMMITS, MAX_DIFF_CHARS
from teamgraph_core.errors import Invalid
from teamgraph_core.text import decode, unicode_encoding
from teamgraph_runtime.decoding import decode_lines, source_text

_SNIFFED_BYTES = 8000


class _File(NamedTuple):
    paths: list[str]
    """After a rename, the old one and the new one."""
    old_blob: str
    new_blob: str


def committed(repository: Repository, base: str) -> dict[str, Any]:
    """What HEAD has and the base lacks. Raises Invalid."""
    tip, fork = repository.fork_point(base)
    own = (f"--max-count={MAX_COMMITS}", "HEAD", f"^{tip}", f"^{fork}", "--")
    messages = repository.read("log", "--no-show-signature", "--encoding=UTF-8", "--format=%B", *own)
    commits = repository.read("rev-list", *own).decode().split()
    return _content(repository, "diff-tree", "-r", fork, "HEAD") | {"commits": commits, "text": decode(messages)}


def staged(repository: Repository) -> dict[str, Any]:
    """What is about to be committed. Raises Invalid."""
    if repository.ask("ls-files", "--unmerged"):
        raise Invalid("Some files still have merge conflicts. Resolve and stage them first.")
    head = repository.commit("HEAD") or repository.ask("hash-object", "-t", "tree", "--stdin")
    return _content(repository, "diff-index", "--cached", head) | {"draft": True}


def _content(repository: Repository, command: str, *compared: str) -> dict[str, Any]:
    # These commands, unlike `git diff`, ignore the user's settings for colour, prefixes and external tools.
    files = list(_files(repository.read(command, "-M", "--raw", "-z", *compared, "--")))
    patch = repository.read(command, "-M", "--unified=0", "--irreversible-delete", *compared, "--")
    parts: dict[str, str | dict[str, str]] = {}
    for file, section in zip(files, _sections(patch), strict=True):
        if not re.search(rb"(?m)^Binary files .* differ$", section):
            # Not `source_text`: a lone carriage return ends no line for git.
            parts[file.paths[-1]] = decode_lines(section)
        elif edit := _as_text_after_all(repository, file):
            parts[file.paths[-1]] = edit
    unread = _largest(parts)
    sent = [part for path, part in parts.items() if path not in unread]
    return {
        "files": [path for file in files for path in file.paths],
        "diff": "".join(part for part in sent if isinstance(part, str)),
        "edits": [part for part in sent if isinstance(part, dict)],
        "unread": unread,
    }


def _files(raw: bytes) -> Iterator[_File]:
    fields = iter(raw.decode(errors="replace").split("\0")[:-1])
    for summary in fields:
        _, _, old_blob, new_blob, status = summary.split()
        yield _File([next(fields) for _ in range(2 if status.startswith("R") else 1)], old_blob, new_blob)


def _sections(patch: bytes) -> Iterator[bytes]:
    """One for each file. Git prints two, under one header, when a file becomes a link."""
    sections = re.split(rb"(?<=\n)(?=diff --git )", patch) if patch else []
    return (b"".join(same) for _, same in groupby(sections, key=lambda section: section.partition(b"\n")[0]))


def _as_text_after_all(repository: Repository, file: _File) -> dict[str, str] | None:
    """Git calls UTF-16 binary, and whatever `.gitattributes` marks so. Neither may get a line past the gate."""
    old, new = (repository.read("cat-file", "blob", id) if id.strip("0") else b"" for id in file[1:])
    if not new or (b"\0" in new[:_SNIFFED_BYTES] and unicode_encoding(new).startswith("utf-8")):
        return None
    return {"path": file.paths[-1], "old_text": source_text(old), "new_text": source_text(new)}


def _largest(parts: dict[str, str | dict[str, str]]) -> Sequence[str]:
    """The files to leave out so that the rest fits in one request."""
    sizes = {path: len(json.dumps(part)) for path, part in parts.items()}
    excess, dropped = sum(sizes.values()) - MAX_DIFF_CHARS, []
    for path in sorted(sizes, key=lambda path: -sizes[path]):
        if excess > 0:
            excess -= sizes[path]
            dropped.append(path)
    return dropped
