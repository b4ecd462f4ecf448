"""What goes from the organisation's knowledge when a project is forgotten. What holds elsewhere too, stays."""

from teamgraph_contracts.models import Empty
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.library import Draft
from teamgraph_memory.knowledge.receipts import RECEIPT
from teamgraph_memory.knowledge.records import Entry, Feedback, OnRule, Proposal, Violation, Waiver
from teamgraph_memory.store.port import ORGANISATION, Commit
from teamgraph_runtime.routes import Call


async def forget_knowledge(memory: Memory, call: Call, project: str) -> None:
    knowledge = await memory.library.read()
    entries = {entry.id for entry in knowledge.all(Entry) if _holds_only_in(entry, project)}
    # The receipt of a write repeats its reply, titles included.
    receipts = await memory.store.find(ORGANISATION, RECEIPT)
    if telling := [each.id for each in receipts if any(id in each.props["reply"] for id in entries)]:
        await memory.store.commit(Commit(ORGANISATION, delete_nodes=telling))

    def decide(draft: Draft) -> Empty:
        repositories = _repositories(draft)
        for record in list(draft.records.values()):
            is_its_own = record.project == project
            if (
                record.id in entries
                or (isinstance(record, OnRule) and record.rule_id in entries)
                or (is_its_own and isinstance(record, Violation | Waiver | Proposal))
                or (is_its_own and isinstance(record, Feedback) and entries.issuperset(record.rules))
            ):
                draft.delete(record)
        for id in repositories - _repositories(draft):
            draft.delete_named(id)
        return Empty()

    await memory.library.write(call, decide)


def _repositories(draft: Draft) -> set[str]:
    """The ids of those that a record was made in."""
    links = (link for record in draft.records.values() for link in record.links())
    return {link.named.id for link in links if link.named and link.named.label == "Repo"}


def _holds_only_in(entry: Entry, project: str) -> bool:
    return entry.holds_in == [project] and not (entry.is_global or entry.products or entry.technologies)
