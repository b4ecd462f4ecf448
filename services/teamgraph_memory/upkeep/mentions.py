"""Links notes and turns to the code they name, which may have been indexed only after they were written."""

from dataclasses import replace

from teamgraph_memory.code.citations import cite
from teamgraph_memory.code.naming import named_in
from teamgraph_memory.code.outlines import TRACKED
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.conversations.capture import code_link
from teamgraph_memory.notes.reading import NOTE
from teamgraph_memory.store.port import Commit, Edge, Node
from teamgraph_memory.upkeep.visit import Visit, versions

_ENTRIES_A_PAGE = 50


async def link_to_code(visit: Visit) -> None:
    page = [node for node in await visit.nodes(NOTE, "Turn", size=_ENTRIES_A_PAGE) if "text" in node.props]
    code = (await visit.memory.code.of(visit.project)).view(TRACKED)
    wanted: list[Edge] = []
    notes: list[Node] = []
    for node in page:
        if node.label == NOTE:
            note, edges = _citing(node, code)
            notes += [note] if note != node else []
            wanted += edges
        else:
            wanted += (code_link(code, node.id, source) for source in named_in(code, node.props["text"]))
    edges = await visit.missing(wanted)
    if await visit.commit(Commit(visit.project, notes, edges, expect=versions(page))):
        visit.changed["mentions_linked"] += len(edges)


def _citing(note: Node, code: CodeView) -> tuple[Node, list[Edge]]:
    """What the note cites already keeps its recorded state, or the warning that it has changed since would go."""
    now = cite(code, note.id, text=note.props["text"], names=note.props.get("named_sources", ()))
    known = dict(zip(note.props.get("cites", ()), note.props.get("cited_digests", ()), strict=False))
    cited = dict(zip(now.props["cites"] or (), now.props["cited_digests"] or (), strict=True)) | known
    if cited.keys() == known.keys():
        return note, now.edges
    props = {"cites": list(cited), "cited_digests": list(cited.values()), "cited_project": code.project}
    return replace(note, props={**note.props, **props}), now.edges
