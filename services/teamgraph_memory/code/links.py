"""The edges between files. Each change leaves a note of what to link again, so files may arrive in any order."""

import secrets
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from teamgraph_contracts.parsed import EVERYTHING
from teamgraph_memory.code.graph import ProjectCode
from teamgraph_memory.code.naming import meant_by
from teamgraph_memory.code.outlines import TRACKED, Outline, References, references_of, stem, words
from teamgraph_memory.code.resolution import Resolver
from teamgraph_memory.code.view import CodeView, Source
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.store.port import Commit, Edge, Node, PreconditionFailed

PENDING = "PendingLinks"
LINKS = ("DEPENDS_ON", "CALLS", "EXTENDS", "MENTIONS")
CALL_COUNTS = ("confirmed_calls", "guessed_calls", "unresolved_calls")

_WORDS_A_NODE = 10
"""Resolving this many of a file's words costs about as much as storing a node."""
_MAX_WORDS = 20_000
"""With more changed words than this, nearly every file is concerned, and listing them costs more than it saves."""


def changed_words(old: Outline | None, new: Outline | None) -> set[str]:
    """The words whose meaning to other files may differ between two versions of a file."""
    before, after = _offers(old), _offers(new)
    changed = words(chain.from_iterable(differing := before ^ after))
    path = next(file.path for file in (old, new) if file)
    if not (old and old.hash and new and new.hash) or any(EVERYTHING in offer for offer in differing):
        changed |= words([stem(path), *path.split("/")[-2:-1], path.rpartition("/")[2].partition(".")[0]])
    return changed


def _offers(file: Outline | None) -> set[tuple[str, ...]]:
    if not file:
        return set()
    definitions = {
        (each.name, *qualified.split(".")[-2:-1], *each.bases) for qualified, each in file.definitions.items()
    }
    # In these languages, what a file imports can be imported from it.
    passed_on = file.imports if file.language in ("python", "javascript", "typescript", "rust") else ()
    return {(file.package,), *definitions, *(each for each in passed_on if each.member or each.alias)}


def edge_changes(stored: Iterable[Edge], wanted: Iterable[Edge]) -> tuple[list[Edge], list[Edge]]:
    """The edges to put, and those to delete."""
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
            try:
                await _link(code, throttle, pending[0] if len(pending) == 1 else await _merged(code, pending), deadline)
            except PreconditionFailed:
                continue
    return True


async def _merged(code: ProjectCode, pending: Sequence[Node]) -> Node:
    """One note for all. A replica that is still working from one of the old notes can then commit no more."""
    props = {
        name: sorted({value for note in pending for value in note.props.get(name, ())})
        for name in ("checkouts", "paths", "words")
    }
    everything = len(props["words"]) > _MAX_WORDS or any(note.props.get("everything") for note in pending)
    note = Node(
        f"pending-{secrets.token_hex(10)}",
        PENDING,
        {"checkouts": props["checkouts"], "everything": True} if everything else props,
    )
    versions = {each.id: each.version for each in pending}
    revision = await code.store.commit(Commit(code.project, [note], delete_nodes=list(versions), expect=versions))
    return Node(note.id, PENDING, note.props, version=revision)


