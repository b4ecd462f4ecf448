"""The files in which this machine keeps a project's sessions between one hook and the next."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Unpack, cast

from teamgraph_core.client.urls import quote
from teamgraph_core.local.home import home_folder
from teamgraph_core.local.locks import locked
from teamgraph_core.local.state_files import names_in, read_state, remove_state, write_state
from teamgraph_hook.state import SessionState

_LOCK_WAIT_S = 10.0


def sessions_folder(url: str, project: str) -> str:
    """Return the folder that holds everything that the hooks write for one project."""
    return f"{home_folder()}/sessions/{quote(f'{url}/{project}')}"


def note_problem(folder: str, problem: str) -> None:
    """Store a problem of the background worker, for `teamgraph doctor` to report."""
    write_state(f"{folder}/problem.json", {"problem": problem})


def take_problem(folder: str) -> str:
    """Return the stored problem, if there is one, and remove it."""
    problem = str(read_state(f"{folder}/problem.json").get("problem", ""))
    remove_state(f"{folder}/problem.json")
    return problem


def _modified_at(file: str) -> float:
    try:
        return os.path.getmtime(file)
    except OSError:
        return 0


class SessionRecord:
    def __init__(self, folder: str, session: str) -> None:
        self.folder = folder
        self.session = session
        stem = f"{folder}/{quote(session)[:200]}"
        self.file = f"{stem}.session"
        self.waiter_lock = f"{stem}.waiter"
        self.progress_file = f"{stem}.progress"
        """How far the transcript has been read. It grows with every turn, so only the worker reads it."""
        self.usage_file = f"{stem}.usage"
        """The tokens that have been counted. Only the worker reads it."""
        self.work_file = f"{stem}.work"
        """What the working trees held before the session's work, and what the session was told of that work."""

    @classmethod
    def all_in(cls, folder: str, active_since: float = 0) -> list["SessionRecord"]:
        """Return a project's records, the most recently active first."""
        files = [f"{folder}/{name}" for name in names_in(folder) if name.endswith(".session")]
        states = [read_state(file) for file in files if _modified_at(file) >= active_since]
        states.sort(key=lambda state: (-state.get("seen", 0), -state.get("imported", 0)))
        return [cls(folder, state["session"]) for state in states if "session" in state]

    def load(self) -> SessionState:
        return cast(SessionState, read_state(self.file))

    def update(self, **changes: Unpack[SessionState]) -> None:
        with self.change() as state:
            state.update(changes)

    @contextmanager
    def change(self) -> Iterator[SessionState]:
        """Yield the state and then store it, under a lock, because a session's hooks run in parallel with its tools."""
        with locked(f"{self.folder}/records.lock", _LOCK_WAIT_S):
            state = self.load()
            yield state
            write_state(self.file, {**state, "session": self.session})

    def claim_notice(self, kind: str) -> bool:
        """Return whether the person has yet to be given this kind of notice, and count it as given."""
        with self.change() as state:
            given = state.get("notices", [])
            if kind not in given:
                state["notices"] = [*given, kind]
        return kind not in given

    def remove(self) -> None:
        for file in (self.file, self.waiter_lock, self.progress_file, self.usage_file, self.work_file):
            remove_state(file)
