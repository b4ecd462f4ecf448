"""The declared shape of what the hooks store about a session. The keys are stored names.

Every key is optional, because any hook may be the first to run and an earlier release may have written the file.
"""

from typing import Literal, TypedDict

Status = Literal["idle", "busy", "blocked"]


class DeferredEntry(TypedDict):
    heading: str
    text: str


class SessionState(TypedDict, total=False):
    session: str
    client: str
    agent: str
    identity: str
    """The name of the spool of whoever runs the session."""
    root: str
    """The worktree that the session was last in."""
    branch: str
    status: Status
    seen: float
    """When a hook last ran, in seconds since 1970."""
    had_turn: bool
    prompted: bool
    """Whether the conversation holds a prompt. Unlike `had_turn`, it lasts when the session is resumed."""
    compacted: bool
    ended: bool
    notices: list[str]
    """The kinds of notice that the person has been given."""

    # Capture.
    transcript: str
    capture: str
    """The mode that `teamgraph capture --session` set."""
    asked_capture: str
    """The mode that `TEAMGRAPH_CAPTURE` set."""
    forgotten: bool
    imported: float
    """When a session that `teamgraph sessions import` read was last active, in seconds since 1970."""
    edited: list[str]
    """The files that were edited since the agent's last captured turn."""
    modes_used: list[str]
    """The capture modes under which tools have run since the last stop."""

    # Token counts.
    unattended: bool
    """Whether `teamgraph work` runs the session, and counts its tokens itself."""
    tokens_since: float
    """Replies from before this time were copied from another session, or counted by `teamgraph work`."""

    # What the model has been shown, and what it has yet to be shown.
    owed_team: bool
    """Whether it has yet to be told who it is, who else there is, and what is open."""
    owed_knowledge: bool
    """Whether part of the knowledge briefing has yet to be shown."""
    owed_recap: bool
    """Whether it is to be told where the last session stopped. That holds until its first prompt or tool."""
    recap_after: float
    """When a resumed session was last active. It knows what came before."""
    owed_paths: list[str]
    """The files whose rules did not fit."""
    deferred: list[DeferredEntry]
    """The team's news that did not fit."""
    shown: list[str]
    """The ids of hits and knowledge entries."""
    files_told: list[str]
    """The files for which memory was recalled."""
    outdated: list[str]
    """The outdated file versions that have already caused a full index run."""

    # The session's own work since it was last checked.
    work_began: float
    """Changes from before this time are not part of it."""
    watched: bool
    """Whether a prompt or a tool was seen since the last stop. If none was, anything may have happened."""
    wrote: dict[str, float]
    """When each file was last named by a tool call that changes it, by its resolved path."""
    ran_in: list[str]
    """The worktrees in which a program ran that may have changed any file."""

    # Mail.
    mail_told: int
    """The id of the newest message that the session was told of."""
    mail_woke: int
    """The id of the newest message that woke the session."""
    woken_by: str
    """The text of the messages that woke the session, until its next prompt."""
    reminded: list[int]
    """The ids of the requests that have held up a stop."""
