"""The operation that browses the graph, one node at a time."""

from typing import Annotated

from pydantic import Field

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.operation import Access, Operation


class NeighbourhoodGet(Request):
    id: Annotated[str, Field(min_length=1, max_length=2000, description="Of a search hit, or of a neighbour")]
    limit: Annotated[int, Field(ge=1, le=200, description="Neighbours, not counting the known ones")] = 20
    known: Annotated[list[str], Field(max_length=2000, description="Ids of which only the edges are wanted")] = []


class GraphNode(Model):
    id: str
    label: str
    """As in the store, such as `Function` or `Decision`."""
    caption: str
    path: str | None = None


class NodeDetails(GraphNode):
    text: str | None = None
    properties: dict[str, str]


class GraphEdge(Model):
    source: str
    type: str
    target: str
    guess: bool | None = None
    """Set for a call whose target was inferred from its name alone."""


class Neighbourhood(Model):
    node: NodeDetails
    neighbours: list[GraphNode]
    edges: list[GraphEdge]
    """Between the node and its neighbours, the known ones included."""
    more: bool
    """Whether it has further neighbours. Ask again, with these among the known."""


MEMORY_NEIGHBOURHOOD = Operation(
    name="memory_neighbourhood",
    service="memory",
    description="A node of the graph and its direct neighbours, taking each kind of relationship in turn.",
    request=NeighbourhoodGet,
    reply=Neighbourhood,
    access=Access.PERSON,
)
