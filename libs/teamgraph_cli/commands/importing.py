"""Bringing along the graph of a team-knowledge-graph installation."""

import json
import os
import subprocess
import sys
from collections import Counter
from typing import Annotated, Any

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_json, printable
from teamgraph_core.errors import Unavailable

app = typer.Typer()

_READER = "teamgraph_memory.store.neo4j.predecessor"
"""A process of its own, because only the store speaks to databases and the command imports no service."""
_RECORDS_AT_ONCE = 200


@app.command("import")
def import_graph(
    uri: Annotated[str, typer.Argument(help="Its Neo4j, such as bolt://localhost:7687. It is only read.")],
    user: str = "neo4j",
    database: Annotated[str, typer.Option(help="By default, the user's home database.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Copy in the graph of team-knowledge-graph. Its password is asked for, or read from stdin. Safe to repeat."""
    connection = Connection()
    password = typer.prompt("Password", "", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
    records = _read({"uri": uri, "user": user, "password": str(password).rstrip("\r\n"), "database": database})
    added: Counter[str] = Counter()
    present, skipped = 0, []
    for start in range(0, len(records), _RECORDS_AT_ONCE):
        batch = {"records": records[start : start + _RECORDS_AT_ONCE]}
        imported = connection.call("knowledge_import", batch, timeout_s=130)
        added.update(imported["added"])
        present += imported["present"]
        skipped += imported["skipped"]
    if as_json:
        return print_json({"added": added, "present": present, "skipped": skipped})
    for problem in skipped:
        print(printable(f"Skipped {problem}."))
    listed = ", ".join(f"{count} {label}" for label, count in added.items()) or "nothing"
    print(f"Added {listed}. Already here: {present}.")
    if gates := sum(record["props"].get("enforcement") == "ci-gate" for record in records):
        print(f"Gates among them: {gates}. Until `teamgraph rules edit` gives one a check, it asks for a trailer.")
    return None


def _read(source: dict[str, str]) -> list[dict[str, Any]]:
    settings = {name: value for name, value in os.environ.items() if not name.upper().startswith("NEO4J_")}
    settings |= {f"NEO4J_{name.upper()}": value for name, value in source.items()}
    done = subprocess.run([sys.executable, "-P", "-m", _READER], env=settings, capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(f"Nothing was imported. {done.stderr.strip()}")
    return list(json.loads(done.stdout))
