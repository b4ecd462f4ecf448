"""Where scheduled backups go, and how many."""

from pathlib import Path

from pydantic import Field

from teamgraph_runtime.settings import Settings


class BackupSettings(Settings):
    backup_folder: Path | None = None
    """Where the maintenance service writes backups on a schedule. Unset, it writes none."""
    backup_every_s: float = Field(24 * 3600, ge=1)
    """The time between scheduled backups."""
    backup_keep: int = Field(7, ge=1)
    """How many scheduled backups are kept."""
