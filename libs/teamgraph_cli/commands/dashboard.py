"""`teamgraph dashboard`."""

import os
import sys
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command()
def dashboard(
    browser: Annotated[bool, typer.Option("--open/--no-open", help="Open the link, or only print it.")] = True,
    as_json: JsonFlag = False,
) -> None:
    """Open the dashboard in a browser, signed in as you."""
    import webbrowser

    connection = Connection(as_person=True)
    link = connection.call("dashboard_link")
    url = connection.client.url + link["path"]
    if as_json:
        print_json({"url": url, "expires": link["expires"]})
        return
    print("This link signs one browser in, within five minutes:", file=sys.stderr)
    print(url, flush=True)
    if browser and _has_desktop():
        webbrowser.open(url)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would take over the terminal with a text browser, which cannot run the page."""
    signs = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME")
    return sys.platform == "darwin" or any(map(os.environ.get, signs))
