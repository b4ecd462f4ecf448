"""`teamgraph up` and `teamgraph down`."""

from typing import Annotated

import typer

from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_cli.stack import control
from teamgraph_cli.stack.report import gather_report
from teamgraph_cli.stack.supervisor import Supervisor
from teamgraph_core.client.autostart import LocalStack
from teamgraph_core.client.credentials import remember_server
from teamgraph_core.errors import Conflict

app = typer.Typer()


@app.command()
def up(
    detach: Annotated[
        bool, typer.Option("--detach", "-d", help="Return when it is ready, and leave it running.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the local stack: a private NATS server and every service."""
    url = control.local_url()

    def announce(headline: str) -> None:
        remember_server(url)
        report = gather_report(url)
        settings = [f"  {name:<9} {value}" for name, value in report.settings().items()]
        print_reply(report, "\n".join([headline, *settings, *report.remarks()]), as_json)

    if LocalStack().running:
        running = f"Teamgraph is already running at {url} (pid {control.confirm_running(url)})."
        if not detach:
            raise Conflict(f"{running} `teamgraph down` stops it.")
        announce(running)
        return
    control.prepare(lambda line: typer.echo(line, err=True))
    if detach:
        control.start_detached(url)
        announce(f"Teamgraph is running at {url}. `teamgraph down` stops it.")
    else:
        Supervisor(url).run(lambda: announce(f"Teamgraph is running at {url}. Ctrl-C stops it."))


@app.command()
def down(as_json: JsonFlag = False) -> None:
    """Stop the local stack. Its data stays, and clients leave it stopped until the next `up`."""
    stopped = control.stop()
    print_reply({"stopped": stopped}, "Teamgraph is stopped." if stopped else "Teamgraph was not running.", as_json)
