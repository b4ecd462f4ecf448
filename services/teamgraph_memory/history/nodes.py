"""Turns commits into nodes, and into edges to the files that they changed."""

from collections.abc import Sequence

from teamgraph_core.indexing.commits import LoggedCommit
from teamgraph_memory.code.outlines import TRACKED, Place
from teamgraph_memory.history.lineage import with_lineage
from teamgraph_memory.history.records import commit_id, record_of
from teamgraph_memory.store.port import Edge, Node

__all__ = ["CHANGED", "changed_edges", "commit_graph", "commit_id"]

CHANGED = "CHANGED"

_MAX_EDGES = 50
"""A commit of more files says little about any one of them."""


def commit_graph(
    project: str, commits: Sequence[LoggedCommit], exclude: Sequence[str] = ()
) -> tuple[list[Node], list[Edge]]:
    """Return what memory holds once it has taken in exactly these commits."""
    parsed = [record_of(project, commit, exclude) for commit in commits]
    records = with_lineage({record.hash: record for record, _ in parsed})
    nodes = [records[record.hash].to_node(text) for record, text in parsed]
    return nodes, [edge for node in nodes for edge in changed_edges(project, node)]


def changed_edges(project: str, node: Node) -> list[Edge]:
    """Return a commit's edges. The store drops those to files that are not indexed."""
    files = dict.fromkeys(node.props.get("files", ()))
    if "kind" not in node.props or len(files) > _MAX_EDGES:
        return []
    return [Edge(node.id, CHANGED, Place(project, TRACKED, path).file_id) for path in files]
