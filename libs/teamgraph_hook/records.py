"""What this machine keeps about a project's sessions, between one hook and the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from teamgraph_core.client.urls import quote
from teamgraph_core.local.home import home_folder
from teamgraph_core.local.locks import locked
from teamgraph_core.local.state_files import names_in, read_state, remove_state, write_state

State = dict[str, Any]
_LOCK_WAIT_S = 10.0


def sessions_folder(url: str, project: str) -> str:
    """Everything that hooks write for one project is in here."""
    return f"{home_folder()}/sessions/{quote(f'{url}/{project}')}"


def note_problem(folder: str, problem: str) -> None:
    """The background worker has nobody to tell, so `teamgraph doctor` does."""
    write_state(f"{folder}/problem.json", {"problem": problem})


def take_problem(folder: str) -> str:
    problem = str(read_state(f"{folder}/problem.json").get("problem", ""))
    remove_state(f"{folder}/problem.json")
    return problem


class SessionRecord:
    def __init__(self, folder: str, session: str) -> None:
        self.folder = folder
        self.session = session
        stem = f"{folder}/{quote(session)[:200]}"
        self.file = f"{stem}.session"
        self.waiter_lock = f"{stem}.waiter"
        self.progress_file = f"{stem}.progress"
        """How far its transcript has been read. It grows with every turn, so hooks leave it alone."""

    @classmethod
    def all_in(cls, folder: str) -> list["SessionRecord"]:
        """The latest first."""
        states = [read_state(f"{folder}/{name}") for name in names_in(folder) if name.endswith(".session")]
        states.sort(key=lambda state: -state.get("seen", 0))
        return [cls(folder, state["session"]) for state in states if "session" in state]

    def read(self) -> State:
        return read_state(self.file)

    def update(self, **changes: Any) -> None:
        with self.change() as state:
            state.update(changes)

    @contextmanager
    def change(self) -> Iterator[State]:
        """Hooks of one session run at the same time when its tools do."""
        with locked(f"{self.folder}/records.lock", _LOCK_WAIT_S):
            state = self.read()
            yield state
            write_state(self.file, state | {"session": self.session})

    def claim_notice(self, kind: str) -> bool:
        """Return whether the person has yet to be given this kind of notice, and count it as given."""
        with self.change() as state:
            given = state.get("notices", [])
            if kind not in given:
                state["notices"] = [*given, kind]
        return kind not in given

    def first_time(self, kind: str, items: list[Any], keep: int = 1000) -> list[Any]:
        """Those of the items that this session has not had yet. They count as had from now on."""
        if not items:
            return []
        with self.change() as state:
            had = state.get(kind, [])
            fresh = [item for item in items if item not in had]
            state[kind] = (had + fresh)[-keep:]
        return fresh

    def remove(self) -> None:
        for file in (self.file, self.waiter_lock, self.progress_file):
            remove_state(file)
