"""Mail between agents and people."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.names import RepoPath
from teamgraph_contracts.operation import Access, Operation
from teamgraph_core.errors import TooLarge

MAX_MESSAGE_CHARACTERS = 32_000
MAX_WAIT_S = 50.0
"""Clients give up on a silent tool call after 60 s."""
WAIT_TIMEOUT_S = MAX_WAIT_S + 5


def _message_text(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise TooLarge(
            f"The text has {len(text):,} characters; the limit is {MAX_MESSAGE_CHARACTERS:,}. "
            "Write it to a file in the repository, and send its path as `file`."
        )
    return text


MessageText = Annotated[str, AfterValidator(_message_text)]
WaitSeconds = Annotated[float, Field(ge=0), AfterValidator(lambda seconds: min(seconds, MAX_WAIT_S))]
MessageKind = Literal["request", "response", "notice"]
MessageState = Literal["stored", "read", "answered", "closed"]
"""`closed` is a request that needs no response any more."""


class Message(Model):
    id: int
    kind: MessageKind
    sender: str
    to: str
    text: str
    time: datetime
    reply_to: int | None = None
    file: str | None = None


class MessageSend(Request):
    to: str | None = Field(None, max_length=100)
    text: MessageText
    reply_to: int | None = None
    file: RepoPath | None = None
    notice: bool = False


class SentMessage(Model):
    id: int
    to: str
    state: MessageState = "stored"
    note: str | None = None


class MessageWait(Request):
    timeout_s: WaitSeconds = 25
    after: int = Field(0, ge=0)


class MessageWatch(Request):
    timeout_s: WaitSeconds = 0
    newer_than: int = Field(0, ge=0)


class Mail(Model):
    messages: list[Message] = []
    more: int | None = None
    """How many further messages did not fit."""
    unanswered: list[Message] | None = None
    """Previews of the requests that were acknowledged and still need a response."""


class MessageStatus(Request):
    id: int | None = None


class TrackedMessage(Message):
    state: MessageState
    unread_by: list[str] | None = None
    response: int | None = None


class MessageList(Model):
    messages: list[TrackedMessage] = []


class MessageHistory(Request):
    newer_than: int | None = Field(None, ge=0)
    """If unset, the latest messages are returned."""
    limit: int = Field(50, ge=1, le=200)
    timeout_s: WaitSeconds = 0


MESSAGE_SEND = Operation(
    name="message_send",
    service="broker",
    description=(
        "Send a request to an agent or @person, or with reply_to its one response. A response or notice cannot be "
        "answered: send no thanks. to=all notifies everyone. Put long content in a repo file and pass its path."
    ),
    request=MessageSend,
    reply=SentMessage,
    toolset="messages",
    writes=True,
)

MESSAGE_WAIT = Operation(
    name="message_wait",
    service="broker",
    description=(
        "Get your mail, waiting up to timeout_s (25; at most 50) for some. "
        "Mail comes again until you pass the last id you received as after, or answer it."
    ),
    request=MessageWait,
    reply=Mail,
    toolset="messages",
    waits=True,
    timeout_s=WAIT_TIMEOUT_S,
)

MESSAGE_STATUS = Operation(
    name="message_status",
    service="broker",
    description="One message in full, and whether it is stored, read or answered. Without id, your open requests.",
    request=MessageStatus,
    reply=MessageList,
    toolset="messages",
)

MESSAGE_WATCH = Operation(
    name="message_watch",
    service="broker",
    description="Unread mail newer than an id, for hooks and wake-ups. It acknowledges nothing and is no sign of life.",
    request=MessageWatch,
    reply=Mail,
    waits=True,
    shows_life=False,
    timeout_s=WAIT_TIMEOUT_S,
)

MESSAGE_HISTORY = Operation(
    name="message_history",
    service="broker",
    description="The project's traffic, oldest first, optionally waiting for more.",
    request=MessageHistory,
    reply=MessageList,
    access=Access.PERSON,
    waits=True,
    timeout_s=WAIT_TIMEOUT_S,
)
