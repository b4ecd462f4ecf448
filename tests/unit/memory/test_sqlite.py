import asyncio
import sqlite3
from contextlib import closing

import pytest

from teamgraph_core.errors import Conflict, Unavailable
from teamgraph_memory.store import open_store
from teamgraph_memory.store.binding import Migration
from teamgraph_memory.store.port import Commit, Node
from teamgraph_memory.store.sqlite import schema

pytestmark = pytest.mark.anyio

NOTE = Commit("shop", [Node("a", "Note", {"text": "Invoices round half-even"})])


@pytest.fixture
async def file(on_sqlite, tmp_path):
    """A closed store that holds one note."""
    async with open_store(on_sqlite) as store:
        await store.commit(NOTE)
    return tmp_path / "store" / "graph.sqlite3"


def run(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


async def test_forgotten_text_is_in_no_file_even_while_the_store_is_open(file, on_sqlite):
    def on_disk():
        return b"".join(path.read_bytes() for path in file.parent.iterdir())

    async with open_store(on_sqlite) as store:
        await store.commit(Commit("shop", [Node("b", "Note", {"text": "zebra " * 5000, "name": "zebra"})]))
        await store.commit(Commit("shop", [Node("b", "Note", {"text": "edited zebra"})]))
        assert b"zebra" in on_disk()

        await store.commit(Commit("shop", delete_nodes=["b"]))

        assert b"zebra" not in on_disk()
        assert b"half-even" in on_disk()


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 99", "format 99.*Upgrade Teamgraph"), ("PRAGMA application_id = 7", "another program")],
)
async def test_newer_or_foreign_data_is_refused_untouched(file, on_sqlite, change, message):
    run(file, change)
    before = file.read_bytes()

    with pytest.raises(Conflict, match=message):
        async with open_store(on_sqlite):
            pass

    assert file.read_bytes() == before


async def test_a_migration_runs_once_and_a_failed_one_leaves_no_trace(file, on_sqlite, monkeypatch):
    released = schema.MIGRATIONS
    step = "CREATE TABLE later (x)"
    monkeypatch.setattr(schema, "MIGRATIONS", (*released, Migration("later", (step, "NOT SQL"))))
    with pytest.raises(sqlite3.OperationalError):
        async with open_store(on_sqlite):
            pass

    monkeypatch.setattr(schema, "MIGRATIONS", (*released, Migration("later", (step,))))
    for _ in range(2):
        async with open_store(on_sqlite) as store:
            assert await store.count("shop", "Note") == 1

    assert run(file, "SELECT name FROM migrations ORDER BY version")[len(released) :] == [("later",)]


async def test_replicas_create_one_file_together(on_sqlite):
    async def save(number):
        async with open_store(on_sqlite) as store:
            return await store.commit(Commit("shop", [Node(f"n{number}", "Note", {})]))

    assert sorted(await asyncio.gather(*map(save, range(6)))) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("intact", [0, 100, 16384], ids=["header", "schema", "data"])
async def test_a_damaged_file_is_named_and_never_replaced(file, on_sqlite, intact):
    damaged = file.read_bytes()[:intact].ljust(file.stat().st_size, b"?")
    file.write_bytes(damaged)

    async with open_store(on_sqlite) as store:
        with pytest.raises(Unavailable, match=r"graph\.sqlite3 is damaged"):
            await store.get(["a"])
        assert "is damaged" in "".join(await store.check())

    assert file.read_bytes() == damaged


async def test_a_locked_file_is_named_and_works_again_once_released(file, on_sqlite, monkeypatch):
    monkeypatch.setattr("teamgraph_memory.store.sqlite.connection.LOCK_WAIT_S", 0.05)
    with closing(sqlite3.connect(file, isolation_level=None)) as other_program:
        other_program.execute("BEGIN EXCLUSIVE")
        async with open_store(on_sqlite) as store:
            with pytest.raises(Unavailable, match="locked by another program"):
                await store.commit(NOTE)
            assert "locked by another program" in "".join(await store.check())

            other_program.rollback()

            assert await store.commit(NOTE) == 2
            assert await store.check() == []


async def test_the_check_names_a_missing_index(file, on_sqlite):
    run(file, "DROP INDEX edges_by_target")

    async with open_store(on_sqlite) as store:
        assert "lacks edges_by_target" in "".join(await store.check())
