"""Work that waits on disk for one agent, in order, until the deployment has taken it."""

import os
import time
from collections.abc import Iterator

from teamgraph_core.errors import Busy
from teamgraph_core.redaction import redact_values
from teamgraph_core.state_files import names_in, read_state, remove_state, write_state
from teamgraph_hook.events import Payload

LONGEST = 20_000
"""Jobs. Transcripts that do not fit are read later; further activity is dropped."""


class Spool:
    def __init__(self, sessions: str, identity: str) -> None:
        self.folder = f"{sessions}/spool/{identity}"
        self.lock = f"{self.folder}/worker.lock"

    @classmethod
    def all_in(cls, sessions: str) -> list["Spool"]:
        return [cls(sessions, identity) for identity in names_in(f"{sessions}/spool")]

    def add_call(self, kind: str, operation: str, arguments: Payload) -> None:
        """`arguments` name their session. Raises Busy when the spool is full."""
        if self.count() >= LONGEST:
            raise Busy(f"{LONGEST:,} captured records already wait in {self.folder}.")
        self.add(kind, {"session": arguments["session"], "operation": operation, "arguments": redact_values(arguments)})

    def add(self, kind: str, job: Payload) -> None:
        write_state(f"{self.folder}/{time.time_ns()}-{os.urandom(6).hex()}.{kind}", job | {"time": time.time()})

    def jobs(self, kind: str = "") -> Iterator[tuple[str, Payload]]:
        for file in sorted(f"{self.folder}/{name}" for name in self._names() if not kind or name.endswith(f".{kind}")):
            if job := read_state(file):
                yield file, job
            else:
                remove_state(file)

    def count(self) -> int:
        return len(self._names())

    def forget(self, session: str) -> None:
        for file, job in self.jobs():
            if job.get("session") == session:
                remove_state(file)

    def _names(self) -> list[str]:
        return [name for name in names_in(self.folder) if name[0].isdigit()]
