"""Converts nodes and edges of any label to what a reader sees."""

from teamgraph_contracts.operations.neighbourhood import GraphEdge, GraphNode, NodeDetails
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_memory.store.port import Edge, Node

_CAPTIONS = (
    "title",
    "qualified",
    "name",
    "command",
    "feedback",
    "domain",
    "action",
    "path",
    "text",
    "session",
    "date",
)
_INTERNAL = {
    *("digest", "hash", "checkout", "parent", "windows", "activity_keys", "totals", "latest"),
    *("cited_digests", "cited_project", "holds_in", "project", "kind"),
}
_DUPLICATES = {"text", "createdBy", "raw_text", "reasoning"}
_CAPTION_CHARS, _VALUE_CHARS, _TEXT_CHARS = 120, 500, 4000


def node_summary(node: Node) -> GraphNode:
    caption = next((str(node.props[name]) for name in _CAPTIONS if node.props.get(name)), node.label)
    caption = one_line(shortened(caption, _CAPTION_CHARS))
    return GraphNode(id=node.id, label=node.label, caption=caption, path=node.props.get("path"))


def node_details(node: Node) -> NodeDetails:
    properties = {
        name: shortened(", ".join(map(str, value)) if isinstance(value, list) else str(value), _VALUE_CHARS)
        for name, value in sorted(node.props.items())
        if name not in _INTERNAL | _DUPLICATES and value not in ("", [])
    }
    text = shortened(node.props.get("text", ""), _TEXT_CHARS)
    return NodeDetails(**dict(node_summary(node)), text=text or None, properties=properties)


def edge_summary(stored: Edge) -> GraphEdge:
    is_guess = bool(stored.props.get("guess"))
    return GraphEdge(source=stored.source, type=stored.type, target=stored.target, guess=is_guess or None)
