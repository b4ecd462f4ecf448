"""The code graph's part in the maintenance cycle. Every step is safe to repeat, and to cut short."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from teamgraph_core.paths import selected
from teamgraph_memory.code.changes import Change, commit_change
from teamgraph_memory.code.graph import ProjectCode
from teamgraph_memory.code.manifests import OVERLAY
from teamgraph_memory.code.outlines import TRACKED, Outline, Place
from teamgraph_memory.store.port import Commit, GraphStore, Node, PreconditionFailed

_OWNED_BY_FILES = ("File", "Chunk", "Module", "Class", "Function", "Concept", "ADR")
_FILES_A_COMMIT = 50
_NODES_A_PAGE = 2000


async def expire_overlays(code: ProjectCode, idle: timedelta) -> int:
    records = await code.store.find(code.project, OVERLAY)
    expired = [each for each in records if datetime.now(UTC) - datetime.fromisoformat(each.props["time"]) >= idle]
    checkouts = {each.props["checkout"] for each in expired} & code.layers.keys()
    await _drop(code, lambda file: file.place.checkout in checkouts)
    for record in expired:
        with suppress(PreconditionFailed):
            await code.store.commit(Commit(code.project, delete_nodes=[record.id], expect={record.id: record.version}))
    return len(checkouts)


async def clean_up(code: ProjectCode, exclude: Sequence[str]) -> int:
    """Returns how many files and stray nodes went."""

    def is_redundant(file: Outline) -> bool:
        tracked = code.layer(TRACKED).files.get(file.path)
        return file.place.checkout != TRACKED and file.hash == (tracked.hash if tracked else "")

    removed = await _drop(code, lambda file: selected(file.path, exclude)) + await _drop(code, is_redundant)
    for label in _OWNED_BY_FILES:
        async for page in _pages(code.store, code.project, label):
            await code.catch_up()
            if strays := {node.id: place for node in page if (place := _ownerless(code, node))}:
                absent = {place.outline_id: 0 for place in strays.values()}
                with suppress(PreconditionFailed):
                    await code.store.commit(Commit(code.project, delete_nodes=list(strays), expect=absent))
                    removed += len(strays)
    return removed


async def _drop(code: ProjectCode, unwanted: Callable[[Outline], bool]) -> int:
    await code.catch_up()
    files = [file for layer in code.layers.values() for file in layer.files.values() if unwanted(file)]
    dropped = 0
    for start in range(0, len(files), _FILES_A_COMMIT):
        page = files[start : start + _FILES_A_COMMIT]
        # A file that was indexed again meanwhile is in use; the next cycle looks at the rest again.
        with suppress(PreconditionFailed):
            await commit_change(code, Change(dropped=page))
            dropped += len(page)
    return dropped


def _ownerless(code: ProjectCode, node: Node) -> Place | None:
    if "path" not in node.props:
        return None
    place = Place(code.project, node.props.get("checkout", TRACKED), node.props["path"])
    return None if place.path in code.layer(place.checkout).files else place


async def _pages(store: GraphStore, project: str, label: str) -> AsyncIterator[list[Node]]:
    after = ""
    while page := await store.find(project, label, after=after, limit=_NODES_A_PAGE):
        yield page
        after = page[-1].id
