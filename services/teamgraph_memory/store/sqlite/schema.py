"""The file's schema and its migrations."""

import sqlite3
from contextlib import closing

from teamgraph_core.errors import Conflict
from teamgraph_memory.store.binding import Binding, Migration, check_binding, pending_migrations

APPLICATION_ID = int.from_bytes(b"TGRF")

_LOOKUPS = ("path", "name", "session", "parent")

MIGRATIONS = (
    Migration(
        "graph",
        (
            "CREATE TABLE migrations (version INTEGER PRIMARY KEY, name TEXT NOT NULL, time TEXT NOT NULL)",
            "CREATE TABLE binding (only INTEGER PRIMARY KEY CHECK (only = 1), deployment TEXT NOT NULL)",
            """CREATE TABLE partitions (
                name TEXT PRIMARY KEY, epoch TEXT NOT NULL, revision INTEGER NOT NULL, horizon INTEGER NOT NULL)""",
            # The lookup columns repeat properties. They have no type, so that a number stays one.
            f"""CREATE TABLE nodes (
                id TEXT NOT NULL, partition TEXT NOT NULL, label TEXT NOT NULL,
                version INTEGER NOT NULL, changed INTEGER NOT NULL, {", ".join(_LOOKUPS)}, props TEXT NOT NULL)""",
            "CREATE UNIQUE INDEX nodes_by_id ON nodes (id)",
            "CREATE INDEX nodes_by_label ON nodes (partition, label, id)",
            "CREATE INDEX nodes_by_change ON nodes (partition, changed)",
            *(
                f"CREATE INDEX nodes_by_{name} ON nodes (partition, label, {name}) WHERE {name} IS NOT NULL"
                for name in _LOOKUPS
            ),
            """CREATE TABLE edges (
                source TEXT NOT NULL, type TEXT NOT NULL, target TEXT NOT NULL, props TEXT NOT NULL,
                PRIMARY KEY (source, type, target)) WITHOUT ROWID""",
            "CREATE INDEX edges_by_target ON edges (target, type)",
            """CREATE TABLE vectors (
                node TEXT PRIMARY KEY, model TEXT NOT NULL, digest TEXT NOT NULL, data BLOB NOT NULL)""",
            """CREATE TABLE tombstones (
                partition TEXT NOT NULL, id TEXT NOT NULL, changed INTEGER NOT NULL, time REAL NOT NULL,
                PRIMARY KEY (partition, id)) WITHOUT ROWID""",
            "CREATE INDEX tombstones_by_change ON tombstones (partition, changed)",
        ),
    ),
)


def prepare(db: sqlite3.Connection, binding: Binding, store: str) -> None:
    """Migrate and bind the file in one transaction. A file that is refused is only read."""
    with db:
        db.execute("BEGIN")
        _inspect(db, binding, store)
    db.execute("PRAGMA journal_mode = WAL")
    with db:
        db.execute("BEGIN IMMEDIATE")
        # Again, under the lock: another replica may have got here first.
        for version, migration in _inspect(db, binding, store):
            for statement in migration.statements:
                db.execute(statement)
            db.execute("INSERT INTO migrations VALUES (?, ?, datetime())", (version, migration.name))
            db.execute(f"PRAGMA user_version = {version}")
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute("INSERT OR REPLACE INTO binding VALUES (1, ?)", (binding.deployment,))


def missing_objects(db: sqlite3.Connection) -> list[str]:
    """Return the tables and indexes that a freshly migrated file has and this one lacks."""
    with closing(sqlite3.connect(":memory:")) as fresh:
        for migration in MIGRATIONS:
            fresh.executescript(";".join(migration.statements))
        return sorted(_objects(fresh) - _objects(db))


def _inspect(db: sqlite3.Connection, binding: Binding, store: str) -> list[tuple[int, Migration]]:
    if _objects(db) and db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise Conflict(f"{store} is another program's database. Move it away, or choose another TEAMGRAPH_HOME.")
    version = db.execute("PRAGMA user_version").fetchone()[0]
    migrations = pending_migrations(MIGRATIONS, version, store)
    if version:
        check_binding(binding, db.execute("SELECT max(deployment) FROM binding").fetchone()[0], store)
    return migrations


def _objects(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
