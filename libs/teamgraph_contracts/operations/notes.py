"""Notes, their links and the journal; and routing among lanes."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.names import Text, Title
from teamgraph_contracts.operation import Operation
from teamgraph_contracts.operations.search import Kind
from teamgraph_contracts.timestamps import EndTimestamp, Timestamp

Reference = Annotated[str, Field(min_length=1, max_length=500)]
Tags = Annotated[
    list[Annotated[str, Field(max_length=100)]],
    Field(max_length=50),
    AfterValidator(lambda tags: list(dict.fromkeys(filter(None, (tag.strip().lstrip("#") for tag in tags))))),
]
Cites = Annotated[list[Reference], Field(max_length=50)]


class LinkTo(Request):
    to: Reference
    label: str = Field("related", min_length=1, max_length=100)

    @model_validator(mode="before")
    @classmethod
    def _from_bare_target(cls, given: Any) -> Any:
        return {"to": given} if isinstance(given, str) else given


Links = Annotated[list[LinkTo], Field(max_length=100)]


class MemorySave(Request):
    text: Text
    title: Title | None = None
    tags: Tags = []
    lane: str | None = None
    links: Links = []
    cites: Cites = []
    supersedes: Reference | None = None
    valid_from: Timestamp | None = None
    valid_until: EndTimestamp | None = None
    journal: bool = False


class Saved(Model):
    id: str
    lane: str
    pending: str | None = None
    """What is not done yet. Keyword search finds the note already."""


class MemoryEdit(Request):
    id: Reference
    text: Text | None = None
    title: Title | None = None
    tags: Tags | None = None
    lane: str | None = None
    links: Links | None = None
    cites: Cites | None = None
    valid_until: EndTimestamp | None = None


class EntryReference(Request):
    id: Reference


class Link(Model):
    id: str | None = None
    """None for a [[wikilink]] to a note that nobody has written yet."""
    title: str | None = None
    label: str


class Entry(Model):
    id: str
    kind: Kind
    title: str | None = None
    text: str
    tags: list[str] | None = None
    lane: str | None = None
    path: str | None = None
    start_line: int | None = None
    author: str | None = None
    speaker: str | None = None
    time: str | None = None
    age: str | None = None
    branch: str | None = None
    journal: str | None = None
    """The day whose journal it is part of."""
    valid_from: str | None = None
    valid_until: str | None = None
    supersedes: str | None = None
    superseded_by: str | None = None
    cites: list[str] | None = None
    stale: str | None = None
    links: list[Link] | None = None
    backlinks: list[Link] | None = None


class Forgotten(Model):
    forgotten: str


class NotePage(Request):
    after: str = ""
    limit: int = Field(200, ge=1, le=500)


class Notes(Model):
    notes: list[Entry]
    next: str | None = None
    """Pass it as `after` for the following page."""


class MemoryRoute(Request):
    text: Text


class Route(Model):
    lane: str
    fit: float
    agents: list[str]


class Routing(Model):
    routes: list[Route]


MEMORY_SAVE = Operation(
    name="memory_save",
    service="memory",
    description=(
        "Save a lasting note; lane=private keeps it to you. Link notes by [[title]] or links. "
        "cites: files or symbols whose change should flag it. supersedes: id of the note it replaces."
    ),
    request=MemorySave,
    reply=Saved,
    toolset="memory",
    writes=True,
    # A retry must not say that a note is saved after it was forgotten.
    replays_reply=False,
)

MEMORY_GET = Operation(
    name="memory_get",
    service="memory",
    description="Read an entry in full, with links and backlinks. id may be a note's title, or journal:YYYY-MM-DD.",
    request=EntryReference,
    reply=Entry,
    toolset="memory",
)

MEMORY_EDIT = Operation(
    name="memory_edit",
    service="memory",
    description="Replace the given fields of a note. A new lane promotes it.",
    request=MemoryEdit,
    reply=Saved,
    toolset="memory",
    writes=True,
)

MEMORY_FORGET = Operation(
    name="memory_forget",
    service="memory",
    description="Delete a note for good.",
    request=EntryReference,
    reply=Forgotten,
    toolset="memory",
    writes=True,
)

MEMORY_NOTES = Operation(
    name="memory_notes",
    service="memory",
    description="Every note in the lanes that you may read, a page at a time.",
    request=NotePage,
    reply=Notes,
    toolset="memory",
    tool=False,
)

MEMORY_ROUTE = Operation(
    name="memory_route",
    service="memory",
    description="Which lane and agents know most about a text. Shows no lane's contents.",
    request=MemoryRoute,
    reply=Routing,
    toolset="memory",
    orchestrates=True,
)
