"""What a landing notes about a run before each move, so that the next one can take over after a kill."""

from pathlib import Path
from typing import Self

from pydantic import ValidationError

from teamgraph_contracts.evidence import Evidence
from teamgraph_contracts.models import Model
from teamgraph_core.local.state_files import read_state, remove_state, write_state
from teamgraph_core.workspace.checkout import Checkout


def landing_folder(checkout: Checkout) -> Path:
    """Return a folder that every worktree and every home shares, and that no sandbox can write."""
    return Path(str(checkout.common_git_folder), "teamgraph", "landing")


class Notes(Model):
    approved: str = ""
    """The commit that `updates`, `trial_tree`, `needs_setup` and `evidence` belong to."""
    updates: list[str] = []
    """The commits that hold the approved change on a later base, oldest first."""
    trial_tree: str | None = None
    """Set from before the worktree's files are replaced by this tree until the worktree is back on its branch."""
    needs_setup: bool = False
    evidence: list[Evidence] = []
    """What passed on the last of the updates. The broker hears of it only with a landing's outcome."""
    conflicted: dict[str, int] = {}
    """The files that have had a conflict, each with how many of its own lines look like markers."""
    pushed: list[str] = []
    """The commits that were pushed for a pull request, and so may be replaced there."""


class LandingState:
    def __init__(self, file: Path, notes: Notes) -> None:
        self._file = file
        self.notes = notes

    @classmethod
    def read(cls, checkout: Checkout, run_key: str, approved: str) -> Self:
        file = landing_folder(checkout) / f"run-{run_key}.json"
        try:
            notes = Notes.model_validate(read_state(file))
        except ValidationError:
            notes = Notes()
        if notes.approved != approved:
            notes = Notes(approved=approved, conflicted=notes.conflicted, pushed=notes.pushed)
        return cls(file, notes)

    def note(self, **changes: object) -> None:
        self.notes = self.notes.replace(**changes)
        write_state(self._file, self.notes.model_dump(mode="json"))

    def forget(self) -> None:
        remove_state(self._file)
