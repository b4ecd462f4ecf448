"""Which conversation an agent's client is in, and which one it resumes in each place of work."""

import re
import time
from pathlib import Path

from teamgraph_cli.team.folders import agent_folder, worktree_state
from teamgraph_cli.team.launch import Launch
from teamgraph_cli.team.member import Member
from teamgraph_core.local.home import home
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.workspace.run_worktrees import read_marker
from teamgraph_hook.records import SessionRecord, sessions_folder
from teamgraph_hook.state import SessionState

_SESSION_ID = re.compile(r"\w[\w-]{0,99}")


class Conversation:
    """That of a client which is about to start. An agent has one for the checkout, and one for each run."""

    def __init__(self, launch: Launch, member: Member) -> None:
        self._member = member
        self._started_at = time.time()
        self._record: SessionRecord | None = None
        folder, self._run_key = agent_folder(member.checkout, member.name), None
        if member.run and (marker := read_marker(member.workplace.root)):
            folder, self._run_key = worktree_state(folder, member.workplace.root), marker.key
        self._file = folder / _file_name(launch)

    def last_session(self) -> str | None:
        """Return the id of the session to resume, if there is one."""
        saved = read_state(self._file)
        return saved.get("session") if saved.get("run") == self._run_key else None

    def state(self) -> SessionState:
        """Return the hooks' record of the client's current session, which is empty until they first run."""
        state = self._record.load() if self._record else SessionState()
        if state and not state.get("ended"):
            return state
        sessions = Path(sessions_folder(self._member.api.url, self._member.api.project))
        if sandbox := self._member.sandbox:
            sessions = sandbox.state / sessions.relative_to(home())
        for record in SessionRecord.all_in(str(sessions)):
            if (found := record.load()).get("seen", 0) < self._started_at:
                break
            # The agent can write these records, and the id ends up on a command line.
            if found.get("agent") == self._member.name and _SESSION_ID.fullmatch(record.session):
                self._record = record
                write_state(self._file, {"session": record.session, "run": self._run_key})
                return found
        return state


def forget_conversations(launch: Launch, folder: Path) -> None:
    """Have the agent whose folder this is begin anew, in every place of work."""
    for file in (folder / _file_name(launch), *folder.glob(f"worktrees/*/{_file_name(launch)}")):
        file.unlink(missing_ok=True)


def _file_name(launch: Launch) -> str:
    return f"{launch.client}-{'sandboxed' if launch.sandbox else 'plain'}.json"
