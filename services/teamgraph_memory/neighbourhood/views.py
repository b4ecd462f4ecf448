"""What a reader sees of nodes and edges, whatever their label."""

from teamgraph_contracts.operations.neighbourhood import GraphEdge, GraphNode, OpenedNode
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_memory.store.port import Edge, Node

_CAPTIONS = ("title", "qualified", "name", "command", "feedback", "domain", "action", "path", "text", "session", "date")
_BOOKKEEPING = {
    *("digest", "hash", "checkout", "parent", "windows", "activity_keys", "totals", "latest"),
    *("cited_digests", "cited_project", "holds_in", "project", "kind"),
}
_SAID_TWICE = {"text", "createdBy", "raw_text", "reasoning"}
_CAPTION_CHARS, _VALUE_CHARS, _TEXT_CHARS = 120, 500, 4000


def in_brief(node: Node) -> GraphNode:
    caption = next((str(node.props[name]) for name in _CAPTIONS if node.props.get(name)), node.label)
    caption = one_line(shortened(caption, _CAPTION_CHARS))
    return GraphNode(id=node.id, label=node.label, caption=caption, path=node.props.get("path"))


def opened(node: Node) -> OpenedNode:
    properties = {
        name: shortened(", ".join(map(str, value)) if isinstance(value, list) else str(value), _VALUE_CHARS)
        for name, value in sorted(node.props.items())
        if name not in _BOOKKEEPING | _SAID_TWICE and value not in ("", [])
    }
    text = shortened(node.props.get("text", ""), _TEXT_CHARS)
    return OpenedNode(**dict(in_brief(node)), text=text or None, properties=properties)


def edge(stored: Edge) -> GraphEdge:
    is_guess = bool(stored.props.get("guess"))
    return GraphEdge(source=stored.source, type=stored.type, target=stored.target, guess=is_guess or None)
