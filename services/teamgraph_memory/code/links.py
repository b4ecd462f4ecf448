"""The edges between files. Each change leaves a marker of what to link again, so files may arrive in any order."""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from teamgraph_contracts.parsed import EVERYTHING
from teamgraph_memory.code.graph import ProjectCode
from teamgraph_memory.code.names import resolve_name
from teamgraph_memory.code.outlines import TRACKED, Outline, References, references_of, stem, words
from teamgraph_memory.code.resolution import Resolver
from teamgraph_memory.code.view import CodeView, Entity
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.store.port import Commit, Edge, Node, PreconditionFailed, Properties

PENDING = "PendingLinks"
LINKS = ("DEPENDS_ON", "CALLS", "EXTENDS", "MENTIONS")
CALL_COUNTS = ("confirmed_calls", "guessed_calls", "unresolved_calls")

_WORDS_PER_NODE = 10
"""Resolving this many of a file's words costs about as much as storing a node."""
_MAX_WORDS = 20_000
"""With more changed words than this, nearly every file is affected, and listing them costs more than it saves."""


def pending_marker(props: Properties) -> Node:
    return Node(f"pending-{secrets.token_hex(10)}", PENDING, props)


def changed_words(old: Outline | None, new: Outline | None) -> set[str]:
    """Return the names that other files may resolve differently between two versions of a file."""
    before, after = _exports(old), _exports(new)
    changed = words(chain.from_iterable(differing := before ^ after))
    path = next(file.path for file in (old, new) if file)
    if not (old and old.hash and new and new.hash) or any(EVERYTHING in export for export in differing):
        changed |= words([stem(path), *path.split("/")[-2:-1], path.rpartition("/")[2].partition(".")[0]])
    return changed


def _exports(file: Outline | None) -> set[tuple[str, ...]]:
    if not file:
        return set()
    definitions = {
        (each.name, *qualified.split(".")[-2:-1], *each.bases) for qualified, each in file.definitions.items()
    }
    # In these languages, what a file imports can be imported from it.
    re_exports = file.imports if file.language in ("python", "javascript", "typescript", "rust") else ()
    return {(file.package,), *definitions, *(each for each in re_exports if each.member or each.alias)}


def edge_changes(stored: Iterable[Edge], wanted: Iterable[Edge]) -> tuple[list[Edge], list[Edge]]:
    """Return the edges to put, and those to delete."""
    before = {(edge.source, edge.type, edge.target): edge for edge in stored}
    after = {(edge.source, edge.type, edge.target): edge for edge in wanted}
    put = [edge for key, edge in after.items() if before.get(key) != edge]
    return put, [edge for key, edge in before.items() if key not in after]


async def link_pending(code: ProjectCode, throttle: Throttle, budget_s: float) -> bool:
    """Link for about that long, and return whether all is done. The next call goes on from there."""
    deadline = time.monotonic() + budget_s
    async with code.linking:
        while pending := await code.store.find(code.project, PENDING):
            if time.monotonic() > deadline:
                return False
            with suppress(PreconditionFailed):
                marker = pending[0] if len(pending) == 1 else await _merge_pending(code, pending)
                await _link(code, throttle, marker, deadline)
    return True


async def _merge_pending(code: ProjectCode, pending: Sequence[Node]) -> Node:
    """Replace the markers by one. A replica that still works from an old one can then commit no more."""
    props = {
        name: sorted({value for marker in pending for value in marker.props.get(name, ())})
        for name in ("checkouts", "paths", "words")
    }
    everything = len(props["words"]) > _MAX_WORDS or any(marker.props.get("everything") for marker in pending)
    marker = pending_marker({"checkouts": props["checkouts"], "everything": True} if everything else props)
    versions = {each.id: each.version for each in pending}
    revision = await code.store.commit(Commit(code.project, [marker], delete_nodes=list(versions), expect=versions))
    return replace(marker, version=revision)


