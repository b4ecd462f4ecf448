"""The 13 knowledge tools. Their names, arguments and result keys are those of team-knowledge-graph, with additions."""

import json
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.names import RepoPath, Text, Title
from teamgraph_contracts.operation import Operation
from teamgraph_core.redaction import redact

Confidence = Literal["explicit", "inferred", "ambiguous"]
ConstraintSeverity = Literal["breaking", "warning", "info"]
RuleSeverity = Literal["must", "should", "nice-to-have"]
RuleScope = Literal["global", "product", "feature", "screen"]
RuleType = Literal["design", "platform", "business"]
SourceRole = Literal["founder", "csm", "client", "engineer", "user"]
Detector = Literal["ci", "review", "repeated-feedback", "guard"]


def _without_secret(pattern: str) -> str:
    # Redacting a pattern would silently change what it matches.
    if redact(pattern) != pattern:
        raise ValueError("holds what looks like a secret. Describe its shape instead, as in `ghp_[A-Za-z0-9]{36}`")
    return pattern


Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
"""The name of a product, platform, technology or source, or an id."""
OptionalTerm = Annotated[Term | None, BeforeValidator(lambda given: None if given == "" else given)]
"""Some models send "" for an argument that they mean to leave out."""
Terms = Annotated[list[Term], Field(max_length=100)]
Detail = Annotated[str, StringConstraints(max_length=100_000)]
Paths = Annotated[list[RepoPath], Field(max_length=20_000)]
Pattern = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_without_secret)]


class Decide(Request):
    title: Title
    reasoning: Text
    products: Terms = []
    files: Annotated[list[RepoPath], Field(max_length=500)] = []
    technologies: Terms = []
    supersedes: str | None = None
    confidence: Confidence = "explicit"


class Constrain(Request):
    title: Title
    severity: ConstraintSeverity
    detail: Detail = ""
    technologies: Terms = []
    products: Terms = []
    confidence: Confidence = "explicit"


class StateRule(Request):
    title: Title
    domain: Term
    detail: Detail = ""
    products: Terms = []
    confidence: Confidence = "explicit"


class Stored(Model):
    id: str
    stored: bool = True
    notices: list[str] | None = None


class Relate(Request):
    source: Term = Field(alias="from")
    to: Term
    relationship: Title
    detail: Detail = ""


class Related(Model):
    stored: bool = True
    replaced: str | None = None
    """The relationship that the two products had until now."""


class KnowledgeQuery(Request):
    query: Text
    type: Literal["decision", "constraint", "rule", "all"] = "all"
    product: OptionalTerm = None
    limit: Annotated[int, Field(ge=1, le=100)] = 10


class Result(Model):
    type: str
    id: str
    title: str
    detail: str
    products: list[str]
    date: str
    related: list[str]
    author: str
    status: str | None = None
    """Left out for `active`."""
    superseded_by: str | None = None
    stale: str | None = None
    """What became of the code that it cites, if that has changed or gone."""


class Results(Model):
    results: list[Result]
    notices: list[str] | None = None


class GivenRule(Request):
    title: Title
    type: RuleType
    severity: RuleSeverity = "must"
    scope: RuleScope = "product"
    patterns: Terms = Field([], description="Topic words")
    paths: Terms = Field([], description="Globs")
    forbid: Pattern = Field("", description="Regex no added line may match")
    require: Pattern = Field("", description="Regex a file's added lines must match")
    repeat_of: OptionalTerm = Field(None, description="Rule id")


class Ingest(Request):
    source: Term
    role: SourceRole
    feedback: Text
    products: Terms = []
    platforms: Terms = []
    rules: Annotated[list[GivenRule], Field(max_length=50)] = []
    amends: OptionalTerm = Field(None, description="A feedback_id: add to it without counting it again")


class Repeat(Model):
    rule_id: str
    title: str
    repeat_count: int


class LikelyRepeat(Model):
    title: str
    """As given in this call."""
    repeat_of: str
    existing_title: str


class Preview(Model):
    """What a rule's globs and pattern hit in the code that is indexed now."""

    rule_id: str
    files_selected: int
    files_hit: int
    examples: list[str]


class Ingested(Model):
    feedback_id: str
    rules_created: int
    rules_repeated: int
    rule_ids: list[str]
    repeat_details: list[Repeat]
    needs_decomposition: bool
    likely_repeats: list[LikelyRepeat] | None = None
    previews: list[Preview] | None = None
    notices: list[str] | None = None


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


class Guarded(Model):
    rules: list[Rule]
    repeated_warnings: list[Rule]
    total: int
    left_out: int | None = None
    """Rules that hold here but do not seem to bear on this work. Never a gate."""
    notices: list[str] | None = None


