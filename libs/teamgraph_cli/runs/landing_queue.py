"""Lets one landing at a time into a repository, and first mends what an interrupted one left."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

from teamgraph_cli.runs.context import Progress
from teamgraph_cli.runs.fast_forward import list_worktrees, roll_back
from teamgraph_cli.runs.landing_state import landing_folder
from teamgraph_cli.runs.stale_locks import remove_stale_locks
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.locks import is_held, locked
from teamgraph_core.workspace.checkout import Checkout


@contextlib.contextmanager
def landing_turn(checkout: Checkout, progress: Progress) -> Iterator[Path]:
    """Wait for the turn and hold it. Yield the file in which a fast-forward keeps its journal."""
    folder = landing_folder(checkout)
    lock, begun, journal = folder / "turn", folder / "begun", folder / "fast-forward.json"
    if is_held(lock):
        progress("Another landing is under way in this repository. Waiting for it.")
    with locked(lock, math.inf):
        is_clean = not begun.exists() or _mend(checkout, begun, journal, progress)
        if is_clean:
            begun.touch()
        try:
            yield journal
        except TeamgraphError:
            roll_back(journal)
            raise
        except BaseException:
            is_clean = False
            # Ctrl-C kills the git that is running, which then leaves its locks too.
            is_clean = _mend(checkout, begun, journal, progress)
            raise
        finally:
            if is_clean:
                begun.unlink()


def _mend(checkout: Checkout, begun: Path, journal: Path, progress: Progress) -> bool:
    """Undo a fast-forward that was cut off, and return whether git's locks from since `begun` are all gone."""
    folders = [worktree.folder for worktree in list_worktrees(checkout.root)]
    is_unlocked = remove_stale_locks(Path(str(checkout.common_git_folder)), folders, begun.stat().st_mtime_ns)
    for folder in roll_back(journal):
        progress(f"An interrupted landing had begun to update {folder}. Those files are as they were again.")
    return is_unlocked
