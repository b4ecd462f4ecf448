"""The knowledge tools that report on a change's impact, on flaws in the knowledge, and on its health."""

from typing import Annotated, Literal

from pydantic import Field

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.names import Text
from teamgraph_contracts.operation import Operation
from teamgraph_contracts.operations.knowledge import OptionalTerm, Term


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


class ImpactReport(Model):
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


class LintReport(Model):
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


KNOWLEDGE_IMPACT = Operation(
    name="knowledge_impact",
    service="memory",
    description="The products and rules that a change may affect.",
    request=Impact,
    reply=ImpactReport,
    toolset="knowledge",
)


KNOWLEDGE_LINT = Operation(
    name="knowledge_lint",
    service="memory",
    description="Find stale, orphaned, ambiguous, duplicate or contradictory knowledge. fix marks the stale.",
    request=Lint,
    reply=LintReport,
    toolset="knowledge",
    writes=True,
)


KNOWLEDGE_HEALTH = Operation(
    name="knowledge_health",
    service="memory",
    description="Counts, top violations and feedback that still recurs.",
    request=HealthCall,
    reply=Health,
    toolset="knowledge",
)
