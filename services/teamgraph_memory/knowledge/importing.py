"""Takes in the records of a team-knowledge-graph database, in the forms of both its code and its sample data."""

from collections import Counter
from datetime import date
from typing import Any

from pydantic import ValidationError

from teamgraph_contracts.operations import knowledge_import as api
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import canonical_origin
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.library import Draft, now
from teamgraph_memory.knowledge.products import RELATIONSHIPS
from teamgraph_memory.knowledge.reach import distinct
from teamgraph_memory.knowledge.records import (
    ACTIVE,
    CONSTRAINT,
    DECISION,
    EVERYWHERE,
    PRODUCT,
    RULE_LABELS,
    SUPERSEDED,
    Entry,
    Feedback,
    Record,
    Rule,
    Violation,
    product,
)
from teamgraph_memory.store.port import Edge
from teamgraph_runtime.routes import Call

_OF_ENTRY = ("title", "detail", "reasoning", "status", "confidence", "severity")
_OF_RULE = (
    *("scope", "enforcement", "repeat_count", "domain", "platforms", "patterns"),
    *("source_name", "source_role", "last_violated"),
)
_OF_VIOLATION = ("detected_by", "repo", "product", "platform", "resolved")


async def import_records(memory: Memory, call: Call, request: api.Import) -> api.Imported:
    products = list((await memory.library.read()).products())
    related = {(edge.source, edge.type, edge.target) for edge in await memory.store.edges(products, "out")}

    def record(draft: Draft) -> api.Imported:
        added: Counter[str] = Counter()
        present, skipped = 0, []
        for given in request.records:
            try:
                is_new = _add_product(draft, given, related) if given.label == PRODUCT else _add(draft, given)
            except Invalid as error:
                name = next(filter(None, map(given.props.get, ("id", "title", "name"))), "without an id")
                skipped.append(f"{given.label} {str(name)[:80]}: {error.message}")
            else:
                added[given.label] += is_new
                present += not is_new
        return api.Imported(added=+added, present=present, skipped=skipped)

    return await memory.library.write(call, record)


def _add_product(draft: Draft, given: api.Record, related: set[tuple[str, str, str]]) -> bool:
    if not (name := given.props.get("name")):
        raise Invalid("it has no name")
    source = product(str(name))
    draft.link([], [source])
    for link in given.links:
        target = product(str(link.other.get("name", "")))
        is_relation = link.type in RELATIONSHIPS and link.label == PRODUCT and not link.incoming
        if is_relation and target.props["name"] and (source.id, link.type, target.id) not in related:
            props = {name: str(link.props[name]) for name in ("relationship", "detail", "date") if link.props.get(name)}
            draft.link([Edge(source.id, link.type, target.id, props)], [target])
    return source.id not in draft.nodes


def _add(draft: Draft, given: api.Record) -> bool:
    try:
        record = _record(draft, given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Invalid(f"{problem['loc'][0]}: {problem['msg'].lower()}") from None
    if record.id in draft.nodes:
        raise Invalid("its id is taken")
    if known := draft.records.get(record.id):
        if (known.label, known.time) != (record.label, record.time):
            raise Invalid("another record has its id")
        return False
    draft.put(record)
    return True


def _record(draft: Draft, given: api.Record) -> Record:
    props = {name: value for name, value in given.props.items() if value not in (None, "")}
    repo_url = canonical_origin(_first(given, "DISCOVERED_IN", "url"))
    fields: dict[str, Any] = {
        "id": props.get("id"),
        "label": given.label,
        "author": props.get("createdBy", "import"),
        "time": _time(props.get("date")),
        "repo": _first(given, "DISCOVERED_IN", "name"),
        "repo_url": repo_url,
    }
    if given.label == "Feedback":
        said = {"source": "source_name", "role": "source_role", "feedback": "raw_text"}
        fields |= {name: props.get(name) or props.get(other, "unknown") for name, other in said.items()}
        return Feedback(**fields, rules=_rules(draft, _others(given, "GENERATED", "id")))
    if given.label == "Violation":
        if not (rules := _rules(draft, [*_others(given, "VIOLATES", "id"), str(props.get("rule_id"))])):
            raise Invalid("it belongs to no rule")
        return Violation(**fields | _picked(props, _OF_VIOLATION), rule_id=rules[0])
    if given.label in (DECISION, CONSTRAINT):
        return Entry(**fields | _picked(props, _OF_ENTRY) | _ties(given, repo_url))
    if given.label in RULE_LABELS.values():
        return Rule(**fields | _picked(props, (*_OF_ENTRY, *_OF_RULE)) | _ties(given, repo_url))
    raise Invalid("team-knowledge-graph has no such label")


def _ties(given: api.Record, repo_url: str) -> dict[str, Any]:
    ends = [(link.label, link.other) for link in given.links if not link.incoming]
    products = distinct(str(end["name"]) for label, end in ends if label == PRODUCT and end.get("name"))
    technologies = [end for label, end in ends if label == "Technology" and end.get("name")]
    successor = _first(given, "SUPERSEDES", "id", incoming=True)
    status = SUPERSEDED if successor else given.props.get("status") or ACTIVE
    return {
        "products": products,
        # That system showed an entry everywhere. One that names no place at all stays so.
        "holds_in": [repo_url] if repo_url else [] if products else [EVERYWHERE],
        "technologies": distinct(f"{end['name']}@{end.get('version') or 'unknown'}" for end in technologies),
        "files": _others(given, "TOUCHES", "path"),
        "resembles": _others(given, "RELATED_TO", "id"),
        "supersedes": _first(given, "SUPERSEDES", "id"),
        "superseded_by": successor,
        "status": status,
        "valid_until": "" if status == ACTIVE else now(),
    }


def _others(given: api.Record, type: str, key: str, *, incoming: bool = False) -> list[str]:
    links = (link for link in given.links if (link.type, link.incoming) == (type, incoming))
    return [str(link.other[key]) for link in links if link.other.get(key)]


def _first(given: api.Record, type: str, key: str, *, incoming: bool = False) -> str:
    return "".join(_others(given, type, key, incoming=incoming)[:1])


def _rules(draft: Draft, ids: list[str]) -> list[str]:
    return [id for id in ids if isinstance(draft.records.get(id), Rule)]


def _picked(props: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: props[name] for name in names if name in props}


def _time(written: object) -> str:
    try:
        return f"{date.fromisoformat(str(written)[:10])}T00:00:00+00:00" if written else ""
    except ValueError:
        raise Invalid(f"its date, {str(written)[:40]!r}, is not YYYY-MM-DD") from None
