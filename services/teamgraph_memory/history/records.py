"""What memory keeps of a commit. Its node holds the same fields, and the message."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any, Self

from teamgraph_core.excerpts import shortened
from teamgraph_core.indexing import commit_messages as messages
from teamgraph_core.indexing.commits import MESSAGE_ONLY, Change, LoggedCommit, without_excluded
from teamgraph_core.redaction import redact
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.persistence.visibility import COMMIT
from teamgraph_memory.store.port import Node

ID_PREFIX = "commit-"

_MAX_TEXT_CHARS = 4000
_MAX_TITLE_CHARS = 200
_EARLIER_EXCLUSIONS = "earlier"
"""Equals no digest of exclusions, so the next client sends the commit again."""


def commit_id(project: str, hash: str) -> str:
    return ID_PREFIX + digest(f"{project} {hash}")


def exclusions_digest(exclude: Sequence[str]) -> str:
    return digest("\n".join(exclude))[:12]


@dataclass(frozen=True, slots=True, kw_only=True)
class CommitRecord:
    id: str
    hash: str
    parents: tuple[str, ...] = ()
    author: str = ""
    time: str = ""
    """When it was authored, in ISO 8601."""
    committed: int = 0
    title: str = ""
    noise: str = ""
    issues: tuple[str, ...] = ()

    paths: tuple[str, ...] = ()
    """The files that it changed, under the names that they had then. So are the next three."""
    added: tuple[str, ...] = ()
    renamed_from: tuple[str, ...] = ()
    renamed_to: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    """Each is `N:name`, where N is a position in `paths` and `files`."""
    symbols_known: bool = False
    words: tuple[str, ...] = ()
    """Each is `N:` and the words of the lines that it added to that file. They serve search, and are never shown."""

    named_pull_request: int = 0
    named_title: str = ""
    """The title that a merge gives its pull request."""
    named_revert: str = ""
    """The hash that its message says it reverts."""

    detail: int = MESSAGE_ONLY
    """How much the clone that sent it knew. It is sent again by one that knows more."""
    blame_ignored: bool = False
    withheld_under: str = ""
    """The digest of the exclusions that took something out. It is sent again when they change."""

    # The rest follows from other commits, and is set by `lineage`.
    files: tuple[str, ...] = ()
    """`paths` under today's names."""
    pull_request: int = 0
    merge_title: str = ""
    reverts: str = ""
    reverts_title: str = ""
    reverted_by: str = ""

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def file_count(self) -> int:
        return len(self.paths)

    def symbols_in(self, path: str) -> set[str]:
        """Return the names of the functions and classes that it changed in a file, given by today's name."""
        entries = (symbol.partition(":") for symbol in self.symbols)
        return {name for position, _, name in entries if self.files[int(position)] == path}

    @classmethod
    def from_node(cls, node: Node) -> Self:
        values: dict[str, Any] = {
            name: tuple(map(sys.intern, value)) if isinstance(value, list) else value
            for name, value in node.props.items()
            if name in _STORED
        }
        return cls(id=node.id, **values)

    def to_node(self, text: str) -> Node:
        """Return the node. Without text it is visible to nobody, and without a kind no search finds it."""
        props = {name: list(value) if isinstance(value := getattr(self, name), tuple) else value for name in _STORED}
        props |= {
            "text": text,
            "kind": "commit" if text and not self.noise else "",
            "file_count": self.file_count,
            "files_unknown": self.detail == MESSAGE_ONLY,
        }
        return Node(self.id, COMMIT, {name: value for name, value in props.items() if value})


_STORED = dict.fromkeys(field.name for field in fields(CommitRecord) if field.name != "id")


def record_of(project: str, logged: LoggedCommit, exclude: Sequence[str]) -> tuple[CommitRecord, str]:
    """Return a commit's record, still without what follows from other commits, and its redacted text."""
    commit = without_excluded(logged, exclude)
    message, is_merge = messages.parse_message(redact(commit["message"])), len(commit["parents"]) > 1
    author = redact(messages.author_name(commit["author"]))
    noise = messages.noise_of(message, author, len(commit["changes"]), is_merge=is_merge)
    description = messages.merge_description(message) if is_merge else []
    record = CommitRecord(
        id=commit_id(project, commit["hash"]),
        hash=commit["hash"],
        parents=tuple(commit["parents"]),
        author=author,
        time=datetime.fromtimestamp(commit["authored"], UTC).isoformat(),
        committed=commit["committed"],
        title=shortened(description[0] if description and not noise else message.subject, _MAX_TITLE_CHARS),
        noise=noise or ("reformat" if commit["reformat"] else ""),
        issues=tuple(messages.issues_of(message)),
        symbols_known=commit["symbols_known"],
        named_pull_request=messages.pull_request_of(message),
        named_title=shortened(description[0], _MAX_TITLE_CHARS) if description else "",
        named_revert=messages.undone_commit(message),
        detail=commit["detail"],
        blame_ignored=commit["reformat"],
        withheld_under=exclusions_digest(exclude) if commit["withheld"] else "",
        **_change_fields(commit["changes"], is_merge),
    )
    # A plain merge lists no files, so nothing would say who may read its message.
    return record, "" if noise == "merge" else shortened(message.text, _MAX_TEXT_CHARS)


def under_exclusions(record: CommitRecord, exclude: Sequence[str]) -> CommitRecord:
    """Return a stored record without the paths that are excluded now. One that loses them all loses its title too."""
    if record.noise == "merge" or not (record.title or record.paths):
        return record
    # No parents are given, since a merge that comes here has files of its own.
    before = LoggedCommit(
        hash=record.hash,
        parents=[],
        author=record.author,
        authored=0,
        committed=record.committed,
        message=record.title,
        changes=_changes(record),
        detail=record.detail,
        symbols_known=record.symbols_known,
        reformat=record.blame_ignored,
        withheld=False,
    )
    after = without_excluded(before, exclude)
    if not after["withheld"]:
        return record
    if not after["changes"]:
        kept = {name: getattr(record, name) for name in ("id", "hash", "parents", "time", "committed", "detail")}
        return CommitRecord(**kept, withheld_under=_EARLIER_EXCLUSIONS)
    changes = _change_fields(after["changes"], record.is_merge)
    return replace(
        record, **changes, title=after["message"], files=changes["paths"], withheld_under=_EARLIER_EXCLUSIONS
    )


def _change_fields(changes: Sequence[Change], is_merge: bool) -> dict[str, Any]:
    # What a merge seems to add or rename, the commits that it brought in did.
    own = [] if is_merge else changes
    return {
        "paths": tuple(change["path"] for change in changes),
        "added": tuple(change["path"] for change in own if change["added"]),
        "renamed_from": tuple(change["old_path"] for change in own if change["old_path"]),
        "renamed_to": tuple(change["path"] for change in own if change["old_path"]),
        "symbols": tuple(f"{position}:{name}" for position, change in enumerate(own) for name in change["symbols"]),
        "words": tuple(f"{position}:{change['words']}" for position, change in enumerate(own) if change["words"]),
    }


def _changes(record: CommitRecord) -> list[Change]:
    old_paths, added = dict(zip(record.renamed_to, record.renamed_from, strict=True)), set(record.added)
    changes = [
        Change(path=path, old_path=old_paths.get(path, ""), added=path in added, symbols=[], words="")
        for path in record.paths
    ]
    for symbol in record.symbols:
        position, _, name = symbol.partition(":")
        changes[int(position)]["symbols"].append(name)
    for entry in record.words:
        position, _, words = entry.partition(":")
        changes[int(position)]["words"] = words
    return changes
