"""Prints the graph of a team-knowledge-graph database as the records of `knowledge_import`, for `teamgraph import`."""

import asyncio
import json
import sys
from typing import Any

from teamgraph_core.errors import Conflict, NotFound, TeamgraphError
from teamgraph_memory.store.neo4j.connection import Connection, Transaction, column
from teamgraph_memory.store.settings import Neo4jSettings

_LABELS = ("Product", "Decision", "Constraint", "Rule", "DesignRule", "PlatformRule", "Feedback", "Violation")
"""Each comes before those that refer to it."""
_OTHER_END = "label: labels(m)[0], other: m {.id, .name, .version, .url, .path}"
# The messages of a connection name the store's own settings.
_SETTING_TO_OPTION = {
    "NEO4J_USER and NEO4J_PASSWORD": "--user and the password",
    "NEO4J_DATABASE": "--database",
    "NEO4J_URI": "the address",
}


async def _records(tx: Transaction, label: str) -> list[dict[str, Any]]:
    query = f"""MATCH (n:`{label}`) WHERE NOT n:_Node WITH n ORDER BY n.date, n.id
        RETURN {{label: $label, props: properties(n), links:
            [(n)-[r]->(m) | {{type: type(r), props: properties(r), {_OTHER_END}}}] +
            [(n)<-[r:SUPERSEDES]-(m) | {{type: type(r), incoming: true, {_OTHER_END}}}]}}"""
    return await column(tx, query, label=label)


async def _reject_conflicting_constraints(connection: Connection) -> None:
    if not await connection.transact(column, "MATCH (s:_Store) RETURN s.name"):
        return
    query = "SHOW CONSTRAINTS YIELD name, labelsOrTypes WHERE NOT labelsOrTypes[0] STARTS WITH '_' RETURN name"
    if names := await connection.transact(column, query):
        raise Conflict(
            "Teamgraph keeps its own graph in this same database, where the old uniqueness constraints would refuse "
            f"the copies. Give Teamgraph another database, or DROP CONSTRAINT each of: {', '.join(sorted(names))}."
        )


async def _read() -> list[dict[str, Any]]:
    connection = Connection(Neo4jSettings.load())
    try:
        await _reject_conflicting_constraints(connection)
        records = [record for label in _LABELS for record in await connection.transact(_records, label)]
    finally:
        await connection.close()
    if not records:
        raise NotFound(f"{connection.description} holds no graph of team-knowledge-graph. Check NEO4J_DATABASE.")
    return records


def main() -> None:
    try:
        # A date that someone stored as a temporal value prints as ISO 8601.
        json.dump(asyncio.run(_read()), sys.stdout, default=str)
    except TeamgraphError as error:
        message = error.message
        for setting, option in _SETTING_TO_OPTION.items():
            message = message.replace(setting, option)
        sys.exit(message)


if __name__ == "__main__":
    main()