async def _link(code: ProjectCode, throttle: Throttle, marker: Node, deadline: float) -> None:
    await code.catch_up()
    files, version = _affected_files(code, marker), marker.version
    resolvers = {checkout: Resolver(code.view(checkout)) for checkout in code.layers}
    for page in throttle.pages(files, lambda file: 1 + len(file.definitions) + len(file.wants) // _WORDS_PER_NODE):
        async with throttle.step(code.project):
            change = await link_changes(code, page, resolvers)
            if out_of_time := time.monotonic() > deadline:
                bookmark = Node(marker.id, PENDING, {**marker.props, "after": page[-1].place.outline_id})
                change = replace(change, nodes=[*change.nodes, bookmark])
            if change.nodes or change.edges or change.delete_edges:
                await code.store.commit(replace(change, expect={marker.id: version, **change.expect}))
        if out_of_time:
            return
    await code.store.commit(Commit(code.project, delete_nodes=[marker.id], expect={marker.id: version}))


def _affected_files(code: ProjectCode, marker: Node) -> list[Outline]:
    paths, changed = set(marker.props.get("paths", ())), set(marker.props.get("words", ()))
    checkouts = code.layers if TRACKED in marker.props["checkouts"] else marker.props["checkouts"]
    files = {
        file.place.outline_id: file
        for checkout in checkouts
        for file in code.layer(checkout).files.values()
        if marker.props.get("everything") or file.path in paths or not changed.isdisjoint(file.wants)
    }
    return [files[id] for id in sorted(files) if id > marker.props.get("after", "") and files[id].hash]


async def link_changes(code: ProjectCode, files: Sequence[Outline], resolvers: dict[str, Resolver]) -> Commit:
    """Return the commit that brings the files' stored links up to date. Raises PreconditionFailed."""
    stored = await code.store.get([id for file in files for id in (file.place.outline_id, file.place.file_id)])
    nodes, wanted, sources = [], [], []
    for file in files:
        place = file.place
        if place.outline_id not in stored:
            raise PreconditionFailed(f"{place.path} was removed")
        references = references_of(stored[place.outline_id])
        edges, counts = _file_links(code.view(place.checkout), resolvers[place.checkout], file, references)
        wanted += edges
        sources += [place.file_id, *map(place.symbol_id, ("", *file.definitions)), *references.mentions]
        if node := stored.get(place.file_id):
            counted = {name: value for name, value in node.props.items() if name not in CALL_COUNTS} | counts
            if counted != node.props:
                nodes.append(Node(node.id, node.label, counted))
    edges, stale = edge_changes(await code.store.edges(sources, "out", LINKS), wanted)
    versions = {file.place.outline_id: file.version for file in files}
    return Commit(code.project, nodes, edges, delete_edges=stale, expect=versions)


def _file_links(
    view: CodeView, resolver: Resolver, file: Outline, references: References
) -> tuple[list[Edge], Counter[str]]:
    """Return a file's outgoing edges, and how many of its calls are confirmed, guessed and unresolved."""
    place, used = file.place, set(resolver.imported(file))
    counts: Counter[str] = Counter()
    sites: defaultdict[tuple[str, Entity], list[tuple[int, bool]]] = defaultdict(list)
    for call in references.calls:
        callee = resolver.callee(file, call)
        if not callee:
            counts["unresolved_calls"] += 1
        else:
            counts["guessed_calls" if callee.guess else "confirmed_calls"] += 1
            caller = call.caller if call.caller in file.definitions else ""
            sites[caller, callee.target].append((call.line, callee.guess))
    edges = []
    for (caller, target), calls in sites.items():
        props = {"line": min(line for line, _ in calls)}
        if all(guess for _, guess in calls):
            props["guess"] = True
        else:
            used.add(target.file)
        edges.append(Edge(place.symbol_id(caller), "CALLS", target.id, props))
    for name in (name for name, definition in file.definitions.items() if definition.bases):
        bases = resolver.bases(Entity(file, name))
        used.update(base.file for base in bases)
        edges += (Edge(place.symbol_id(name), "EXTENDS", base.id) for base in bases)
    edges += (Edge(place.file_id, "DEPENDS_ON", other.place.file_id) for other in used if other.path != file.path)
    return [*edges, *_mentioned(view, file, references)], counts


def _mentioned(view: CodeView, file: Outline, references: References) -> Iterator[Edge]:
    for source, names in references.mentions.items():
        targets = filter(None, (resolve_name(view, name, file.folder) for name in names))
        yield from (Edge(source, "MENTIONS", target.id) for target in targets if target.file.path != file.path)
