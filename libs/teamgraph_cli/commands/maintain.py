"""`teamgraph maintain`."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from teamgraph_cli.calls import as_received
from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, local_time, printable, to_json
from teamgraph_cli.project import PROJECT_GET
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import maintenance as api
from teamgraph_contracts.operations.projects import PROJECT_LIST, ProjectSummary
from teamgraph_core.errors import NotFound

app = typer.Typer()

_POLL_S = 0.2
_SILENT_WAIT_S = 3.0


@app.command()
def maintain(
    last: Annotated[bool, typer.Option("--last", help="Show the last cycle's report, and run none.")] = False,
    everywhere: Annotated[bool, typer.Option("--all", help="Every project, as outside a repository.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the hourly maintenance cycle now, and show its report. Exits 1 if problems remain."""
    connection, reports, problems = Connection(), [], []
    for project in _projects(connection, everywhere):
        connection.client.project = project.id
        if last:
            report = connection.call(api.MAINTENANCE_REPORT, api.ReportGet())
        else:
            report = _run_cycle(connection, project.name, quiet=as_json)
        reports.append({"project": project.id, "name": project.name, **as_received(report)})
        problems += report.cycle.problems if report.cycle else []
        if not as_json:
            print(printable("\n".join(_report_lines(project.name, report))), flush=True)
    if as_json:
        print(to_json({"reports": reports}))
    elif not reports:
        print("No project is registered, so there is nothing to maintain. Run `teamgraph init` in a repository.")
    raise typer.Exit(1 if problems else 0)


def _projects(connection: Connection, everywhere: bool) -> Sequence[ProjectSummary]:
    if not everywhere:
        try:
            return [connection.call(PROJECT_GET, NoArguments())]
        except NotFound:
            if connection.checkout.git_folder:
                raise
    return connection.call(PROJECT_LIST, NoArguments()).projects


def _run_cycle(connection: Connection, name: str, quiet: bool) -> api.MaintenanceReport:
    request = api.ReportGet(number=connection.call(api.MAINTENANCE_RUN, NoArguments()).number)
    started, shown = time.monotonic(), ""
    while (report := connection.call(api.MAINTENANCE_REPORT, request)).cycle and report.cycle.state != "finished":
        steps = report.cycle.steps
        progress = f"step {len(steps)}, {_words(steps[-1].name)}" if steps else "waiting for another cycle to end"
        if progress != shown and not quiet and time.monotonic() - started > _SILENT_WAIT_S:
            print(printable(f"{name}: {progress}"), file=sys.stderr)
            shown = progress
        time.sleep(_POLL_S)
    return report


def _report_lines(name: str, report: api.MaintenanceReport) -> Iterator[str]:
    if (cycle := report.cycle) and cycle.finished:
        outcome = "made changes" if any(step.changed for step in cycle.steps) else "changed nothing"
        seconds = sum(step.seconds for step in cycle.steps)
        yield f"Cycle {cycle.number} of {name} {outcome} ({local_time(cycle.finished)}, {seconds:.1f} s)."
        yield from (f"  {number} {_words(step.name):<9} {_outcome(step)}" for number, step in enumerate(cycle.steps, 1))
        yield from (f"Problem: {problem}" for problem in cycle.problems)
        yield from dict.fromkeys(f"Note: {notice}" for step in cycle.steps for notice in step.notices)
        yield from map(_format_verification, cycle.verifications)
    else:
        yield f"No cycle of {name} has finished yet."
    if report.under_way:
        yield f"Cycle {report.under_way} is under way."
    elif report.next_due:
        yield f"The next is due at {local_time(report.next_due)}."


def _outcome(step: api.Step) -> str:
    parts = [f"{_words(name)}: {count:,}" for name, count in step.changed.items()]
    if step.problems:
        parts.append("see below")
    counts = [f"{_words(name)} expired: {count:,}" for name, count in step.expired.items()]
    counts += [f"{_words(name)} checked: {count:,}" for name, count in step.checked.items()]
    return (", ".join(parts) or "ok") + (f" ({', '.join(counts)})" if counts else "")


def _format_verification(verification: api.Verification) -> str:
    outcomes = {
        "asked": "was asked to verify its domain; --last shows the answer when it comes",
        "answered": f"answered: {verification.answer}",
        "unanswered": "did not answer",
    }
    return f"{verification.agent} {outcomes[verification.state]}"


def _words(name: str) -> str:
    return name.replace("_", " ")
