"""`teamgraph doctor`."""

from typing import Annotated

import typer

from teamgraph_cli.doctor.checks import run_checks
from teamgraph_cli.output import JsonFlag, printable, to_json
from teamgraph_core.workspace.checkout import find_checkout

app = typer.Typer()


@app.command()
def doctor(
    lane: Annotated[
        list[str] | None, typer.Option(help="Save, find and remove a note in this lane, through MCP.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Try every link from the agent clients to the store, and say how to mend a broken one. Exits 1 if any is."""
    findings = []
    for finding in run_checks(find_checkout(), lane or []):
        findings.append(finding)
        if not as_json:
            fix = f"\n{'':<22}{finding.fix}" if finding.fix else ""
            typer.echo(printable(f"{finding.result:<8} {finding.check:<12} {finding.detail}{fix}"))
    is_healthy = all(finding.result != "failed" for finding in findings)
    if as_json:
        print(to_json({"ok": is_healthy, "checks": [finding._asdict() for finding in findings]}))
    raise typer.Exit(0 if is_healthy else 1)
