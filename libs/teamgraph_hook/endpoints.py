"""The operations that the context hooks call. `teamgraph_contracts.operations` describes their fields."""

from typing import NotRequired, TypedDict

from teamgraph_core.client.endpoints import Project
from teamgraph_core.client.http import Endpoint
from teamgraph_hook.state import DeferredEntry, Status


class TeamBriefingRequest(TypedDict):
    status: Status | None
    introduce: bool
    sandboxed: bool
    newer_than: int
    fetched: list[int]
    deferred: list[DeferredEntry]


class RecapRequest(TypedDict):
    session: str
    owed: bool
    after: float
    first_prompt: bool


class BriefingRequest(TeamBriefingRequest):
    session: str | None
    shown: list[str]
    owed_knowledge: bool
    owed_paths: list[str]
    budget: int
    wait_s: float
    recap: NotRequired[RecapRequest]


class PromptRequest(BriefingRequest):
    prompt: str
    instructions_file: str


class AfterToolRequest(BriefingRequest):
    paths: list[str]


class IndexedFile(TypedDict):
    path: str
    blob: NotRequired[str]


class ChangeLabel(TypedDict):
    text: str
    paths: list[str]


class BranchWork(TypedDict):
    branch: str
    tracked: str
    time: float
    files: list[str]


class Entry(TypedDict):
    heading: str
    text: str
    ids: list[str]
    files: list[IndexedFile]
    message: NotRequired[int]
    change: NotRequired[ChangeLabel]
    branch_work: NotRequired[BranchWork]


class Caller(TypedDict):
    name: str
    role: str


class Introduction(TypedDict):
    caller: Caller
    project: Project


class Briefing(TypedDict):
    text: str
    entries: list[Entry]
    omitted: int
    deferred: list[Entry]
    newest_message: int
    uses_index: bool
    introduction: NotRequired[Introduction]
    owed_knowledge: NotRequired[bool]
    owed_paths: NotRequired[list[str]]
    recalled_path: NotRequired[str]
    tracked_commit: NotRequired[str]
    failure: NotRequired[str]


class StopRequest(TypedDict):
    may_remind: bool
    reminded: list[int]
    newer_than: int


class StopReminder(TypedDict):
    text: str
    reminded: list[int]
    newest_message: int


class StatusRequest(TypedDict):
    status: Status
    doing: NotRequired[str]


class Activity(TypedDict):
    session: str
    lane: str | None
    read: NotRequired[list[str]]
    edited: NotRequired[list[str]]
    commands: NotRequired[list[str]]
    exit_code: NotRequired[int | None]
    branch: NotRequired[str]
    time: NotRequired[str]
    ended: NotRequired[bool]


class Empty(TypedDict):
    """A reply that is not read."""


HOOK_START = Endpoint("hook_start", BriefingRequest, Briefing)
HOOK_PROMPT = Endpoint("hook_prompt", PromptRequest, Briefing)
HOOK_AFTER_TOOL = Endpoint("hook_after_tool", AfterToolRequest, Briefing)
TEAM_BRIEFING = Endpoint("team_briefing", TeamBriefingRequest, Briefing)
HOOK_STOP = Endpoint("hook_stop", StopRequest, StopReminder)
TEAM_STATUS = Endpoint("team_status", StatusRequest, Empty)
ACTIVITY_RECORD = Endpoint("activity_record", Activity, Empty)
