"""An entry that names code records the state of that code, so that a reader can be told when it has changed."""

from collections.abc import Iterable

from teamgraph_contracts.caller import Caller
from teamgraph_memory.code.citations import changed_sources, cite
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.code.outlines import TRACKED
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.knowledge.model.records import Entry, EntryT
from teamgraph_memory.knowledge.model.repository import UnitOfWork
from teamgraph_memory.store.port import Edge

_FIELDS = {"cites", "cited_digests", "cited_project"}


def put_with_citations(uow: UnitOfWork, entry: EntryT, code: CodeView) -> EntryT:
    """Put an entry, with the current state of the code that it names."""
    citations = cite(code, entry.id, text=entry.text, names=entry.files)
    touched = set(filter(None, map(code.file_id, entry.files)))
    uow.link(Edge(entry.id, "TOUCHES", file) for file in touched)
    uow.link(edge for edge in citations.edges if edge.target not in touched)
    fields = {name: citations.props[name] or Entry.model_fields[name].default for name in _FIELDS}
    return uow.put(entry.replace(**fields))


async def project_view(graph: CodeGraph, caller: Caller, project: str) -> CodeView:
    """Return the caller's checkout for their own project, and the tracked branch for any other."""
    return (await graph.of(project)).view(caller.checkout if project == caller.project else TRACKED)


async def stale_citations(graph: CodeGraph, caller: Caller, entries: Iterable[Entry]) -> dict[str, str]:
    """Describe what became of the cited code, by the id of each entry whose code has changed."""
    citing = [entry for entry in entries if entry.cites]
    views = {id: await project_view(graph, caller, id) for id in {entry.cited_project for entry in citing}}
    return {
        entry.id: "; ".join(changes)
        for entry in citing
        if (changes := changed_sources(views[entry.cited_project], entry.model_dump(include=_FIELDS)))
    }
