"""Prints results, as text for people and as JSON for programs."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Annotated, Any

import typer

from teamgraph_cli.calls import as_received
from teamgraph_core.errors import Invalid

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesFlag = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def defers_to_subcommand(context: typer.Context, as_json: bool) -> bool:
    """Return whether a group was given a subcommand, and pass it any `--json` that came before its name."""
    if context.invoked_subcommand and as_json:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}
    return context.invoked_subcommand is not None


def confirm_irreversible(question: str, yes: bool) -> None:
    """Ask before an action that cannot be undone. Without a terminal, only `--yes` goes ahead."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise Invalid("This cannot be undone. Pass --yes to go ahead.")
    typer.confirm(printable(question), abort=True, err=True)


def printable(text: str) -> str:
    """Replace control characters, so that text written by others cannot steer the terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text.replace("\r\n", "\n"))


def to_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=as_received)


def print_reply(reply: Any, text: str, as_json: bool) -> None:
    """Print the reply as JSON if that was asked for, and otherwise the text."""
    print(to_json(reply) if as_json else printable(text), flush=True)


def local_time(moment: datetime) -> str:
    """Format a time for this machine's time zone, with its date unless that is today."""
    local = moment.astimezone()
    return f"{local:%H:%M}" if local.date() == date.today() else f"{local:%Y-%m-%d %H:%M}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Align the rows in columns, each cell on one line."""
    cells = [[" ".join(str("" if cell is None else cell).split()) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def join_present(separator: str, *parts: str | None) -> str:
    """Join the parts that are neither None nor empty."""
    return separator.join(filter(None, parts))
