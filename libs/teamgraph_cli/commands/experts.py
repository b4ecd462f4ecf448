"""`teamgraph ask` and `teamgraph experts`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from teamgraph_cli.agentmesh import import_experts
from teamgraph_cli.calls import as_received
from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, YesFlag, confirm_irreversible, print_reply, printable, table
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import experts as api
from teamgraph_core.workspace.checkout import find_checkout

app = typer.Typer()
experts = typer.Typer(help="List, clear or import experts.", no_args_is_help=True)
app.add_typer(experts, name="experts")

Domain = Annotated[str, typer.Argument(help="The expert's name in teamgraph.toml.")]
_SILENT_WAIT_S = 3


@app.command()
def ask(
    domain: Domain,
    question: Annotated[list[str], typer.Argument(help="What you want to know.")],
    as_json: JsonFlag = False,
) -> None:
    """Ask an expert, and wait for the answer."""
    connection = Connection()
    request = api.QueryExpert(domain=domain, question=" ".join(question), timeout_s=_SILENT_WAIT_S)
    reply = connection.call(api.QUERY_EXPERT, request)
    if reply.state == "pending":
        reply = _await_answer(connection, reply)
    print_reply(reply, reply.answer, as_json)
    if as_json:
        return
    for notice in reply.notices or []:
        print(printable(notice), file=sys.stderr)
    if usage := reply.usage:
        tokens = f"{usage.input_tokens:,} in, {usage.output_tokens:,} out"
        print(f"Steps: {usage.steps}. Tokens: {tokens}. Time: {usage.seconds:g} s.", file=sys.stderr)


def _await_answer(connection: Connection, reply: api.Answer) -> api.Answer:
    try:
        print("Investigating. Press Ctrl-C to get the answer as mail instead.", file=sys.stderr)
        while reply.state == "pending":
            reply = connection.call(api.EXPERT_ANSWER, api.AnswerWait(id=reply.id))
    except KeyboardInterrupt:
        # The service counts us as waiting until it is told otherwise.
        reply = connection.call(api.EXPERT_ANSWER, api.AnswerWait(id=reply.id, timeout_s=0))
        if reply.state == "pending":
            raise
    return reply


@experts.command("list")
def list_experts(as_json: JsonFlag = False) -> None:
    """Show each expert, and how much it remembers."""
    connection = Connection()
    listed = connection.call(api.LIST_EXPERTS, NoArguments())
    merged, rows = [], []
    for expert in listed.experts:
        session = connection.call(api.SESSION_INFO, api.Domain(domain=expert.domain))
        tokens = session.usage.input_tokens + session.usage.output_tokens
        last_used = session.last_used.date() if session.last_used else "never"
        merged.append(as_received(expert) | as_received(session))
        rows.append((expert.domain, expert.model, session.questions, f"{tokens:,}", last_used, expert.description))
    text = table(("DOMAIN", "MODEL", "QUESTIONS", "TOKENS", "LAST USED", "DESCRIPTION"), rows)
    print_reply({"experts": merged}, text if rows else f"There are no experts. {listed.note}", as_json)


@experts.command()
def clear(domain: Domain, yes: YesFlag = False, as_json: JsonFlag = False) -> None:
    """Make an expert forget everything that it investigated."""
    confirm_irreversible(f"Forget everything that {domain} investigated?", yes)
    cleared = Connection(as_person=True).call(api.EXPERT_CLEAR, api.Domain(domain=domain))
    print_reply(cleared, f"{domain} is cleared. Investigations forgotten: {cleared.questions}.", as_json)


@experts.command("import")
def import_agentmesh(
    file: Annotated[Path | None, typer.Argument(help="By default agentmesh.yml, here or in the root.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Add the experts of an agentmesh.yml to teamgraph.toml."""
    checkout = find_checkout()
    usual = [folder / f"agentmesh.{suffix}" for folder in (Path(), checkout.root) for suffix in ("yml", "yaml")]
    added, kept = import_experts(file or next(filter(Path.exists, usual), usual[0]), checkout)
    lines = [f"Declared already, and left as they are: {', '.join(kept)}."] if kept else []
    if added:
        lines.append(f"Added to teamgraph.toml: {', '.join(added)}. Run `teamgraph apply` to put them into force.")
    print_reply({"added": added, "kept": kept}, "\n".join(lines), as_json)
