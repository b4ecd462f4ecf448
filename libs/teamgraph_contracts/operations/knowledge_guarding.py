"""The knowledge tools that say which rules apply to some work, and give a rule's history."""

from typing import Any, Literal, Self

from pydantic import model_validator

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.names import Text
from teamgraph_contracts.operation import Operation
from teamgraph_contracts.operations.knowledge import OptionalTerm, Paths, ShownCheck, Term, Terms

Detector = Literal["ci", "review", "repeated-feedback", "guard"]


class Review(Request):
    description: Text
    products: Terms = []
    platforms: Terms = []
    files_changed: Paths = []


class Guard(Review):
    patterns: Terms = []


class Rule(Model):
    type: str
    id: str
    title: str
    severity: str
    scope: str
    platforms: list[str]
    patterns: list[str]
    source_name: str
    repeat_count: int
    enforcement: str
    detail: str | None = None
    paths: list[str] | None = None
    forbid: str | None = None
    require: str | None = None
    checks: list[ShownCheck] | None = None
    name: str | None = None
    """Its key under `[rules]`, if this project's `teamgraph.toml` declares it."""


class GuardReport(Model):
    rules: list[Rule]
    repeated_warnings: list[Rule]
    total: int
    left_out: int | None = None
    """How many rules are in scope but seem unrelated to this work. A gate is never left out."""
    notices: list[str] | None = None


class ReviewReport(Model):
    applicable_rules: list[Rule]
    total_applicable: int
    ci_gates: list[Rule]
    left_out: int | None = None
    notices: list[str] | None = None


class ViolationsCall(Request):
    action: Literal["record", "query"]
    rule_id: OptionalTerm = None
    repo: OptionalTerm = None
    product: OptionalTerm = None
    platform: OptionalTerm = None
    detected_by: Detector | None = None
    scope: Literal["repo", "product", "global"] | None = None

    @model_validator(mode="after")
    def _require_rule_id(self) -> Self:
        if self.action == "record" and not self.rule_id:
            raise ValueError("rule_id: required to record a violation. knowledge_guard gives the ids")
        return self


class Violation(Model):
    id: str
    rule_id: str
    rule_title: str
    repo: str
    product: str
    platform: str
    detected_by: str
    date: str
    resolved: bool
    places: list[str]
    """Each as `path:line`, where a check found it."""


class ViolationsReply(Model):
    """Each action has its own keys, and `escalated_to` is there even when null."""

    violation_id: str | None = None
    new_repeat_count: int | None = None
    escalated_to: str | None = None
    violations: list[Violation] | None = None
    total: int | None = None
    notices: list[str] | None = None

    def to_wire(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

    def to_json(self) -> bytes:
        return self.model_dump_json(exclude_unset=True).encode()


class Trace(Request):
    rule_id: Term


class TracedRule(Rule):
    last_violated: str | None
    date: str
    status: str
    author: str


class Origin(Model):
    feedback_id: str
    source_name: str
    source_role: str
    raw_text: str
    date: str
    repo: str


class Change(Model):
    """An escalation, an edit, a waiver, or a gate being addressed."""

    action: str
    detail: str
    reason: str
    author: str
    time: str


class Offer(Model):
    """A check that an agent wrote for a gate without one. It holds once a person confirms its id."""

    id: str
    author: str
    paths: list[str]
    forbid: str
    require: str
    checks: list[ShownCheck]


class TraceReport(Model):
    shows_nulls = True

    rule: TracedRule
    origin: list[Origin]
    violation_count: int
    violations: list[Violation]
    products: list[str]
    history: list[Change]
    offer: Offer | None = None


KNOWLEDGE_GUARD = Operation(
    name="knowledge_guard",
    service="memory",
    description="Before building: the rules that apply to the work described.",
    request=Guard,
    reply=GuardReport,
    toolset="knowledge",
)


KNOWLEDGE_REVIEW = Operation(
    name="knowledge_review",
    service="memory",
    description="Before a pull request: the rules and CI gates that apply to the change.",
    request=Review,
    reply=ReviewReport,
    toolset="knowledge",
)


KNOWLEDGE_VIOLATIONS = Operation(
    name="knowledge_violations",
    service="memory",
    description="Record that a rule was broken, which escalates it, or list violations.",
    request=ViolationsCall,
    reply=ViolationsReply,
    toolset="knowledge",
    writes=True,
)


KNOWLEDGE_TRACE = Operation(
    name="knowledge_trace",
    service="memory",
    description="Why a rule exists: who asked, its violations and history.",
    request=Trace,
    reply=TraceReport,
    toolset="knowledge",
)
