"""`teamgraph ask` and `teamgraph experts`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, YesFlag, confirm_for_good, print_json, print_table, printable
from teamgraph_core.workspace.checkout import find_checkout

app = typer.Typer()
experts = typer.Typer(help="List, clear or import experts.", no_args_is_help=True)
app.add_typer(experts, name="experts")

DomainArgument = Annotated[str, typer.Argument(help="The expert's name in teamgraph.toml.")]
_CALL_TIMEOUT_S = 130
_SILENT_S = 3


@app.command()
def ask(
    domain: DomainArgument,
    question: Annotated[list[str], typer.Argument(help="What you want to know.")],
    as_json: JsonFlag = False,
) -> None:
    """Ask an expert, and wait for the answer."""
    connection = Connection()
    arguments = {"domain": domain, "question": " ".join(question), "timeout_s": _SILENT_S}
    reply = connection.call("query_expert", arguments, timeout_s=_CALL_TIMEOUT_S)
    if reply["state"] == "pending":
        reply = _await_answer(connection, reply["id"])
    if as_json:
        print_json(reply)
        return
    print(printable(reply["answer"]), flush=True)
    for notice in reply.get("notices", []):
        print(printable(notice), file=sys.stderr)
    if usage := reply.get("usage"):
        line = "Steps: {steps}. Tokens: {input_tokens:,} in, {output_tokens:,} out. Time: {seconds:g} s."
        print(line.format(**usage), file=sys.stderr)


def _await_answer(connection: Connection, id: str) -> dict[str, Any]:
    try:
        print("Investigating. Press Ctrl-C to get the answer as mail instead.", file=sys.stderr)
        while True:
            reply = connection.call("expert_answer", {"id": id}, timeout_s=_CALL_TIMEOUT_S)
            if reply["state"] != "pending":
                return reply
    except KeyboardInterrupt:
        # The service counts us as waiting until it is told otherwise.
        reply = connection.call("expert_answer", {"id": id, "timeout_s": 0})
        if reply["state"] == "pending":
            raise
        return reply


@experts.command("list")
def list_experts(as_json: JsonFlag = False) -> None:
    """Show each expert, and how much it remembers."""
    connection = Connection()
    listed = connection.call("list_experts")
    rows = [expert | connection.call("session_info", {"domain": expert["domain"]}) for expert in listed["experts"]]
    if as_json:
        print_json({"experts": rows})
    elif not rows:
        print(f"There are no experts. {listed['note']}")
    else:
        for row in rows:
            row["tokens"] = f"{row['usage']['input_tokens'] + row['usage']['output_tokens']:,}"
            row["last used"] = row.get("last_used", "never")[:10]
        columns = ["domain", "model", "questions", "tokens", "last used", "description"]
        print_table([column.upper() for column in columns], [[row[column] for column in columns] for row in rows])


@experts.command()
def clear(domain: DomainArgument, yes: YesFlag = False, as_json: JsonFlag = False) -> None:
    """Make an expert forget everything that it investigated."""
    confirm_for_good(f"Forget everything that {domain} investigated?", yes)
    cleared = Connection(as_person=True).call("expert_clear", {"domain": domain}, timeout_s=_CALL_TIMEOUT_S)
    if as_json:
        print_json(cleared)
    else:
        print(printable(f"{domain} is cleared. Investigations forgotten: {cleared['questions']}."))


@experts.command("import")
def import_agentmesh(
    file: Annotated[Path | None, typer.Argument(help="By default agentmesh.yml, here or in the root.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Add the experts of an agentmesh.yml to teamgraph.toml."""
    from teamgraph_cli.agentmesh import import_experts

    checkout = find_checkout()
    usual = [folder / f"agentmesh.{suffix}" for folder in (Path(), checkout.root) for suffix in ("yml", "yaml")]
    imported = import_experts(file or next(filter(Path.exists, usual), usual[0]), checkout)
    if as_json:
        print_json(imported._asdict())
        return
    if imported.kept:
        print(f"Declared already, and left as they are: {', '.join(imported.kept)}.")
    if imported.added:
        print(f"Added to teamgraph.toml: {', '.join(imported.added)}. Run `teamgraph apply` to put them into force.")
