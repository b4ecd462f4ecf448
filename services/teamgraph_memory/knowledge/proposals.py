"""The safety net. What was said but not saved waits for a person, and until then binds nobody."""

import asyncio
from itertools import islice
from typing import Any

from teamgraph_contracts.operations import rules as api
from teamgraph_contracts.operations.enforcement import Propose, Proposed
from teamgraph_contracts.policy.lanes import SHARED
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.context import Memory
from teamgraph_memory.index.documents import digest
from teamgraph_memory.knowledge.capture import add
from teamgraph_memory.knowledge.citing import code_of, put_citing
from teamgraph_memory.knowledge.feedback import Hearing
from teamgraph_memory.knowledge.inference import inferred
from teamgraph_memory.knowledge.library import Draft
from teamgraph_memory.knowledge.reach import Origin, Reach, stamp
from teamgraph_memory.knowledge.records import ACTIVE, RULE_LABELS, Entry, Feedback, Proposal, Rule
from teamgraph_memory.knowledge.resemblance import paraphrased
from teamgraph_memory.knowledge.wording import title_key
from teamgraph_runtime.routes import Call

_MOST_INFERRED = 100
_MOST_OPEN = 200
"""In one project. A longer list would not be read."""


async def propose(memory: Memory, call: Call, request: Propose) -> Proposed:
    project = await memory.runtime.directory.project(call.caller.project)
    # Every person can read a proposal, so none is drawn from a conversation that is kept to a lane.
    turns = request.turns if call.caller.default_lane == SHARED else []
    given = [*request.proposals, *await asyncio.to_thread(lambda: list(islice(inferred(turns), _MOST_INFERRED)))]

    def record(draft: Draft) -> Proposed:
        known = Reach.of(project).select(draft.all(Entry))
        room = _MOST_OPEN - sum(each.project == project.id and each.status == "open" for each in draft.all(Proposal))
        ids: list[str] = []
        for each in given:
            id = f"proposal-{digest(f'{project.id}/{title_key(each.title)}')[:10]}"
            if len(ids) < room and id not in draft.records and not paraphrased(each.title, known, {}):
                said = each.model_dump(exclude={"kind"})
                draft.put(Proposal(**draft.new("proposal") | {"id": id}, **stamp(project), type=each.kind, **said))
                ids.append(id)
        return Proposed(ids=ids)

    return await memory.library.write(call, record) if given else Proposed(ids=[])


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