async def _link(code: ProjectCode, throttle: Throttle, note: Node, deadline: float) -> None:
    await code.catch_up()
    files, version = _concerned(code, note), note.version
    resolvers = {checkout: Resolver(code.view(checkout)) for checkout in code.layers}
    for page in throttle.pages(files, lambda file: 1 + len(file.definitions) + len(file.wants) // _WORDS_A_NODE):
        async with throttle.step(code.project):
            change = await relinked(code, page, resolvers)
            if out_of_time := time.monotonic() > deadline:
                bookmark = Node(note.id, PENDING, {**note.props, "after": page[-1].place.outline_id})
                change = replace(change, nodes=[*change.nodes, bookmark])
            if change.nodes or change.edges or change.delete_edges:
                await code.store.commit(replace(change, expect={note.id: version, **change.expect}))
        if out_of_time:
            return
    await code.store.commit(Commit(code.project, delete_nodes=[note.id], expect={note.id: version}))


def _concerned(code: ProjectCode, note: Node) -> list[Outline]:
    paths, changed = set(note.props.get("paths", ())), set(note.props.get("words", ()))
    checkouts = code.layers if TRACKED in note.props["checkouts"] else note.props["checkouts"]
    files = {
        file.place.outline_id: file
        for checkout in checkouts
        for file in code.layer(checkout).files.values()
        if note.props.get("everything") or file.path in paths or not changed.isdisjoint(file.wants)
    }
    return [files[id] for id in sorted(files) if id > note.props.get("after", "") and files[id].hash]


async def relinked(code: ProjectCode, files: Sequence[Outline], resolvers: dict[str, Resolver]) -> Commit:
    """What differs between the files' links and the stored ones. Raises PreconditionFailed."""
    stored = await code.store.get([id for file in files for id in (file.place.outline_id, file.place.file_id)])
    nodes, wanted, sources = [], [], []
    for file in files:
        place = file.place
        if place.outline_id not in stored:
            raise PreconditionFailed(f"{place.path} was removed")
        references = references_of(stored[place.outline_id])
        edges, counts = file_links(code.view(place.checkout), resolvers[place.checkout], file, references)
        wanted += edges
        sources += [place.file_id, *map(place.symbol_id, ("", *file.definitions)), *references.mentions]
        if node := stored.get(place.file_id):
            counted = {name: value for name, value in node.props.items() if name not in CALL_COUNTS} | counts
            nodes += [Node(node.id, node.label, counted)] if counted != node.props else []
    edges, stale = edge_changes(await code.store.edges(sources, "out", LINKS), wanted)
    versions = {file.place.outline_id: file.version for file in files}
    return Commit(code.project, nodes, edges, delete_edges=stale, expect=versions)


def file_links(
    view: CodeView, resolver: Resolver, file: Outline, references: References
) -> tuple[list[Edge], Counter[str]]:
    """A file's outgoing edges, and how many of its calls are confirmed, guessed and unresolved."""
    place, used = file.place, set(resolver.imported(file))
    counts: Counter[str] = Counter()
    calls: dict[tuple[str, Source], bool] = {}
    lines: dict[tuple[str, Source], int] = {}
    for call in references.calls:
        callee = resolver.callee(file, call)
        counts["unresolved_calls" if not callee else "guessed_calls" if callee.guess else "confirmed_calls"] += 1
        if callee:
            key = (call.caller if call.caller in file.definitions else "", callee.target)
            calls[key] = callee.guess and calls.get(key, True)
            lines[key] = min(call.line, lines.get(key, call.line))
    edges = [
        Edge(
            place.symbol_id(caller),
            "CALLS",
            target.id,
            {"line": lines[caller, target]} | ({"guess": True} if guess else {}),
        )
        for (caller, target), guess in calls.items()
    ]
    used.update(target.file for (_, target), guess in calls.items() if not guess)
    for name in (name for name, definition in file.definitions.items() if definition.bases):
        bases = resolver.bases(Source(file, name))
        used.update(base.file for base in bases)
        edges += (Edge(place.symbol_id(name), "EXTENDS", base.id) for base in bases)
    edges += (Edge(place.file_id, "DEPENDS_ON", other.place.file_id) for other in used if other.path != file.path)
    return [*edges, *_mentioned(view, file, references)], counts


def _mentioned(view: CodeView, file: Outline, references: References) -> Iterator[Edge]:
    for source, names in references.mentions.items():
        targets = filter(None, (meant_by(view, name, file.folder) for name in names))
        yield from (Edge(source, "MENTIONS", target.id) for target in targets if target.file.path != file.path)
