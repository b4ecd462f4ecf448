"""`teamgraph run clean`."""

import contextlib
from typing import Annotated

import typer

from teamgraph_cli.background_jobs import job_checkout
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_cli.runs.leftovers import remove_leftovers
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
    url = server_url()
    with contextlib.suppress(TeamgraphError):
        ensure_running(url)
    outcomes = remove_leftovers(url, job_checkout(find_checkout()), unknown=unknown)
    text = "\n".join(f"Run {each.run}: {each.summary}" for each in outcomes)
    print_reply({"worktrees": outcomes}, text or "No run has a worktree in this repository.", as_json)
