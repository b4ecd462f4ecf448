"""Knowledge that names code remembers the state of that code, and says when it has changed."""

from collections.abc import Iterable

from teamgraph_contracts.caller import Caller
from teamgraph_memory.code.citations import changed_sources, cite
from teamgraph_memory.code.outlines import TRACKED
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.library import Draft
from teamgraph_memory.knowledge.reach import EntryT
from teamgraph_memory.knowledge.records import Entry
from teamgraph_memory.store.port import Edge

_FIELDS = {"cites", "cited_digests", "cited_project"}


def put_citing(draft: Draft, entry: EntryT, code: CodeView) -> EntryT:
    """Put an entry that vouches for the code as it is now."""
    citations = cite(code, entry.id, text=entry.text, names=entry.files)
    touched = set(filter(None, map(code.file_id, entry.files)))
    draft.link(Edge(entry.id, "TOUCHES", file) for file in touched)
    draft.link(edge for edge in citations.edges if edge.target not in touched)
    fields = {name: citations.props[name] or Entry.model_fields[name].default for name in _FIELDS}
    return draft.put(entry.replace(**fields))


async def code_of(memory: Memory, caller: Caller, project: str) -> CodeView:
    """The caller's own view of their project, and the tracked branch of any other."""
    return (await memory.code.of(project)).view(caller.checkout if project == caller.project else TRACKED)


async def changed_code(memory: Memory, caller: Caller, entries: Iterable[Entry]) -> dict[str, str]:
    """What became of the cited code, by the id of each entry whose code is no longer as it was."""
    citing = [entry for entry in entries if entry.cites]
    views = {project: await code_of(memory, caller, project) for project in {each.cited_project for each in citing}}
    changes = (
        (each.id, changed_sources(views[each.cited_project], each.model_dump(include=_FIELDS))) for each in citing
    )
    return {id: "; ".join(phrases) for id, phrases in changes if phrases}
