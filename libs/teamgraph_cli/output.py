"""Printing, for people and for programs."""

import json
import re
import sys
from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated, Any

import typer

from teamgraph_core.errors import Invalid

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesFlag = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def defers_to_subcommand(context: typer.Context, as_json: bool) -> bool:
    """For a group that lists when it is called by itself. A `--json` before its subcommand counts for that one."""
    if context.invoked_subcommand and as_json:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}
    return context.invoked_subcommand is not None


def confirm_for_good(question: str, yes: bool) -> None:
    """Before what cannot be undone. Without a terminal to ask at, only `--yes` goes ahead."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise Invalid("This cannot be undone. Pass --yes to go ahead.")
    typer.confirm(printable(question), abort=True, err=True)


def printable(text: str) -> str:
    """Text that others wrote must not steer the terminal."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def print_reply(reply: Any, text: str, as_json: bool) -> None:
    if as_json:
        print_json(reply)
    else:
        print(printable(text))


def local_time(moment: str) -> str:
    """An ISO 8601 time on this machine's clock, with its date unless that is today."""
    local = datetime.fromisoformat(moment).astimezone()
    return f"{local:%H:%M}" if local.date() == date.today() else f"{local:%Y-%m-%d %H:%M}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [
        [printable(" ".join(str("" if cell is None else cell).split())) for cell in row] for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
