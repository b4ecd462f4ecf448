"""Work that waits on disk for one agent, in order, until the deployment has taken it."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from teamgraph_core.errors import Busy
from teamgraph_core.redaction import redact_values
from teamgraph_core.state_files import read_state, write_state
from teamgraph_hook.events import Payload

LONGEST = 20_000
"""Jobs. Transcripts that do not fit are read later; further activity is dropped."""


class Spool:
    def __init__(self, sessions: Path, identity: str) -> None:
        self.folder = sessions / "spool" / identity
        self.lock = self.folder / "worker.lock"

    @classmethod
    def all_in(cls, sessions: Path) -> list["Spool"]:
        return [cls(sessions, folder.name) for folder in sessions.glob("spool/*")]

    def add_call(self, kind: str, operation: str, arguments: Payload) -> None:
        """`arguments` name their session. Raises Busy when the spool is full."""
        if self.count() >= LONGEST:
            raise Busy(f"{LONGEST:,} captured records already wait in {self.folder}.")
        self.add(kind, {"session": arguments["session"], "operation": operation, "arguments": redact_values(arguments)})

    def add(self, kind: str, job: Payload) -> None:
        write_state(self.folder / f"{time.time_ns()}-{os.urandom(6).hex()}.{kind}", job | {"time": time.time()})

    def jobs(self, kind: str = "*") -> Iterator[tuple[Path, Payload]]:
        for file in sorted(self.folder.glob(f"[0-9]*.{kind}")):
            if job := read_state(file):
                yield file, job
            else:
                file.unlink(missing_ok=True)

    def count(self) -> int:
        return sum(name[0].isdigit() for name in os.listdir(self.folder)) if self.folder.is_dir() else 0  # noqa: PTH208

    def forget(self, session: str) -> None:
        for file, job in self.jobs():
            if job.get("session") == session:
                file.unlink(missing_ok=True)
