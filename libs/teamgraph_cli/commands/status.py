"""`teamgraph status`."""

from collections.abc import Sequence

import typer
from rich.filesize import decimal

from teamgraph_cli.calls import as_received
from teamgraph_cli.output import JsonFlag, print_reply, table
from teamgraph_cli.runs.worktrees.listing import LEFT_OVER, Worktree, list_worktrees
from teamgraph_cli.stack.report import gather_report
from teamgraph_core.client.credentials import server_url
from teamgraph_core.workspace.checkout import find_checkout

app = typer.Typer()


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Show the processes, backlogs, problems and runs' worktrees. Exits 1 unless everything is ready."""
    report = gather_report(server_url())
    worktrees = list_worktrees(report.url, find_checkout(), ask_server=bool(report.services))
    text = "\n".join([*report.lines(), *_format_worktrees(worktrees)])
    print_reply(as_received(report) | {"worktrees": worktrees}, text, as_json)
    raise typer.Exit(0 if report.ready else 1)


def _format_worktrees(worktrees: Sequence[Worktree]) -> list[str]:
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
