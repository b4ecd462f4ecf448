"""Team knowledge as hooks, CI and other services use it. None needs a toolset: rules bind every role."""

from typing import Annotated, Literal

from pydantic import Field

from teamgraph_contracts.checks import CheckKind
from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.names import RepoPath, Text, Title
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.operations.knowledge import Detail, Paths, ShownCheck, Stored, Term
from teamgraph_contracts.operations.search import KnownIds

MAX_DIFF_CHARS = 3_000_000
MAX_COMMITS = 1000

TokenBudget = Annotated[int, Field(ge=100, le=100_000, description="Tokens. Only gates may exceed it")]


class KnowledgeBriefingRequest(Request):
    budget: TokenBudget = 800
    exclude: KnownIds = []


class Section(Model):
    heading: str
    entries: list[str]
    """One line each, starting with a dash."""


class KnowledgeBriefing(Model):
    sections: list[Section]
    """Gates first. If anything was left out, the last entry says how much."""
    ids: list[str]
    """In the order of the entries."""
    omitted: int
    change_labels: list[str] | None = None
    """The labels in the entries that say what became of cited code. They are only as current as the index."""


KNOWLEDGE_BRIEFING = Operation(
    name="knowledge_briefing",
    service="memory",
    description="What a session in this repository should know at its start, within a budget.",
    request=KnowledgeBriefingRequest,
    reply=KnowledgeBriefing,
)


class AtPaths(Request):
    paths: Paths
    exclude: KnownIds = []
    budget: TokenBudget = 400


KNOWLEDGE_AT_PATHS = Operation(
    name="knowledge_at_paths",
    service="memory",
    description="The rules whose globs select these files, and the decisions and constraints that cite them.",
    request=AtPaths,
    reply=KnowledgeBriefing,
)


class RuleWaiver(Model):
    """Exempts the findings that match every one of its non-empty fields."""

    findings: list[str] = []
    paths: list[str] = []
    branch: str = ""


class EnforcedRule(Model):
    """What it takes to hold a change against one rule."""

    id: str
    name: str = ""
    """Its key under `[rules]`, if it is kept in `teamgraph.toml`."""
    title: str
    gate: bool
    asked_by: str = ""
    repeat_count: int = 1
    paths: list[str] = []
    forbid: str = ""
    require: str = ""
    checks: list[ShownCheck] = []
    waivers: list[RuleWaiver] = []


class EnforcedRules(Model):
    rules: list[EnforcedRule]
    """Gates first."""
    commands: dict[str, str]
    """The `[commands]` of the policy in force."""
    command_timeout_s: int


KNOWLEDGE_ENFORCED = Operation(
    name="knowledge_enforced",
    service="memory",
    description="This project's gates and its rules that have a check, for checking a change where the checkout is.",
    request=NoArguments,
    reply=EnforcedRules,
    access=Access.CI,
)

FindingKind = Literal["forbidden", "missing", "failed", "unaddressed", "unchecked"]
"""The change has what a check forbids; lacks what it requires; fails its command; does not address a gate that has
no check; or could not be checked."""


class Breach(Request):
    """One place where a check is broken, or could not run."""

    id: Term
    """The same for the same line of the same file, wherever it moves. A waiver names it."""
    rule_id: Term
    check: CheckKind
    kind: FindingKind
    path: Annotated[str, Field(max_length=1024)] = ""
    """Empty if it concerns no file, as for a command or a commit message."""
    line: Annotated[int, Field(ge=1)] = 1
    problem: Annotated[str, Field(max_length=10_000)]
    """What is wrong, in full sentences. It quotes no line of the change, which could hold a secret."""
    advisory: bool = False
    """It only warns, even if the rule is a gate."""


class Edit(Request):
    path: RepoPath
    new_text: Annotated[str, Field(max_length=MAX_DIFF_CHARS)]
    old_text: Annotated[str, Field(max_length=MAX_DIFF_CHARS, description="Its lines do not count as added")] = ""
    first_line: Annotated[int, Field(ge=1, description="Where in the file new_text starts")] = 1
    whole: Annotated[bool, Field(description="Both texts are the whole file")] = False


