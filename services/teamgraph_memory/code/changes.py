"""Applies changed files, each in one commit, touching only what differs."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tenacity import stop_after_attempt

from teamgraph_contracts.operations.indexing import CodeApply, FileVersion
from teamgraph_core.errors import Conflict
from teamgraph_memory.code.graph import ProjectCode
from teamgraph_memory.code.links import LINKS, changed_words, edge_changes, pending_marker
from teamgraph_memory.code.nodes import STRUCTURE, FileGraph, file_graph, tombstone
from teamgraph_memory.code.outlines import TRACKED, Outline, Place
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node, PreconditionFailed, Vector
from teamgraph_runtime.retries import retry

_MAX_ATTEMPTS = 20
"""Each failure means that another replica has just written one of the same files."""


@dataclass
class Change:
    put: list[FileGraph] = field(default_factory=list)
    dropped: list[Outline] = field(default_factory=list)
    vector_donor: str = TRACKED
    """The checkout whose files may already have the same chunks, and so their vectors."""


async def apply_batch(code: ProjectCode, throttle: Throttle, batch: CodeApply, sender: str) -> None:
    """Store a batch from the checkout `sender`. An interrupted batch is safe to apply again. Raises Conflict."""
    for files in throttle.pages(batch.files, _node_count):
        async with throttle.step(code.project):
            await _apply(code, batch.replace(files=files, removed=[]), sender)
    # Last, because a renamed file's links move to its new name.
    sent = {version.parsed.path for version in batch.files}
    for paths in throttle.pages(path for path in batch.removed if path not in sent):
        async with throttle.step(code.project):
            await _apply(code, batch.replace(files=[], removed=paths), sender)


def _node_count(version: FileVersion) -> int:
    return 3 + len(version.parsed.chunks) + len(version.parsed.symbols)


async def _apply(code: ProjectCode, batch: CodeApply, sender: str) -> None:
    async def attempt() -> None:
        await code.catch_up()
        await commit_change(code, _plan_change(code, batch, sender))

    try:
        async with code.writing:
            await retry(attempt, on=PreconditionFailed, stop=stop_after_attempt(_MAX_ATTEMPTS))
    except PreconditionFailed:
        message = f"The stored file was not as expected, {_MAX_ATTEMPTS} times in a row. Run `teamgraph index` again."
        raise Conflict(message) from None
    code.last_write = time.monotonic()


def _plan_change(code: ProjectCode, batch: CodeApply, sender: str) -> Change:
    checkout = sender if batch.overlay else TRACKED
    stored, tracked = code.layer(checkout).files, code.layer(TRACKED).files
    change = Change(vector_donor=TRACKED if batch.overlay else sender)
    versions = {version.parsed.path: version for version in batch.files}
    for path in {*versions, *batch.removed}:
        place, old, version = Place(code.project, checkout, path), stored.get(path), versions.get(path)
        wanted = version.hash if version else ""
        tracked_hash = tracked[path].hash if batch.overlay and path in tracked else ""
        if old and old.received > batch.received:
            continue
        if wanted == tracked_hash and old:
            change.dropped.append(old)
        elif wanted != tracked_hash and not (old and old.is_current(wanted)):
            graph = file_graph(place, version, batch.received) if version else tombstone(place, batch.received)
            change.put.append(graph)
    return change


async def commit_change(code: ProjectCode, change: Change) -> None:
    """Commit a change. Raises PreconditionFailed when one of the files changed since `code` caught up."""
    if not change.put and not change.dropped:
        return
    store = code.store
    new = {graph.outline.place: graph.outline for graph in change.put}
    old = {place: found for place in new if (found := code.layer(place.checkout).files.get(place.path))}
    old |= {outline.place: outline for outline in change.dropped}
    before = await _stored_nodes(store, code.project, list(old.values()))
    after = {node.id: node for graph in change.put for node in graph.nodes}
    edges, stale_edges = edge_changes(
        await store.edges([id for id in before if id in after], "out", STRUCTURE),
        [edge for graph in change.put for edge in graph.edges],
    )
    nodes = [node for id, node in after.items() if id not in before or _differs(before[id], node)]
    inherited = await _inherited_edges(store, _successors(code, change))
    await store.commit(
        Commit(
            code.project,
            nodes=[*nodes, _pending_links(old, new)],
            edges=[*edges, *inherited.pop(code.project, [])],
            vectors=await _reusable_vectors(code, change, before),
            delete_nodes=[id for id in before if id not in after],
            delete_edges=stale_edges,
            expect={place.outline_id: old[place].version if place in old else 0 for place in {*old, *new}},
        )
    )
    for partition, others in inherited.items():
        await store.commit(Commit(partition, edges=others))


def _differs(stored: Node, wanted: Node) -> bool:
    return (stored.label, stored.props) != (wanted.label, wanted.props)


async def _stored_nodes(store: GraphStore, project: str, files: Sequence[Outline]) -> dict[str, Node]:
    if not files:
        return {}
    chunks = await store.find(project, "Chunk", {"parent": [file.place.file_id for file in files]})
    others = await store.get([id for file in files for id in (file.place.outline_id, *_linkable_ids(file, file.place))])
    return others | {chunk.id: chunk for chunk in chunks}


def _linkable_ids(file: Outline, place: Place) -> list[str]:
    """Return the ids that a file's own node and its symbols have, or would have at another place."""
    return [place.file_id, *map(place.symbol_id, ("", *file.definitions))]


