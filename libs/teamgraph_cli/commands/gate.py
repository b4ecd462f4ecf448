"""The check that fails a build."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, printable
from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_core.redaction import redact
from teamgraph_core.text import decode
from teamgraph_core.workspace.checkout import find_checkout

if TYPE_CHECKING:
    from teamgraph_cli.gate.reports import Report

app = typer.Typer()

BLOCKED, COULD_NOT_CHECK = 1, 2


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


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
    format: Annotated[Format, typer.Option(help="`github` prints annotations.")] = Format.TEXT,
    as_json: JsonFlag = False,
) -> None:
    """Hold this branch's commits against the team's rules. Exits 0 to pass, 1 if blocked, 2 if it could not check."""
    format = Format.JSON if as_json else format
    try:
        report = _check(base, staged, text_file, warn_only)
    except (TeamgraphError, OSError) as cause:
        error = cause if isinstance(cause, TeamgraphError) else Invalid(str(cause))
        if format is Format.JSON:
            print(redact(json.dumps(error.to_wire())))
        print(f"teamgraph: could not check. {printable(redact(error.message))}", file=sys.stderr)
        raise typer.Exit(COULD_NOT_CHECK) from None
    print({"text": report.text, "json": report.json, "sarif": report.sarif, "github": report.github}[format]())
    if report.verdict.blocked and not warn_only:
        raise typer.Exit(BLOCKED)


def _check(base: str | None, staged: bool, text_file: Path | None, warn_only: bool) -> "Report":
    from teamgraph_cli.gate import change, pull_request
    from teamgraph_cli.gate.history import Repository
    from teamgraph_cli.gate.reports import Report, counted
    from teamgraph_contracts.operations.enforcement import Gated

    checkout = find_checkout()
    if checkout.git_folder is None:
        raise Invalid(f"{checkout.root} is not in a git repository.")
    if staged and base:
        raise Invalid("--staged compares with HEAD, so it takes no --base.")
    repository, pull = Repository(checkout.root), pull_request.from_environment()
    if staged:
        arguments = change.staged(repository)
        checked = f"{counted(len(arguments['files']), 'path')} staged"
    else:
        base = base or pull.base or repository.default_base()
        arguments = change.committed(repository, base)
        arguments["text"] += f"\n{_read(text_file) if text_file else pull.text}"
        checked = f"{counted(len(arguments['files']), 'path')} changed since {base}"
        if not arguments["commits"]:
            checked = f"nothing to check, as {base} already has every commit here. --base REF names another base"
        if repository.ask("status", "--porcelain", "--untracked-files=no"):
            checked += " (uncommitted changes were not checked)"
    verdict = Connection(checkout).call("knowledge_gate", arguments | {"branch": pull.branch})
    return Report(Gated.model_validate(verdict), checked, arguments["unread"], warn_only)


def _read(file: Path) -> str:
    return decode(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())
