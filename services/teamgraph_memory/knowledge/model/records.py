"""The stored records. Labels, properties and relationships are team-knowledge-graph's, so that its queries work.

A record holds all of its facts as properties. Its edges follow from them, for search and for Neo4j Browser.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import AliasChoices, BeforeValidator, Field

from teamgraph_contracts.checks import RuleCheck
from teamgraph_contracts.models import Model
from teamgraph_memory.knowledge.model.titles import title_key
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Edge, Node, Properties

DECISION, CONSTRAINT, BUSINESS_RULE = "Decision", "Constraint", "Rule"
RULE_LABELS = {"design": "DesignRule", "platform": "PlatformRule", "business": BUSINESS_RULE}
PRODUCT = "Product"
RELATES_TO = "RELATES_TO"
PRODUCT_RELATIONSHIPS = (RELATES_TO, "DEPENDS_ON", "COMMUNICATES_WITH")
"""The last two come only from an import."""
ACTIVE, STALE, SUPERSEDED, RETIRED = "active", "stale", "superseded", "retired"
GATE, AUTOMATED = "ci-gate", "automated"
EVERYWHERE = "*"
"""In `holds_in`: every repository."""
CHECK_FIELDS = ("paths", "forbid", "require", "checks")
CONTENT_KINDS = ("line", "code", "import")
"""The kinds of check that judge a file's text with no model."""
_UNMARKED_TRUNCATION_AT = 20
"""A violation without `is_truncated` was cut off at this many findings."""


class Link(NamedTuple):
    edge: Edge
    shared: Node | None = None
    """A product, technology, person or repository at one end. Records share it, and the first one creates it."""


class Record(Model):
    id: str
    label: str
    author: str = ""
    time: str = ""
    repo: str = ""
    """The name of the repository where it was recorded."""
    repo_url: str = ""
    project: str = ""

    @property
    def date(self) -> str:
        return self.time[:10]

    def properties(self) -> dict[str, Any]:
        props = self.model_dump(exclude={"id", "label"}) | {"date": self.date, "createdBy": self.author}
        return {name: value for name, value in props.items() if value != ""}

    def links(self) -> Iterator[Link]:
        yield from ()

    def _to_shared(self, relationship: str, shared: Iterable[Node]) -> Iterator[Link]:
        return (Link(Edge(self.id, relationship, node.id), node) for node in shared)

    def _to_records(self, relationship: str, ids: Iterable[str]) -> Iterator[Link]:
        return (Link(Edge(self.id, relationship, id)) for id in ids if id)

    def _to_repo(self) -> Iterator[Link]:
        repo = _shared_node("Repo", self.repo_url, {"url": self.repo_url, "name": self.repo})
        return self._to_shared("DISCOVERED_IN", [repo] if self.repo_url else [])


class Entry(Record):
    """A decision or a constraint. It is also the base class of a rule."""

    title: str
    detail: str = Field("", validation_alias=AliasChoices("detail", "reasoning"))
    status: str = ACTIVE
    confidence: str = "explicit"
    severity: str = ""
    products: list[str] = []
    holds_in: list[str] = []
    """The repositories where it applies, whatever their products. Each is a project's id or an imported URL."""
    technologies: list[str] = []
    files: list[str] = []
    resembles: list[str] = []
    supersedes: str = ""
    superseded_by: str = ""
    valid_until: str = ""
    """When it stopped applying. From then on, search finds it only as history."""
    cites: list[str] = []
    cited_digests: list[str] = []
    cited_project: str = ""

    @property
    def kind(self) -> Literal["decision", "constraint", "rule"]:
        return "decision" if self.label == DECISION else "constraint" if self.label == CONSTRAINT else "rule"

    @property
    def is_active(self) -> bool:
        return self.status == ACTIVE

    @property
    def is_global(self) -> bool:
        return False

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.detail}".strip()

    @property
    def topics(self) -> list[str]:
        return self.technologies

    def properties(self) -> dict[str, Any]:
        props = super().properties() | {"kind": self.kind, "text": self.text, "tags": self.topics or None}
        if self.label == DECISION:
            props["reasoning"] = props.pop("detail", None)
        return props

    def links(self) -> Iterator[Link]:
        yield from self._to_repo()
        yield from self._to_shared(
            "AFFECTS" if self.label == DECISION else "APPLIES_TO", map(product_node, self.products)
        )
        # team-knowledge-graph's code writes GOVERNS, and its documented queries read APPLIES_TO.
        for relationship in ("USES",) if self.label == DECISION else ("GOVERNS", "APPLIES_TO"):
            yield from self._to_shared(relationship, map(_technology_node, self.technologies))
        yield from self._to_records("SUPERSEDES", [self.supersedes])
        yield from self._to_records("RELATED_TO", self.resembles)


