"""`teamgraph recap`: where your sessions stopped."""

from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.recaps import RECAP_LIST, Recap
from teamgraph_core.workspace.branches import is_closed

app = typer.Typer()

_NONE = "No session has left work on an open branch, or lately on the tracked one."


@app.command()
def recap(
    merged: Annotated[bool, typer.Option("--all", help="Include merged and deleted branches.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show where your last session stopped, on each branch."""
    connection = Connection()
    checkout, reply = connection.checkout, connection.call(RECAP_LIST, NoArguments())

    def is_open(each: Recap) -> bool:
        if each.branch in ("", reply.tracked):
            return True
        return not is_closed(checkout, each.branch, reply.tracked, each.time.timestamp(), each.files)

    recaps = [each for each in reply.recaps if merged or is_open(each)]
    recaps.sort(key=lambda each: each.branch != checkout.branch)
    print_reply(reply.replace(recaps=recaps), "\n\n".join(each.text for each in recaps) or _NONE, as_json)
