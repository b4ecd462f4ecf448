"""Reads a change from git into the request of `knowledge_gate`."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from teamgraph_cli.gate.repository import Repository
from teamgraph_contracts.operations.enforcement import MAX_COMMITS, MAX_DIFF_CHARS, Edit, Gate
from teamgraph_core.errors import Invalid
from teamgraph_runtime.decoding import NotText, decode, source_text


class _File(NamedTuple):
    paths: list[str]
    """After a rename, the old one and the new one."""
    old_blob: str
    new_blob: str


def committed(repository: Repository, base: str, description: str) -> Gate:
    """Return what HEAD has and the base lacks, with the pull request's description. Raises Invalid."""
    tip, fork = repository.fork_point(base)
    own = (f"--max-count={MAX_COMMITS}", "HEAD", f"^{tip}", f"^{fork}", "--")
    messages = repository.run("log", "--no-show-signature", "--encoding=UTF-8", "--format=%B", *own)
    commits = repository.run("rev-list", *own).decode().split()
    text = f"{messages.decode(errors='replace')}\n{description}"
    return _compare(repository, "diff-tree", "-r", fork, "HEAD").replace(commits=commits, text=text)


def staged(repository: Repository) -> Gate:
    """Return what is about to be committed. Raises Invalid."""
    if repository.query("ls-files", "--unmerged"):
        raise Invalid("Some files still have merge conflicts. Resolve and stage them first.")
    head = repository.commit_id("HEAD") or repository.query("hash-object", "-t", "tree", "--stdin")
    return _compare(repository, "diff-index", "--cached", head).replace(draft=True)


def _compare(repository: Repository, command: str, *compared: str) -> Gate:
    # These commands, unlike `git diff`, ignore the user's settings for colour, prefixes and external tools.
    files = list(_parse_files(repository.run(command, "-M", "--raw", "-z", *compared, "--")))
    patch = repository.run(command, "-M", "--unified=0", "--irreversible-delete", *compared, "--")
    diffs, versions = {}, {}
    for file, section in zip(files, _split_patch(patch), strict=True):
        if not re.search(rb"(?m)^Binary files .* differ$", section):
            # Not `source_text`: a lone carriage return ends no line for git.
            diffs[file.paths[-1]] = decode(section)
        # Git calls UTF-16 binary, and whatever `.gitattributes` marks so. Neither may get a line past the gate.
        elif new_text := _blob_text(repository, file.new_blob):
            versions[file.paths[-1]] = (_blob_text(repository, file.old_blob), new_text)
    unread = _too_large(diffs | versions)
    return Gate(
        files=[path for file in files for path in file.paths],
        diff="".join(diff for path, diff in diffs.items() if path not in unread),
        edits=[
            Edit(path=path, old_text=old, new_text=new) for path, (old, new) in versions.items() if path not in unread
        ],
        unread=unread,
    )


def _parse_files(raw: bytes) -> Iterator[_File]:
    fields = iter(raw.decode(errors="replace").split("\0")[:-1])
    for summary in fields:
        _, _, old_blob, new_blob, status = summary.split()
        yield _File([next(fields) for _ in range(2 if status.startswith("R") else 1)], old_blob, new_blob)


def _split_patch(patch: bytes) -> Iterator[bytes]:
    """Return a section for each file. Git prints two, under one header, when a file becomes a link."""
    sections = re.split(rb"(?<=\n)(?=diff --git )", patch) if patch else []
    return (b"".join(same) for _, same in groupby(sections, key=lambda section: section.partition(b"\n")[0]))


def _blob_text(repository: Repository, id: str) -> str:
    """Return a blob's text. It is empty for binary data, and for the id of zeros that stands for no file."""
    try:
        return source_text(repository.run("cat-file", "blob", id)) if id.strip("0") else ""
    except NotText:
        return ""


def _too_large(contents: Mapping[str, object]) -> list[str]:
    """Return the largest files, as many as must be left out for the rest to fit in one request."""
    sizes = {path: len(json.dumps([path, content])) for path, content in contents.items()}
    excess, dropped = sum(sizes.values()) - MAX_DIFF_CHARS, []
    for path in sorted(sizes, key=lambda path: -sizes[path]):
        if excess > 0:
            excess -= sizes[path]
            dropped.append(path)
    return dropped
