"""`teamgraph status`."""

import typer

from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_cli.stack.report import gather_report
from teamgraph_core.client.credentials import server_url

app = typer.Typer()


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Show the processes, backlogs and problems. Exits 1 unless everything is ready."""
    report = gather_report(server_url())
    print_reply(report, "\n".join(report.lines()), as_json)
    raise typer.Exit(0 if report.ready else 1)
