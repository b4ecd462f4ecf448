"""Reservations of files."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.names import CommaSeparated, RepoPath
from teamgraph_contracts.operation import Access, Operation


def _plain_glob(path: str) -> str:
    # Taken literally, either would reserve nothing and seem to have worked.
    if path.startswith("!") or path.count("{") != path.count("}") or re.search(r"\{[^}]*,", path):
        raise ValueError("a reservation has no `!` and no {a,b}. List the files, folders or globs one by one")
    return path


Reservable = Annotated[RepoPath, StringConstraints(max_length=300), AfterValidator(_plain_glob)]


class Reservation(Model):
    path: str
    """A file, a folder or a glob."""
    holder: str
    reason: str | None = None
    since: datetime
    until: datetime
    """It ends earlier if its holder goes silent."""


class Reservations(Model):
    reservations: list[Reservation]
    released: list[str] | None = None


class FileReserve(Request):
    paths: Annotated[list[Reservable], Field(max_length=50), CommaSeparated] = []
    reason: str | None = Field(None, max_length=200)
    minutes: float = Field(60, gt=0, le=24 * 60)
    release: bool = False


class ReservationCheck(Request):
    paths: list[RepoPath] = Field(max_length=1000)


class ReservedPath(Model):
    path: str
    reservation: Reservation


class ReservedPaths(Model):
    conflicts: list[ReservedPath]
    refusal: str | None = None
    """The conflicts as a sentence for the agent. Absent when there are none."""


FILE_RESERVE = Operation(
    name="file_reserve",
    service="broker",
    description=(
        "Reserve files, folders or globs so that nobody else edits them: all or none, for minutes (60). "
        "With release, give them back (no paths: all yours). With no arguments, who holds what."
    ),
    request=FileReserve,
    reply=Reservations,
    toolset="board",
    writes=True,
)

RESERVATION_CHECK = Operation(
    name="reservation_check",
    service="broker",
    description="Which of these files or folders someone other than the caller has reserved, in whole or in part.",
    request=ReservationCheck,
    reply=ReservedPaths,
)

RESERVATION_LIST = Operation(
    name="reservation_list",
    service="broker",
    description="Every reservation in force.",
    request=NoArguments,
    reply=Reservations,
    access=Access.PERSON,
)
