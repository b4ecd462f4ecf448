"""The commits that save, edit and forget a note. Each raises PreconditionFailed when it lost a race."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.notes import LinkTo, MemoryEdit, MemorySave
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_core.mentions import code_mentions
from teamgraph_memory.code.citations import CITES, cite, require_citable
from teamgraph_memory.context import Memory
from teamgraph_memory.notes.reading import JOURNAL, NOTE, find_entry
from teamgraph_memory.notes.topics import LINKS_TO, TITLED, is_topic, title_key, topic_links
from teamgraph_memory.store.port import Commit, Edge, GraphStore, Node

_SUPERSEDES = "SUPERSEDES"
_INSTEAD = {
    "code": "Change the file, or exclude it in teamgraph.toml, and index again.",
    "doc": "Change the file, or exclude it in teamgraph.toml, and index again.",
    "conversation": "A session is forgotten whole, with transcript_forget.",
}


def tombstone_id(note_id: str) -> str:
    """A forgotten note leaves a node without content, so that a late retry neither fails nor brings it back."""
    return f"forgotten-{note_id}"


async def writable_note(store: GraphStore, caller: Caller, reference: str) -> Node:
    """Raises NotFound, Invalid or Forbidden."""
    node = await find_entry(store, caller, reference)
    if node.label != NOTE:
        instead = _INSTEAD.get(node.props["kind"], "A person changes team knowledge with `teamgraph rules`.")
        raise Invalid(f"{node.id} is of the kind {node.props['kind']}, and only notes change this way. {instead}")
    caller.lane_to_write(node.props["lane"])
    return node


async def save(memory: Memory, caller: Caller, id: str, request: MemorySave) -> Node:
    now = _now()
    earlier = await writable_note(memory.store, caller, request.supersedes) if request.supersedes else None
    props = request.model_dump(include={"text", "title", "tags", "valid_from", "valid_until"}) | {
        "kind": "note",
        "lane": caller.lane_to_write(request.lane or (earlier.props["lane"] if earlier else None)),
        "author": caller.name,
        "time": now,
        "branch": caller.branch or None,
        "supersedes": earlier and earlier.id,
    }
    if request.journal:
        props |= {"journal": now[:10], "parent": f"{JOURNAL}:{now[:10]}", "tags": [*request.tags, JOURNAL]}
    draft = NoteDraft(memory, caller, Node(id, NOTE, props))
    await draft.cite(request.cites)
    await draft.link(request.links)
    if earlier:
        draft.supersede(earlier)
    return await draft.commit()


async def draft_edit(memory: Memory, caller: Caller, request: MemoryEdit) -> "NoteDraft":
    if request.model_fields_set == {"id"}:
        raise Invalid("Give at least one field to change, such as text, title, tags or lane.")
    before = await writable_note(memory.store, caller, request.id)
    props = {**before.props, **request.model_dump(include={"text", "title", "tags", "valid_until"}, exclude_none=True)}
    if request.lane:
        props["lane"] = caller.lane_to_write(request.lane)
    is_rewritten = props["text"] != before.props["text"]
    if is_rewritten:
        props |= {"author": caller.name, "time": _now(), "branch": caller.branch or None}
        props.setdefault("valid_from", before.props["time"])
    draft = NoteDraft(memory, caller, replace(before, props=props))
    # Only new text, or citing anew, vouches for the note again. A tag or a promotion leaves its warnings.
    if is_rewritten or request.cites is not None:
        await draft.cite(request.cites)
    if request.links is not None:
        await draft.link(request.links)
    return draft


async def forget(store: GraphStore, note: Node, key: str) -> None:
    edges = await store.edges([note.id], "out", [LINKS_TO, TITLED])
    unused = await _unused_topics(store, note.id, edges)
    await store.commit(
        Commit(
            note.partition,
            nodes=[Node(tombstone_id(note.id), "ForgottenNote", {"name": key, "note": note.id, "time": _now()})],
            delete_nodes=[note.id, *unused],
            expect={note.id: note.version, **unused},
        )
    )


class NoteDraft:
    """A note about to be put. Each step replaces one sort of its edges, and the other sorts stay."""

    def __init__(self, memory: Memory, caller: Caller, note: Node) -> None:
        self._memory = memory
        self._caller = caller
        self.note = note
        self._props: dict[str, Any] = dict(note.props)
        self._edges: dict[str, list[Edge]] = {}
        self._earlier: list[Node] = []

    async def cite(self, names: Sequence[str] | None) -> None:
        """None cites again what was named before."""
        if not (names or self.note.version or code_mentions(self._props["text"])):
            return  # Most new notes name no code, and need not wait for the code graph to catch up.
        code = await self._memory.code.view(self._caller)
        if names is not None:
            require_citable(code, names)
            self._props["named_sources"] = list(names) or None
        citations = cite(code, self.note.id, text=self._props["text"], names=self._props.get("named_sources") or ())
        self._props |= citations.props
        self._edges[CITES] = citations.edges

    async def link(self, links: Sequence[LinkTo]) -> None:
        targets = [await find_entry(self._memory.store, self._caller, link.to) for link in links]
        self._edges[LINKS_TO] = [
            Edge(self.note.id, LINKS_TO, target.id, {"label": link.label})
            for link, target in zip(links, targets, strict=True)
        ]

    def supersede(self, earlier: Node) -> None:
        if successor := earlier.props.get("superseded_by"):
            raise Conflict(f"{earlier.id} is already superseded by {successor}. Supersede that one.")
        if earlier.props["lane"] != self._props["lane"]:
            raise Invalid(f"A successor belongs in the lane of the note it supersedes, {earlier.props['lane']}.")
        ends = self._props["valid_from"] or self._props["time"]
        ended = {"superseded_by": self.note.id, "valid_until": min(ends, earlier.props.get("valid_until", ends))}
        self._earlier = [replace(earlier, props={**earlier.props, **ended})]
        self._edges[_SUPERSEDES] = [Edge(self.note.id, _SUPERSEDES, earlier.id)]

    async def commit(self, *receipts: Node) -> Node:
        store, props = self._memory.store, self._props
        if props.get("valid_from") and props.get("valid_until") and props["valid_until"] < props["valid_from"]:
            raise Invalid(f"valid_until lies before the note began to hold, at {props['valid_from']}.")
        note = replace(self.note, props=props | {"name": props.get("title") and title_key(props["title"])})
        topics, to_topics = topic_links(self._caller.project, note)
        stored = await store.edges([note.id], "out") if note.version else []
        replaced = [edge for edge in stored if is_topic(edge.target) or edge.type in self._edges]
        kept_topics = {topic.id for topic in topics}
        unused = await _unused_topics(store, note.id, [edge for edge in replaced if edge.target not in kept_topics])
        await store.commit(
            Commit(
                self._caller.project,
                nodes=[note, *topics, *self._earlier, *receipts],
                edges=[*to_topics, *(edge for edges in self._edges.values() for edge in edges)],
                delete_nodes=list(unused),
                delete_edges=replaced,
                expect={
                    tombstone_id(note.id): 0,
                    **unused,
                    **{each.id: each.version for each in (note, *self._earlier, *receipts)},
                },
            )
        )
        return note


async def _unused_topics(store: GraphStore, note_id: str, leaving: Sequence[Edge]) -> dict[str, int]:
    """The topics that only this note used, with their versions: every note that takes one up puts it again."""
    ids = [edge.target for edge in leaving if is_topic(edge.target)]
    if not ids:
        return {}
    topics = await store.get(ids)
    used = {edge.target for edge in await store.edges(ids, "in") if edge.source != note_id}
    return {id: topic.version for id, topic in topics.items() if id not in used}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
