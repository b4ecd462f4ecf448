"""What this machine keeps about a project's sessions, between one hook and the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from teamgraph_core.home import home
from teamgraph_core.locks import locked
from teamgraph_core.state_files import read_state, write_state

State = dict[str, Any]
_LOCK_WAIT_S = 10.0


def sessions_folder(url: str, project: str) -> Path:
    """Everything that hooks write for one project is in here."""
    return home() / "sessions" / quote(f"{url}/{project}", safe="")


def note_problem(folder: Path, problem: str) -> None:
    """The background worker has nobody to tell, so `teamgraph doctor` does."""
    write_state(folder / "problem.json", {"problem": problem})


def take_problem(folder: Path) -> str:
    problem = str(read_state(folder / "problem.json").get("problem", ""))
    (folder / "problem.json").unlink(missing_ok=True)
    return problem


class SessionRecord:
    def __init__(self, folder: Path, session: str) -> None:
        self.folder = folder
        self.session = session
        self.file = folder / f"{quote(session, safe='')[:200]}.session"
        self.waiter_lock = self.file.with_suffix(".waiter")
        self.progress_file = self.file.with_suffix(".progress")
        """How far its transcript has been read. It grows with every turn, so hooks leave it alone."""

    @classmethod
    def all_in(cls, folder: Path) -> list["SessionRecord"]:
        """The latest first."""
        states = sorted(map(read_state, folder.glob("*.session")), key=lambda state: -state.get("seen", 0))
        return [cls(folder, state["session"]) for state in states if "session" in state]

    def read(self) -> State:
        return read_state(self.file)

    def update(self, **changes: Any) -> None:
        with self.change() as state:
            state.update(changes)

    @contextmanager
    def change(self) -> Iterator[State]:
        """Hooks of one session run at the same time when its tools do."""
        with locked(self.folder / "records.lock", _LOCK_WAIT_S):
            state = self.read()
            yield state
            write_state(self.file, state | {"session": self.session})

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
            file.unlink(missing_ok=True)
