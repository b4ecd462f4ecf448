"""`teamgraph sessions import`, and the offer of it that `init` makes."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from teamgraph_cli.commands.index import progress_bar
from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_reply, table
from teamgraph_cli.sessions.formats import FORMATS
from teamgraph_cli.sessions.importing import SessionImport, SessionReport
from teamgraph_contracts.operations.rules import PROPOSAL_IMPORT, ImportedProposals, ProposalImport
from teamgraph_core.errors import TeamgraphError
from teamgraph_hook.capture.mode import PAUSED

app = typer.Typer()
sessions = typer.Typer(no_args_is_help=True, help="Import this repository's earlier conversations with agents.")
app.add_typer(sessions, name="sessions")

_LEFT_OUT = {
    "unchanged": "with nothing new",
    "captured": "that the hooks have read",
    "forgotten": "forgotten",
    "shared": "that the team has already (`teamgraph capture forget` removes one)",
    "empty": "without a turn",
    "failed": "that could not be read",
}
_OFFER = """
This machine has {sessions} of this repository. `teamgraph sessions import` adds them to memory.
With `--dry-run` it only lists them, and with `--private` it keeps them from the team."""
_STAGE = "Megabytes of transcripts read"


@sessions.command("import")
def import_sessions(
    private: Annotated[
        bool, typer.Option("--private", help="Keep them in your private lane, and propose nothing from them.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the sessions, and store none.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Make this repository's past Claude Code, Codex and Gemini CLI conversations searchable. Safe to run again."""
    connection = Connection(as_person=True)
    reports = _import(connection, SessionImport(connection), private=private, dry_run=dry_run, as_json=as_json)
    raise typer.Exit(1 if any(each.result == "failed" for each in reports) else 0)


def offer_import(connection: Connection, say: Callable[[str], None], *, may_ask: bool) -> None:
    """Tell of the earlier sessions, if there are any. Only a person's answer at a terminal imports them."""
    try:
        found = SessionImport(connection)
    except TeamgraphError as error:  # The project is set up all the same.
        say(f"Earlier sessions were not looked for: {error.message}")
        return
    if not found.unknown_sessions:
        return
    say(_OFFER.format(sessions=_counted(found.unknown_sessions, "earlier session")))
    if not (may_ask and found.mode != PAUSED and sys.stdin.isatty() and sys.stdout.isatty()):
        return
    try:
        answer = input("Import them now? [y]es, [p]rivately or [N]o: ").strip().lower()
    except EOFError:
        return
    if answer in ("y", "yes", "p", "private", "privately"):
        _import(connection, found, private=answer.startswith("p"), dry_run=False, as_json=False)


def _import(
    connection: Connection, found: SessionImport, *, private: bool, dry_run: bool, as_json: bool
) -> list[SessionReport]:
    with progress_bar(as_json, {"reading": _STAGE}) as show:
        reports = found.run(
            private=private, dry_run=dry_run, progress=lambda done, total: show("reading", done >> 20, total >> 20)
        )
    proposed = ImportedProposals(proposals=[], known=0)
    # Sessions with nothing new count too, since the import that sent them may have been cut short.
    if not dry_run and any(each.result in ("imported", "unchanged") and not each.private for each in reports):
        proposed = connection.call(PROPOSAL_IMPORT, ProposalImport(corrections=True))
    reply = {
        "dry_run": dry_run,
        "sessions": list(map(asdict, reports)),
        "turns": sum(each.turns for each in reports),
        "proposals": proposed.proposals,
        "problems": found.problems,
    }
    lines = [*_summary(reports, dry_run), *_proposal_lines(proposed), *found.problems]
    print_reply(reply, "\n".join(lines), as_json)
    return reports


def _summary(reports: Sequence[SessionReport], dry_run: bool) -> Iterator[str]:
    if not reports:
        yield f"No session of this repository was found in {', '.join(str(each.home()) for each in FORMATS)}."
        return
    new = [each for each in reports if each.result == "imported"]
    if new and dry_run:
        yield table(("SESSION", "CLIENT", "STARTED", "BRANCH", "TURNS", "FIRST PROMPT"), map(_row, new))
    for private, whose in ((False, "for the team"), (True, "for you alone")):
        if some := [each for each in new if each.private == private]:
            counts = f"{_counted(len(some), 'session')} with {_counted(sum(each.turns for each in some), 'turn')}"
            yield f"{'Would import' if dry_run else 'Imported'} {counts}, {whose}."
    if not new:
        yield "There is nothing new to import."
    results = Counter[str](each.result for each in reports)
    if left_out := [f"{results[result]:,} {words}" for result, words in _LEFT_OUT.items() if results[result]]:
        yield f"Sessions left out: {', '.join(left_out)}."


def _row(report: SessionReport) -> tuple[object, ...]:
    started = report.started and f"{report.started.astimezone():%Y-%m-%d %H:%M}"
    return report.session, report.client, started, report.branch, report.turns, report.prompt


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _proposal_lines(proposed: ImportedProposals) -> Iterator[str]:
    if proposed.proposals:
        yield "These corrections recur. `teamgraph rules confirm ID` makes one a rule:"
        yield from (f"  {each.id}  {each.title}. {each.reason}" for each in proposed.proposals)
    yield from proposed.notices
