"""Prepares the commits that save, edit and forget a note."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.notes import Forgotten, LinkTo, MemoryEdit, MemorySave, Saved
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_core.mentions import code_mentions
from teamgraph_memory.code.citations import CITES, cite, require_citable
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.notes.reading import JOURNAL, NOTE, find_entry
from teamgraph_memory.notes.topics import LINKS_TO, TITLED, is_topic, title_key, topic_links
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node
from teamgraph_runtime.routes import Call

_SUPERSEDES = "SUPERSEDES"
_HOW_TO_CHANGE = {
    "code": "Change the file, or exclude it in teamgraph.toml, and index again.",
    "doc": "Change the file, or exclude it in teamgraph.toml, and index again.",
    "conversation": "A session is forgotten whole, with transcript_forget.",
}


async def prepare_save(
    store: GraphStore, graph: CodeGraph, call: Call, request: MemorySave
) -> tuple[Commit | None, Saved]:
    """Prepare a new note. Its id derives from the call's key, so a retry finds the note and needs no receipt."""
    caller, now = call.caller, _now()
    id = f"note-{digest(f'{caller.project}/{call.key}')[:14]}"
    stored = await store.get([id, _tombstone_id(id)])
    if id in stored:
        return None, Saved(id=id, lane=stored[id].props["lane"])
    if stored:
        raise Conflict(f"This call saved {id} before, and the note was forgotten since. Save it in a new call.")
    earlier = await _writable_note(store, caller, request.supersedes) if request.supersedes else None
    lane = caller.lane_to_write(request.lane or (earlier.props["lane"] if earlier else None))
    props = request.model_dump(include={"text", "title", "tags", "valid_from", "valid_until"})
    props |= {"kind": "note", "lane": lane, "author": caller.name, "time": now, "branch": caller.branch or None}
    if request.journal:
        props |= {"journal": now[:10], "parent": f"{JOURNAL}:{now[:10]}", "tags": [*request.tags, JOURNAL]}
    change = _NoteChange(store, caller, Node(id, NOTE, props))
    # Most new notes name no code, and need not wait for the code graph to catch up.
    if request.cites or code_mentions(request.text):
        await change.cite(graph, request.cites)
    await change.link(request.links)
    if earlier:
        change.supersede(earlier)
    return await change.to_commit(), Saved(id=id, lane=lane)


async def prepare_edit(
    store: GraphStore, graph: CodeGraph, caller: Caller, request: MemoryEdit
) -> tuple[Commit, Saved]:
    if request.model_fields_set == {"id"}:
        raise Invalid("Give at least one field to change, such as text, title, tags or lane.")
    before = await _writable_note(store, caller, request.id)
    props = {**before.props, **request.model_dump(include={"text", "title", "tags", "valid_until"}, exclude_none=True)}
    if request.lane:
        props["lane"] = caller.lane_to_write(request.lane)
    is_rewritten = props["text"] != before.props["text"]
    if is_rewritten:
        props |= {"author": caller.name, "time": _now(), "branch": caller.branch or None}
        props.setdefault("valid_from", before.props["time"])
    change = _NoteChange(store, caller, replace(before, props=props))
    # Only new text or new citations refresh what the note cites. A new tag or lane keeps its warnings.
    if is_rewritten or request.cites is not None:
        await change.cite(graph, request.cites)
    if request.links is not None:
        await change.link(request.links)
    return await change.to_commit(), Saved(id=before.id, lane=props["lane"])


async def prepare_forget(store: GraphStore, call: Call, reference: str) -> tuple[Commit, Forgotten]:
    note = await _writable_note(store, call.caller, reference)
    unused = await _unused_topics(store, note.id, await store.edges([note.id], "out", [LINKS_TO, TITLED]))
    # The tombstone has no content. It keeps a late retry of the save from bringing the note back.
    tombstone = Node(_tombstone_id(note.id), "ForgottenNote", {"name": call.key, "note": note.id, "time": _now()})
    commit = Commit(
        note.partition, [tombstone], delete_nodes=[note.id, *unused], expect={note.id: note.version, **unused}
    )
    return commit, Forgotten(forgotten=note.id)


