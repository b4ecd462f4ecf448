"""The rules of the change feed.

There is no log. Each node carries the revision that last changed it and each deleted one leaves a tombstone, so a
page is a range query on those, and the feed grows with the graph instead of with its history.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import uuid4

from teamgraph_memory.store.port import Changes, Cursor, CursorExpired


class Head(NamedTuple):
    """A partition's state. The defaults describe one that does not exist."""

    epoch: str = ""
    revision: int = 0
    horizon: int = 0
    """The newest revision that has had a tombstone pruned."""


def new_epoch() -> str:
    return uuid4().hex


def resume(head: Head, cursor: Cursor | None) -> Cursor:
    """Return the cursor to continue from. Raises CursorExpired."""
    if cursor is None or cursor.revision == 0:
        return Cursor(head.epoch, 0, began=head.revision)
    if cursor.epoch != head.epoch or not head.horizon <= deletions_after(cursor) <= head.revision:
        raise CursorExpired
    return cursor


def deletions_after(cursor: Cursor) -> int:
    return max(cursor.revision, cursor.began)


def page_end(head: Head, revisions_at_limit: Iterable[int]) -> int:
    """Return a page's last revision, given those at which the changes and the deletions reach the limit, if any."""
    return min([head.revision, *revisions_at_limit])


def page(head: Head, start: Cursor, end: int, changed: Sequence[str], deleted: Sequence[str]) -> Changes:
    cursor = Cursor(head.epoch, end, began=start.began if start.began > end else 0)
    return Changes(changed, deleted, cursor, more=end < head.revision)
