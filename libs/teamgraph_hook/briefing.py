"""Gets a moment's text from the deployment, and records what the session has been shown."""

import time
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from teamgraph_core.client.http import Endpoint
from teamgraph_core.context_block import render
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook import freshness, recap
from teamgraph_hook.endpoints import TEAM_BRIEFING, Briefing, BriefingRequest, Entry, TeamBriefingRequest
from teamgraph_hook.events import Moment
from teamgraph_hook.guard.sandbox import in_sandbox
from teamgraph_hook.session import Session
from teamgraph_hook.settings import context_tokens
from teamgraph_hook.state import DeferredEntry, SessionState, Status
from teamgraph_hook.tasks import Task

RequestT = TypeVar("RequestT", bound=BriefingRequest)

_MAX_SHOWN = 5000
"""As many ids as a request may hold."""
# Shares of the time that is left.
_SERVER_SHARE = 0.93
_SHARE_BEFORE_FALLBACK = 0.5


def build_request(
    session: Session,
    state: SessionState,
    status: Status | None,
    fetched: Sequence[int] = (),
    *,
    first_prompt: bool = False,
) -> BriefingRequest:
    """Return what every moment's request says of the session."""
    return {
        "status": status,
        "introduce": state.get("owed_team", False),
        "sandboxed": in_sandbox(),
        "newer_than": state.get("mail_told", 0),
        "fetched": list(fetched),
        "deferred": state.get("deferred", []),
        # After compaction, the session's own earlier turns are as new to it as anyone's.
        "session": None if state.get("compacted") else session.event.session or None,
        "shown": state.get("shown", []),
        "owed_knowledge": state.get("owed_knowledge", False),
        "owed_paths": state.get("owed_paths", []),
        "budget": context_tokens(),
        "wait_s": _SERVER_SHARE * session.time_left_s,
        "recap": recap.build_request(session, state, first_prompt=first_prompt),
    }


class BriefingCall(Generic[RequestT]):
    """A moment's call to memory. It starts at once, so that the hook's local work overlaps with the server's."""

    def __init__(
        self, session: Session, checkout: Checkout, endpoint: Endpoint[RequestT, Briefing], request: RequestT
    ) -> None:
        self._session = session
        self._checkout = checkout
        self._endpoint = endpoint
        self._request = request
        self._call = session.start_call(endpoint, request, checkout)

    def text(self, find_changes: Callable[[Briefing], freshness.Changes]) -> str:
        """Wait for the reply, and return the text for the model, less what the checkout contradicts."""
        session = self._session
        fallback = None
        if not self._call.wait(time.monotonic() + _SHARE_BEFORE_FALLBACK * session.time_left_s):
            fallback = self._ask_broker()
        briefing = session.reply(self._call)
        if briefing is None and session.failures:
            briefing = session.reply(fallback or self._ask_broker())
            find_changes = freshness.no_changes  # During an outage, an index job for each hook would only pile up.
        if briefing is None:
            return ""
        if "failure" in briefing:
            session.failures.append(TeamgraphError(briefing["failure"]))
        briefing, entries = freshness.refresh(session, self._checkout, briefing, find_changes, self._ask_again)
        entries = recap.without_merged(session, self._checkout, entries)
        if introduction := briefing.get("introduction"):
            from teamgraph_hook.guard.snapshot import renew_snapshot  # Late, because only a start needs it.

            renew_snapshot(session.home, introduction["project"], introduction["caller"])
        with session.record.change() as state:
            entries = mark_shown(state, self._request["deferred"], briefing, entries)
            # It stays owed after a start, because a session that crashed is only captured then.
            if session.event.moment is not Moment.START and not session.failures:
                state["owed_recap"] = False
        if entries == briefing["entries"]:
            return briefing["text"]
        return render(((entry["heading"], entry["text"]) for entry in entries), briefing["omitted"])

    def _ask_broker(self) -> Task[Briefing | None]:
        """Ask for the team's part alone, which does not need memory."""
        request = self._request
        team_request = TeamBriefingRequest(
            status=request["status"],
            introduce=request["introduce"],
            sandboxed=request["sandboxed"],
            newer_than=request["newer_than"],
            fetched=request["fetched"],
            deferred=request["deferred"],
        )
        return self._session.start_call(TEAM_BRIEFING, team_request, self._checkout)

    def _ask_again(self) -> Briefing | None:
        """Return a whole new reply, or None. A failure is no outage, since the first reply is still there."""
        session = self._session
        self._request["wait_s"] = _SERVER_SHARE * session.time_left_s
        call = session.start_call(self._endpoint, self._request, self._checkout)
        try:
            briefing = call.result() if call.wait(session.deadline) else None
        except TeamgraphError:
            return None
        return briefing if briefing and "failure" not in briefing else None


def mark_shown(
    state: SessionState, sent: Sequence[DeferredEntry], briefing: Briefing, entries: Sequence[Entry]
) -> list[Entry]:
    """Add a briefing to the state, and return those of its entries that no parallel hook has shown in the meantime.

    `sent` are the deferred entries that the request held.
    """
    shown, newest_told, deferred = state.get("shown", []), state.get("mail_told", 0), state.get("deferred", [])

    def is_new(entry: Entry) -> bool:
        if entry["ids"]:
            return entry["ids"][0] not in shown
        if "message" in entry:
            return entry["message"] > newest_told
        return _as_deferred(entry) not in sent or _as_deferred(entry) in deferred

    new_entries = list(filter(is_new, entries))
    new_ids = [id for entry in new_entries for id in entry["ids"]]
    state["shown"] = list(dict.fromkeys([*shown, *new_ids]))[-_MAX_SHOWN:]
    state["mail_told"] = max(newest_told, briefing["newest_message"])
    state["deferred"] = [
        *(entry for entry in deferred if entry not in sent),
        *(_as_deferred(entry) for entry in briefing["deferred"] if is_new(entry)),
    ]
    if introduction := briefing.get("introduction"):
        state.update({"owed_team": False, "agent": introduction["caller"]["name"]})
    if "owed_knowledge" in briefing:
        state["owed_knowledge"] = briefing["owed_knowledge"]
    if "owed_paths" in briefing:
        state["owed_paths"] = briefing["owed_paths"]
    if "recalled_path" in briefing:
        state["files_told"] = [*state.get("files_told", []), briefing["recalled_path"]][-_MAX_SHOWN:]
    return new_entries


def _as_deferred(entry: Entry) -> DeferredEntry:
    return {"heading": entry["heading"], "text": entry["text"]}
