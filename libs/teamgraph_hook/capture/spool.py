"""Work that waits on disk for one agent, in order, until the deployment has taken it."""

import os
import time
from collections.abc import Iterator

from teamgraph_core.errors import Busy
from teamgraph_core.local.state_files import names_in, read_state, remove_state, write_state
from teamgraph_core.redaction import redact_values
from teamgraph_hook.events import Payload

LONGEST = 20_000
"""Jobs. Transcripts that do not fit are read later; further activity is dropped."""
_SET_ASIDE = "set-aside-"
"""Begins the file name of a job that kept failing. A waiting job's begins with a digit."""


class Spool:
    def __init__(self, sessions: str, identity: str) -> None:
        self.folder = f"{sessions}/spool/{identity}"
        self.lock = f"{self.folder}/worker.lock"

    @classmethod
    def all_in(cls, sessions: str) -> list["Spool"]:
        return [cls(sessions, identity) for identity in names_in(f"{sessions}/spool")]

    def add_call(self, kind: str, operation: str, arguments: Payload, root: str = "") -> None:
        """Queue a call from the worktree `root`. `arguments` name their session. Raises Busy when the spool is full."""
        if self.count() >= LONGEST:
            raise Busy(f"{LONGEST:,} captured records already wait in {self.folder}.")
        call = {"operation": operation, "arguments": redact_values(arguments)}
        self.add(kind, {"session": arguments["session"], "root": root, **call})

    def add(self, kind: str, job: Payload) -> str:
        """Return the job's file, which is there until the job is done or set aside."""
        file = f"{self.folder}/{time.time_ns()}-{os.urandom(6).hex()}.{kind}"
        write_state(file, job | {"time": time.time()})
        return file

    def jobs(self, kind: str = "") -> Iterator[tuple[str, Payload]]:
        for file in sorted(f"{self.folder}/{name}" for name in self._names() if not kind or name.endswith(f".{kind}")):
            if job := read_state(file):
                yield file, job
            else:
                remove_state(file)

    def count(self) -> int:
        return len(self._names())

    def set_aside(self, file: str) -> None:
        """Keep a job, out of the way of those behind it."""
        os.replace(file, f"{self.folder}/{_SET_ASIDE}{os.path.basename(file)}")

    def count_set_aside(self) -> int:
        return len(self._names_set_aside())

    def restore(self) -> None:
        """Give the jobs that were set aside another chance."""
        for name in self._names_set_aside():
            os.replace(f"{self.folder}/{name}", f"{self.folder}/{name.removeprefix(_SET_ASIDE)}")

    def forget(self, session: str) -> None:
        for name in (*self._names(), *self._names_set_aside()):
            if read_state(file := f"{self.folder}/{name}").get("session") == session:
                remove_state(file)

    def _names_set_aside(self) -> list[str]:
        return [name for name in names_in(self.folder) if name.startswith(_SET_ASIDE)]

    def _names(self) -> list[str]:
        return [name for name in names_in(self.folder) if name[0].isdigit()]
