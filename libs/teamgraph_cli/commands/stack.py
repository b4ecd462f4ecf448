"""Running the local stack, single services, and the stdio bridge."""

import os
from pathlib import Path
from typing import Annotated

import typer

from teamgraph_cli.output import JsonFlag, print_json, printable
from teamgraph_runtime.startup import import_nats_without_websockets, lasting_imports

app = typer.Typer()


@app.command()
def up(
    detach: Annotated[
        bool, typer.Option("--detach", "-d", help="Return when it is ready, and leave it running.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the local stack: a private NATS server and every service."""
    from teamgraph_cli.stack import starting
    from teamgraph_core.client.autostart import LocalStack
    from teamgraph_core.client.credentials import remember_server
    from teamgraph_core.errors import Conflict

    url = starting.local_url()

    def announce(headline: str) -> None:
        remember_server(url)
        _announce(url, headline, as_json)

    if LocalStack().running:
        running = f"Teamgraph is already running at {url} (pid {starting.confirm_running(url)})."
        if not detach:
            raise Conflict(f"{running} `teamgraph down` stops it.")
        announce(running)
        return
    starting.prepare(lambda line: typer.echo(line, err=True))
    if detach:
        starting.start_detached(url)
        announce(f"Teamgraph is running at {url}. `teamgraph down` stops it.")
    else:
        from teamgraph_cli.stack.supervisor import Supervisor

        Supervisor(url).run(lambda: announce(f"Teamgraph is running at {url}. Ctrl-C stops it."))


@app.command()
def down(as_json: JsonFlag = False) -> None:
    """Stop the local stack. Its data stays, and clients leave it stopped until the next `up`."""
    from teamgraph_cli.stack.stopping import stop

    was_running = stop()
    if as_json:
        print_json({"stopped": was_running})
    else:
        print("Teamgraph is stopped." if was_running else "Teamgraph was not running.")


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Show the processes, backlogs and problems. Exits 1 unless everything is ready."""
    from teamgraph_cli.stack import report
    from teamgraph_core.client.credentials import server_url

    found = report.gather(server_url())
    print_json(found) if as_json else print(printable("\n".join(report.lines(found))))
    raise typer.Exit(0 if found["ready"] else 1)


@app.command()
def serve(services: Annotated[list[str], typer.Argument(help="Such as gateway, broker or memory.")]) -> None:
    """Run services against the bus at TEAMGRAPH_NATS_URL."""
    with lasting_imports():
        import_nats_without_websockets()
        from teamgraph_runtime import lifecycle

    lifecycle.serve(services)


@app.command()
def mcp(
    directory: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="The repository, if not the current folder.")
    ] = None,
) -> None:
    """Serve MCP on standard input and output, for an agent's client to start."""
    from teamgraph_cli.bridge.relay import main

    if directory:
        os.chdir(directory)
    main()


def _announce(url: str, headline: str, as_json: bool) -> None:
    from teamgraph_cli.stack import report

    found = report.gather(url)
    if as_json:
        print_json(found)
        return
    chosen = [f"  {name:<9} {found[name]}" for name in ("store", "embedder", "logs")]
    typer.echo(printable("\n".join([headline, *chosen, *report.remarks(found)])))
