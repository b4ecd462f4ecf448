"""Backs up and restores a deployment a page at a time, so that an archive may be of any size."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Protocol

from tenacity import stop_after_attempt

from teamgraph_contracts.archive import Entity, Header, Page, Section
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_contracts.operations import backup as api
from teamgraph_core.errors import Conflict
from teamgraph_runtime.archive.file import ArchiveReader, ArchiveWriter, write_archive
from teamgraph_runtime.retries import retry

SUFFIX = ".jsonl.gz"

_ATTEMPTS = 3

Progress = Callable[[int], None]
"""Called with the number of records in each page."""


class Source(Protocol):
    async def plan(self) -> api.BackupPlan: ...

    async def read(self, request: api.BackupRead) -> api.Records: ...


class Target(Protocol):
    def call(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT: ...


def dated_name(prefix: str) -> str:
    return f"{prefix}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}{SUFFIX}"


async def back_up(source: Source, path: Path, progress: Progress = lambda records: None) -> None:
    """Write a backup to `path`. If this raises a TeamgraphError or OSError, it leaves no file."""
    plan = await source.plan()
    with write_archive(path, plan.header) as archive:
        for section in plan.sections:
            read = partial(_read_section, source, section, archive, progress)
            await retry(read, on=Conflict, stop=stop_after_attempt(_ATTEMPTS))
            await asyncio.to_thread(archive.end_section, section)


def restore(archive: ArchiveReader, header: Header, target: Target, progress: Progress) -> None:
    """Restore a checked archive. If this raises, the deployment stays in maintenance mode until a restore succeeds."""
    id = target.call(api.RESTORE_BEGIN, api.RestoreBegin(header=header)).restore
    # An edge may lead anywhere, even to another partition, so edges follow when every node is in.
    for records in (_without_edges(archive), _only_edges(archive)):
        for section, page in _pages(records):
            target.call(api.RESTORE_WRITE, api.RestoreWrite(restore=id, section=section, records=page.pack()))
            progress(len(page.lines))
    target.call(api.RESTORE_FINISH, api.RestoreRef(restore=id))


async def _read_section(source: Source, section: Section, archive: ArchiveWriter, progress: Progress) -> None:
    archive.restart_section()
    request = api.BackupRead(section=section)
    while True:
        reply = await source.read(request)
        lines = Page.unpack(reply.records).lines
        await asyncio.to_thread(archive.add, lines)
        progress(len(lines))
        if not reply.cursor:
            return
        request = request.replace(cursor=reply.cursor)


def _without_edges(archive: ArchiveReader) -> Iterator[tuple[Section, bytes]]:
    for section, line in archive.records():
        is_graph = section.kind == "graph"
        yield section, Entity.model_validate_json(line).replace(edges=None).to_json() if is_graph else line


def _only_edges(archive: ArchiveReader) -> Iterator[tuple[Section, bytes]]:
    for section, line in archive.records():
        if section.kind == "graph" and (entity := Entity.model_validate_json(line)).edges:
            yield section, Entity(id=entity.id, edges=entity.edges).to_json()


def _pages(records: Iterable[tuple[Section, bytes]]) -> Iterator[tuple[Section, Page]]:
    for section, group in groupby(records, itemgetter(0)):
        page = Page()
        for _, line in group:
            if page.is_full:
                yield section, page
                page = Page()
            page.add(line)
        yield section, page
