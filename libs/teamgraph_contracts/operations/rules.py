"""What only a person may do with team knowledge: administer it and weaken it."""

from functools import partial
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from teamgraph_contracts.checks import Pattern
from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.names import Title
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.operations.knowledge import Detail, Preview, RuleScope, RuleSeverity, Term, Terms
from teamgraph_contracts.operations.knowledge_guarding import TracedRule, Violation


class RuleList(Request):
    everywhere: Annotated[bool, Field(description="Not only the rules of the caller's project")] = False
    retired: Annotated[bool, Field(description="Those that no longer hold, too")] = False
    limit: Annotated[int, Field(ge=1, le=2000)] = 500


class ListedRule(TracedRule):
    level: str
    """`ci-gate`, else the severity."""
    products: list[str]
    open_violations: int
    recurring: bool


class Rules(Model):
    rules: list[ListedRule]
    """Gates first, then by repeat count."""
    total: int


class RuleAction(Request):
    id: Term
    reason: Title


class RuleEdit(RuleAction):
    """Only what is given changes. An empty text or list clears."""

    title: Title | None = None
    detail: Detail | None = None
    severity: RuleSeverity | None = None
    scope: RuleScope | None = None
    products: Terms | None = None
    platforms: Terms | None = None
    patterns: Terms | None = None
    paths: Terms | None = None
    forbid: Pattern | None = None
    require: Pattern | None = None
    gate: Annotated[Literal[True] | None, Field(description="Make it a gate now, whatever its count")] = None


class DeEscalate(RuleAction):
    to: Annotated[RuleSeverity | None, Field(description="Left out, one level down")] = None


class Waive(RuleAction):
    findings: Terms = []
    paths: Annotated[Terms, Field(description="Globs")] = []
    branch: Annotated[str, Field(max_length=255)] = ""

    @model_validator(mode="after")
    def _require_limit(self) -> Self:
        if not (self.findings or self.paths or self.branch):
            raise ValueError("say what to waive: a finding, paths or a branch. To lift the whole rule, retire it")
        return self


class Changed(Model):
    id: str
    summary: str
    preview: Preview | None = None


class ProposalList(Request):
    everywhere: bool = False
    limit: Annotated[int, Field(ge=1, le=1000)] = 200


class ListedProposal(Model):
    id: str
    kind: str
    title: str
    reason: str
    quote: str
    author: str
    repo: str
    time: str


class Proposals(Model):
    proposals: list[ListedProposal]
    """Newest first."""
    total: int


class ProposalSettle(Request):
    id: Term
    confirm: Annotated[bool, Field(description="False drops it, and it is not proposed again")]


class ViolationHistory(Request):
    days: Annotated[int, Field(ge=1, le=1000)] = 90
    everywhere: bool = False


class Day(Model):
    date: str
    violations: int
    resolved: int


class Timeline(Model):
    days: list[Day]
    """Every day, oldest first."""
    latest: list[Violation]


class MappedProduct(Model):
    name: str
    rules: int
    gates: int


class Relation(Model):
    source: str = Field(alias="from")
    to: str
    relationship: str
    detail: str


class ProductMap(Model):
    products: list[MappedProduct]
    relations: list[Relation]


_for_person = partial(Operation, service="memory", access=Access.PERSON, needs_project=False)

RULE_LIST: Operation[RuleList, Rules] = _for_person(
    name="rule_list",
    description="Rules by level and repeat count.",
    request=RuleList,
    reply=Rules,
)

RULE_EDIT: Operation[RuleEdit, Changed] = _for_person(
    name="rule_edit",
    description="Change a rule's wording, reach or check.",
    request=RuleEdit,
    reply=Changed,
    writes=True,
)

RULE_RETIRE: Operation[RuleAction, Changed] = _for_person(
    name="rule_retire",
    description="Take a rule, decision, constraint or waiver out of force. Its history stays.",
    request=RuleAction,
    reply=Changed,
    writes=True,
)

RULE_DEESCALATE: Operation[DeEscalate, Changed] = _for_person(
    name="rule_deescalate",
    description="Lower a rule's level, and its repeat count with it.",
    request=DeEscalate,
    reply=Changed,
    writes=True,
)

RULE_WAIVE: Operation[Waive, Changed] = _for_person(
    name="rule_waive",
    description="Waive a false alarm in this project, on record.",
    request=Waive,
    reply=Changed,
    needs_project=True,
    writes=True,
)

VIOLATION_RESOLVE: Operation[RuleAction, Changed] = _for_person(
    name="violation_resolve",
    description="Resolve a violation or, given a rule's id, all of that rule's.",
    request=RuleAction,
    reply=Changed,
    writes=True,
)

VIOLATION_HISTORY: Operation[ViolationHistory, Timeline] = _for_person(
    name="violation_history",
    description="Violations for each day, and the latest ones.",
    request=ViolationHistory,
    reply=Timeline,
)

PROPOSAL_LIST: Operation[ProposalList, Proposals] = _for_person(
    name="proposal_list",
    description="Inferred knowledge that waits for a person.",
    request=ProposalList,
    reply=Proposals,
)

PROPOSAL_SETTLE: Operation[ProposalSettle, Changed] = _for_person(
    name="proposal_settle",
    description="Confirm or drop a proposal. Confirming a stale, unsure or retired entry vouches for it again.",
    request=ProposalSettle,
    reply=Changed,
    writes=True,
)

PRODUCT_MAP: Operation[NoArguments, ProductMap] = _for_person(
    name="product_map",
    description="Every product, and how they connect.",
    request=NoArguments,
    reply=ProductMap,
)
