"""Backs up and restores a deployment from an owner's machine, over HTTP."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from teamgraph_cli.connection import Connection
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.backup import BACKUP_PLAN, BACKUP_READ, BackupPlan, BackupRead, Records
from teamgraph_contracts.operations.projects import PROJECT_LIST
from teamgraph_contracts.operations.status import STATUS, WHOAMI
from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_runtime.archive import transfer
from teamgraph_runtime.archive.file import ArchiveReader, Contents
from teamgraph_runtime.maintenance_mode import RESTORING_FIGURE

# Little is lost by failing before the transfer has begun, and much after.
_RETRY_AT_START_S = 5.0
_RETRY_IN_TRANSFER_S = 30.0


class _Source(NamedTuple):
    connection: Connection

    async def plan(self) -> BackupPlan:
        return self.connection.call(BACKUP_PLAN, NoArguments(), retry_for_s=_RETRY_AT_START_S)

    async def read(self, request: BackupRead) -> Records:
        return self.connection.call(BACKUP_READ, request)


def connect_as_owner() -> Connection:
    """Connect for a transfer. Raises Forbidden unless the user may back up."""
    connection = Connection.to_deployment()
    connection.retry_for_s = _RETRY_IN_TRANSFER_S
    connection.call(WHOAMI, NoArguments(), retry_for_s=_RETRY_AT_START_S).require(BACKUP_PLAN)
    return connection


def existing_data(connection: Connection) -> list[str]:
    """Name what a restore would replace. What an unfinished restore left does not count."""
    if any(replica.figures.get(RESTORING_FIGURE) for replica in connection.call(STATUS, NoArguments()).services):
        return []
    if projects := connection.call(PROJECT_LIST, NoArguments()).projects:
        return [project.name for project in projects]
    has_graph = any(section.kind == "graph" for section in connection.call(BACKUP_PLAN, NoArguments()).sections)
    return ["the team's knowledge"] if has_graph else []


def back_up(connection: Connection, path: Path) -> Contents:
    """Write an archive, read it back, and return what it holds."""
    with _explain_os_error(f"{path} cannot be written"), _progress("Backing up") as progress:
        asyncio.run(transfer.back_up(_Source(connection), path, progress))
    with open_checked(path) as (_, contents):
        return contents


def restore(connection: Connection, archive: ArchiveReader, contents: Contents) -> None:
    with _progress("Restoring") as progress:
        try:
            transfer.restore(archive, contents.header, connection, progress)
        except TeamgraphError as error:
            raise type(error)(f"The restore did not finish, and can be run again. {error.message}") from error


@contextmanager
def open_checked(path: Path) -> Iterator[tuple[ArchiveReader, Contents]]:
    """Check an archive and keep it open, so that what is restored is what was checked. Raises Invalid or Conflict."""
    with ExitStack() as files:
        with _explain_os_error(f"{path} cannot be read"):
            archive = ArchiveReader(files.enter_context(path.open("rb")), str(path))
            contents = archive.check()
        yield archive, contents


def describe(contents: Contents) -> str:
    counts = [
        (contents.projects, "project", "projects"),
        (contents.people, "person", "people"),
        (contents.nodes, "node", "nodes"),
        (contents.edges, "edge", "edges"),
        (contents.vectors, "vector", "vectors"),
        (contents.coordination_rows, "coordination row", "coordination rows"),
    ]
    listed = ", ".join(f"{count:,} {one if count == 1 else many}" for count, one, many in counts)
    return f"{listed}, as of {contents.header.created:%Y-%m-%d %H:%M} UTC"


@contextmanager
def _explain_os_error(problem: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(f"{problem}: {error.strerror or error}.") from error


@contextmanager
def _progress(label: str) -> Iterator[transfer.Progress]:
    total = 0

    def advance(records: int) -> None:
        nonlocal total
        total += records
        status.update(f"{label}: {total:,} records")

    with Console(stderr=True).status(label) as status:
        yield advance
