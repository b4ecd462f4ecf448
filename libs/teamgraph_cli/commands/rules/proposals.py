"""`teamgraph rules import`, and the commands that show and settle proposals."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_cli.rules import wording
from teamgraph_contracts.operations import rules as api
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_core.paths import matches

_PAGE = 1000
_NEXT_STEPS = """\
They bind nobody yet. Accept them with `teamgraph rules confirm ID...`, `--from FILE` or `--all`, or `drop` them.
For checks, then ask your agent: "Find our rules with memory_search. Where a check can tell a breach, write one with
a bad and a good example, and record it with knowledge_ingest, as rules=[{id, checks}]."\
"""

Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...")]
Sources = Annotated[
    list[str] | None,
    typer.Option(
        "--from", help="Those imported from this file, folder or glob, or from `reviews`. Repeat for several."
    ),
]
All = Annotated[bool, typer.Option("--all", help="Every proposal of this repository.")]


def import_rules(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Instruction files, or review comments as JSON from GitHub or GitLab. By default, every AGENTS.md, "
            "CLAUDE.md and GEMINI.md, and the rules of Cursor, Claude Code and Copilot.",
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the proposals, and store none.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Propose the rules in agents' instruction files, and the remarks that recur in review comments."""
    from teamgraph_cli.rules.sources import read_sources  # Its parsers would slow the start of every other command.

    connection = Connection()
    sources = read_sources(connection.checkout.root, files or [])
    request = api.ProposalImport(rules=sources.rules, comments=sources.comments, dry_run=dry_run)
    imported = connection.call(api.PROPOSAL_IMPORT, request)
    imported = imported.replace(notices=[*sources.notices, *imported.notices])
    lines = [wording.proposal_table(imported.proposals), ""] if imported.proposals else []
    found = [f"Files read: {sources.files}.", f"Rules found: {len(sources.rules)}."]
    if sources.has_reviews:
        found.append(f"Review comments that ask for something: {len(sources.comments)}.")
    proposed = f"{'Would propose' if dry_run else 'Proposed'}: {len(imported.proposals)}."
    lines += [" ".join([*found, proposed, f"Known already: {imported.known}."]), *imported.notices]
    if imported.proposals and not dry_run:
        lines.append(_NEXT_STEPS)
    print_reply(imported, "\n".join(lines), as_json)


def proposals(
    everywhere: Annotated[bool, typer.Option("--everywhere", help="Of every repository, not only this one.")] = False,
    long: Annotated[bool, typer.Option("--long", help="With the quotes and the text around each.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what was imported, or said in sessions but not saved. It binds nobody until you confirm it."""
    listed = Connection().call(api.PROPOSAL_LIST, api.ProposalList(everywhere=everywhere, limit=_PAGE))
    if long:
        text = "\n\n".join("\n".join(wording.proposal_lines(each)) for each in listed.proposals)
    else:
        text = wording.proposal_table(listed.proposals)
    text += wording.more(listed.total - len(listed.proposals))
    print_reply(listed, text if listed.proposals else "No proposal waits.", as_json)


def confirm(
    ids: Ids = None,
    sources: Sources = None,
    every: All = False,
    separate: Annotated[bool, typer.Option("--separate", help="As a rule of its own, not as a repeat.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Accept proposals, or vouch again for entries that are stale, unsure or retired."""
    connection = Connection()
    for id in _chosen(connection, ids or [], sources or [], every):
        # An older deployment refuses an argument that it does not know.
        arguments = {"id": id, "confirm": True} | ({"separate": True} if separate else {})
        _settle(connection, api.ProposalSettle.parse(arguments), as_json)


def drop(ids: Ids = None, sources: Sources = None, every: All = False, as_json: JsonFlag = False) -> None:
    """Reject proposals. They are not proposed again."""
    connection = Connection()
    for id in _chosen(connection, ids or [], sources or [], every):
        _settle(connection, api.ProposalSettle(id=id, confirm=False), as_json)


def _settle(connection: Connection, request: api.ProposalSettle, as_json: bool) -> None:
    changed = connection.call(api.PROPOSAL_SETTLE, request)
    print_reply(changed, "\n".join(wording.changed_lines(changed)), as_json)


def _chosen(connection: Connection, ids: Sequence[str], sources: Sequence[str], every: bool) -> Iterator[str]:
    if not (ids or sources or every):
        raise Invalid("Say which: give ids from `teamgraph rules proposals`, --from FILE, or --all.")
    yield from dict.fromkeys(ids)
    if not (sources or every):
        return
    if not connection.client.project:
        raise Invalid("--all and --from need a repository that `teamgraph init` has registered.")
    listed = connection.call(api.PROPOSAL_LIST, api.ProposalList(limit=_PAGE))
    # An agent's check for a gate decides what that gate blocks, so it is confirmed only by its id.
    waiting = [each for each in reversed(listed.proposals) if each.kind != "check"]
    chosen = [each.id for each in waiting if every or any(_is_from(each, source) for source in sources)]
    if not (chosen or ids):
        raise NotFound(f"No proposal from {' or '.join(sources) or 'this repository'} waits.")
    yield from chosen
    if left := listed.total - len(listed.proposals):
        print(f"Only the newest {_PAGE} were looked at, and {left} more wait.", file=sys.stderr)


def _is_from(proposal: api.ListedProposal, source: str) -> bool:
    # A source is `FILE:LINE`, or `reviews: ` and their numbers.
    return bool(proposal.source) and matches(proposal.source.rpartition(":")[0], source)