class _NoteChange:
    """Builds the commit that puts a note. Each method replaces one type of its edges, and the other types stay."""

    def __init__(self, store: GraphStore, caller: Caller, note: Node) -> None:
        self._store = store
        self._caller = caller
        self._note = note
        self._props: dict[str, Any] = dict(note.props)
        self._edges: dict[str, list[Edge]] = {}
        self._superseded: list[Node] = []

    async def cite(self, graph: CodeGraph, names: Sequence[str] | None) -> None:
        """Cite the code that the text names, and the given names. None keeps the names that were given before."""
        code = await graph.view(self._caller)
        if names is not None:
            require_citable(code, names)
            self._props["named_sources"] = list(names) or None
        citations = cite(code, self._note.id, text=self._props["text"], names=self._props.get("named_sources") or ())
        self._props |= citations.props
        self._edges[CITES] = citations.edges

    async def link(self, links: Sequence[LinkTo]) -> None:
        self._edges[LINKS_TO] = []
        for link in links:
            target = await find_entry(self._store, self._caller, link.to)
            self._edges[LINKS_TO].append(Edge(self._note.id, LINKS_TO, target.id, {"label": link.label}))

    def supersede(self, earlier: Node) -> None:
        if successor := earlier.props.get("superseded_by"):
            raise Conflict(f"{earlier.id} is already superseded by {successor}. Supersede that one.")
        if earlier.props["lane"] != self._props["lane"]:
            raise Invalid(f"A successor belongs in the lane of the note it supersedes, {earlier.props['lane']}.")
        end = self._props["valid_from"] or self._props["time"]
        ended = {"superseded_by": self._note.id, "valid_until": min(end, earlier.props.get("valid_until", end))}
        self._props["supersedes"] = earlier.id
        self._superseded = [replace(earlier, props={**earlier.props, **ended})]
        self._edges[_SUPERSEDES] = [Edge(self._note.id, _SUPERSEDES, earlier.id)]

    async def to_commit(self) -> Commit:
        store, props = self._store, self._props
        if props.get("valid_from") and props.get("valid_until") and props["valid_until"] < props["valid_from"]:
            raise Invalid(f"valid_until lies before the note began to hold, at {props['valid_from']}.")
        note = replace(self._note, props=props | {"name": title_key(props["title"]) if props.get("title") else None})
        topics, topic_edges = topic_links(self._caller.project, note)
        stored = await store.edges([note.id], "out") if note.version else []
        replaced = [edge for edge in stored if is_topic(edge.target) or edge.type in self._edges]
        kept_topics = {topic.id for topic in topics}
        unused = await _unused_topics(store, note.id, [edge for edge in replaced if edge.target not in kept_topics])
        return Commit(
            self._caller.project,
            nodes=[note, *topics, *self._superseded],
            edges=[*topic_edges, *(edge for edges in self._edges.values() for edge in edges)],
            delete_nodes=list(unused),
            delete_edges=replaced,
            expect={
                _tombstone_id(note.id): 0,
                **unused,
                **{each.id: each.version for each in (note, *self._superseded)},
            },
        )


async def _writable_note(store: GraphStore, caller: Caller, reference: str) -> Node:
    node = await find_entry(store, caller, reference)
    if node.label != NOTE:
        hint = _HOW_TO_CHANGE.get(node.props["kind"], "A person changes team knowledge with `teamgraph rules`.")
        raise Invalid(f"{node.id} is of the kind {node.props['kind']}, and only notes change this way. {hint}")
    caller.lane_to_write(node.props["lane"])
    return node


async def _unused_topics(store: GraphStore, note_id: str, removed: Sequence[Edge]) -> dict[str, int]:
    """Return the version of each topic that only this note used. A note that starts to use one changes its version."""
    ids = [edge.target for edge in removed if is_topic(edge.target)]
    if not ids:
        return {}
    topics = await store.get(ids)
    used = {edge.target for edge in await store.edges(ids, "in") if edge.source != note_id}
    return {id: topic.version for id, topic in topics.items() if id not in used}


def _tombstone_id(note_id: str) -> str:
    return f"forgotten-{note_id}"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
