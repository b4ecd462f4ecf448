"""Checks that agents write for gates without one.

Such a gate stops every change that it covers, and with a check it stops only what the check finds. So an agent's
check would weaken it, and waits until a person confirms it.
"""

from teamgraph_contracts.operations import rules as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import Conflict
from teamgraph_memory.knowledge.model.escalation import EDITED
from teamgraph_memory.knowledge.model.records import Offer, Rule
from teamgraph_memory.knowledge.model.repository import Knowledge, UnitOfWork
from teamgraph_memory.knowledge.model.scope import repo_fields
from teamgraph_memory.knowledge.model.views import describe_changes, describe_values


def open_offer(knowledge: Knowledge, rule: Rule) -> Offer | None:
    """Return the offer for a rule, unless the rule has got a check or has ended since."""
    offers = [each for each in knowledge.all(Offer) if each.rule_id == rule.id]
    return offers[-1] if offers and rule.is_active and not rule.has_check else None


def put_offer(uow: UnitOfWork, wanted: Rule, project: Project) -> Offer:
    """Store a rule's wanted globs and checks in place of an earlier offer, whose id then confirms nothing."""
    for earlier in uow.by_rule(Offer)[wanted.id]:
        if earlier.check_fields() == wanted.check_fields():
            return earlier
        uow.delete(earlier.id)
    return uow.put(Offer(**uow.new("offer"), **repo_fields(project), **wanted.check_fields(), rule_id=wanted.id))


def list_offers(knowledge: Knowledge, project_id: str) -> list[api.ListedProposal]:
    """Return the open offers of a project, or of all for an empty id, as proposals, newest first."""
    listed = []
    for offer in reversed(knowledge.all(Offer)):
        rule = knowledge.get(Rule, offer.rule_id)
        if project_id in ("", offer.project) and open_offer(knowledge, rule):
            listed.append(
                api.ListedProposal(
                    **offer.model_dump(include={"id", "author", "repo", "time"}),
                    kind="check",
                    title=f"For the gate {rule.id}, {rule.title!r}: {describe_values(offer.check_fields())}",
                    reason="The gate would then block only what this finds, and ask for no trailer.",
                    quote="",
                )
            )
    return listed


def settle_offer(uow: UnitOfWork, request: api.ProposalSettle) -> api.Changed:
    offer = uow.get(Offer, request.id)
    rule = uow.get(Rule, offer.rule_id)
    uow.delete(offer.id)
    if not request.confirm:
        return api.Changed(id=offer.id, summary=f"Dropped {offer.id}. {rule.id} stays as it is.")
    if rule.has_check or not rule.is_active:
        raise Conflict(f"{rule.id} has changed since {offer.id} was written. See `teamgraph rules show {rule.id}`.")
    changes = {name: value for name, value in offer.check_fields().items() if value != getattr(rule, name)}
    detail = describe_changes(rule, changes)
    uow.add_history(uow.put(offer.applied_to(rule)), EDITED, detail, f"Confirmed the check that {offer.author} wrote")
    return api.Changed(id=rule.id, summary=f"Edited {rule.id}. {detail}.")
