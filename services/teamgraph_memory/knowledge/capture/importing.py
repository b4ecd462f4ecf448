"""Imports the records of a team-knowledge-graph database, whether its code or its sample data wrote them."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import Any

from pydantic import ValidationError

from teamgraph_contracts.operations import knowledge_import as api
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import canonical_origin
from teamgraph_memory.knowledge.model.records import (
    ACTIVE,
    CONSTRAINT,
    DECISION,
    EVERYWHERE,
    PRODUCT,
    PRODUCT_RELATIONSHIPS,
    RULE_LABELS,
    SUPERSEDED,
    Entry,
    Feedback,
    Record,
    Rule,
    Violation,
    product_node,
)
from teamgraph_memory.knowledge.model.repository import UnitOfWork, now
from teamgraph_memory.knowledge.model.scope import distinct
from teamgraph_memory.store.port import Edge

_ENTRY_FIELDS = ("title", "detail", "reasoning", "status", "confidence", "severity")
_RULE_FIELDS = (
    *("scope", "enforcement", "repeat_count", "domain", "platforms", "patterns"),
    *("source_name", "source_role", "last_violated"),
)
_VIOLATION_FIELDS = ("detected_by", "repo", "product", "platform", "resolved")


def import_records(uow: UnitOfWork, request: api.Import, relations: Iterable[Edge]) -> api.Imported:
    """Add the records that are new. `relations` are the edges between products that are stored already."""
    related = {(edge.source, edge.type, edge.target) for edge in relations}
    added: Counter[str] = Counter()
    present, skipped = 0, []
    for given in request.records:
        try:
            is_new = _add_product(uow, given, related) if given.label == PRODUCT else _add_record(uow, given)
        except Invalid as error:
            name = next(filter(None, map(given.props.get, ("id", "title", "name"))), "without an id")
            skipped.append(f"{given.label} {str(name)[:80]}: {error.message}")
            continue
        if is_new:
            added[given.label] += 1
        else:
            present += 1
    return api.Imported(added=added, present=present, skipped=skipped)


def _add_product(uow: UnitOfWork, given: api.Record, related: set[tuple[str, str, str]]) -> bool:
    if not (name := given.props.get("name")):
        raise Invalid("it has no name")
    source = product_node(str(name))
    uow.link([], [source])
    for link in given.links:
        target = product_node(str(link.other.get("name", "")))
        is_relation = link.type in PRODUCT_RELATIONSHIPS and link.label == PRODUCT and not link.incoming
        if is_relation and target.props["name"] and (source.id, link.type, target.id) not in related:
            props = {name: str(link.props[name]) for name in ("relationship", "detail", "date") if link.props.get(name)}
            uow.link([Edge(source.id, link.type, target.id, props)], [target])
    return source.id not in uow.nodes


def _add_record(uow: UnitOfWork, given: api.Record) -> bool:
    try:
        record = _to_record(uow, given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Invalid(f"{problem['loc'][0]}: {problem['msg'].lower()}") from None
    if record.id in uow.nodes:
        raise Invalid("its id is taken")
    if known := uow.records.get(record.id):
        if (known.label, known.time) != (record.label, record.time):
            raise Invalid("another record has its id")
        return False
    uow.put(record)
    return True


def _to_record(uow: UnitOfWork, given: api.Record) -> Record:
    props = {name: value for name, value in given.props.items() if value not in (None, "")}
    repo_url = canonical_origin(_first_linked(given, "DISCOVERED_IN", "url"))
    fields: dict[str, Any] = {
        "id": props.get("id"),
        "label": given.label,
        "author": props.get("createdBy", "import"),
        "time": _parse_date(props.get("date")),
        "repo": _first_linked(given, "DISCOVERED_IN", "name"),
        "repo_url": repo_url,
    }
    if given.label == "Feedback":
        aliases = {"source": "source_name", "role": "source_role", "feedback": "raw_text"}
        fields |= {name: props.get(name) or props.get(other, "unknown") for name, other in aliases.items()}
        return Feedback(**fields, rules=_known_rule_ids(uow, _linked(given, "GENERATED", "id")))
    if given.label == "Violation":
        if not (rules := _known_rule_ids(uow, [*_linked(given, "VIOLATES", "id"), str(props.get("rule_id"))])):
            raise Invalid("it belongs to no rule")
        return Violation(**fields | _pick(props, _VIOLATION_FIELDS), rule_id=rules[0])
    if given.label in (DECISION, CONSTRAINT):
        return Entry(**fields | _pick(props, _ENTRY_FIELDS) | _fields_from_links(given, repo_url))
    if given.label in RULE_LABELS.values():
        return Rule(**fields | _pick(props, (*_ENTRY_FIELDS, *_RULE_FIELDS)) | _fields_from_links(given, repo_url))
    raise Invalid("team-knowledge-graph has no such label")


def _fields_from_links(given: api.Record, repo_url: str) -> dict[str, Any]:
    ends = [(link.label, link.other) for link in given.links if not link.incoming]
    products = distinct(str(end["name"]) for label, end in ends if label == PRODUCT and end.get("name"))
    technologies = [end for label, end in ends if label == "Technology" and end.get("name")]
    successor = _first_linked(given, "SUPERSEDES", "id", incoming=True)
    status = SUPERSEDED if successor else given.props.get("status") or ACTIVE
    return {
        "products": products,
        # team-knowledge-graph showed every entry everywhere, so one with no repository or product stays global.
        "holds_in": [repo_url] if repo_url else [] if products else [EVERYWHERE],
        "technologies": distinct(f"{end['name']}@{end.get('version') or 'unknown'}" for end in technologies),
        "files": _linked(given, "TOUCHES", "path"),
        "resembles": _linked(given, "RELATED_TO", "id"),
        "supersedes": _first_linked(given, "SUPERSEDES", "id"),
        "superseded_by": successor,
        "status": status,
        "valid_until": "" if status == ACTIVE else now(),
    }


def _linked(given: api.Record, type: str, key: str, *, incoming: bool = False) -> list[str]:
    links = (link for link in given.links if (link.type, link.incoming) == (type, incoming))
    return [str(link.other[key]) for link in links if link.other.get(key)]


def _first_linked(given: api.Record, type: str, key: str, *, incoming: bool = False) -> str:
    return next(iter(_linked(given, type, key, incoming=incoming)), "")


def _known_rule_ids(uow: UnitOfWork, ids: list[str]) -> list[str]:
    return [id for id in ids if isinstance(uow.records.get(id), Rule)]


def _pick(props: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: props[name] for name in names if name in props}


def _parse_date(value: object) -> str:
    try:
        return f"{date.fromisoformat(str(value)[:10])}T00:00:00+00:00" if value else ""
    except ValueError:
        raise Invalid(f"its date, {str(value)[:40]!r}, is not YYYY-MM-DD") from None
