"""Records decisions, constraints and the relationships between products."""

from collections.abc import Iterable
from typing import Any

from teamgraph_contracts.operations import knowledge as api
from teamgraph_contracts.operations.enforcement import Verdict
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.knowledge.model import records
from teamgraph_memory.knowledge.model.citations import put_with_citations
from teamgraph_memory.knowledge.model.records import CONSTRAINT, DECISION, RELATES_TO, SUPERSEDED, Entry
from teamgraph_memory.knowledge.model.repository import UnitOfWork, now
from teamgraph_memory.knowledge.model.scope import KnowledgeScope, Origin, distinct
from teamgraph_memory.knowledge.model.similarity import contradiction_notices, paraphrases
from teamgraph_memory.store.port import Edge


def record_decision(uow: UnitOfWork, origin: Origin, code: CodeView, request: api.Decide) -> api.Stored:
    fields = {"detail": request.reasoning, "files": request.files, "supersedes": request.supersedes or ""}
    return add_entry(uow, origin, code, DECISION, _common_fields(origin, request) | fields)


def record_constraint(uow: UnitOfWork, origin: Origin, code: CodeView, request: api.Constrain) -> api.Stored:
    fields = {"detail": request.detail, "severity": request.severity}
    return add_entry(uow, origin, code, CONSTRAINT, _common_fields(origin, request) | fields)


def record_verdict(uow: UnitOfWork, origin: Origin, code: CodeView, request: Verdict) -> api.Stored:
    reasoning = [
        request.reasoning,
        f"Decided by {request.decided_by} in debate {request.debate}.",
        *(f"Dissent from {each.agent}: {each.position}" for each in request.dissent),
    ]
    fields = {"detail": "\n".join(reasoning), "files": request.files, "author": request.decided_by}
    return add_entry(uow, origin, code, DECISION, origin.scope_fields([]) | {"title": request.title.strip()} | fields)


def add_entry(uow: UnitOfWork, origin: Origin, code: CodeView, label: str, fields: dict[str, Any]) -> api.Stored:
    """Put a new decision or constraint, and say what it repeats or contradicts."""
    entry = Entry(**uow.new(label.lower()) | fields, label=label)
    if entry.supersedes:
        _supersede(uow, entry)
    peers = [each for each in KnowledgeScope.of(origin.project).select(uow.active_entries()) if each.label == label]
    similar = paraphrases(entry.title, peers, {})
    put_with_citations(uow, entry.replace(resembles=[each.id for each in similar]), code)
    notices = [
        *origin.notices(entry.products),
        *contradiction_notices(entry.title, peers),
        *(f"It resembles {each.id}, {each.title!r}." for each in similar),
    ]
    return api.Stored(id=entry.id, notices=notices or None)


def relate_products(uow: UnitOfWork, request: api.Relate, stored: Iterable[Edge]) -> api.Related:
    source, target = records.product_node(request.source), records.product_node(request.to)
    if source.id == target.id:
        raise Invalid("from and to name the same product. Give the two products that connect.")
    relationships = {(edge.source, edge.type, edge.target): edge.props.get("relationship") for edge in stored}
    replaced = relationships.get((source.id, RELATES_TO, target.id))
    props = request.model_dump(include={"relationship", "detail"}) | {"date": now()[:10], "author": uow.caller.name}
    uow.link([Edge(source.id, RELATES_TO, target.id, props)], [source, target])
    return api.Related(replaced=None if replaced == request.relationship else replaced)


def _common_fields(origin: Origin, request: api.Decide | api.Constrain) -> dict[str, Any]:
    return origin.scope_fields(request.products) | {
        "title": request.title.strip(),
        "confidence": request.confidence,
        "technologies": distinct(map(records.with_version, request.technologies)),
    }


def _supersede(uow: UnitOfWork, successor: Entry) -> None:
    earlier = uow.get(Entry, successor.supersedes)
    if earlier.label != DECISION:
        raise Invalid(f"{earlier.id} is a {earlier.kind}, which only a person can end, with `teamgraph rules retire`.")
    if earlier.superseded_by:
        raise Conflict(f"{earlier.id} is already superseded by {earlier.superseded_by}. Supersede that one.")
    uow.put(earlier.replace(status=SUPERSEDED, superseded_by=successor.id, valid_until=successor.time))
