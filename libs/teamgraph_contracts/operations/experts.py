"""The operations that ask experts, whose replies hold the answer and none of the steps."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from teamgraph_contracts.models import Empty, Model, NoArguments, Request
from teamgraph_contracts.operation import Access, Event, Operation
from teamgraph_contracts.operations.messages import WAIT_TIMEOUT_S, WaitSeconds

MAX_QUESTION_CHARS = 16_000
MAX_CONVERSATION_CHARS = 200_000
MAX_REVIEW_CHARS = 200_000


class Usage(Model):
    steps: int = 0
    """Requests to the model."""
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: round(getattr(self, name) + getattr(other, name), 1) for name in Usage.model_fields})


class Domain(Request):
    domain: str


class QueryExpert(Domain):
    question: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUESTION_CHARS)]
    timeout_s: WaitSeconds = 45


class AnswerWait(Request):
    id: str = Field(max_length=100)
    timeout_s: WaitSeconds = 45


class Answer(Model):
    id: str
    state: Literal["answered", "passages", "pending"]
    """`passages`: no model is configured, so `answer` holds search results. `pending`: it will come as mail."""
    answer: str
    citations: list[str] | None = None
    """Each is `file:line` or `file:first-last`, and exists."""
    usage: Usage | None = None
    notices: list[str] | None = None


class ExpertSummary(Model):
    domain: str
    description: str
    model: str


class ExpertList(Model):
    experts: list[ExpertSummary]
    note: str | None = None


class SessionInfo(Model):
    domain: str
    questions: int = 0
    messages: int = 0
    """Questions, tool calls and answers that are kept."""
    last_used: datetime | None = None
    usage: Usage = Usage()
    queued: int = 0


class Cleared(Model):
    questions: int


class ExtractStatements(Request):
    conversation: str = Field(max_length=MAX_CONVERSATION_CHARS, description="One `speaker: text` for each turn.")
    known: list[str] = Field([], max_length=200, description="Titles of what is saved already.")


class Statement(Model):
    kind: Literal["decision", "constraint"]
    title: str
    reason: str = ""
    quote: str
    """The words that state it. They were checked to occur in the conversation."""


class Statements(Model):
    statements: list[Statement] = []
    model: str | None = None
    """None when no model is configured, and nothing was looked for."""


class DiffLine(Model):
    path: str
    sign: Literal["+", "-", " "]
    number: int
    text: str
    is_new: bool = False
    """Whether the change wrote it, and did not merely move or re-indent it. Only such a line can be a breach."""


class ReviewChange(Request):
    rule: str = ""
    question: str = ""
    lines: list[DiffLine] = []
    """The diff, in order. Without a new line the model is not asked, and the reply only says which one there is."""


class ReviewComment(Model):
    index: int
    """The position in `lines` of the new line that the model quoted."""
    reason: str


class Review(Model):
    comments: list[ReviewComment] = []
    model: str | None = None
    """None when no model is configured, and nothing was looked for."""


EXPERT_QUEUES_CHANGED = Event("experts.desks_changed", Empty)
"""A question was queued or answered."""

QUERY_EXPERT = Operation(
    name="query_expert",
    service="experts",
    description="Ask an expert, who investigates and returns only a cited answer. A slow one arrives as mail.",
    request=QueryExpert,
    reply=Answer,
    toolset="experts",
    writes=True,
    # A retry waits on for the same answer.
    replays_reply=False,
    waits=True,
    timeout_s=WAIT_TIMEOUT_S,
)

LIST_EXPERTS = Operation(
    name="list_experts",
    service="experts",
    description="The experts and their domains.",
    request=NoArguments,
    reply=ExpertList,
    toolset="experts",
)

SESSION_INFO = Operation(
    name="session_info",
    service="experts",
    description="How much an expert remembers.",
    request=Domain,
    reply=SessionInfo,
    toolset="experts",
)

EXPERT_ANSWER = Operation(
    name="expert_answer",
    service="experts",
    description="Wait again for the answer to a question of yours that is pending. Answers are kept for a day.",
    request=AnswerWait,
    reply=Answer,
    toolset="experts",
    tool=False,
    waits=True,
    timeout_s=WAIT_TIMEOUT_S,
)

EXPERT_CLEAR = Operation(
    name="expert_clear",
    service="experts",
    description="Make an expert forget everything that it investigated.",
    request=Domain,
    reply=Cleared,
    access=Access.PERSON,
    writes=True,
    timeout_s=120,
)

EXTRACT_STATEMENTS = Operation(
    name="extract_statements",
    service="experts",
    description="Have the configured model find decisions and constraints in a conversation. It stores nothing.",
    request=ExtractStatements,
    reply=Statements,
    access=Access.SERVICE,
    waits=True,
    timeout_s=180,
)

REVIEW_CHANGE = Operation(
    name="review_change",
    service="experts",
    description="Have the configured model find where a diff breaks a rule. The same diff gets the same answer.",
    request=ReviewChange,
    reply=Review,
    access=Access.SERVICE,
    waits=True,
    timeout_s=300,
)
