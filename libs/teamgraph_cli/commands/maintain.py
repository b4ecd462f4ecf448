"""`teamgraph maintain`."""

import sys
import time
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, local_time, print_json, printable
from teamgraph_core.errors import NotFound

app = typer.Typer()

_LOOK_AGAIN_S = 0.2
_SAY_AFTER_S = 3.0


@app.command()
def maintain(
    last: Annotated[bool, typer.Option("--last", help="Show the last cycle's report, and run none.")] = False,
    everywhere: Annotated[bool, typer.Option("--all", help="Every project, as outside a repository.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the hourly maintenance cycle now, and show its report. Exits 1 if problems remain."""
    connection, reports = Connection(), []
    for project in _projects(connection, everywhere):
        connection.client.project = project["id"]
        report = connection.call("maintenance_report") if last else _run(connection, project["name"], quiet=as_json)
        reports.append({"project": project["id"], "name": project["name"], **report})
        if not as_json:
            print("\n".join(map(printable, _lines(project["name"], report))), flush=True)
    if as_json:
        print_json({"reports": reports})
    elif not reports:
        print("No project is registered, so there is nothing to maintain. Run `teamgraph init` in a repository.")
    steps = [step for report in reports for step in report.get("cycle", {}).get("steps", [])]
    raise typer.Exit(1 if any(step["problems"] for step in steps) else 0)


def _projects(connection: Connection, everywhere: bool) -> list[dict[str, Any]]:
    if not everywhere:
        try:
            return [connection.call("project_get")]
        except NotFound:
            if connection.checkout.git_folder:
                raise
    return list(connection.call("project_list")["projects"])


def _run(connection: Connection, name: str, quiet: bool) -> dict[str, Any]:
    number, started, said = connection.call("maintenance_run")["number"], time.monotonic(), ""
    while (report := connection.call("maintenance_report", {"number": number}))["cycle"]["state"] != "finished":
        steps = report["cycle"]["steps"]
        doing = f"step {len(steps)}, {_words(steps[-1]['name'])}" if steps else "waiting for another cycle to end"
        if doing != said and not quiet and time.monotonic() - started > _SAY_AFTER_S:
            print(printable(f"{name}: {(said := doing)}"), file=sys.stderr)
        time.sleep(_LOOK_AGAIN_S)
    return report


def _lines(name: str, report: dict[str, Any]) -> Iterator[str]:
    if cycle := report.get("cycle"):
        steps = cycle["steps"]
        outcome = "made changes" if any(step["changed"] for step in steps) else "changed nothing"
        seconds = sum(step["seconds"] for step in steps)
        yield f"Cycle {cycle['number']} of {name} {outcome} ({local_time(cycle['finished'])}, {seconds:.1f} s)."
        yield from (f"  {number} {_words(step['name']):<9} {_outcome(step)}" for number, step in enumerate(steps, 1))
        for label, key in (("Problem", "problems"), ("Note", "notices")):
            yield from dict.fromkeys(f"{label}: {sentence}" for step in steps for sentence in step[key])
        yield from map(_verification, cycle["verifications"])
    else:
        yield f"No cycle of {name} has finished yet."
    if "under_way" in report:
        yield f"Cycle {report['under_way']} is under way."
    elif "next_due" in report:
        yield f"The next is due at {local_time(report['next_due'])}."


def _outcome(step: dict[str, Any]) -> str:
    verdict = ["see below"] if step["problems"] else [] if step["changed"] else ["ok"]
    changes = [f"{_words(name)}: {count:,}" for name, count in step["changed"].items()]
    asides = [f"{_words(name)} {key}: {count:,}" for key in ("expired", "checked") for name, count in step[key].items()]
    return ", ".join([*changes, *verdict]) + (f" ({', '.join(asides)})" if asides else "")


def _verification(asked: dict[str, Any]) -> str:
    outcomes = {
        "asked": "was asked to verify its domain; --last shows the answer when it comes",
        "answered": f"answered: {asked.get('answer')}",
    }
    return f"{asked['agent']} {outcomes.get(asked['state'], 'did not answer')}"


def _words(name: str) -> str:
    return name.replace("_", " ")
