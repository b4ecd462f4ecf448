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

MAX_LOG_BYTES = 2_000_000
_READ_BYTES = 64_000
_SMALL_READ_BYTES = 4096
_BATCH_PAUSE_S = 0.05
_HEALTHY_AFTER_S = 10.0
_MAX_BACKOFF_S = 10.0
_LOCK_TIMEOUT_S = 10.0
# Its input closes when the supervisor dies, however that happens. It then ends its process group, and itself.
_WATCHDOG = "trap '' TERM INT HUP; read _; kill -s TERM 0; sleep 2; kill -s KILL 0"

log = logging.getLogger(__name__)


def rotating_log(path: Path) -> logging.Handler:
    """Open a log file of at most MAX_LOG_BYTES, with one backup."""
    private_folder(path.parent)
    return RotatingFileHandler(path, maxBytes=MAX_LOG_BYTES, backupCount=1, encoding="utf-8")


@contextlib.contextmanager
def dependent_process_group(lock: Path) -> Iterator[int]:
    """Create a process group whose members end with this process, once the previous group is gone."""
    with (
        locked(lock, _LOCK_TIMEOUT_S) as held,
        subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG], stdin=subprocess.PIPE, pass_fds=[held], process_group=0
        ) as watchdog,
    ):
        try:
            yield watchdog.pid
        finally:
            os.killpg(watchdog.pid, signal.SIGKILL)


class Child:
    def __init__(self, name: str, command: list[str], environment: Mapping[str, str], group: int, logs: Path) -> None:
        self.name = name
        self.restarts = 0
        self.last_line = ""
        self.saw_full_disk = False
        self._quick_exits = 0
        """How many times in a row it died soon after starting."""
        self._command, self._environment, self._group = command, environment, group
        self._log = rotating_log(logs)
        self._restart_at: float | None = None
        self._start()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process.returncode is None else None

    def supervise(self) -> None:
        """Notice a death, and restart after a pause that grows while it keeps dying."""
        now = time.monotonic()
        if self._restart_at is None and (status := self._process.poll()) is not None:
            self._log_thread.join(timeout=1)
            self._quick_exits = self._quick_exits + 1 if now - self._started_at < _HEALTHY_AFTER_S else 0
            self._restart_at = now + min(0.1 * 2 ** min(self._quick_exits, 10), _MAX_BACKOFF_S)
            log.warning("%s ended with status %s and will be restarted", self.name, status)
        elif self._restart_at is not None and now >= self._restart_at:
            self._restart_at = None
            self.restarts += 1
            self._start()

    def kill(self) -> None:
        """End it at once. `supervise` starts it again."""
        self._process.kill()
        self._process.wait()
        self._log_thread.join(timeout=1)
        self.saw_full_disk = False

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
        self._log_thread = threading.Thread(target=self._copy_to_log, args=[self._process.stdout], daemon=True)
        self._log_thread.start()

    def _copy_to_log(self, output: BufferedReader) -> None:
        unfinished = b""
        with output:
            while chunk := output.read1(_READ_BYTES):
                lines, _, unfinished = (unfinished + chunk).rpartition(b"\n")
                self._record(lines)
                if len(unfinished) >= _READ_BYTES:
                    self._record(unfinished)
                    unfinished = b""
                # Each request logs a line. Waking for every one would take the processor from that very request.
                if len(chunk) < _SMALL_READ_BYTES:
                    time.sleep(_BATCH_PAUSE_S)
        self._record(unfinished)

    def _record(self, lines: bytes) -> None:
        if text := lines.decode(errors="replace").rstrip():
            self.last_line = text.rpartition("\n")[2]
            self.saw_full_disk |= "no space left on device" in text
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
            child._log_thread.join(timeout=1)
            child._log.close()
