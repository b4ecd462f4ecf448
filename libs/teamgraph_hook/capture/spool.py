"""The queue of one agent's jobs, which wait on disk, in order, until the deployment has taken them."""

import os
import time
from collections.abc import Iterator
from typing import Any, Literal, TypedDict, cast

from teamgraph_core.client.http import Endpoint, RequestT
from teamgraph_core.errors import Busy
from teamgraph_core.local.state_files import names_in, read_state, remove_state, write_state
from teamgraph_core.redaction import redact_values

MAX_JOBS = 20_000
"""Transcripts that do not fit are read later; further activity is dropped."""
_SET_ASIDE = "set-aside-"
"""Begins the file name of a job that kept failing. A waiting job's begins with a digit."""

JobKind = Literal["start", "usage", "transcript", "end", "index", "turns", "activity"]


class Job(TypedDict, total=False):
    """The keys are stored names."""

    session: str
    root: str
    """The worktree that it comes from."""
    time: float
    # Only in `index` jobs.
    paths: list[str]
    everything: bool
    # Only in `turns` and `activity` jobs, which are calls to make.
    operation: str
    arguments: dict[str, Any]


class Spool:
    def __init__(self, sessions: str, identity: str) -> None:
        self.folder = f"{sessions}/spool/{identity}"
        self.lock = f"{self.folder}/worker.lock"

    @classmethod
    def all_in(cls, sessions: str) -> list["Spool"]:
        return [cls(sessions, identity) for identity in names_in(f"{sessions}/spool")]

    def add_call(self, kind: JobKind, endpoint: Endpoint[RequestT, Any], request: RequestT, root: str) -> None:
        """Queue a call from the worktree `root`. The request names its session. Raises Busy when the spool is full."""
        if self.count() >= MAX_JOBS:
            raise Busy(f"{MAX_JOBS:,} captured records already wait in {self.folder}.")
        job = Job(session=request["session"], root=root, operation=endpoint.name, arguments=redact_values(request))
        self.add(kind, job)

    def add(self, kind: JobKind, job: Job) -> str:
        """Queue a job and return its file, which exists until the job is done or set aside."""
        file = f"{self.folder}/{time.time_ns()}-{os.urandom(6).hex()}.{kind}"
        write_state(file, {**job, "time": time.time()})
        return file

    def jobs(self, kind: JobKind | None = None) -> Iterator[tuple[str, Job]]:
        """Yield each waiting job with its file, oldest first. A damaged one is removed."""
        for file in sorted(f"{self.folder}/{name}" for name in self._names() if not kind or name.endswith(f".{kind}")):
            if job := read_state(file):
                yield file, cast(Job, job)
            else:
                remove_state(file)

    def count(self) -> int:
        return len(self._names())

    def has_unsent_capture(self) -> bool:
        return any(name.endswith((".transcript", ".end", ".turns", ".activity")) for name in self._names())

    def set_aside(self, file: str) -> None:
        """Take a job out of the queue and keep it, so that it holds up no other."""
        os.replace(file, f"{self.folder}/{_SET_ASIDE}{os.path.basename(file)}")

    def count_set_aside(self) -> int:
        return len(self._names_set_aside())

    def restore(self) -> None:
        """Queue the jobs that were set aside again."""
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
