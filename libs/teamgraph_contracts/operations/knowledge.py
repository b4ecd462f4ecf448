"""The knowledge tools that record and search.

In all 13 knowledge tools, the names, arguments and result keys are those of team-knowledge-graph, with additions.
"""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from teamgraph_contracts.checks import Pattern
from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.names import RepoPath, Text, Title
from teamgraph_contracts.operation import Operation

Confidence = Literal["explicit", "inferred", "ambiguous"]
ConstraintSeverity = Literal["breaking", "warning", "info"]
RuleSeverity = Literal["must", "should", "nice-to-have"]
RuleScope = Literal["global", "product", "feature", "screen"]
RuleType = Literal["design", "platform", "business"]
SourceRole = Literal["founder", "csm", "client", "engineer", "user"]


Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
"""The name of a product, platform, technology or source, or an id."""
OptionalTerm = Annotated[Term | None, BeforeValidator(lambda given: None if given == "" else given)]
"""Some models send "" for an argument that they mean to leave out."""
Terms = Annotated[list[Term], Field(max_length=100)]
Detail = Annotated[str, StringConstraints(max_length=100_000)]
Paths = Annotated[list[RepoPath], Field(max_length=20_000)]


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


class BusinessRule(Request):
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
    """The title that this call gave."""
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


KNOWLEDGE_DECIDE = Operation(
    name="knowledge_decide",
    service="memory",
    description="Record a decision and why, for the whole team.",
    request=Decide,
    reply=Stored,
    toolset="knowledge",
    writes=True,
)

KNOWLEDGE_CONSTRAINT = Operation(
    name="knowledge_constraint",
    service="memory",
    description="Record something that does not work. Technologies are name@version.",
    request=Constrain,
    reply=Stored,
    toolset="knowledge",
    writes=True,
)

KNOWLEDGE_RULE = Operation(
    name="knowledge_rule",
    service="memory",
    description="Record a business rule.",
    request=BusinessRule,
    reply=Stored,
    toolset="knowledge",
    writes=True,
)

KNOWLEDGE_RELATE = Operation(
    name="knowledge_relate",
    service="memory",
    description="Record how one product connects to another.",
    request=Relate,
    reply=Related,
    toolset="knowledge",
    writes=True,
)

KNOWLEDGE_QUERY = Operation(
    name="knowledge_query",
    service="memory",
    description="Search every repository's decisions, constraints and rules.",
    request=KnowledgeQuery,
    reply=Results,
    toolset="knowledge",
)

KNOWLEDGE_INGEST = Operation(
    name="knowledge_ingest",
    service="memory",
    description=(
        "Record a person's feedback, in their words, and the rules in it. Said twice, a rule is a must; "
        "three times, a CI gate. Give paths and forbid or require where a regex can check it."
    ),
    request=Ingest,
    reply=Ingested,
    toolset="knowledge",
    writes=True,
)
