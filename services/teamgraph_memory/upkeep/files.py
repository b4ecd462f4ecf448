"""Chores on the code graph, whose outlines say what each file should have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from teamgraph_memory.code.graph import ProjectCode
from teamgraph_memory.code.links import link_changes
from teamgraph_memory.code.outlines import OUTLINE, TRACKED, Outline, Place, references_of
from teamgraph_memory.code.resolution import Resolver
from teamgraph_memory.store.port import Commit, Node, PreconditionFailed
from teamgraph_memory.upkeep.chore import ChoreRun, versions

DAMAGED = "damaged"
"""Replaces a damaged file's hash. It matches no manifest, so the next indexing run sends the file again."""
REDACTED = "redacted"
"""Marks a chunk that was redacted in the store, so that its id no longer follows from its text."""

_FILES_PER_PAGE = 10
_OWNED_BY_FILES = ("File", "Chunk", "Module", "Class", "Function", "Concept", "ADR")


async def mark_damaged(run: ChoreRun) -> None:
    """Mark the files that lack part of their graph. What is left stays searchable until the file is sent again."""
    if not run.request.after and not await (await run.code.of(run.project)).agrees_with_store():
        # Someone edited the database directly, which the change feed misses, so every replica must read it again.
        await run.store.renew_epoch(run.project)
    outlines = {Outline.from_node(node): node for node in await run.read_page(OUTLINE, size=_FILES_PER_PAGE)}
    files = [file for file in outlines if file.hash not in ("", DAMAGED)]
    damaged = await _damaged(run, files)
    marks = [replace(file, hash=DAMAGED).to_node(references_of(outlines[file])) for file in damaged]
    if await run.try_commit(Commit(run.project, marks, expect=versions([outlines[file] for file in damaged]))):
        run.changed["damaged_files_found"] += len(marks)
    run.checked["files"] += len(files)


async def remove_leftovers(run: ChoreRun) -> None:
    """Remove the chunks and symbols of files that are not indexed."""
    nodes = [node for node in await run.read_page(*_OWNED_BY_FILES) if "path" in node.props]
    code = await run.code.of(run.project)
    places = {node.id: Place(code.project, node.props.get("checkout", TRACKED), node.props["path"]) for node in nodes}
    leftovers = {id: place for id, place in places.items() if place.path not in code.layer(place.checkout).files}
    absent = {place.outline_id: 0 for place in leftovers.values()}
    if await run.try_commit(Commit(run.project, delete_nodes=list(leftovers), expect=absent)):
        run.changed["leftovers_removed"] += len(leftovers)


async def relink(run: ChoreRun) -> None:
    """Resolve every file's calls, imports and mentions, whether or not a change asked for it."""
    page = [Outline.from_node(node).place for node in await run.read_page(OUTLINE, size=_FILES_PER_PAGE)]
    code = await run.code.of(run.project)
    async with code.writing:
        await code.catch_up()
        try:
            change = await link_changes(
                code, _intact_outlines(code, page), {each: Resolver(code.view(each)) for each in code.layers}
            )
        except PreconditionFailed:
            return
        # A link to what a damaged file has lost cannot be made until that file is indexed again.
        targets = await run.store.get([edge.target for edge in change.edges])
        change = replace(change, edges=[edge for edge in change.edges if edge.target in targets])
        if await run.try_commit(change):
            run.changed["code_links"] += len(change.edges) + len(change.delete_edges)


def _intact_outlines(code: ProjectCode, places: Sequence[Place]) -> list[Outline]:
    files = (code.layer(place.checkout).files.get(place.path) for place in places)
    return [file for file in files if file and file.hash not in ("", DAMAGED)]


async def _damaged(run: ChoreRun, files: Sequence[Outline]) -> list[Outline]:
    store, file_ids = run.store, [file.place.file_id for file in files]
    nodes = await store.get([*file_ids, *(id for file in files for id in _symbol_ids(file))])
    nodes |= {chunk.id: chunk for chunk in await store.find(run.project, "Chunk", {"parent": file_ids})}
    attached: dict[str, set[str]] = {id: set() for id in file_ids}
    for edge in await store.edges(file_ids, "in", ("PART_OF", "DEFINED_IN")):
        attached[edge.target].add(edge.source)
    return [file for file in files if not _is_complete(file, nodes, attached[file.place.file_id])]


def _is_complete(file: Outline, nodes: Mapping[str, Node], attached: set[str]) -> bool:
    place = file.place
    if place.file_id not in nodes or not attached.issuperset(_symbol_ids(file)):
        return False
    parts = [nodes[id] for id in (place.file_id, *attached) if id in nodes]
    texts = {node.id: node.props.get("text", "") for node in parts if node.label == "Chunk"}
    unredacted = {id: text for id, text in texts.items() if REDACTED not in nodes[id].props}
    return (
        len(texts) == nodes[place.file_id].props.get("chunks", 0)
        and all(any(id == place.chunk_id(text, n) for n in range(len(texts))) for id, text in unredacted.items())
        and all(node.props.get("path") == place.path for node in parts)
        and all(node.props.get("checkout", TRACKED) == place.checkout for node in parts)
    )


def _symbol_ids(file: Outline) -> list[str]:
    return list(map(file.place.symbol_id, file.definitions))
