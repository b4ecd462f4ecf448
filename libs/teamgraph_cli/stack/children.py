"""Child processes that are restarted when they die, and that never outlive the supervisor."""

import contextlib
import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from io import BufferedReader
from logging.handlers import RotatingFileHandler
from pathlib import Path

from teamgraph_core.local.home import private_folder
from teamgraph_core.local.locks import locked

LOG_BYTES = 2_000_000
_READ_BYTES = 64_000
_TRICKLE_BYTES = 4096
_GATHER_S = 0.05
_HEALTHY_AFTER_S = 10.0
_LONGEST_BACKOFF_S = 10.0
_PREVIOUS_GROUP_S = 10.0
# Its input closes when the supervisor dies, however that happens. It then ends its process group, and itself.
_WARDEN = "trap '' TERM INT HUP; read _; kill -s TERM 0; sleep 2; kill -s KILL 0"

log = logging.getLogger(__name__)


def bounded_log(path: Path) -> logging.Handler:
    """A log file of at most LOG_BYTES, with one predecessor."""
    private_folder(path.parent)
    return RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")


@contextlib.contextmanager
def mortal_group(lock: Path) -> Iterator[int]:
    """A process group whose members end with this process. It begins once the one before it is gone."""
    with (
        locked(lock, _PREVIOUS_GROUP_S) as held,
        subprocess.Popen(["/bin/sh", "-c", _WARDEN], stdin=subprocess.PIPE, pass_fds=[held], process_group=0) as warden,
    ):
        try:
            yield warden.pid
        finally:
            os.killpg(warden.pid, signal.SIGKILL)


class Child:
    def __init__(self, name: str, command: list[str], environment: Mapping[str, str], group: int, logs: Path) -> None:
        self.name = name
        self.restarts = 0
        self.last_line = ""
        self.met_full_disk = False
        self._early_deaths = 0
        """How many times in a row it died soon after starting."""
        self._command, self._environment, self._group = command, environment, group
        self._log = bounded_log(logs)
        self._restart_at: float | None = None
        self._start()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process.returncode is None else None

    def tend(self) -> None:
        """Notice a death, and restart after a pause that grows while it keeps dying."""
        now = time.monotonic()
        if self._restart_at is None and (status := self._process.poll()) is not None:
            self._copier.join(timeout=1)
            self._early_deaths = self._early_deaths + 1 if now - self._started_at < _HEALTHY_AFTER_S else 0
            self._restart_at = now + min(0.1 * 2 ** min(self._early_deaths, 10), _LONGEST_BACKOFF_S)
            log.warning("%s ended with status %s and will be restarted", self.name, status)
        elif self._restart_at is not None and now >= self._restart_at:
            self._restart_at = None
            self.restarts += 1
            self._start()

    def kill(self) -> None:
        """End it at once. `tend` starts it again."""
        self._process.kill()
        self._process.wait()
        self._copier.join(timeout=1)
        self.met_full_disk = False

    def _start(self) -> None:
        self._started_at = time.monotonic()
        self._process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=self._group,
        )
        self._copier = threading.Thread(target=self._copy, args=[self._process.stdout], daemon=True)
        self._copier.start()

    def _copy(self, output: BufferedReader) -> None:
        unfinished = b""
        with output:
            while chunk := output.read1(_READ_BYTES):
                lines, _, unfinished = (unfinished + chunk).rpartition(b"\n")
                self._record(lines)
                if len(unfinished) >= _READ_BYTES:
                    self._record(unfinished)
                    unfinished = b""
                # Each request logs a line. Waking for every one would take the processor from that very request.
                if len(chunk) < _TRICKLE_BYTES:
                    time.sleep(_GATHER_S)
        self._record(unfinished)

    def _record(self, lines: bytes) -> None:
        if text := lines.decode(errors="replace").rstrip():
            self.last_line = text.rpartition("\n")[2]
            self.met_full_disk |= "no space left on device" in text
            self._log.handle(logging.makeLogRecord({"msg": text}))

    @staticmethod
    def stop_all(children: Iterable["Child"], grace_s: float) -> None:
        """Ask them all to drain, and kill those that take longer than `grace_s`."""
        deadline, stopping = time.monotonic() + grace_s, list(children)
        for child in stopping:
            child._process.terminate()
        for child in stopping:
            try:
                child._process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                log.warning("%s did not stop in %.0f s and is killed", child.name, grace_s)
                child._process.kill()
                child._process.wait()
            child._copier.join(timeout=1)
            child._log.close()