EntryT = TypeVar("EntryT", bound=Entry)


def _load_check(stored: object) -> object:
    # It is not validated again: a stricter release must still be able to read what an earlier one accepted.
    return RuleCheck.model_construct(**json.loads(stored)) if isinstance(stored, str) else stored


class Checkable(Record):
    """A record with globs and checks."""

    paths: list[str] = []
    forbid: str = ""
    require: str = ""
    checks: list[Annotated[RuleCheck, BeforeValidator(_load_check)]] = []

    @property
    def has_check(self) -> bool:
        return bool(self.forbid or self.require or self.checks)

    def check_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in CHECK_FIELDS}

    def properties(self) -> dict[str, Any]:
        # A property cannot hold objects, so each check is JSON text.
        checks = [json.dumps(check.stated(), ensure_ascii=False) for check in self.checks]
        return super().properties() | {"checks": checks or None}


class Rule(Entry, Checkable):
    severity: str = "should"
    scope: str = "product"
    enforcement: str = AUTOMATED
    repeat_count: int = 1
    domain: str = ""
    platforms: list[str] = []
    patterns: list[str] = []
    """Topic words, not regular expressions."""
    source_name: str = ""
    source_role: str = ""
    last_violated: str = ""
    aliases: list[str] = []
    """Other titles under which it is recognised."""
    declared_in: str = ""
    """The id of the project whose `teamgraph.toml` is the truth of this rule."""
    declared_as: str = ""
    """Its key under `[rules]` there."""

    @property
    def is_global(self) -> bool:
        return self.scope == "global"

    @property
    def is_gate(self) -> bool:
        return self.enforcement == GATE

    @property
    def is_repeated(self) -> bool:
        return self.repeat_count > 1

    @property
    def level(self) -> str:
        return GATE if self.is_gate else self.severity

    @property
    def asked_by(self) -> str:
        return self.source_name or self.author

    @property
    def topics(self) -> list[str]:
        return [*self.patterns, self.domain] if self.domain else self.patterns

    def has_title(self, title: str) -> bool:
        return title_key(title) in map(title_key, (self.title, *self.aliases))


class Feedback(Record):
    label: str = "Feedback"
    source: str
    role: str
    feedback: str
    rules: list[str] = []

    def properties(self) -> dict[str, Any]:
        # As with GOVERNS, the code and the documented queries use different names.
        return super().properties() | {"source_name": self.source, "source_role": self.role, "raw_text": self.feedback}

    def links(self) -> Iterator[Link]:
        person = _shared_node("Person", self.source, {"name": self.source, "role": self.role})
        yield Link(Edge(person.id, "GAVE", self.id), person)
        yield from self._to_repo()
        yield from self._to_records("GENERATED", self.rules)


class RuleRecord(Record):
    """A record about one rule."""

    rule_id: str = ""

    def links(self) -> Iterator[Link]:
        return self._to_records("VIOLATES" if isinstance(self, Violation) else "CONCERNS", [self.rule_id])


