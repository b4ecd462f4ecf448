"""`teamgraph import`: copies in the graph of a team-knowledge-graph installation."""

import json
import os
import subprocess
import sys
from collections import Counter
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.installation import PYTHON_MODULE
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_contracts.operations.knowledge_import import KNOWLEDGE_IMPORT, Import, Record
from teamgraph_core.errors import Unavailable

app = typer.Typer()

_READER = "teamgraph_memory.store.neo4j.predecessor"
"""It runs as a process of its own, because only the store speaks to databases and the command imports no service."""
_BATCH_SIZE = 200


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
    records = _read_records(uri=uri, user=user, password=str(password).rstrip("\r\n"), database=database)
    added: Counter[str] = Counter()
    present, skipped = 0, []
    for start in range(0, len(records), _BATCH_SIZE):
        imported = connection.call(KNOWLEDGE_IMPORT, Import(records=records[start : start + _BATCH_SIZE]))
        added.update(imported.added)
        present += imported.present
        skipped += imported.skipped
    listed = ", ".join(f"{count} {label}" for label, count in added.items()) or "nothing"
    lines = [*(f"Skipped {problem}." for problem in skipped), f"Added {listed}. Already here: {present}."]
    if gates := [record for record in records if record.props.get("enforcement") == "ci-gate"]:
        advice = "Until `teamgraph rules edit` gives one a check, it asks for a trailer."
        lines.append(f"Gates among them: {len(gates)}. {advice}")
    print_reply({"added": added, "present": present, "skipped": skipped}, "\n".join(lines), as_json)


def _read_records(**source: str) -> list[Record]:
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("NEO4J_")}
    environment |= {f"NEO4J_{name.upper()}": value for name, value in source.items()}
    done = subprocess.run([*PYTHON_MODULE, _READER], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(f"Nothing was imported. {done.stderr.strip()}")
    return [Record.parse(record) for record in json.loads(done.stdout)]
