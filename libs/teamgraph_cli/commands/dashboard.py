"""`teamgraph dashboard`."""

import os
import sys
import webbrowser
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, to_json
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.dashboard import DASHBOARD_LINK

app = typer.Typer()

_DESKTOP_VARIABLES = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME")


@app.command()
def dashboard(
    browser: Annotated[bool, typer.Option("--open/--no-open", help="Open the link, or only print it.")] = True,
    as_json: JsonFlag = False,
) -> None:
    """Open the dashboard in a browser, signed in as you."""
    connection = Connection(as_person=True)
    link = connection.call(DASHBOARD_LINK, NoArguments())
    url = connection.client.url + link.path
    if as_json:
        print(to_json({"url": url, "expires": link.expires}))
        return
    print("This link signs one browser in, within five minutes:", file=sys.stderr)
    print(url, flush=True)
    # Without a desktop, `webbrowser` would take over the terminal with a text browser, which cannot run the page.
    if browser and (sys.platform == "darwin" or any(map(os.environ.get, _DESKTOP_VARIABLES))):
        webbrowser.open(url)
