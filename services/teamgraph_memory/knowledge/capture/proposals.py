"""Proposals: what a session said but did not save. None is enforced until a person confirms it."""

from collections.abc import Sequence

from teamgraph_contracts.operations import enforcement
from teamgraph_contracts.operations import rules as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import Conflict
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.knowledge.capture.decisions import add_entry
from teamgraph_memory.knowledge.capture.deduplication import RuleDeduplicator
from teamgraph_memory.knowledge.model.citations import put_with_citations
from teamgraph_memory.knowledge.model.records import ACTIVE, RULE_LABELS, Entry, Feedback, Proposal, Rule
from teamgraph_memory.knowledge.model.repository import Knowledge, UnitOfWork
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, Origin, repo_fields
from teamgraph_memory.knowledge.model.similarity import paraphrases
from teamgraph_memory.knowledge.model.titles import title_key
from teamgraph_memory.persistence.ids import digest

_MAX_OPEN_PER_PROJECT = 200
"""A longer list would not be read."""


def propose(
    uow: UnitOfWork, project: Project, session: str, candidates: Sequence[enforcement.Proposal]
) -> enforcement.Proposed:
    """Store the candidates that are neither known already nor were proposed before."""
    known = KnowledgeScope.of(project).select(uow.all(Entry))
    earlier = [each for each in uow.all(Proposal) if each.project == project.id]
    room = _MAX_OPEN_PER_PROJECT - sum(1 for each in earlier if each.status == "open")
    # A stored proposal's id may come from a coarser key, so titles are compared too.
    earlier_titles = {title_key(each.title) for each in earlier}
    ids: list[str] = []
    for each in candidates:
        id = f"proposal-{digest(f'{project.id}/{title_key(each.title)}')[:10]}"
        is_new = id not in uow.records and title_key(each.title) not in earlier_titles
        if len(ids) < room and is_new and not paraphrases(each.title, known, {}):
            fields = each.model_dump(exclude={"kind"}) | {"id": id, "type": each.kind, "session": session}
            ids.append(uow.put(Proposal(**uow.new("proposal") | repo_fields(project) | fields)).id)
    return enforcement.Proposed(ids=ids)


def list_open(knowledge: Knowledge, project_id: str, request: api.ProposalList) -> api.Proposals:
    found = [
        api.ListedProposal(**each.model_dump(), kind=each.type)
        for each in reversed(knowledge.all(Proposal))
        if each.status == "open" and (request.everywhere or project_id in ("", each.project))
    ]
    return api.Proposals(proposals=found[: request.limit], total=len(found))


def drop(uow: UnitOfWork, id: str) -> api.Changed:
    # Its id alone keeps it from being proposed again.
    uow.put(_open_proposal(uow, id).replace(status="dropped", title="-", reason="", quote=""))
    return api.Changed(id=id, summary=f"Dropped {id}. It will not be proposed again.")


def confirm(uow: UnitOfWork, origin: Origin, code: CodeView, id: str) -> api.Changed:
    proposal = uow.put(_open_proposal(uow, id).replace(status="confirmed"))
    fields = {"title": proposal.title, "detail": proposal.reason}
    if proposal.type == "rule":
        person = uow.caller.name
        fields |= {"label": RULE_LABELS["design"], "source_name": person, "source_role": "engineer"}
        mention = Rule(**uow.new("rule") | origin.rule_scope_fields([]) | fields)
        entry_id = RuleDeduplicator(uow, origin, code).add(mention, {}).id
        feedback = {"source": person, "role": "engineer", "feedback": proposal.quote or proposal.title}
        uow.put(Feedback(**uow.new("feedback") | repo_fields(origin.project) | feedback, rules=[entry_id]))
    else:
        fields["severity"] = "warning" if proposal.type == "constraint" else ""
        entry_id = add_entry(uow, origin, code, proposal.type.title(), origin.scope_fields([]) | fields).id
    return api.Changed(id=entry_id, summary=f"Confirmed as {entry_id}, {proposal.title!r}.")


def reconfirm_entry(uow: UnitOfWork, code: CodeView, id: str) -> api.Changed:
    """Make a stale, unsure or retired entry active and explicit, citing the code as it is today."""
    entry = uow.get(Entry, id)
    if entry.superseded_by:
        raise Conflict(f"{id} is superseded by {entry.superseded_by}.")
    put_with_citations(uow, entry.replace(status=ACTIVE, valid_until="", confidence="explicit"), code)
    uow.add_history(entry, "confirmed")
    return api.Changed(id=id, summary=f"{id}, {entry.title!r}, holds as of today.")


def _open_proposal(uow: UnitOfWork, id: str) -> Proposal:
    proposal = uow.get(Proposal, id)
    if proposal.status != "open":
        raise Conflict(f"{id} was {proposal.status} already.")
    return proposal
