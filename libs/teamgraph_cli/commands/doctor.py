"""`teamgraph doctor`."""

from typing import Annotated

import typer

from teamgraph_cli.doctor.checks import run_checks
from teamgraph_cli.doctor.runs import check_commands
from teamgraph_cli.output import JsonFlag, join_present, printable, to_json
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import find_checkout

app = typer.Typer()


@app.command()
def doctor(
    lane: Annotated[
        list[str] | None, typer.Option(help="Save, find and remove a note in this lane, through MCP.")
    ] = None,
    commands: Annotated[
        bool, typer.Option("--commands", help="Only try the policy's commands in a fresh worktree, as a run would.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Try every link from the agent clients to the store, and say how to mend a broken one. Exits 1 if any is."""
    if commands and lane:
        raise Invalid("--commands and --lane cannot be combined. Run `teamgraph doctor` once with each.")
    checkout, findings = find_checkout(), []
    for finding in check_commands(checkout, _announce) if commands else run_checks(checkout, lane or []):
        findings.append(finding)
        if not as_json:
            text = join_present("\n", finding.detail, finding.fix).replace("\n", f"\n{'':<22}")
            typer.echo(printable(f"{finding.result:<8} {finding.check:<12} {text}"))
    is_healthy = all(finding.result != "failed" for finding in findings)
    if as_json:
        print(to_json({"ok": is_healthy, "checks": [finding._asdict() for finding in findings]}))
    raise typer.Exit(0 if is_healthy else 1)


def _announce(line: str) -> None:
    typer.echo(printable(line), err=True)
