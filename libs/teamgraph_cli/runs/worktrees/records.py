"""Which folder and branch belong to which run. Records lie in the git folder, so they outlive a server's data."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from teamgraph_cli.runs.repository import clear_stale_locks
from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.errors import Invalid
from teamgraph_core.local.locks import locked
from teamgraph_core.local.state_files import digest, read_state, remove_state, write_state
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_core.workspace.git import try_git
from teamgraph_core.workspace.run_worktrees import read_marker

_KEY_DIGITS = 12


def run_key(project: str, run: Run) -> str:
    """Return a name that no other run has. Ids repeat in other projects, and after a reset."""
    started = f"{run.started.timestamp():.3f}" if run.started else ""
    return f"{run.id}-{digest(f'{project} {run.id} {started}', _KEY_DIGITS)}"


def archive_ref(key: str) -> str:
    return f"refs/teamgraph/runs/{key}"


class WorktreeRecord(Model):
    """It is written before anything is made, and removed after everything is gone."""

    key: str
    server: str
    project: str
    run: int
    title: str
    path: str
    branch: str
    base_branch: str
    base: str
    """The commit that the branch began at."""
    handoff: list[str] = []
    left_out: list[str] = []
    stage: Literal["making", "ready", "removing"] = "making"
    """Only a worktree that is `ready` holds anybody's work."""
    first_size_bytes: int = 0

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.branch}"

    @property
    def is_checked_out(self) -> bool:
        """Return whether the folder is this run's worktree, and not whatever else has taken its place."""
        marker = read_marker(self.path) if self.folder.is_dir() else None
        return marker is not None and marker.key == self.key

    def save(self, checkout: Checkout) -> Self:
        write_state(_records_folder(checkout) / f"{self.key}.json", self.model_dump())
        return self

    def delete(self, checkout: Checkout) -> None:
        remove_state(_records_folder(checkout) / f"{self.key}.json")

    def repair(self, checkout: Checkout) -> None:
        """Link the worktree to a checkout that was renamed, and remove the locks that a killed git left on it."""
        if (self.folder / ".git").is_file() and find_checkout(self.path).git_folder is None:
            try_git(checkout.root, "worktree", "repair", self.path)
        common = common_folder(checkout)
        locks = [common / f"{ref}.lock" for ref in (self.ref, archive_ref(self.key))]
        if self.is_checked_out:
            locks += Path(find_checkout(self.path).git_folder or "").glob("*.lock")
        clear_stale_locks(locks)


def find_record(checkout: Checkout, key: str) -> WorktreeRecord | None:
    return next((record for record in all_records(checkout) if record.key == key), None)


def all_records(checkout: Checkout) -> list[WorktreeRecord]:
    """List the repository's records, by run. A folder that is no repository has none."""
    records = []
    for file in _records_folder(checkout).glob("*.json") if checkout.git_folder else ():
        with contextlib.suppress(ValidationError):
            records.append(WorktreeRecord.model_validate(read_state(file)))
    own = [record for record in records if not _is_of_original(checkout, record)]
    return sorted(own, key=lambda record: (record.run, record.path))


@contextlib.contextmanager
def registry_lock(checkout: Checkout) -> Iterator[None]:
    """Keep others from choosing names, and from adding or removing a worktree: git fails on one that is half there."""
    with locked(_records_folder(checkout) / "lock", math.inf):
        yield


def common_folder(checkout: Checkout) -> Path:
    """Return the git folder that the repository's worktrees share. Raises Invalid outside a repository."""
    if checkout.common_git_folder is None:
        raise Invalid(
            f"{checkout.folder} is no git repository, so a run cannot have a worktree. Run `git init` and commit, "
            "or set workflow.worktrees to false."
        )
    return Path(checkout.common_git_folder)


def _is_of_original(checkout: Checkout, record: WorktreeRecord) -> bool:
    """Return whether the record came along when the repository was copied, and its worktree is the original's."""
    return record.is_checked_out and find_checkout(record.path).common_git_folder != checkout.common_git_folder


def _records_folder(checkout: Checkout) -> Path:
    return common_folder(checkout) / "teamgraph" / "worktrees"
