"""Decides whether a caller may see a node reached by id or by an edge. Search applies the same rules to its index."""

from collections.abc import Sequence

from teamgraph_contracts.caller import Caller
from teamgraph_core.paths import selected
from teamgraph_memory.store.port import ORGANISATION, GraphStore, Node


def is_visible(node: Node, caller: Caller) -> bool:
    props = node.props
    if node.partition not in (caller.project, ORGANISATION):
        return False
    if "lane" in props:
        return caller.may_read(props["lane"])
    in_view = props.get("checkout", "") in ("", caller.checkout)
    return in_view and ("path" not in props or selected(props["path"], caller.read_paths))


async def get_visible(store: GraphStore, caller: Caller, ids: Sequence[str]) -> dict[str, Node]:
    """Return the nodes that exist and that the caller may see, in the order of the ids."""
    nodes = await store.get(ids)
    return {id: nodes[id] for id in ids if id in nodes and is_visible(nodes[id], caller)}