class Reviewed(Model):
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
    def _names_rule(self) -> Self:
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

    def to_wire(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

    def to_json(self) -> bytes:
        return json.dumps(self.to_wire(), ensure_ascii=False, separators=(",", ":")).encode()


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


class Traced(Model):
    shows_nulls = True

    rule: TracedRule
    origin: list[Origin]
    violation_count: int
    violations: list[Violation]
    products: list[str]
    history: list[Change]


class Impact(Request):
    change: Text
    product: Term
    platform: OptionalTerm = None
    hops: Annotated[int, Field(ge=1, le=20)] = 4


class ConnectedProduct(Model):
    name: str
    relationship: str
    detail: str
    hops: int
    via: str
    """The product at the relationship's other end."""
    direction: Literal["from", "to"]
    """Which end of the relationship this product is."""


class RuleAtRisk(Model):
    id: str
    title: str
    severity: str
    repeat_count: int
    enforcement: str


class Impacted(Model):
    directly_affected: str
    connected_products: list[ConnectedProduct]
    rules_at_risk: list[RuleAtRisk]
    left_out: int | None = None


class Lint(Request):
    fix: bool = False


class Issue(Model):
    type: Literal["stale", "orphan", "contradiction", "ambiguous", "duplicate"]
    severity: Literal["error", "warning", "info"]
    message: str
    node_id: str = Field(alias="nodeId")
    node_title: str = Field(alias="nodeTitle")


class Linted(Model):
    issues: list[Issue]
    fixed: int
    healthy: bool
    left_out: int | None = None


class HealthCall(Request):
    scope: Literal["repo", "global"] = "repo"


class Counts(Model):
    decisions: int
    constraints: int
    rules: int
    """Business rules alone."""
    products: int
    relationships: int


class Recent(Model):
    type: str
    title: str
    date: str


class Compliance(Model):
    total_rules: int
    violated_this_month: int


class TopViolation(Model):
    rule_title: str
    violation_count: int
    last_violated: str
    source_name: str


class FounderFeedback(Model):
    total: int
    still_recurring: int


class Health(Model):
    repo: str
    scope: str
    counts: Counts
    recent: list[Recent]
    compliance: Compliance
    top_violations: list[TopViolation]
    founder_repeat_feedback: FounderFeedback


_tool = partial(Operation, service="memory", toolset="knowledge")

KNOWLEDGE_DECIDE: Operation[Decide, Stored] = _tool(
    name="knowledge_decide",
    description="Record a decision and why, for the whole team.",
    request=Decide,
    reply=Stored,
    writes=True,
)

KNOWLEDGE_CONSTRAINT: Operation[Constrain, Stored] = _tool(
    name="knowledge_constraint",
    description="Record something that does not work. Technologies are name@version.",
    request=Constrain,
    reply=Stored,
    writes=True,
)

KNOWLEDGE_RULE: Operation[StateRule, Stored] = _tool(
    name="knowledge_rule",
    description="Record a business rule.",
    request=StateRule,
    reply=Stored,
    writes=True,
)

KNOWLEDGE_RELATE: Operation[Relate, Related] = _tool(
    name="knowledge_relate",
    description="Record how one product connects to another.",
    request=Relate,
    reply=Related,
    writes=True,
)

KNOWLEDGE_QUERY: Operation[KnowledgeQuery, Results] = _tool(
    name="knowledge_query",
    description="Search every repository's decisions, constraints and rules.",
    request=KnowledgeQuery,
    reply=Results,
)

KNOWLEDGE_INGEST: Operation[Ingest, Ingested] = _tool(
    name="knowledge_ingest",
    description=(
        "Record a person's feedback, in their words, and the rules in it. Said twice, a rule is a must; "
        "three times, a CI gate. Give paths and forbid or require where a regex can check it."
    ),
    request=Ingest,
    reply=Ingested,
    writes=True,
)

KNOWLEDGE_GUARD: Operation[Guard, Guarded] = _tool(
    name="knowledge_guard",
    description="Before building: the rules that apply to the work described.",
    request=Guard,
    reply=Guarded,
)

KNOWLEDGE_REVIEW: Operation[Review, Reviewed] = _tool(
    name="knowledge_review",
    description="Before a pull request: the rules and CI gates that apply to the change.",
    request=Review,
    reply=Reviewed,
)

KNOWLEDGE_VIOLATIONS: Operation[ViolationsCall, ViolationsReply] = _tool(
    name="knowledge_violations",
    description="Record that a rule was broken, which escalates it, or list violations.",
    request=ViolationsCall,
    reply=ViolationsReply,
    writes=True,
)

KNOWLEDGE_TRACE: Operation[Trace, Traced] = _tool(
    name="knowledge_trace",
    description="Why a rule exists: who asked, its violations and history.",
    request=Trace,
    reply=Traced,
)

KNOWLEDGE_IMPACT: Operation[Impact, Impacted] = _tool(
    name="knowledge_impact",
    description="The products and rules that a change may affect.",
    request=Impact,
    reply=Impacted,
)

KNOWLEDGE_LINT: Operation[Lint, Linted] = _tool(
    name="knowledge_lint",
    description="Find stale, orphaned, ambiguous, duplicate or contradictory knowledge. fix marks the stale.",
    request=Lint,
    reply=Linted,
    writes=True,
)

KNOWLEDGE_HEALTH: Operation[HealthCall, Health] = _tool(
    name="knowledge_health",
    description="Counts, top violations and feedback that still recurs.",
    request=HealthCall,
    reply=Health,
)
