"""What only a person may do with team knowledge: administer it and weaken it."""

from functools import partial
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from teamgraph_contracts.checks import AnyPattern, Checks, OnePattern
from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.names import Title
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.operations.knowledge import Detail, Preview, RuleScope, RuleSeverity, Term, Terms
from teamgraph_contracts.operations.knowledge_guarding import TracedRule, Violation
from teamgraph_contracts.policy.rules import RuleLevel


class RuleList(Request):
    everywhere: Annotated[bool, Field(description="Not only the rules of the caller's project")] = False
    retired: Annotated[bool, Field(description="Those that no longer hold, too")] = False
    limit: Annotated[int, Field(ge=1, le=2000)] = 500
    whole: Annotated[bool, Field(description="With each rule's detail uncut, and its checks' examples")] = False


class ListedRule(TracedRule):
    last_violated: str | None = None
    """A list, unlike a trace, leaves out what is None."""
    level: str
    """`ci-gate`, else the severity."""
    products: list[str]
    open_violations: int
    recurring: bool
    waived: list[str] | None = None
    """The ids of the findings that are waived in the caller's project, on every branch."""
    declared_by: list[str] | None = None
    """The ids of the projects that have it in their `teamgraph.toml`."""


class Rules(Model):
    rules: list[ListedRule]
    """Gates first, then by repeat count."""
    total: int


class RuleAction(Request):
    id: Term
    reason: Title


class RuleAdd(Request):
    # As for `Ingest`.
    verbatim = frozenset({"checks"})

    title: Title
    level: RuleLevel = "must"
    detail: Detail = ""
    paths: Annotated[Terms, Field(description="Globs")] = []
    forbid: AnyPattern = ""
    require: OnePattern = ""
    checks: Checks = []


class RuleEdit(RuleAction):
    """Only what is given changes. An empty text or list clears."""

    verbatim = RuleAdd.verbatim

    title: Title | None = None
    detail: Detail | None = None
    severity: RuleSeverity | None = None
    scope: RuleScope | None = None
    products: Terms | None = None
    platforms: Terms | None = None
    patterns: Terms | None = None
    paths: Terms | None = None
    forbid: AnyPattern | None = None
    require: OnePattern | None = None
    checks: Checks | None = None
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
    paths: list[str] = []
    source: str = ""
    """The file and line, or the pull requests, that it was imported from. Empty for what a session said."""
    repeats: str | None = None
    """The id of the rule that confirming it counts for."""
    repeats_title: str | None = None


class Proposals(Model):
    proposals: list[ListedProposal]
    """Newest first."""
    total: int


class ProposalSettle(Request):
    id: Term
    confirm: Annotated[bool, Field(description="False drops it, and it is not proposed again")]
    separate: Annotated[bool, Field(description="Make it a rule of its own, though it seems to repeat one")] = False


MAX_IMPORTED_RULES = 5000
MAX_REVIEW_COMMENTS = 5000
MAX_COMMENT_CHARS = 400


class WrittenRule(Request):
    """A rule from an instruction file, such as AGENTS.md."""

    title: Title
    detail: Detail = ""
    severity: RuleSeverity = "should"
    paths: Terms = []
    source: Annotated[str, Field(min_length=1, max_length=1100, description="The file and line")]


class ReviewComment(Request):
    """The prose of a reviewer's comment that opened a thread."""

    text: Annotated[str, Field(min_length=1, max_length=MAX_COMMENT_CHARS)]
    pull_request: Annotated[Term, Field(description="Such as `#12` or `!12`")]
    path: Annotated[str, Field(max_length=1024)] = ""
    author: Annotated[str, Field(max_length=200)] = ""


class ProposalImport(Request):
    rules: Annotated[list[WrittenRule], Field(max_length=MAX_IMPORTED_RULES)] = []
    comments: Annotated[list[ReviewComment], Field(max_length=MAX_REVIEW_COMMENTS)] = []
    corrections: Annotated[
        bool, Field(description="Also propose the corrections that recur in the sessions that you shared by import")
    ] = False
    dry_run: bool = False


class ImportedProposals(Model):
    proposals: list[ListedProposal]
    """Those that are new, or that cover more files than before."""
    known: int
    """How many were rules already, or were proposed or dropped before."""
    notices: list[str] = []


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

RULE_ADD: Operation[RuleAdd, Changed] = _for_person(
    name="rule_add",
    description="Make a rule for this project, at any level.",
    request=RuleAdd,
    reply=Changed,
    needs_project=True,
    writes=True,
    timeout_s=60,
)

RULE_EDIT: Operation[RuleEdit, Changed] = _for_person(
    name="rule_edit",
    description="Change a rule's wording, reach or check.",
    request=RuleEdit,
    reply=Changed,
    writes=True,
    timeout_s=60,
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
    description="Waive a false alarm in this project, on record, and take back its violation.",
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

PROPOSAL_IMPORT: Operation[ProposalImport, ImportedProposals] = _for_person(
    name="proposal_import",
    description="Propose the rules of instruction files, and the remarks that recur in review comments.",
    request=ProposalImport,
    reply=ImportedProposals,
    needs_project=True,
    writes=True,
    timeout_s=300,
)

PRODUCT_MAP: Operation[NoArguments, ProductMap] = _for_person(
    name="product_map",
    description="Every product, and how they connect.",
    request=NoArguments,
    reply=ProductMap,
)
