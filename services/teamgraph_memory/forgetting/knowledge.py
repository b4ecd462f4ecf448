"""What is removed from the organisation's knowledge when a session or a project is forgotten."""

from teamgraph_contracts.models import Empty
from teamgraph_contracts.operation import ReplyT
from teamgraph_memory.knowledge.model.records import (
    Declaration,
    Entry,
    Feedback,
    Proposal,
    Rule,
    RuleRecord,
    Violation,
    Waiver,
)
from teamgraph_memory.knowledge.model.repository import KnowledgeRepository, UnitOfWork
from teamgraph_memory.persistence.writes import RECEIPT
from teamgraph_memory.store.port import ORGANISATION, Commit
from teamgraph_runtime.routes import Call


async def forget_proposals(repository: KnowledgeRepository, call: Call, session: str, reply: ReplyT) -> ReplyT:
    """Remove the open proposals that quote a session, as the last step of the call that has this reply."""

    def change(uow: UnitOfWork) -> ReplyT:
        for each in uow.all(Proposal):
            if (each.project, each.session, each.status) == (call.caller.project, session, "open"):
                uow.delete(each.id)
        return reply

    return await repository.write(call, change)


async def forget_project_knowledge(repository: KnowledgeRepository, call: Call, project: str) -> None:
    """Remove the records that belong to the project alone. What applies elsewhere too stays."""
    entries = {entry.id for entry in (await repository.read()).all(Entry) if _applies_only_in(entry, project)}
    # The receipt of a write repeats its reply, titles included.
    receipts = await repository.store.find(ORGANISATION, RECEIPT)
    if revealing := [each.id for each in receipts if any(id in each.props["reply"] for id in entries)]:
        await repository.store.commit(Commit(ORGANISATION, delete_nodes=revealing))

    def change(uow: UnitOfWork) -> Empty:
        repo_ids = _linked_repo_ids(uow)
        for record in list(uow.records.values()):
            is_own = record.project == project
            if (
                record.id in entries
                or (isinstance(record, RuleRecord) and record.rule_id in entries)
                or (is_own and isinstance(record, Violation | Waiver | Declaration | Proposal))
                or (is_own and isinstance(record, Feedback) and entries.issuperset(record.rules))
            ):
                uow.delete(record.id)
            elif isinstance(record, Rule) and record.declared_in == project:
                uow.put(record.replace(declared_in="", declared_as=""))
        for id in repo_ids - _linked_repo_ids(uow):
            uow.delete(id)
        return Empty()

    await repository.write(call, change)


def _linked_repo_ids(uow: UnitOfWork) -> set[str]:
    links = (link for record in uow.records.values() for link in record.links())
    return {link.shared.id for link in links if link.shared and link.shared.label == "Repo"}


def _applies_only_in(entry: Entry, project: str) -> bool:
    return entry.holds_in == [project] and not (entry.is_global or entry.products or entry.technologies)
