"""Backups and restores from an owner's machine, over HTTP."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rich.console import Console

from teamgraph_cli.connection import Connection
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_contracts.operations.backup import BACKUP_PLAN, BACKUP_READ, BackupPlan, BackupRead, Records
from teamgraph_contracts.operations.projects import PROJECT_LIST
from teamgraph_contracts.operations.status import STATUS, WHOAMI
from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_runtime.archive import transfer
from teamgraph_runtime.archive.file import ArchiveReader, Contents
from teamgraph_runtime.standstill import FIGURE

_RIDE_OUT_S = 30.0


class Remote:
    def __init__(self) -> None:
        self._connection = Connection.to_deployment()
        self.url = self._connection.client.url
        self.call(WHOAMI, NoArguments(), retry_for_s=5).require(BACKUP_PLAN)

    def call(
        self, operation: Operation[RequestT, ReplyT], request: RequestT, retry_for_s: float = _RIDE_OUT_S
    ) -> ReplyT:
        reply = self._connection.call(
            operation.name, request.arguments(), timeout_s=operation.timeout_s + 10, retry_for_s=retry_for_s
        )
        return operation.reply.model_validate(reply)

    async def plan(self) -> BackupPlan:
        return self.call(BACKUP_PLAN, NoArguments(), retry_for_s=5)

    async def read(self, request: BackupRead) -> Records:
        return self.call(BACKUP_READ, request)

    def at_stake(self) -> list[str]:
        """What a restore would replace, by name. What an unfinished restore left is worth nothing."""
        if any(replica.figures.get(FIGURE) for replica in self.call(STATUS, NoArguments()).services):
            return []
        if projects := self.call(PROJECT_LIST, NoArguments()).projects:
            return [project.name for project in projects]
        has_graph = any(section.kind == "graph" for section in self.call(BACKUP_PLAN, NoArguments()).sections)
        return ["the team's knowledge"] if has_graph else []

    def back_up(self, path: Path) -> Contents:
        """What it returns was read back from the file."""
        with _explaining(f"{path} cannot be written"), _progress("Backing up") as progress:
            asyncio.run(transfer.back_up(self, path, progress))
        with checked(path) as (_, contents):
            return contents

    def restore(self, archive: ArchiveReader, contents: Contents) -> None:
        with _progress("Restoring") as progress:
            try:
                transfer.restore(archive, contents.header, self, progress)
            except TeamgraphError as error:
                raise type(error)(f"The restore did not finish, and can be run again. {error.message}") from error


@contextmanager
def checked(path: Path) -> Iterator[tuple[ArchiveReader, Contents]]:
    """The file stays open, so what is restored is what was checked. Raises Invalid or Conflict."""
    with ExitStack() as files:
        with _explaining(f"{path} cannot be read"):
            archive = ArchiveReader(files.enter_context(path.open("rb")), str(path))
            contents = archive.check()
        yield archive, contents


def describe(contents: Contents) -> str:
    counted = [
        (contents.projects, "project", "projects"),
        (contents.people, "person", "people"),
        (contents.nodes, "node", "nodes"),
        (contents.edges, "edge", "edges"),
        (contents.vectors, "vector", "vectors"),
        (contents.coordination_rows, "coordination row", "coordination rows"),
    ]
    listed = ", ".join(f"{count:,} {one if count == 1 else many}" for count, one, many in counted)
    return f"{listed}, as of {contents.header.created:%Y-%m-%d %H:%M} UTC"


@contextmanager
def _explaining(problem: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(f"{problem}: {error.strerror or error}.") from error


@contextmanager
def _progress(doing: str) -> Iterator[transfer.Progress]:
    total = 0

    def advance(records: int) -> None:
        nonlocal total
        total += records
        status.update(f"{doing}: {total:,} records")

    with Console(stderr=True).status(doing) as status:
        yield advance
