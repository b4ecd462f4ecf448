"""Links notes and turns to the code they name, which may have been indexed only after they were written."""

from dataclasses import replace

from teamgraph_memory.code.citations import cite
from teamgraph_memory.code.outlines import TRACKED
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.conversations.capture import code_links
from teamgraph_memory.notes.reading import NOTE
from teamgraph_memory.store.port import Commit, Edge, Node
from teamgraph_memory.upkeep.chore import ChoreRun, versions

_ENTRIES_PER_PAGE = 50


async def link_to_code(run: ChoreRun) -> None:
    page = [node for node in await run.read_page(NOTE, "Turn", size=_ENTRIES_PER_PAGE) if "text" in node.props]
    code = (await run.code.of(run.project)).view(TRACKED)
    wanted: list[Edge] = []
    notes: list[Node] = []
    for node in page:
        if node.label == NOTE:
            note, edges = _with_new_citations(node, code)
            wanted += edges
            if note != node:
                notes.append(note)
        else:
            wanted += code_links(code, node)
    edges = await run.missing_edges(wanted)
    if await run.try_commit(Commit(run.project, notes, edges, expect=versions(page))):
        run.changed["mentions_linked"] += len(edges)


def _with_new_citations(note: Node, code: CodeView) -> tuple[Node, list[Edge]]:
    """Add citations. An existing one keeps its recorded digest, so that its staleness warning stays."""
    current = cite(code, note.id, text=note.props["text"], names=note.props.get("named_sources", ()))
    known = dict(zip(note.props.get("cites", ()), note.props.get("cited_digests", ()), strict=False))
    cited = dict(zip(current.props["cites"] or (), current.props["cited_digests"] or (), strict=True)) | known
    if cited.keys() == known.keys():
        return note, current.edges
    props = {"cites": list(cited), "cited_digests": list(cited.values()), "cited_project": code.project}
    return replace(note, props={**note.props, **props}), current.edges
