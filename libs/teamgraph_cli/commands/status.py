"""`teamgraph status`."""

import typer

from teamgraph_cli.calls import as_received
from teamgraph_cli.commands.worktrees import format_worktrees
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_cli.runs.worktrees.listing import list_worktrees
from teamgraph_cli.stack.report import gather_report
from teamgraph_core.client.credentials import server_url
from teamgraph_core.workspace.checkout import find_checkout

app = typer.Typer()


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Show the processes, backlogs, problems and runs' worktrees. Exits 1 unless everything is ready."""
    report = gather_report(server_url())
    worktrees = list_worktrees(report.url, find_checkout(), ask_server=bool(report.services))
    text = "\n".join([*report.lines(), *format_worktrees(worktrees)])
    print_reply(as_received(report) | {"worktrees": worktrees}, text, as_json)
    raise typer.Exit(0 if report.ready else 1)
