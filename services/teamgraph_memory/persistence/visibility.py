"""Decides whether a caller may see a node reached by id or by an edge. Search applies the same rules to its index."""

from teamgraph_contracts.caller import Caller
from teamgraph_core.paths import selected
from teamgraph_memory.store.port import ORGANISATION, Node


def is_visible(node: Node, caller: Caller) -> bool:
    props = node.props
    if node.partition not in (caller.project, ORGANISATION):
        return False
    if "lane" in props:
        return caller.may_read(props["lane"])
    in_view = props.get("checkout", "") in ("", caller.checkout)
    return in_view and ("path" not in props or selected(props["path"], caller.read_paths))