class Violation(RuleRecord):
    label: str = "Violation"
    detected_by: str = ""
    product: str = ""
    platform: str = ""
    resolved: bool = False
    places: list[str] = []
    findings: list[str] = []
    branch: str = ""
    commits: list[str] = []
    is_truncated: bool | None = None
    """Whether the change had more findings than are listed."""

    @property
    def lists_every_finding(self) -> bool:
        return len(self.findings) < _UNMARKED_TRUNCATION_AT if self.is_truncated is None else not self.is_truncated


class HistoryEvent(RuleRecord):
    """One event in the history of a rule, decision or constraint."""

    label: str = "RuleChange"
    action: str
    detail: str = ""
    reason: str = ""


class Waiver(RuleRecord):
    """Exempts, in its project, the findings that match every one of its non-empty fields."""

    label: str = "Waiver"
    findings: list[str] = []
    paths: list[str] = []
    branch: str = ""


class Declaration(RuleRecord, Checkable):
    """A rule as the `teamgraph.toml` of one project states it."""

    label: str = "Declaration"
    name: str
    title: str
    level: str
    detail: str = ""
    waived: list[str] = []

    def applied_to(self, rule: Rule) -> Rule:
        return rule.replace(
            **self.check_fields(),
            **level_fields(self.level),
            title=self.title,
            detail=self.detail,
            declared_in=self.project,
            declared_as=self.name,
        )


class Offer(RuleRecord, Checkable):
    """A check that an agent wrote for a gate without one. It would let changes through, so it waits for a person."""

    label: str = "CheckOffer"

    def applied_to(self, rule: Rule) -> Rule:
        return rule.replace(**self.check_fields())


class Proposal(Record):
    """A statement from a session, a file or reviews. It has no `kind` or `text`, so search does not find it."""

    label: str = "Proposal"
    type: Literal["decision", "constraint", "rule"]
    title: str
    reason: str = ""
    quote: str = ""
    session: str = ""
    status: Literal["open", "confirmed", "dropped"] = "open"
    severity: str = "should"
    paths: list[str] = []
    source: str = ""
    """Where it was imported from. It is empty for what a session said."""
    comments: list[str] = []
    """Digests of the review comments behind it, by which a later export's group is recognised under any title."""
    repeats: str = ""
    """The id of the rule that it seemed to repeat when it was said."""


_CLASSES: dict[str, type[Record]] = {
    **dict.fromkeys((DECISION, CONSTRAINT), Entry),
    **dict.fromkeys(RULE_LABELS.values(), Rule),
    **{
        each.model_fields["label"].default: each
        for each in (Feedback, Violation, HistoryEvent, Waiver, Declaration, Offer, Proposal)
    },
}


def from_node(node: Node) -> Record | None:
    """Return the record that a node stores, or None for a shared or bookkeeping node."""
    if node.label not in _CLASSES:
        return None
    return _CLASSES[node.label].model_validate({**node.props, "id": node.id, "label": node.label})


def level_fields(level: str) -> dict[str, Any]:
    """Return the fields that put a rule at `ci-gate` or at a severity."""
    return {"severity": "must", "enforcement": GATE} if level == GATE else {"severity": level, "enforcement": AUTOMATED}


def declaration_id(project_id: str, rule_id: str) -> str:
    return f"declaration-{digest(f'{project_id}/{rule_id}')[:16]}"


def product_node(name: str) -> Node:
    return _shared_node(PRODUCT, name, {"name": name})


def with_version(technology: str) -> str:
    """Return `name@version`. A leading `@` belongs to the name, as in `@scope/package`."""
    name, _, version = technology.rpartition("@")
    return f"{name}@{version or 'unknown'}" if name else f"{technology}@unknown"


def _technology_node(technology: str) -> Node:
    name, _, version = technology.rpartition("@")
    return _shared_node("Technology", technology, {"name": name, "version": version})


def _shared_node(label: str, identity: str, props: Properties) -> Node:
    return Node(f"{label.lower()}-{digest(identity.casefold())[:16]}", label, props)
