"""One operation for each moment of a session. Each returns the finished text for the model, and what it contains.

The services keep nothing about a session: the hook says what it has been shown, and stores what the reply adds.
"""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.operation import Operation
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.search import MAX_QUERY_CHARS, AskingSession, KnownIds
from teamgraph_core.context_block import MAX_CHARACTERS, MAX_ENTRY_CHARACTERS, render
from teamgraph_core.excerpts import shortened

_ROOM_FOR_ENTRIES = MAX_CHARACTERS - len(render([], omitted=99_999_999))

FilePaths = Annotated[list[str], Field(max_length=400)]
MessageIds = Annotated[list[int], Field(max_length=1000)]
NewerThan = Annotated[int, Field(ge=0, description="The id of the newest message that the session was told of")]


class DeferredEntry(Request):
    heading: Annotated[str, Field(max_length=300)]
    text: Annotated[str, Field(max_length=100_000)]


class TeamBriefingRequest(Request):
    status: Annotated[Literal["idle", "busy", "blocked"] | None, Field(description="The agent's new status")] = None
    introduce: Annotated[bool, Field(description="Say who the agent is, who else there is, and what is open")] = False
    sandboxed: bool = False
    newer_than: NewerThan = 0
    fetched: Annotated[MessageIds, Field(description="Messages that the agent has just read by itself")] = []
    deferred: Annotated[list[DeferredEntry], Field(max_length=1000, description="From earlier replies")] = []


class RecapRequest(Request):
    session: Annotated[str, Field(max_length=1024, description="The asking session, even after a compaction")] = ""
    owed: Annotated[bool, Field(description="Include it, whatever the prompt")] = False
    after: Annotated[float, Field(description="If it is owed, only one later than this, in seconds since 1970")] = 0
    first_prompt: bool = False


class BriefingRequest(TeamBriefingRequest):
    session: AskingSession = None
    shown: KnownIds = []
    owed_knowledge: Annotated[bool, Field(description="Include the knowledge briefing")] = False
    owed_paths: Annotated[FilePaths, Field(description="From an earlier reply")] = []
    budget: Annotated[int, Field(ge=100, le=2000, description="Tokens of recalled text")] = 1000
    wait_s: Annotated[float, Field(ge=0, le=15, description="After this, answer with what has arrived")] = 0.6
    recap: Annotated[RecapRequest | None, Field(description="From a hook that checks for a merged branch")] = None


class PromptRequest(BriefingRequest):
    prompt: Annotated[str, Field(max_length=MAX_QUERY_CHARS)] = ""
    instructions_file: Annotated[str, Field(max_length=1024, description="The client gives it to the model")] = ""


class AfterToolRequest(BriefingRequest):
    paths: Annotated[FilePaths, Field(description="The files that the tool used and that are new to the session")] = []


class IndexedFile(Model):
    path: str
    blob: str | None = None
    """Git's id of the version that the entry depends on. Without one, the file only has to exist."""


class ChangeLabel(Model):
    """The part of an entry that says what became of cited code. It is only as current as the index."""

    text: str
    paths: list[str]


class BranchWork(Model):
    """The work that a recap tells of. Only the hook can ask git whether it has been merged."""

    branch: str
    tracked: str
    time: float
    files: list[str]


class BriefingEntry(Model):
    heading: str
    text: str
    ids: list[str] = []
    """The id of the hit or the knowledge entry, and then those of the turns that are shown with it."""
    message: int | None = None
    """The id of the new message that it announces."""
    files: list[IndexedFile] = []
    change: ChangeLabel | None = None
    branch_work: BranchWork | None = None


class Introduction(Model):
    """What the guard renews its copy of the policy from."""

    caller: Caller
    project: Project


class HookBriefing(Model):
    text: str = ""
    entries: list[BriefingEntry] = []
    """What `text` is made of. Only the hook can tell that one is outdated, or was just shown by a parallel hook."""
    omitted: int = 0
    deferred: list[BriefingEntry] = []
    """The team's news that did not fit, to send with the next request."""
    newest_message: int = 0
    introduction: Introduction | None = None
    owed_knowledge: bool | None = None
    """For the next request. Absent if it is unchanged, as is `owed_paths`."""
    owed_paths: list[str] | None = None
    recalled_path: str | None = None
    """The file for which everything that memory holds has now been shown."""
    uses_index: bool = False
    """Whether a newer index might give another reply."""
    tracked_commit: str | None = None
    """At a prompt, the commit of the tracked branch that the index holds."""
    failure: str | None = None
    """Why a part is missing."""


def fit_briefing(entries: Iterable[BriefingEntry]) -> tuple[HookBriefing, list[BriefingEntry]]:
    """Return a briefing of the entries that fit one block, earlier ones first, and the entries that were left out."""
    fitted: list[BriefingEntry] = []
    left_out: list[BriefingEntry] = []
    room = _ROOM_FOR_ENTRIES
    for entry in entries:
        text = shortened(entry.text, MAX_ENTRY_CHARACTERS)
        shares_heading = bool(fitted) and fitted[-1].heading == entry.heading
        size = len(f"{text}\n" if shares_heading else f"{entry.heading}\n{text}\n")
        if size <= room:
            fitted.append(entry.replace(text=text))
            room -= size
        else:
            left_out.append(entry)
    text = render(((entry.heading, entry.text) for entry in fitted), len(left_out))
    return HookBriefing(text=text, entries=fitted, omitted=len(left_out)), left_out


class StopRequest(Request):
    may_remind: Annotated[bool, Field(description="False if the turn already goes on because of a reminder")] = True
    reminded: Annotated[MessageIds, Field(description="The requests that have held up a stop before")] = []
    newer_than: NewerThan = 0


class StopReminder(Model):
    text: str = ""
    """Why the turn should go on. If it is empty, the agent shows as idle."""
    reminded: list[int] = []
    newest_message: int = 0


# Memory's three wait for other operations of its own, so they must not use up the slots that those run in.
HOOK_START = Operation(
    name="hook_start",
    service="memory",
    description="What to tell a session at its start: who it is, what is open, and the team's knowledge.",
    request=BriefingRequest,
    reply=HookBriefing,
    waits=True,
)

HOOK_PROMPT = Operation(
    name="hook_prompt",
    service="memory",
    description="What to tell a session at a prompt: new mail, the relevant hits, and whatever it is still owed.",
    request=PromptRequest,
    reply=HookBriefing,
    waits=True,
)

HOOK_AFTER_TOOL = Operation(
    name="hook_after_tool",
    service="memory",
    description="What to tell a session after a tool: new mail, what bears on its files, and whatever it is owed.",
    request=AfterToolRequest,
    reply=HookBriefing,
    waits=True,
)

TEAM_BRIEFING = Operation(
    name="team_briefing",
    service="broker",
    description="The broker's part of a hook's text. A hook asks for it directly only when memory does not answer.",
    request=TeamBriefingRequest,
    reply=HookBriefing,
)

HOOK_STOP = Operation(
    name="hook_stop",
    service="broker",
    description="Remind a session that is about to stop of unanswered requests, or else show its agent as idle.",
    request=StopRequest,
    reply=StopReminder,
)
