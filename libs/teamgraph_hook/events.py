"""A session's events and a hook's reply, in a form that is the same for every client."""

from enum import Enum, auto
from typing import Any, Literal, NamedTuple

Payload = dict[str, Any]
Action = Literal["read", "search", "write", "edit", "delete"]
Placement = Literal["text", "lines", "end"]
"""An edit replaces its old text wherever that is, or the next lines that equal it, or else adds to the file's end."""

WAKE_CALL = "You have mail from your team."
"""The prompt that starts a turn in an idle session."""


class Moment(Enum):
    START = auto()
    PROMPT = auto()
    BEFORE_TOOL = auto()
    AFTER_TOOL = auto()
    NEEDS_PERSON = auto()
    COMPACT = auto()
    STOP = auto()
    IDLE = auto()
    """Runs in the background for as long as the agent waits for mail."""
    END = auto()


class FileUse(NamedTuple):
    action: Action
    """`write` creates a file or replaces all of it. `search` lists or greps a file or a folder."""
    path: str
    """Absolute. Symbolic links are not resolved."""
    new_text: str = ""
    """The whole content for a write, and the text put in for an edit."""
    old_text: str = ""
    """The text that an edit takes out."""
    placement: Placement = "text"
    source: str = ""
    """For a write, the file whose content it takes."""


class ToolCall(NamedTuple):
    tool: str
    arguments: Payload
    """As the client gave them, for tools that the adapter does not know."""
    cwd: str
    """Where the call's relative paths, and its command, start."""
    files: tuple[FileUse, ...] = ()
    command: str | None = None
    """The command line, if the tool is a shell."""


class Event(NamedTuple):
    moment: Moment
    session: str
    cwd: str
    transcript: str = ""
    prompt: str = ""
    call: ToolCall | None = None
    result: object = None
    """What the tool returned, in the client's own shape."""
    continued: bool = False
    """Whether this turn already goes on because a stop hook asked it to."""
    subagent: bool = False
    compacted: bool = False
    """Whether this start only follows a compaction."""
    resumed: bool = False
    """Whether this start takes up a conversation, or a copy of one."""
    exit_code: int | None = None
    """That of the tool's command, if it has ended and the client says so."""


class Reply(NamedTuple):
    context: str = ""
    """For the model to read."""
    refusal: str = ""
    """Why the tool call is denied, or why the turn should not end."""
    notice: str = ""
    """For the person to read."""


class Turn(NamedTuple):
    """What a person or the model said, as one row of a transcript gives it."""

    id: str
    by_user: bool
    text: str
    time: str | None = None
    final: bool = False
    """Whether the client states that the model stopped with this reply."""


class Usage(NamedTuple):
    """Token counts, as one row of a transcript gives them."""

    id: str
    """Rows with one id count the same thing, such as one reply or a running total, so only the highest counts."""
    time: str
    input: int
    """With those that were written to a cache, and without those that were read from one."""
    cached: int
    output: int
    """With the model's reasoning."""
