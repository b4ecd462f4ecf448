"""A person confirms or drops what the safety net proposed."""

from typing import Any

from teamgraph_contracts.operations import rules as api
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.capture import add
from teamgraph_memory.knowledge.citing import code_of, put_citing
from teamgraph_memory.knowledge.hearing import Hearing
from teamgraph_memory.knowledge.library import Draft
from teamgraph_memory.knowledge.reach import Origin, stamp
from teamgraph_memory.knowledge.records import ACTIVE, RULE_LABELS, Entry, Feedback, Proposal, Rule
from teamgraph_runtime.routes import Call


async def list_open(memory: Memory, call: Call, request: api.ProposalList) -> api.Proposals:
    everywhere = request.everywhere or not call.caller.project
    found = [
        api.ListedProposal(**each.model_dump(), kind=each.type)
        for each in reversed((await memory.library.read()).all(Proposal))
        if each.status == "open" and (everywhere or each.project == call.caller.project)
    ]
    return api.Proposals(proposals=found[: request.limit], total=len(found))


async def settle(memory: Memory, call: Call, request: api.Settle) -> api.Changed:
    knowledge = await memory.library.read()
    if isinstance(entry := knowledge.records.get(request.id), Entry):
        if not request.confirm:
            raise Invalid(f"{entry.id} is a {entry.kind}, not a proposal. To end it, retire it.")
        code = await code_of(memory, call.caller, entry.cited_project or entry.project or call.caller.project)
        return await memory.library.write(call, lambda draft: _vouch(draft, draft.get(Entry, request.id), code))
    proposal = knowledge.get(Proposal, request.id)
    if not request.confirm:
        return await memory.library.write(call, lambda draft: _drop(draft, request.id))
    origin = await Origin.of(memory, proposal.project)
    code = await code_of(memory, call.caller, proposal.project)
    return await memory.library.write(call, lambda draft: _confirm(draft, request.id, origin, code))


def _open(draft: Draft, id: str) -> Proposal:
    proposal = draft.get(Proposal, id)
    if proposal.status != "open":
        raise Conflict(f"{id} was {proposal.status} already.")
    return proposal


def _drop(draft: Draft, id: str) -> api.Changed:
    # Its id alone keeps it from being proposed again.
    draft.put(_open(draft, id).replace(status="dropped", title="-", reason="", quote=""))
    return api.Changed(id=id, summary=f"Dropped {id}. It will not be proposed again.")


def _confirm(draft: Draft, id: str, origin: Origin, code: CodeView) -> api.Changed:
    proposal = draft.put(_open(draft, id).replace(status="confirmed"))
    fields: dict[str, Any] = draft.new(proposal.type) | {"title": proposal.title, "detail": proposal.reason}
    if proposal.type == "rule":
        person = draft.caller.name
        fields |= origin.placed(origin.rule_products([])) | {"source_name": person, "source_role": "engineer"}
        entry_id = Hearing(draft, origin, code).hear(Rule(**fields, label=RULE_LABELS["design"]), {}).id
        said = {"source": person, "role": "engineer", "feedback": proposal.quote or proposal.title}
        draft.put(Feedback(**draft.new("feedback") | stamp(origin.project) | said, rules=[entry_id]))
    else:
        fields |= origin.placed([]) | {"severity": "warning" if proposal.type == "constraint" else ""}
        entry_id = add(draft, Entry(**fields, label=proposal.type.title()), origin, code).id
    return api.Changed(id=entry_id, summary=f"Confirmed as {entry_id}, {proposal.title!r}.")


def _vouch(draft: Draft, entry: Entry, code: CodeView) -> api.Changed:
    if entry.superseded_by:
        raise Conflict(f"{entry.id} is superseded by {entry.superseded_by}.")
    put_citing(draft, entry.replace(status=ACTIVE, valid_until="", confidence="explicit"), code)
    draft.note(entry, "confirmed")
    return api.Changed(id=entry.id, summary=f"{entry.id}, {entry.title!r}, holds as of today.")
