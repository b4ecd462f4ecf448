"""Finds a note, and shows an entry with the links that its reader may see."""

from collections.abc import Sequence
from datetime import UTC, date, datetime

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.notes import Entry, Link
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_memory.code.citations import changed_sources
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.notes.topics import LINKS_TO, TITLED, TOPIC, WIKILINK, title_key, topic_node
from teamgraph_memory.persistence.visibility import get_visible, is_visible
from teamgraph_memory.search.results.hits import hit
from teamgraph_memory.store.port import GraphStore, Node

NOTE = "Note"
JOURNAL = "journal"

_MAX_BACKLINKS = 100
_MAX_JOURNAL_CHARS = 40_000
_PREVIEW_CHARS = 60
_NOTE_FIELDS = ("journal", "valid_from", "valid_until", "supersedes", "cites", "lane")


async def find_entry(store: GraphStore, caller: Caller, reference: str) -> Node:
    """Find an entry by id, or a note by title. Raises Invalid, or NotFound also for what the caller may not see."""
    node = (await get_visible(store, caller, [reference])).get(reference)
    if node and is_searchable(node):
        return node
    titled = await store.find(caller.project, NOTE, {"name": title_key(reference.strip("[]"))})
    visible = [note for note in titled if is_visible(note, caller)]
    current = [note for note in visible if "superseded_by" not in note.props] or visible
    if len(current) > 1:
        raise Invalid(
            f"Several notes have the title {reference!r}. Give an id: {', '.join(n.id for n in current[:9])}."
        )
    if not current:
        raise NotFound(f"No entry that you may read has the id or title {reference!r}. memory_search gives ids.")
    return current[0]


def to_entry(node: Node, code: CodeView) -> Entry:
    fields = hit(node, 0, datetime.now(UTC)).model_dump(include=set(Entry.model_fields))
    fields |= {name: node.props.get(name) for name in _NOTE_FIELDS}
    return Entry(**fields | {"stale": "; ".join(changed_sources(code, node.props)) or None})


async def links(store: GraphStore, caller: Caller, notes: Sequence[Node]) -> dict[str, list[Link]]:
    """Return each note's links, by its id."""
    edges = await store.edges([note.id for note in notes], "out", [LINKS_TO])
    targets = await get_visible(store, caller, [edge.target for edge in edges])
    titles = await store.edges([id for id, node in targets.items() if node.label == TOPIC], "in", [TITLED])
    titled = await get_visible(store, caller, [edge.source for edge in titles])
    found: dict[str, list[Link]] = {note.id: [] for note in notes}
    for edge in edges:
        target = targets.get(edge.target)
        if target and target.label == TOPIC:
            named = [titled[title.source] for title in titles if title.target == target.id and title.source in titled]
            unwritten = Link(title=target.props["name"], label=WIKILINK)
            found[edge.source] += [_link(note, WIKILINK) for note in named] or [unwritten]
        elif target:
            found[edge.source].append(_link(target, edge.props["label"]))
    return found


async def backlinks(store: GraphStore, caller: Caller, node: Node) -> list[Link]:
    targets = [node.id]
    if node.label == NOTE and "title" in node.props:
        targets.append(topic_node(caller.project, node.props["title"]).id)
    edges = await store.edges(targets, "in", [LINKS_TO])
    sources = await get_visible(store, caller, [edge.source for edge in edges])
    shown = [_link(sources[edge.source], edge.props.get("label", WIKILINK)) for edge in edges if edge.source in sources]
    return shown[:_MAX_BACKLINKS]


async def journal_page(store: GraphStore, caller: Caller, day: str) -> Entry:
    """Return one day's journal entries as a single text. Raises Invalid."""
    try:
        day = date.fromisoformat(day).isoformat() if day else datetime.now(UTC).date().isoformat()
    except ValueError:
        raise Invalid(f"{day!r} is not a date: write journal:2025-03-31, or journal for today.") from None
    page = f"{JOURNAL}:{day}"
    notes = [note for note in await store.find(caller.project, NOTE, {"parent": page}) if is_visible(note, caller)]
    text = "\n".join(
        f"- {note.props['time'][11:16]} {note.props['author']} ({note.id}): {note.props['text']}"
        for note in sorted(notes, key=lambda note: note.props["time"])
    )
    if len(text) > _MAX_JOURNAL_CHARS:
        text = f"(Earlier entries are left out: search with the tag {JOURNAL}.)\n…{text[-_MAX_JOURNAL_CHARS:]}"
    return Entry(id=page, kind="note", title=day, journal=day, text=text or "The journal has no entry on this day.")


def _link(node: Node, label: str) -> Link:
    title = node.props.get("title") or node.props.get("path") or node.props["text"][:_PREVIEW_CHARS]
    return Link(id=node.id, title=title, label=label)
