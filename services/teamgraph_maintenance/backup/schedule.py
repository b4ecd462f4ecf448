"""Backups on a schedule. The folder is the only state: its newest archive says when the next one is due."""

import logging
import time
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from teamgraph_contracts.operations.status import Report
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.locks import locked
from teamgraph_maintenance.backup.source import BackupSource
from teamgraph_runtime.archive.file import PARTIAL_SUFFIX
from teamgraph_runtime.archive.transfer import SUFFIX, back_up, dated_name
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.settings import Settings

log = logging.getLogger(__name__)

_PREFIX = "scheduled"
_POLL_S = 60.0


class BackupSettings(Settings):
    backup_folder: Path | None = None
    """Where the maintenance service writes backups on a schedule. Unset, it writes none."""
    backup_every_s: float = Field(24 * 3600, ge=1)
    """The time between scheduled backups."""
    backup_keep: int = Field(7, ge=1)
    """How many scheduled backups are kept."""


class BackupSchedule:
    def __init__(self, runtime: Runtime, settings: BackupSettings) -> None:
        self._runtime = runtime
        self._settings = settings
        self._folder = settings.backup_folder.expanduser() if settings.backup_folder else None
        self._failure = ""

    async def run(self) -> None:
        while self._folder and not self._runtime.draining.is_set():
            try:
                await self._back_up_if_due(self._folder)
                self._failure = ""
            except (TeamgraphError, OSError) as error:
                self._failure = f"the scheduled backup failed, and is tried again: {error}"
                log.warning("%s", self._failure)
            await self._runtime.pause(min(self._settings.backup_every_s / 2, _POLL_S))

    def report(self) -> Report:
        age_s = _age_s(self._folder) if self._folder else None
        figures = {} if age_s is None else {"backup_age_seconds": int(age_s)}
        return Report(notices=[self._failure] if self._failure else [], figures=figures)

    async def _back_up_if_due(self, folder: Path) -> None:
        # Only the lock raises TimeoutError. It means that a replica which shares the folder is at work.
        with suppress(TimeoutError), locked(folder / ".lock", wait_s=0):
            age_s = _age_s(folder)
            if age_s is None or age_s >= self._settings.backup_every_s:
                for abandoned in folder.glob(f".{_PREFIX}-*{PARTIAL_SUFFIX}"):
                    abandoned.unlink()
                await back_up(BackupSource(self._runtime.bus), folder / dated_name(_PREFIX))
                for old in _archives(folder)[: -self._settings.backup_keep]:
                    old.unlink()


def _archives(folder: Path) -> list[Path]:
    """Return the scheduled archives, oldest first."""
    return sorted(folder.glob(f"{_PREFIX}-*{SUFFIX}"))


def _age_s(folder: Path) -> float | None:
    try:
        return time.time() - _archives(folder)[-1].stat().st_mtime
    except (IndexError, OSError):
        return None
