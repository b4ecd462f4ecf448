"""Any operation from a shell, and search."""

import json
import sys
import textwrap
from typing import Annotated, Any

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_json, printable
from teamgraph_core.errors import Invalid
from teamgraph_core.text import decode

app = typer.Typer()

_LINES_SHOWN = 8


@app.command()
def call(
    operation: Annotated[str, typer.Argument(help="Its name. /docs on the gateway lists them.")],
    arguments: Annotated[str, typer.Argument(metavar="[JSON]", help="A JSON object, or - for standard input.")] = "{}",
    as_json: Annotated[bool, typer.Option("--json", help="Print an error as JSON too.")] = False,
) -> None:
    """Call an operation and print its reply as JSON."""
    try:
        parsed = json.loads(decode(sys.stdin.buffer.read()) if arguments == "-" else arguments)
    except ValueError as error:
        raise Invalid(f'The arguments are not JSON ({error}). Write them like \'{{"query": "tax"}}\'.') from error
    if not isinstance(parsed, dict):
        raise Invalid("The arguments must be a JSON object.")
    print_json(Connection().call(operation, parsed, timeout_s=3600))


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="A question, some words or a symbol.")],
    limit: Annotated[int, typer.Option(help="How many hits, up to 100.")] = 10,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind, such as code or note.")] = None,
    path: Annotated[str | None, typer.Option(help="Only this file, folder or glob.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only entries with this tag.")] = None,
    lane: Annotated[list[str] | None, typer.Option(help="Only this lane.")] = None,
    as_of: Annotated[str | None, typer.Option(help="What held on this date.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show each signal's share of the score.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Search this project's code, notes, conversations and team knowledge."""
    filters = {"kinds": kind, "path": path, "tags": tag, "lanes": lane, "as_of": as_of}
    found = Connection().call(
        "memory_search", {"query": " ".join(query), "limit": limit, "explain": explain, **filters}
    )
    if as_json:
        print_json(found)
        return
    for hit in found["hits"]:
        typer.secho(printable(_heading(hit)), bold=True)
        before, after = hit.get("preceded_by", []), hit.get("followed_by", [])
        for part in (*before, hit, *after):
            print(_excerpt(f"{part['speaker']}: {part['text']}" if before or after else part["text"]))
        print()
    for notice in found.get("notices", []) + ([] if found["hits"] else ["Nothing was found."]):
        print(printable(notice), file=sys.stderr)


def _excerpt(text: str) -> str:
    lines = textwrap.dedent(printable(text)).strip("\n").splitlines()
    shown = [*lines[:_LINES_SHOWN], "…"] if len(lines) > _LINES_SHOWN else lines
    return textwrap.indent("\n".join(shown), "    ")


def _heading(hit: dict[str, Any]) -> str:
    place = f"{hit['path']}:{hit['start_line']}" if "start_line" in hit else hit.get("title") or hit["id"]
    facts = (
        hit["kind"],
        hit.get("author") or hit.get("speaker"),
        hit.get("age"),
        hit.get("stale"),
        *(f"{signal} {share:.0%}" for signal, share in hit.get("signals", {}).items()),
    )
    return f"{place}  ({', '.join(filter(None, facts))})"
