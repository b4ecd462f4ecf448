"""`teamgraph run clean`, and the table of worktrees that `status` shows."""

import contextlib
from collections.abc import Sequence
from typing import Annotated

import typer
from rich.filesize import decimal

from teamgraph_cli.background_jobs import job_checkout
from teamgraph_cli.output import JsonFlag, print_reply, table
from teamgraph_cli.runs.worktrees.listing import LEFT_OVER, Worktree
from teamgraph_core.client.autostart import ensure_running
from teamgraph_core.client.credentials import server_url
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.workspace.checkout import find_checkout


def clean(
    unknown: Annotated[
        bool, typer.Option("--unknown", help="Also those whose server cannot be asked. Their runs may be open.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Remove the worktrees of landed, cancelled and forgotten runs. What has not landed stays on their branches."""
    from teamgraph_cli.runs.leftovers import remove_leftovers  # Late, because `status` needs none of the jobs.

    url = server_url()
    with contextlib.suppress(TeamgraphError):
        ensure_running(url)
    outcomes = remove_leftovers(url, job_checkout(find_checkout()), unknown=unknown)
    text = "\n".join(f"Run {each.run}: {each.summary}" for each in outcomes)
    print_reply({"worktrees": outcomes}, text or "No run has a worktree in this repository.", as_json)


def format_worktrees(worktrees: Sequence[Worktree]) -> list[str]:
    if not worktrees:
        return []
    rows = [(each.run, each.state, _size(each), each.path) for each in worktrees]
    lines = ["Worktrees:", *(f"  {line}" for line in table(("RUN", "STATE", "SIZE", "FOLDER"), rows).split("\n"))]
    if any(each.state in LEFT_OVER for each in worktrees):
        lines.append("`teamgraph run clean`, in the repository, removes the leftovers and keeps their work.")
    return lines


def _size(worktree: Worktree) -> str:
    if not worktree.exists:
        return "deleted"
    return decimal(worktree.size_bytes) if worktree.size_is_exact else f"{decimal(worktree.size_bytes)} or more"
