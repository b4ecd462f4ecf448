"""`teamgraph run land`: brings finished runs onto the branch that they began from."""

import sys
from typing import Annotated

import typer

from teamgraph_cli.background_jobs import job_checkout
from teamgraph_cli.output import JsonFlag, printable, to_json
from teamgraph_cli.runs import landing
from teamgraph_cli.runs.forges import ForgeName
from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_core.redaction import redact
from teamgraph_core.workspace.checkout import find_checkout


def land(
    ids: Annotated[list[int], typer.Argument(metavar="RUN...", help="Their numbers, in the order to land them.")],
    pull_request: Annotated[
        bool, typer.Option("--pr", help="Push the branch and open a pull request, instead of moving the base.")
    ] = False,
    forge: Annotated[
        ForgeName | None, typer.Option(help="For --pr, where the remote's address does not say which it is.")
    ] = None,
    no_sandbox: Annotated[bool, typer.Option("--no-sandbox", help="Run the commands with all your rights.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check finished runs on the base's tip and fast-forward it, one at a time. Exits 1 if any did not land."""
    if forge and not pull_request:
        raise Invalid("--forge says where a pull request goes, so it needs --pr.")
    # The command may have been started in a worktree that the first landing removes.
    checkout, landings, refused = job_checkout(find_checkout()), [], []
    for id in dict.fromkeys(ids):
        try:
            done = landing.land(
                checkout, id, pull_request=pull_request, forge=forge, sandbox=not no_sandbox, tell=_tell
            )
        except TeamgraphError as error:
            refused.append({"id": id, "code": error.code, "message": redact(error.message)})
            _tell(f"teamgraph: {error.message}")
            continue
        landings.append(done)
        if not as_json:
            print(printable(done.summary), flush=True)
    if as_json:
        print(to_json({"landings": landings, "refused": refused}))
    if refused or any(each.outcome in ("conflict", "failed") for each in landings):
        raise typer.Exit(1)


def _tell(line: str) -> None:
    print(printable(redact(line)), file=sys.stderr, flush=True)
