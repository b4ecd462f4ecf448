"""Controls what the hooks capture, in one project on this machine."""

import time

from teamgraph_cli.connection import Connection, cache_project_id
from teamgraph_contracts.operations.conversations import TRANSCRIPT_FORGET, TranscriptForget
from teamgraph_core.client.credentials import project_id, server_url
from teamgraph_core.errors import Invalid, NotFound, Unavailable
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook.capture.conversation import capture_new_turns, forget_session
from teamgraph_hook.capture.mode import project_mode, session_mode, set_project_mode
from teamgraph_hook.records import SessionRecord, sessions_folder


class Capture:
    def __init__(self) -> None:
        self._checkout = find_checkout()
        cache_project_id(self._checkout)
        self._folder = sessions_folder(server_url(), project_id(self._checkout))
        self._records = SessionRecord.all_in(self._folder)

    @property
    def mode(self) -> str:
        return project_mode(self._folder)

    def sessions(self) -> list[dict[str, str]]:
        """List the sessions, the latest first."""
        return [
            {
                "session": state["session"],
                "client": state.get("client", ""),
                "agent": state.get("agent", ""),
                "mode": "forgotten" if state.get("forgotten") else session_mode(self._folder, state),
                "active": time.strftime("%Y-%m-%d %H:%M", time.localtime(state.get("seen", state.get("imported", 0)))),
            }
            for state in map(SessionRecord.load, self._records)
        ]

    def switch(self, mode: str, session: str | None) -> str | None:
        """Set a mode, and return the session's whole id. Earlier turns keep the mode that they were said in."""
        if session is None:
            for each in self._records:
                capture_new_turns(each)
            set_project_mode(self._folder, mode)
            return None
        if not (record := self._find(session)):
            raise NotFound(f"There is no session {session!r} on this machine. `teamgraph capture status` lists them.")
        if record.load().get("forgotten"):
            raise Invalid(f"The session {record.session} was forgotten, and stays so. Start a new one.")
        capture_new_turns(record)
        record.update(capture=mode)
        return record.session

    def forget(self, session: str) -> tuple[str, int]:
        """Forget a session, even another machine's. Return its whole id and the number of turns removed."""
        if record := self._find(session):
            session = record.session
            try:
                forget_session(record)
            except TimeoutError as error:
                raise Unavailable("The session is still being sent. Run this again in a moment.") from error
        connection = Connection(self._checkout, as_person=True)
        try:
            return session, connection.call(TRANSCRIPT_FORGET, TranscriptForget(session=session)).turns
        except NotFound:
            if record is None:
                raise
            return session, 0

    def _find(self, name: str) -> SessionRecord | None:
        exact = self._records[:1] if name == "last" else [each for each in self._records if each.session == name]
        found = exact or [each for each in self._records if name and each.session.startswith(name)]
        if len(found) > 1:
            raise Invalid(f"{len(found)} sessions start with {name!r}. `teamgraph capture status` lists them.")
        return found[0] if found else None
