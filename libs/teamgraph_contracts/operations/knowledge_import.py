"""Imports a team-knowledge-graph database."""

from typing import Annotated, Any

from pydantic import Field

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.operation import Access, Operation

MAX_RECORDS = 500


class Link(Request):
    """A relationship in a team-knowledge-graph database, from the point of view of one of its nodes."""

    type: str
    incoming: bool = False
    props: dict[str, Any] = {}
    label: str
    other: Annotated[dict[str, Any], Field(description="What identifies the node at the other end")]


class Record(Request):
    label: str
    props: dict[str, Any]
    links: list[Link] = []


class Import(Request):
    records: Annotated[list[Record], Field(max_length=MAX_RECORDS, description="Rules before what refers to them")]


class Imported(Model):
    added: dict[str, int]
    """By label."""
    present: int
    skipped: list[str]


KNOWLEDGE_IMPORT = Operation(
    name="knowledge_import",
    service="memory",
    description="Add records of a team-knowledge-graph database. What is there already stays as it is.",
    request=Import,
    reply=Imported,
    access=Access.PERSON,
    needs_project=False,
    writes=True,
    timeout_s=120,
)
