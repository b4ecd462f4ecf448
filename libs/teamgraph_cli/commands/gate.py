"""`teamgraph gate`: the check that fails a build."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal, NoReturn

import typer
from pydantic import ValidationError

from teamgraph_cli.connection import Connection
from teamgraph_cli.gate import change, pull_request
from teamgraph_cli.gate.reports import Report, plural
from teamgraph_cli.gate.repository import Repository
from teamgraph_cli.output import JsonFlag, printable
from teamgraph_cli.text import decode
from teamgraph_contracts.models import refusal
from teamgraph_contracts.operations.enforcement import KNOWLEDGE_GATE
from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_core.redaction import redact
from teamgraph_core.workspace.checkout import find_checkout

app = typer.Typer()

Format = Literal["text", "json", "sarif", "github"]
BLOCKED, COULD_NOT_CHECK = 1, 2


@app.command()
def gate(
    base: Annotated[
        str | None,
        typer.Option(metavar="REF", help="What the change is for. By default the pull request's target, else main."),
    ] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Check what is staged, and record nothing.")] = False,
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
        report = _check(base, staged, text_file, warn_only)
    except TeamgraphError as error:
        _give_up(error, format)
    except ValidationError as error:
        _give_up(refusal(error), format)
    except OSError as error:
        _give_up(Invalid(str(error)), format)
    print({"text": report.text, "json": report.json, "sarif": report.sarif, "github": report.github}[format]())
    if report.verdict.blocked and not warn_only:
        raise typer.Exit(BLOCKED)


def _check(base: str | None, staged: bool, text_file: Path | None, warn_only: bool) -> Report:
    checkout = find_checkout()
    if checkout.git_folder is None:
        raise Invalid(f"{checkout.root} is not in a git repository.")
    if staged and base:
        raise Invalid("--staged compares with HEAD, so it takes no --base.")
    repository, pull = Repository(checkout), pull_request.from_environment()
    if staged:
        request = change.staged(repository)
        checked = f"{plural(len(request.files), 'path')} staged"
    else:
        base = base or pull.base or repository.default_base()
        request = change.committed(repository, base, _read(text_file) if text_file else pull.text)
        checked = f"{plural(len(request.files), 'path')} changed since {base}"
        if not request.commits:
            checked = f"nothing to check, as {base} already has every commit here. --base REF names another base"
        if repository.query("status", "--porcelain", "--untracked-files=no"):
            checked += " (uncommitted changes were not checked)"
    verdict = Connection(checkout).call(KNOWLEDGE_GATE, request.replace(branch=pull.branch))
    return Report(verdict, checked, request.unread, warn_only)


def _read(file: Path) -> str:
    return decode(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())


def _give_up(error: TeamgraphError, format: Format) -> NoReturn:
    if format == "json":
        print(redact(json.dumps(error.to_wire())))
    print(f"teamgraph: could not check. {printable(redact(error.message))}", file=sys.stderr)
    raise typer.Exit(COULD_NOT_CHECK)
