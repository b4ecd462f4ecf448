"""Reservations of files."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.names import CommaSeparated, RepoPath
from teamgraph_contracts.operation import Access, Operation
from teamgraph_core.errors import Invalid
from teamgraph_core.paths import expand_braces, repo_relative

_MAX_ALTERNATIVES = 20


def _check_glob(path: str) -> str:
    # Taken literally, either would reserve nothing and seem to have worked.
    if path.startswith("!") or path.count("{") != path.count("}"):
        raise ValueError("a reservation has no `!` and no lone brace. List the files, folders or globs one by one")
    try:
        alternatives = [repo_relative(each) for each in expand_braces(path)]
    except Invalid as error:
        raise ValueError(error.message) from error
    if len(alternatives) > _MAX_ALTERNATIVES:
        raise ValueError(f"a reservation's braces stand for at most {_MAX_ALTERNATIVES} globs. Use a wildcard")
    return path


ReservationGlob = Annotated[RepoPath, StringConstraints(max_length=300), AfterValidator(_check_glob)]


class Reservation(Model):
    path: str
    """A file, a folder or a glob."""
    holder: str
    reason: str | None = None
    since: datetime
    until: datetime
    """It ends earlier if its holder's lease expires."""


class Reservations(Model):
    reservations: list[Reservation]
    released: list[str] | None = None


class FileReserve(Request):
    paths: Annotated[list[ReservationGlob], Field(max_length=50), CommaSeparated] = []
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
    globs: list[str] | None = None
    """Every glob that others have reserved, for the caller to look for inside the folders that it would change."""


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
