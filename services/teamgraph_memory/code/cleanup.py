"""Removes whole files that nobody needs any more. It is safe to repeat and to interrupt."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from teamgraph_core.paths import selected
from teamgraph_memory.code.changes import Change, commit_change
from teamgraph_memory.code.graph import ProjectCode
from teamgraph_memory.code.manifests import OVERLAY
from teamgraph_memory.code.outlines import Outline
from teamgraph_memory.store.port import Commit, PreconditionFailed

_FILES_PER_COMMIT = 50


async def expire_overlays(code: ProjectCode, idle: timedelta) -> int:
    records = await code.store.find(code.project, OVERLAY)
    expired = [each for each in records if datetime.now(UTC) - datetime.fromisoformat(each.props["time"]) >= idle]
    checkouts = {each.props["checkout"] for each in expired} & code.layers.keys()
    await _drop(code, lambda file: file.place.checkout in checkouts)
    for record in expired:
        with suppress(PreconditionFailed):
            await code.store.commit(Commit(code.project, delete_nodes=[record.id], expect={record.id: record.version}))
    return len(checkouts)


async def drop_overlay(code: ProjectCode, checkout: str) -> int:
    """Remove a checkout's files, and return how many. The overlay's own record expires as any other does."""
    return await _drop(code, lambda file: file.place.checkout == checkout)


async def clean_up(code: ProjectCode, exclude: Sequence[str]) -> int:
    """Remove excluded files and redundant overlay entries, and return how many."""
    excluded = await _drop(code, lambda file: selected(file.path, exclude))
    return excluded + await _drop(code, lambda file: code.view(file.place.checkout).is_redundant(file.path))


async def _drop(code: ProjectCode, unwanted: Callable[[Outline], bool]) -> int:
    await code.catch_up()
    files = [file for layer in code.layers.values() for file in layer.files.values() if unwanted(file)]
    dropped = 0
    for start in range(0, len(files), _FILES_PER_COMMIT):
        page = files[start : start + _FILES_PER_COMMIT]
        # A file that was indexed again meanwhile is in use; the next cycle looks at the rest again.
        with suppress(PreconditionFailed):
            await commit_change(code, Change(dropped=page))
            dropped += len(page)
    return dropped
