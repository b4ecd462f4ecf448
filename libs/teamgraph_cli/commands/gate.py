"""`teamgraph gate`: the check that fails a build."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal, NoReturn

import typer
from pydantic import ValidationError

from teamgraph_cli.gate.checking import Options, check
from teamgraph_cli.gate.reports import COULD_NOT_CHECK
from teamgraph_cli.output import JsonFlag, printable
from teamgraph_cli.text import decode
from teamgraph_contracts.models import refusal
from teamgraph_core.errors import Invalid, TeamgraphError, Unauthenticated, Unavailable
from teamgraph_core.redaction import redact

app = typer.Typer()

Format = Literal["text", "json", "sarif", "github"]


@app.command()
def gate(
    base: Annotated[
        str | None,
        typer.Option(metavar="REF", help="What the change is for. By default the pull request's target, else main."),
    ] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Check what is staged, and record nothing.")] = False,
    uncommitted: Annotated[
        bool, typer.Option("--uncommitted", help="Check the working tree, untracked files too, and record nothing.")
    ] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use the rules in the base's teamgraph.toml, with no stack or token.")
    ] = False,
    run_budget: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="The time for all `run` checks together. 0 leaves them out."),
    ] = None,
    text_file: Annotated[
        Path | None,
        typer.Option(help="The pull request's text, or - for stdin. On GitHub and GitLab it is found without this."),
    ] = None,
    warn_only: Annotated[bool, typer.Option("--warn-only", help="Report and record, but do not block.")] = False,
    format: Annotated[Format, typer.Option(help="`github` prints annotations.")] = "text",
    as_json: JsonFlag = False,
) -> None:
    """Hold this branch's commits against the team's rules. Exits 0 to pass, 1 if blocked, 2 if it could not check."""
    format = "json" if as_json else format
    try:
        text = _read(text_file) if text_file else None
        options = Options(
            base=base,
            staged=staged,
            uncommitted=uncommitted,
            offline=offline,
            run_budget_s=run_budget,
            text=text,
            warn_only=warn_only,
        )
        report = check(options)
    except (Unavailable, Unauthenticated) as error:
        advice = "" if offline else " `--offline` checks the rules in teamgraph.toml without a stack."
        _give_up(error, format, advice)
    except TeamgraphError as error:
        _give_up(error, format)
    except ValidationError as error:
        _give_up(refusal(error), format)
    except OSError as error:
        _give_up(Invalid(str(error)), format)
    print({"text": report.text, "json": report.json, "sarif": report.sarif, "github": report.github}[format]())
    raise typer.Exit(report.exit_status)


def _read(file: Path) -> str:
    return decode(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())


def _give_up(error: TeamgraphError, format: Format, advice: str = "") -> NoReturn:
    if format == "json":
        print(redact(json.dumps(error.to_wire())))
    print(f"teamgraph: could not check. {printable(redact(error.message))}{advice}", file=sys.stderr)
    raise typer.Exit(COULD_NOT_CHECK)
