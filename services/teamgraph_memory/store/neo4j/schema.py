"""The graph's schema in Neo4j, and its migrations.

A node has its real label and properties. It also has the label `_Node`, on which every index is built, and the
store's own properties. All that is the store's own starts with an underscore.
"""

import tenacity
from neo4j.exceptions import ClientError

from teamgraph_core.errors import Unavailable
from teamgraph_memory.store.binding import Binding, Migration, check_binding, pending_migrations
from teamgraph_memory.store.neo4j.connection import Connection, Transaction, column, rows

# labels(n) lists labels in the order in which the database first heard of them. Naming these before `_Node` keeps
# labels(n)[0] the real one, which hand-written queries rely on.
_LABELS = [
    *("File", "Chunk", "Module", "Class", "Function", "Checkout", "Note", "Session", "Turn", "Command"),
    *("Decision", "Constraint", "Rule", "DesignRule", "PlatformRule", "Feedback", "Violation"),
    *("Person", "Product", "Repo", "Technology", "Commit"),
]

MIGRATIONS = (
    Migration(
        "graph",
        (
            f"UNWIND {_LABELS} AS label CALL db.createLabel(label)",
            "CREATE CONSTRAINT teamgraph_store IF NOT EXISTS FOR (n:_Store) REQUIRE n.name IS UNIQUE",
            "CREATE CONSTRAINT teamgraph_partition IF NOT EXISTS FOR (n:_Partition) REQUIRE n.name IS UNIQUE",
            "CREATE CONSTRAINT teamgraph_node IF NOT EXISTS FOR (n:_Node) REQUIRE n.id IS UNIQUE",
            "CREATE CONSTRAINT teamgraph_vector IF NOT EXISTS FOR (n:_Vector) REQUIRE n.node IS UNIQUE",
            "CREATE INDEX teamgraph_label IF NOT EXISTS FOR (n:_Node) ON (n._partition, n._label, n.id)",
            "CREATE INDEX teamgraph_change IF NOT EXISTS FOR (n:_Node) ON (n._partition, n._changed)",
            *(
                f"CREATE INDEX teamgraph_{name} IF NOT EXISTS FOR (n:_Node) ON (n._partition, n._label, n.{name})"
                for name in ("path", "name", "session", "parent")
            ),
            "CREATE INDEX teamgraph_tombstone IF NOT EXISTS FOR (n:_Tombstone) ON (n.node)",
            "CREATE INDEX teamgraph_deletion IF NOT EXISTS FOR (n:_Tombstone) ON (n._partition, n._changed)",
        ),
    ),
    Migration(
        "knowledge_search",
        (
            # For people's own queries in Neo4j Browser. Teamgraph searches its derived index.
            """CREATE FULLTEXT INDEX knowledge_search IF NOT EXISTS
            FOR (n:Decision|Constraint|Rule|DesignRule|PlatformRule) ON EACH [n.title, n.detail, n.reasoning]""",
        ),
    ),
)


async def prepare(connection: Connection, binding: Binding) -> None:
    """Migrate and bind the database.

    Neo4j cannot change the schema and data in one transaction, so no lock spans a migration. Instead each statement
    is safe to repeat, and replicas that start together may all run it.
    """
    store = connection.description
    found = await connection.transact(rows, "MATCH (s:_Store {name: 'teamgraph'}) RETURN s.format, s.deployment")
    version, owner = found[0] if found else (0, None)
    migrations = pending_migrations(MIGRATIONS, version, store)
    check_binding(binding, owner, store)
    for version, migration in migrations:
        for statement in (*migration.statements, "CALL db.awaitIndexes(100)"):
            await _apply(connection, statement)
        await connection.transact(_record, version, migration.name)
    await connection.transact(_bind, binding, store)


async def missing_objects(tx: Transaction) -> list[str]:
    """Return the statement of each index and constraint that the migrations create and that is not online."""
    # A constraint's index has its name, and is dropped with it.
    online = await column(tx, "SHOW INDEXES YIELD name, state WHERE state = 'ONLINE' RETURN name")
    statements = (statement for migration in MIGRATIONS for statement in migration.statements)
    return [statement for statement in statements if statement.startswith("CREATE") and _name(statement) not in online]


def _name(statement: str) -> str:
    return statement.partition(" IF NOT EXISTS")[0].split()[-1]


async def _apply(connection: Connection, statement: str) -> None:
    # IF NOT EXISTS does not cover a rule that another replica is creating at this moment.
    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception_type((ClientError, Unavailable)),
        wait=tenacity.wait_random_exponential(0.2, max=1),
        stop=tenacity.stop_after_attempt(6),
        reraise=True,
    )
    try:
        await retrying(connection.transact, rows, statement)
    except (ClientError, Unavailable) as error:
        raise Unavailable(f"{connection.description} could not be migrated: {error.message}") from error


async def _record(tx: Transaction, version: int, name: str) -> None:
    await rows(
        tx,
        """MERGE (s:_Store {name: 'teamgraph'}) ON CREATE SET s.format = 0, s.migrations = []
        SET s.locked = true REMOVE s.locked
        WITH s WHERE s.format < $version SET s.format = $version, s.migrations = s.migrations + $name""",
        version=version,
        name=name,
    )


async def _bind(tx: Transaction, binding: Binding, store: str) -> None:
    match = "MATCH (s:_Store {name: 'teamgraph'})"
    (owner,) = await column(tx, f"{match} SET s.locked = true REMOVE s.locked RETURN s.deployment")
    check_binding(binding, owner, store)
    await rows(tx, f"{match} SET s.deployment = $deployment", deployment=binding.deployment)
