"""The knowledge tools that record and search.

In all 13 knowledge tools, the names, arguments and result keys are those of team-knowledge-graph, with additions.
"""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, StringConstraints, model_validator

from teamgraph_contracts.backtests import Backtest
from teamgraph_contracts.checks import AnyPattern, Checks, OnePattern, RuleCheck
from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.names import RepoPath, Text, Title
from teamgraph_contracts.operation import Operation

Confidence = Literal["explicit", "inferred", "ambiguous"]
ConstraintSeverity = Literal["breaking", "warning", "info"]
RuleSeverity = Literal["must", "should", "nice-to-have"]
RuleScope = Literal["global", "product", "feature", "screen"]
RuleType = Literal["design", "platform", "business"]
SourceRole = Literal["founder", "csm", "client", "engineer", "user"]

_CHECKS_HELP = (
    "paths scope each. Keys by kind: "
    "line: forbid (regexes), require (regex a changed file must have), when (only if it gains this regex). "
    "code: language, forbid (ast-grep patterns, as eval($$$)). "
    "import: forbid (packages or path globs). "
    "together: needs (globs that must change too). "
    "frozen: no edits; unless (globs whose change excuses one). "
    "command: forbid (starts of shell commands), instead. "
    "commit: forbid, require (regexes on the message). "
    "run: command (a name in teamgraph.toml's [commands]). "
    "ask: question (for a model; the last resort). "
    "Give bad and good examples: a file's text, a command, a message, or changed paths"
)


Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
"""The name of a product, platform, technology or source, or an id."""
_EMPTY_AS_NONE = BeforeValidator(lambda given: None if given == "" else given)
"""Some models send "" for an argument that they mean to leave out."""
OptionalTerm = Annotated[Term | None, _EMPTY_AS_NONE]
Terms = Annotated[list[Term], Field(max_length=100)]
Detail = Annotated[str, StringConstraints(max_length=100_000)]
Paths = Annotated[list[RepoPath], Field(max_length=20_000)]
ShownCheck = Annotated[RuleCheck, PlainSerializer(RuleCheck.stated)]
"""A check in a reply, where it has only the keys that have a value."""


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
    title: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)] = ""
    type: RuleType = "design"
    severity: RuleSeverity = "must"
    scope: RuleScope = "product"
    patterns: Terms = Field([], description="Topic words")
    paths: Terms = Field([], description="Globs")
    forbid: AnyPattern = Field("", description="Regex no added line may match")
    require: OnePattern = Field("", description="Regex a file's added lines must match")
    checks: Checks = Field([], description=_CHECKS_HELP)
    repeat_of: OptionalTerm = Field(None, description="Id of the known rule that this says again, in any words")
    id: OptionalTerm = Field(None, description="Id of a stored rule, in place of title")

    @model_validator(mode="after")
    def _require_title(self) -> Self:
        if not (self.title or self.id or self.repeat_of):
            raise ValueError("title: required, unless id or repeat_of names a stored rule")
        return self


class Ingest(Request):
    # A rule against keys proves itself on an example with one. Memory redacts the rules once they are proven.
    verbatim = frozenset({"rules"})

    source: OptionalTerm = None
    role: Annotated[SourceRole | None, _EMPTY_AS_NONE] = None
    feedback: Annotated[Text | None, _EMPTY_AS_NONE] = None
    products: Terms = []
    platforms: Terms = []
    rules: Annotated[list[GivenRule], Field(max_length=50)] = []
    amends: OptionalTerm = Field(None, description="A feedback_id: add to it without counting it again")

    @model_validator(mode="after")
    def _require_statement(self) -> Self:
        missing = [name for name in ("source", "role", "feedback") if not getattr(self, name)]
        names_stored_rules = self.rules and all(rule.id for rule in self.rules)
        if missing and not (self.amends or (names_stored_rules and not self.feedback)):
            raise ValueError(
                f"{', '.join(missing)}: required to record what someone said. "
                "To only add checks to a stored rule or to merge it, give its id under rules, and no feedback"
            )
        if not (self.feedback or self.amends) and (self.products or self.platforms):
            raise ValueError("products, platforms: they say where feedback holds, so give them only with feedback")
        return self


class Repeat(Model):
    rule_id: str
    title: str
    repeat_count: int


class LikelyRepeat(Model):
    id: str = ""
    """The rule that this call made."""
    title: str
    """The title that this call gave."""
    repeat_of: str
    existing_title: str


class Preview(Model):
    """What a rule's globs and checks hit in the code that is indexed now, and in the changes that were merged."""

    rule_id: str
    files_selected: int
    files_hit: int
    examples: list[str]
    history: str | None = None
    """How many of the last merged changes it would have blocked, or why that is not known."""
    backtest: Backtest | None = None
    """With at most the latest 10 of those changes."""


class Ingested(Model):
    feedback_id: str
    """Empty if the call only gave checks to stored rules."""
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
        "three times, a CI gate. If a known rule says the same, give its id as repeat_of. Give paths and checks where "
        "they can tell a breach. Without feedback, rules=[{id, checks}] only adds checks to a stored rule, and "
        "rules=[{id, repeat_of}] merges it into another."
    ),
    request=Ingest,
    reply=Ingested,
    toolset="knowledge",
    writes=True,
    timeout_s=60,
)