def _pending_links(old: Mapping[Place, Outline], new: Mapping[Place, Outline]) -> Node:
    """Return the marker of what to link again. It is committed with the change, so that a crash cannot lose it."""
    places = {*old, *new}
    props = {
        "checkouts": sorted({place.checkout for place in places}),
        "paths": sorted({place.path for place in new}),
        "words": sorted({word for place in places for word in changed_words(old.get(place), new.get(place))}),
    }
    return pending_marker(props)


def _successors(code: ProjectCode, change: Change) -> dict[str, str]:
    """Map each removed node to its successor: the tracked branch's node for an overlay's, or a renamed file's."""
    if not change.dropped:
        return {}
    gone = {file.place for file in change.dropped}
    tracked = [*code.layer(TRACKED).files.values(), *(graph.outline for graph in change.put)]
    by_digest = {file.digest: file.place for file in tracked if file.place not in gone}
    successors: dict[str, str] = {}
    for file in change.dropped:
        if place := file.place.within(TRACKED) if file.place.checkout else by_digest.get(file.digest):
            successors.update(zip(_linkable_ids(file, file.place), _linkable_ids(file, place), strict=True))
    return successors


async def _inherited_edges(store: GraphStore, successors: Mapping[str, str]) -> dict[str, list[Edge]]:
    """Return the edges from notes, turns and sessions, redirected to the successors, by their partition."""
    edges = [edge for edge in await store.edges(list(successors), "both") if not _is_derived(edge)]
    sources = await store.get(list({edge.source for edge in edges}))
    inherited = defaultdict(list)
    for edge in edges:
        if edge.source in sources:
            source, target = successors.get(edge.source, edge.source), successors.get(edge.target, edge.target)
            inherited[sources[edge.source].partition].append(replace(edge, source=source, target=target))
    return inherited


def _is_derived(edge: Edge) -> bool:
    return edge.type in (*STRUCTURE, *LINKS) and edge.source.startswith(("file-", "symbol-", "chunk-"))


async def _reusable_vectors(code: ProjectCode, change: Change, existing: Iterable[str]) -> list[Vector]:
    """Copy the vectors of identical chunks, so that an edit or its commit does not embed the whole file again."""
    new_ids: dict[str, str] = {}
    for graph in change.put:
        place = graph.outline.place
        if place.checkout != change.vector_donor and place.path in code.layer(change.vector_donor).files:
            texts = {node.id: node.props["text"] for node in graph.nodes if node.label == "Chunk"}
            donor = place.within(change.vector_donor)
            new_ids |= {donor.chunk_id(text, 0): id for id, text in texts.items() if id not in existing}
    found = await code.store.vectors(list(new_ids))
    return [replace(vector, node=new_ids[id]) for id, vector in found.items()]