class Check(Request):
    # A rule against committed keys must see them. No line of a change is stored, logged or sent back.
    verbatim = frozenset({"diff", "edits", "commands", "messages"})

    diff: Annotated[str, Field(max_length=MAX_DIFF_CHARS, description="Unified, as git prints it")] = ""
    edits: list[Edit] = []
    files: Annotated[Paths, Field(description="Changed paths that add no text: binary, renamed or deleted")] = []
    commands: Annotated[list[list[str]], Field(max_length=1000, description="The words of each command to run")] = []
    messages: Annotated[list[str], Field(max_length=MAX_COMMITS, description="Commit messages, one by one")] = []


class Finding(Model):
    id: str
    """The same for the same line of the same file, wherever it moves. A waiver names it."""
    kind: FindingKind
    check: CheckKind | None = None
    gate: bool
    """Whether it blocks. Otherwise it warns."""
    path: str
    line: int
    rule_id: str
    title: str
    source_name: str
    repeat_count: int
    message: str
    """The rule, who asked for it and what is wrong, in full sentences."""


class Checked(Model):
    blocked: bool
    findings: list[Finding]
    """Gates first, and at most 20 for each rule."""
    left_out: int = 0
    waived: int = 0
    kinds: list[CheckKind] | None = None
    """From `knowledge_check`, the kinds of check that are in force. A rule's own patterns count as `line`."""


KNOWLEDGE_CHECK = Operation(
    name="knowledge_check",
    service="memory",
    description="Check a diff, proposed edits or commands against the rules that have a check. It records nothing.",
    request=Check,
    reply=Checked,
)


class Gate(Check):
    breaches: Annotated[
        list[Breach] | None,
        Field(max_length=100_000, description="What the caller found by running every check but `ask` itself"),
    ] = None
    unread: Annotated[Paths, Field(description="Changed files too large to send")] = []
    text: Annotated[str, Field(max_length=500_000, description="Commit messages and the pull request's text")] = ""
    branch: Annotated[str, Field(max_length=255)] = ""
    commits: Annotated[list[Term], Field(max_length=MAX_COMMITS, description="The ids of the change's commits")] = []
    draft: Annotated[bool, Field(description="Not committed yet: record nothing, and ask for no trailer")] = False


class Addressed(Model):
    rule_id: str
    title: str
    reason: str


class Gated(Checked):
    addressed: list[Addressed]
    violations_recorded: int
    new_gates: list[str] = []
    """Rules that this change's violation made gates. They block from the next run on."""


KNOWLEDGE_GATE = Operation(
    name="knowledge_gate",
    service="memory",
    description="Decide whether a change may merge, and record its violations once.",
    request=Gate,
    reply=Gated,
    access=Access.CI,
    writes=True,
    timeout_s=60,
)


class SessionTurn(Request):
    by_user: bool
    text: Annotated[str, Field(max_length=1_000_000)]


class Proposal(Request):
    kind: Literal["decision", "constraint", "rule"]
    title: Title
    reason: Detail = ""
    quote: Detail = ""


class Propose(Request):
    session: Annotated[str, Field(max_length=200)] = ""
    turns: Annotated[list[SessionTurn], Field(max_length=5000, description="Read for what was said but not saved")] = []
    proposals: Annotated[list[Proposal], Field(max_length=100)] = []
    partial: Annotated[bool, Field(description="The session goes on, so no model reviews it yet")] = False


class Proposed(Model):
    ids: list[str]
    """Of the new proposals. What is known already, or was dropped before, is not proposed again."""


KNOWLEDGE_PROPOSE = Operation(
    name="knowledge_propose",
    service="memory",
    description="The safety net at a session's end. A proposal binds nobody until a person confirms it.",
    request=Propose,
    reply=Proposed,
    writes=True,
    shows_life=False,
)


class Dissent(Request):
    agent: Term
    position: Text


class Verdict(Request):
    debate: Term
    title: Title
    reasoning: Text
    decided_by: Term
    dissent: Annotated[list[Dissent], Field(max_length=100)] = []
    files: Annotated[list[RepoPath], Field(max_length=500)] = []


KNOWLEDGE_VERDICT = Operation(
    name="knowledge_verdict",
    service="memory",
    description="Record a debate's verdict, with its dissent, as a Decision of the caller's project.",
    request=Verdict,
    reply=Stored,
    access=Access.SERVICE,
    writes=True,
)
