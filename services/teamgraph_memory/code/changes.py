"""Applies changed files, each in one commit, touching only what differs."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from teamgraph_contracts.operations.indexing import CodeApply, FileVersion
from teamgraph_core.errors import Conflict
from teamgraph_memory.code.graph import ProjectCode
from teamgraph_memory.code.links import LINKS, PENDING, changed_words, edge_changes
from teamgraph_memory.code.nodes import STRUCTURE, FileGraph, absence, file_graph
from teamgraph_memory.code.outlines import TRACKED, Outline, Place
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node, PreconditionFailed, Vector

_ATTEMPTS = 20
"""Each failure means that another replica has just written one of the same files."""


@dataclass
class Change:
    put: list[FileGraph] = field(default_factory=list)
    dropped: list[Outline] = field(default_factory=list)
    twin: str = TRACKED
    """The checkout whose files may have the same chunks already, and so their vectors."""


async def apply_batch(code: ProjectCode, throttle: Throttle, batch: CodeApply, sender: str) -> None:
    """`sender` is the checkout that the batch came from. A batch that was cut short is safe to apply again.

    Raises Conflict.
    """
    for files in throttle.pages(batch.files, _nodes_in):
        async with throttle.step(code.project):
            await _apply(code, batch.replace(files=files, removed=[]), sender)
    # Last, because a renamed file's links move to its new name.
    sent = {version.parsed.path for version in batch.files}
    for paths in throttle.pages(path for path in batch.removed if path not in sent):
        async with throttle.step(code.project):
            await _apply(code, batch.replace(files=[], removed=paths), sender)


def _nodes_in(version: FileVersion) -> int:
    return 3 + len(version.parsed.chunks) + len(version.parsed.symbols)


async def _apply(code: ProjectCode, batch: CodeApply, sender: str) -> None:
    async with code.writing:
        for _ in range(_ATTEMPTS):
            await code.catch_up()
            with suppress(PreconditionFailed):
                await commit_change(code, _decide(code, batch, sender))
                code.last_write = time.monotonic()
                return
    raise Conflict(f"The stored file was not as expected, {_ATTEMPTS} times in a row. Run `teamgraph index` again.")


def _decide(code: ProjectCode, batch: CodeApply, sender: str) -> Change:
    checkout = sender if batch.overlay else TRACKED
    stored, tracked = code.layer(checkout).files, code.layer(TRACKED).files
    change = Change(twin=TRACKED if batch.overlay else sender)
    versions = {version.parsed.path: version for version in batch.files}
    for path in {*versions, *batch.removed}:
        place, old, version = Place(code.project, checkout, path), stored.get(path), versions.get(path)
        wanted = version.hash if version else ""
        beneath = tracked[path].hash if batch.overlay and path in tracked else ""
        if old and old.received > batch.received:
            continue
        if wanted == beneath:
            change.dropped += [old] if old else []
        elif not old or not old.is_of(wanted):
            change.put.append(file_graph(place, version, batch.received) if version else absence(place, batch.received))
    return change


async def commit_change(code: ProjectCode, change: Change) -> None:
    """Raises PreconditionFailed when one of the files changed since `code` caught up."""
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
            nodes=[*nodes, _pending(old, new)],
            edges=[*edges, *inherited.pop(code.project, [])],
            vectors=await _twin_vectors(code, change, before),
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
    """The ids that a file's own node and its symbols have, or would have at another place."""
    return [place.file_id, *map(place.symbol_id, ("", *file.definitions))]


def _pending(old: Mapping[Place, Outline], new: Mapping[Place, Outline]) -> Node:
    """Written with the change itself, so that a crash cannot leave files unlinked for good."""
    places = {*old, *new}
    props = {
        "checkouts": sorted({place.checkout for place in places}),
        "paths": sorted({place.path for place in new}),
        "words": sorted({word for place in places for word in changed_words(old.get(place), new.get(place))}),
    }
    return Node(f"pending-{secrets.token_hex(10)}", PENDING, props)


def _successors(code: ProjectCode, change: Change) -> dict[str, str]:
    """Which node takes over from each that goes: the tracked one from an overlay's, a renamed file's from the old."""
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
    """The edges from notes, turns and sessions, pointed at the successors. By the partition that they belong to."""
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


async def _twin_vectors(code: ProjectCode, change: Change, existing: Iterable[str]) -> list[Vector]:
    """Editing one function of a file, or committing the edit, must not embed the whole file again."""
    twins: dict[str, str] = {}
    for graph in change.put:
        place = graph.outline.place
        if place.checkout != change.twin and place.path in code.layer(change.twin).files:
            texts = {node.id: node.props["text"] for node in graph.nodes if node.label == "Chunk"}
            twin = place.within(change.twin)
            twins |= {twin.chunk_id(text, 0): id for id, text in texts.items() if id not in existing}
    found = await code.store.vectors(list(twins)) if twins else {}
    return [replace(vector, node=twins[id]) for id, vector in found.items()]
