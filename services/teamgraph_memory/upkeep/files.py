"""Chores on the code graph, whose outlines say what each file should have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from teamgraph_memory.code.graph import ProjectCode
from teamgraph_memory.code.links import relinked
from teamgraph_memory.code.outlines import OUTLINE, TRACKED, Outline, Place, references_of
from teamgraph_memory.code.resolution import Resolver
from teamgraph_memory.store.port import Commit, Node, PreconditionFailed
from teamgraph_memory.upkeep.visit import Visit, versions

DAMAGED = "damaged"
"""In place of a file's hash. It matches no manifest, so whoever indexes next sends the file again."""
REWRITTEN = "redacted"
"""Marks a chunk that was redacted in the store, so that its id no longer follows from its text."""

_FILES_A_PAGE = 10
_OWNED_BY_FILES = ("File", "Chunk", "Module", "Class", "Function", "Concept", "ADR")


async def mark_damaged(visit: Visit) -> None:
    """What is left of a damaged file stays searchable until the file comes again."""
    if not visit.request.after and not await (await visit.memory.code.of(visit.project)).agrees_with_store():
        # The store was edited behind the change feed, so every replica must read it afresh.
        await visit.store.renew_epoch(visit.project)
    outlines = {Outline.from_node(node): node for node in await visit.nodes(OUTLINE, size=_FILES_A_PAGE)}
    files = [file for file in outlines if file.hash not in ("", DAMAGED)]
    damaged = await _damaged(visit, files)
    marks = [replace(file, hash=DAMAGED).to_node(references_of(outlines[file])) for file in damaged]
    if await visit.commit(Commit(visit.project, marks, expect=versions([outlines[file] for file in damaged]))):
        visit.changed["damaged_files_found"] += len(marks)
    visit.checked["files"] += len(files)


async def remove_leftovers(visit: Visit) -> None:
    """The chunks and symbols of files that are not indexed any more."""
    nodes = [node for node in await visit.nodes(*_OWNED_BY_FILES) if "path" in node.props]
    code = await visit.memory.code.of(visit.project)
    places = {node.id: Place(code.project, node.props.get("checkout", TRACKED), node.props["path"]) for node in nodes}
    left = {id: place for id, place in places.items() if place.path not in code.layer(place.checkout).files}
    absent = {place.outline_id: 0 for place in left.values()}
    if await visit.commit(Commit(visit.project, delete_nodes=list(left), expect=absent)):
        visit.changed["leftovers_removed"] += len(left)


async def link_again(visit: Visit) -> None:
    """Resolve every file's calls, imports and mentions, whether or not a change asked for it."""
    page = [Outline.from_node(node).place for node in await visit.nodes(OUTLINE, size=_FILES_A_PAGE)]
    code = await visit.memory.code.of(visit.project)
    async with code.writing:
        await code.catch_up()
        try:
            change = await relinked(code, _sound(code, page), {each: Resolver(code.view(each)) for each in code.layers})
        except PreconditionFailed:
            return
        # A link to what a damaged file has lost cannot be made until that file comes again.
        targets = await visit.store.get([edge.target for edge in change.edges])
        change = replace(change, edges=[edge for edge in change.edges if edge.target in targets])
        if await visit.commit(change):
            visit.changed["code_links"] += len(change.edges) + len(change.delete_edges)


def _sound(code: ProjectCode, places: Sequence[Place]) -> list[Outline]:
    files = (code.layer(place.checkout).files.get(place.path) for place in places)
    return [file for file in files if file and file.hash not in ("", DAMAGED)]


async def _damaged(visit: Visit, files: Sequence[Outline]) -> list[Outline]:
    store, file_ids = visit.store, [file.place.file_id for file in files]
    nodes = await store.get([*file_ids, *(id for file in files for id in _symbol_ids(file))])
    nodes |= {chunk.id: chunk for chunk in await store.find(visit.project, "Chunk", {"parent": file_ids})}
    attached: dict[str, set[str]] = {id: set() for id in file_ids}
    for edge in await store.edges(file_ids, "in", ("PART_OF", "DEFINED_IN")):
        attached[edge.target].add(edge.source)
    return [file for file in files if not _is_whole(file, nodes, attached[file.place.file_id])]


def _is_whole(file: Outline, nodes: Mapping[str, Node], attached: set[str]) -> bool:
    place = file.place
    if place.file_id not in nodes or not attached.issuperset(_symbol_ids(file)):
        return False
    parts = [nodes[id] for id in (place.file_id, *attached) if id in nodes]
    texts = {node.id: node.props.get("text", "") for node in parts if node.label == "Chunk"}
    as_parsed = {id: text for id, text in texts.items() if REWRITTEN not in nodes[id].props}
    return (
        len(texts) == nodes[place.file_id].props.get("chunks", 0)
        and all(any(id == place.chunk_id(text, n) for n in range(len(texts))) for id, text in as_parsed.items())
        and all((node.props.get("checkout", TRACKED), node.props.get("path")) == place[1:] for node in parts)
    )


def _symbol_ids(file: Outline) -> list[str]:
    return list(map(file.place.symbol_id, file.definitions))
