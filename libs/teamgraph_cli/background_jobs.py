"""Has a run's jobs done by a process that outlives its caller. The bridge uses this, so it loads no pydantic."""

import os
import tempfile
import time
from pathlib import Path

from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_core.client.credentials import project_id, server_url
from teamgraph_core.errors import error_from_wire
from teamgraph_core.local.home import home, private_folder
from teamgraph_core.local.locks import is_held
from teamgraph_core.local.processes import describe, detach, is_alive
from teamgraph_core.local.state_files import digest, read_state
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_core.workspace.run_worktrees import read_marker

_POLL_S = 0.05
_WITH_OUTPUT_TO = ("/bin/sh", "-c", 'file=$1; shift; exec "$@" >>"$file"', "sh")


def job_checkout(checkout: Checkout) -> Checkout:
    """Return the checkout to do jobs from. That is never a run's worktree, which a job may remove."""
    if read_marker(checkout.folder):
        main = find_checkout(checkout.main_tree)
        if main.common_git_folder == checkout.common_git_folder:
            return main
    return checkout


def lock_file(checkout: Checkout, run_id: int) -> Path:
    """Return the file that is locked while a job of the run is being done."""
    return home() / "runs" / digest(f"{server_url()} {project_id(job_checkout(checkout))}") / f"{run_id}.lock"


def is_advancing(checkout: Checkout, run_id: int) -> bool:
    return is_held(lock_file(checkout, run_id))


def advance_detached(checkout: Checkout, run_id: int, wait_s: float = 0, *, sandbox: bool = True) -> bool:
    """Start `teamgraph run advance`, and return whether it ended within `wait_s`. Raises the error that it ended in."""
    command = [*TEAMGRAPH, "run", "advance", str(int(run_id)), "--json", *([] if sandbox else ["--no-sandbox"])]
    folder = job_checkout(checkout).folder
    if wait_s <= 0:
        detach(command, os.environ, folder)
        return False
    with tempfile.NamedTemporaryFile(dir=private_folder(home() / "runs"), suffix=".json") as output:
        process = describe(detach([*_WITH_OUTPUT_TO, output.name, *command], os.environ, folder))
        deadline = time.monotonic() + wait_s
        while process and is_alive(process.key):
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_S)
        if error := read_state(output.name).get("error"):
            raise error_from_wire(**error)
    return True
