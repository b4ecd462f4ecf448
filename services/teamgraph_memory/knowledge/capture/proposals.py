"""Proposals: what was said or written, but not saved as knowledge. None is enforced until a person confirms it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from teamgraph_contracts.operations import enforcement
from teamgraph_contracts.operations import rules as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import Conflict
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.knowledge.capture.decisions import add_entry
from teamgraph_memory.knowledge.capture.deduplication import RuleDeduplicator
from teamgraph_memory.knowledge.capture.repeats import Context, is_saved, repeated_rule
from teamgraph_memory.knowledge.model.citations import put_with_citations
from teamgraph_memory.knowledge.model.escalation import widen
from teamgraph_memory.knowledge.model.records import ACTIVE, RULE_LABELS, Entry, Feedback, Proposal, Rule
from teamgraph_memory.knowledge.model.repository import Knowledge, UnitOfWork
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, Origin, repo_fields
from teamgraph_memory.knowledge.model.similarity import paraphrases
from teamgraph_memory.knowledge.model.titles import title_key
from teamgraph_memory.persistence.ids import digest

_MAX_OPEN_PER_PROJECT = 200
"""Of those from sessions. A longer list would not be read."""


def propose(
    uow: UnitOfWork,
    project: Project,
    session: str,
    candidates: Sequence[enforcement.Proposal],
    contexts: Mapping[str, Context] | None = None,
) -> enforcement.Proposed:
    """Store the candidates that were not proposed before, and that are new or repeat a rule.

    `contexts` has, by title, the context of each correction that a person typed. Only those can count as a repeat.
    """
    known = KnowledgeScope.of(project).select(uow.all(Entry))
    rules = [each for each in known if isinstance(each, Rule) and each.is_active]
    earlier = [each for each in uow.all(Proposal) if each.project == project.id]
    room = _MAX_OPEN_PER_PROJECT - sum(1 for each in earlier if each.status == "open" and not each.source)
    # A stored proposal's id may come from a coarser key, so titles are compared too.
    earlier_titles = {title_key(each.title) for each in earlier}
    # A turn is read again at its session's end and in every fork, so the same words count once.
    earlier_quotes = {title_key(each.quote) for each in earlier}
    ids: list[str] = []
    for each in candidates:
        fields = each.model_dump(exclude={"kind"}) | {"type": each.kind, "session": session}
        context = (contexts or {}).get(each.title)
        if context and (rule := repeated_rule(each.title, rules, context.cosines)):
            id = proposal_id(project, f"{rule.id} {each.quote}")
            fields["repeats"] = rule.id
            was_dropped = any(old.id == proposal_id(project, each.title) and old.status == "dropped" for old in earlier)
            is_new = not (was_dropped or title_key(each.quote) in earlier_quotes or is_saved(uow, rule, each, context))
        else:
            id = proposal_id(project, each.title)
            is_new = title_key(each.title) not in earlier_titles and not paraphrases(each.title, known, {})
        if is_new and id not in uow.records and len(ids) < room:
            ids.append(uow.put(new_proposal(uow, project, id, fields)).id)
    return enforcement.Proposed(ids=ids)


def proposal_id(project: Project, title: str) -> str:
    return f"proposal-{digest(f'{project.id}/{title_key(title)}')[:10]}"


def new_proposal(uow: UnitOfWork, project: Project, id: str, fields: Mapping[str, Any]) -> Proposal:
    return Proposal(**uow.new("proposal") | repo_fields(project) | {**fields, "id": id})


def list_open(knowledge: Knowledge, project_id: str, request: api.ProposalList) -> api.Proposals:
    found = [
        each
        for each in reversed(knowledge.all(Proposal))
        if each.status == "open" and (request.everywhere or project_id in ("", each.project))
    ]
    return api.Proposals(proposals=listed(knowledge, found[: request.limit]), total=len(found))


def listed(knowledge: Knowledge, proposals: Iterable[Proposal]) -> list[api.ListedProposal]:
    shown = []
    for each in proposals:
        rule = _rule_to_count_for(knowledge, each)
        repeats = {"repeats": rule and rule.id, "repeats_title": rule and rule.title}
        shown.append(api.ListedProposal(**each.model_dump() | repeats, kind=each.type))
    return shown


def drop(uow: UnitOfWork, id: str) -> api.Changed:
    # Its id alone keeps it from being proposed again.
    uow.put(_open_proposal(uow, id).replace(status="dropped", title="-", reason="", quote=""))
    return api.Changed(id=id, summary=f"Dropped {id}. It will not be proposed again.")


def confirm(uow: UnitOfWork, origin: Origin, code: CodeView, request: api.ProposalSettle) -> api.Changed:
    proposal = uow.put(_open_proposal(uow, request.id).replace(status="confirmed"))
    fields = {"title": proposal.title, "detail": proposal.reason}
    if proposal.type != "rule":
        fields["severity"] = "warning" if proposal.type == "constraint" else ""
        entry = add_entry(uow, origin, code, proposal.type.title(), origin.scope_fields([]) | fields)
        return api.Changed(id=entry.id, summary=f"Confirmed as {entry.id}, {proposal.title!r}.")
    person = uow.caller.name
    fields |= {"label": RULE_LABELS["design"], "source_name": person, "source_role": "engineer"}
    # A repository's files speak for that repository, and their globs mean nothing in the others of its product.
    scope = origin.scope_fields([]) if proposal.source else origin.rule_scope_fields([])
    mention = Rule(**uow.new("rule") | scope | fields, severity=proposal.severity, paths=proposal.paths)
    repeated = None if request.separate else _rule_to_count_for(uow, proposal)
    rule = _add_rule(RuleDeduplicator(uow, origin, code), proposal, mention, repeated)
    words = ": ".join(filter(None, [proposal.source, proposal.quote or proposal.title]))
    feedback = {"source": person, "role": "engineer", "feedback": words}
    uow.put(Feedback(**uow.new("feedback") | repo_fields(origin.project) | feedback, rules=[rule.id]))
    if rule.id == mention.id or proposal.source:
        return api.Changed(id=rule.id, summary=f"Confirmed as {rule.id}, {proposal.title!r}.")
    summary = f"Counted for {rule.id}, {rule.title!r}: {rule.level}, count {rule.repeat_count}."
    return api.Changed(id=rule.id, summary=summary)


def _add_rule(deduplicator: RuleDeduplicator, proposal: Proposal, mention: Rule, repeated: Rule | None) -> Rule:
    if repeated:
        return deduplicator.add(mention.replace(title=repeated.title), {})
    same_title = deduplicator.with_title(mention.title)
    if not (proposal.source and same_title):
        return deduplicator.add(mention, {})
    # To stand in another file, or in another repository's copy of it, is not to be said again.
    widened = widen(same_title, mention)
    # Without its globs, a gate or a check would reach files that nobody chose for it.
    covers_all = not (mention.paths or widened.has_check or widened.is_gate or widened.declared_in)
    return deduplicator.uow.put(widened.replace(paths=[]) if covers_all else widened)


def _rule_to_count_for(knowledge: Knowledge, proposal: Proposal) -> Rule | None:
    """Return the rule that a session's proposal repeats. That rule may be newer than the proposal."""
    if proposal.type != "rule" or proposal.source:
        return None
    if isinstance(rule := knowledge.records.get(proposal.repeats), Rule) and rule.is_active:
        return rule
    rules = [each for each in knowledge.active_rules() if each.project == proposal.project]
    return repeated_rule(proposal.title, rules, {})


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
