"""`teamgraph search`, and `teamgraph call` for any other operation."""

import json
import sys
import textwrap
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, join_present, printable, to_json
from teamgraph_cli.text import read_stdin
from teamgraph_contracts.operations.search import MEMORY_SEARCH, Hit, MemorySearch, NearbyTurn
from teamgraph_core.client.http import Endpoint
from teamgraph_core.client.runs import WORKFLOW
from teamgraph_core.errors import Invalid

app = typer.Typer()

_EXCERPT_LINES = 8


@app.command()
def call(
    operation: Annotated[str, typer.Argument(help="Its name. /docs on the gateway lists them.")],
    arguments: Annotated[str, typer.Argument(metavar="[JSON]", help="A JSON object, or - for standard input.")] = "{}",
    as_json: Annotated[bool, typer.Option("--json", help="Print an error as JSON too.")] = False,
) -> None:
    """Call an operation and print its reply as JSON."""
    try:
        parsed = json.loads(read_stdin() if arguments == "-" else arguments)
    except ValueError as error:
        raise Invalid(f'The arguments are not JSON ({error}). Write them like \'{{"query": "tax"}}\'.') from error
    if not isinstance(parsed, dict):
        raise Invalid("The arguments must be a JSON object.")
    if operation == WORKFLOW.name:
        from teamgraph_cli.runs.acting import act  # Late, because no other operation needs the jobs' code.

        print(to_json(act(Connection(), parsed).reply_or_raise()))
        return
    print(to_json(Connection().request(Endpoint(operation, dict, dict), parsed, timeout_s=3600)))


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="A question, some words or a symbol.")],
    limit: Annotated[int, typer.Option(help="How many hits, up to 100.")] = 10,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind, such as code, note or commit.")] = None,
    path: Annotated[str | None, typer.Option(help="Only this file, folder or glob.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only entries with this tag.")] = None,
    lane: Annotated[list[str] | None, typer.Option(help="Only this lane.")] = None,
    since: Annotated[str | None, typer.Option(help="Only what was written or committed from this date on.")] = None,
    until: Annotated[str | None, typer.Option(help="Only what was written or committed up to this date.")] = None,
    as_of: Annotated[str | None, typer.Option(help="What held on this date.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show each signal's share of the score.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Search this project's code, notes, conversations, commits and team knowledge."""
    request = MemorySearch(
        query=" ".join(query),
        limit=limit,
        kinds=kind,
        path=path,
        tags=tag,
        lanes=lane,
        since=since,
        until=until,
        as_of=as_of,
        explain=explain,
    )
    found = Connection().call(MEMORY_SEARCH, request)
    if as_json:
        print(to_json(found))
        return
    for hit in found.hits:
        typer.secho(printable(_heading(hit)), bold=True)
        turns: list[Hit | NearbyTurn] = [*(hit.preceded_by or []), hit, *(hit.followed_by or [])]
        for turn in turns:
            print(_excerpt(f"{turn.speaker}: {turn.text}" if len(turns) > 1 else turn.text))
        for fact in hit.commit_facts():
            typer.secho(_excerpt(fact), dim=True)
        print()
    for notice in found.notices or []:
        print(printable(notice), file=sys.stderr)
    if not found.hits:
        print("Nothing was found.", file=sys.stderr)


def _excerpt(text: str) -> str:
    lines = textwrap.dedent(printable(text)).strip("\n").splitlines()
    shown = [*lines[:_EXCERPT_LINES], "…"] if len(lines) > _EXCERPT_LINES else lines
    return textwrap.indent("\n".join(shown), "    ")


def _heading(hit: Hit) -> str:
    location = f"{hit.path}:{hit.start_line}" if hit.start_line else hit.title or hit.id
    when = hit.age
    if hit.commit:
        location, when = hit.commit, (hit.time or "").partition("T")[0]
    shares = (f"{signal} {share:.0%}" for signal, share in (hit.signals or {}).items())
    return f"{location}  ({join_present(', ', hit.kind, hit.author or hit.speaker, when, hit.stale, *shares)})"
