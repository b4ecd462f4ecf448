"""Backing up, restoring, and forgetting a project. An owner's client drives the first two a page at a time."""

from typing import Any, ClassVar, NamedTuple, Self

from pydantic import Field, ValidationError

from teamgraph_contracts.archive import Header, Page, RecordT, Section
from teamgraph_contracts.models import Empty, Model, NoArguments, Request
from teamgraph_contracts.names import Name
from teamgraph_contracts.operation import Access, Event, Operation, ReplyT, RequestT, ServiceName
from teamgraph_core.errors import Invalid

_PAGE_S = 60.0
_ERASURE_S = 600.0


class Sections(Model):
    sections: list[Section]


class BackupPlan(Sections):
    header: Header


class BackupRead(Request):
    verbatim: ClassVar[frozenset[str]] = frozenset({"section", "cursor"})

    section: Section
    cursor: str | None = Field(None, max_length=10_000)

    def position(self, model: type[RecordT]) -> RecordT | None:
        """Parse the cursor with the model of the service that issued it. Raises Invalid."""
        try:
            return model.model_validate_json(self.cursor) if self.cursor else None
        except ValidationError:
            raise Invalid("cursor: pass the one that the last page of this section had.") from None


class Records(Model):
    records: str
    """JSON lines, compressed with zlib and encoded as Base64. Of two records with one `id`, the later wins."""
    cursor: str | None = None
    """Pass it for the next page. The last page has none."""

    @classmethod
    def of(cls, page: Page, position: Model | None = None) -> Self:
        return cls(records=page.pack(), cursor=position.to_json().decode() if position else None)


class RestoreBegin(Request):
    header: Header


class RestoreStarted(Model):
    restore: str


class RestoreRef(Request):
    verbatim: ClassVar[frozenset[str]] = frozenset({"restore"})

    restore: str = Field(max_length=100)


class RestoreWrite(RestoreRef):
    verbatim: ClassVar[frozenset[str]] = frozenset({"restore", "section", "records"})

    section: Section
    records: str
    """As `backup_read` gives them. An edge is kept only if its target is stored, so send edges after every node."""


class Erase(Request):
    project: str | None = None
    """If it is left out, every project is erased."""


class ProjectForget(Request):
    id: Name


class ProjectForgotten(Model):
    id: str


PROJECT_FORGOTTEN = Event("project_forgotten", ProjectForgotten)

BACKUP_PLAN = Operation(
    name="backup_plan",
    service="maintenance",
    description="The header and the sections of a backup, in the order in which to read them.",
    request=NoArguments,
    reply=BackupPlan,
    access=Access.OWNER,
    needs_project=False,
)

BACKUP_READ = Operation(
    name="backup_read",
    service="maintenance",
    description="A page of one section of a backup. After a conflict, start the section again.",
    request=BackupRead,
    reply=Records,
    access=Access.OWNER,
    needs_project=False,
    timeout_s=_PAGE_S,
)

RESTORE_BEGIN = Operation(
    name="restore_begin",
    service="maintenance",
    description="Enter maintenance mode and erase all but people and tokens. `teamgraph restore` calls this.",
    request=RestoreBegin,
    reply=RestoreStarted,
    access=Access.OWNER,
    needs_project=False,
    writes=True,
    during_restore=True,
    timeout_s=_ERASURE_S,
)

RESTORE_WRITE = Operation(
    name="restore_write",
    service="maintenance",
    description="Store a page of one section of the archive that is being restored.",
    request=RestoreWrite,
    reply=Empty,
    access=Access.OWNER,
    needs_project=False,
    writes=True,
    during_restore=True,
    timeout_s=_PAGE_S,
)

RESTORE_FINISH = Operation(
    name="restore_finish",
    service="maintenance",
    description="Serve again after a restore. It returns when the restored data can be searched.",
    request=RestoreRef,
    reply=Empty,
    access=Access.OWNER,
    needs_project=False,
    writes=True,
    during_restore=True,
    timeout_s=_ERASURE_S,
)

PROJECT_FORGET = Operation(
    name="project_forget",
    service="maintenance",
    description="Delete a project for good: its memory, index, messages, board, queued work and agents' tokens.",
    request=ProjectForget,
    reply=Empty,
    access=Access.OWNER,
    needs_project=False,
    writes=True,
    timeout_s=_ERASURE_S,
)

ROSTERS_COMPLETE = Operation(
    name="rosters_complete",
    service="broker",
    description="Enrol every agent that holds a token, since a restored roster lacks those that came later.",
    request=NoArguments,
    reply=Empty,
    access=Access.SERVICE,
    needs_project=False,
    writes=True,
    during_restore=True,
    timeout_s=_PAGE_S,
)


class SectionOperations(NamedTuple):
    """The operations of the service that stores one kind of section."""

    sections: Operation[NoArguments, Sections]
    read: Operation[BackupRead, Records]
    write: Operation[RestoreWrite, Empty]
    erase: Operation[Erase, Empty]


def _section_operations(service: ServiceName, kind: str) -> SectionOperations:
    def declare(
        verb: str, description: str, request: type[RequestT], reply: type[ReplyT], **options: Any
    ) -> Operation[RequestT, ReplyT]:
        return Operation(
            name=f"{kind}_{verb}",
            service=service,
            description=description,
            request=request,
            reply=reply,
            access=Access.SERVICE,
            needs_project=False,
            during_restore=True,
            **options,
        )

    return SectionOperations(
        declare("sections", f"The {kind} sections of a backup.", NoArguments, Sections),
        declare("export", f"A page of a {kind} section.", BackupRead, Records, timeout_s=_PAGE_S),
        declare("import", f"Store a page of a {kind} section.", RestoreWrite, Empty, writes=True, timeout_s=_PAGE_S),
        declare("erase", f"Delete one or every {kind} section.", Erase, Empty, writes=True, timeout_s=_ERASURE_S),
    )


COORDINATION = _section_operations("broker", "coordination")
GRAPH = _section_operations("memory", "graph")

# The catalog finds operations among a module's names.
COORDINATION_SECTIONS, COORDINATION_EXPORT, COORDINATION_IMPORT, COORDINATION_ERASE = COORDINATION
GRAPH_SECTIONS, GRAPH_EXPORT, GRAPH_IMPORT, GRAPH_ERASE = GRAPH
