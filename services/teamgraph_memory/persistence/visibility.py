"""Decides whether a caller may see a node reached by id or by an edge. Search applies the same rules to its index."""

from collections.abc import Sequence
from dataclasses import replace

from teamgraph_contracts.caller import Caller
from teamgraph_core.indexing.commit_messages import without_paths
from teamgraph_core.paths import selected
from teamgraph_memory.store.port import ORGANISATION, GraphStore, Node

COMMIT = "Commit"

# Each of these may tell of a file that the caller may not read.
_OTHER_FILE_PROPERTIES = {"paths", "added", "renamed_from", "renamed_to", "symbols", "words", "reverts_title"}


def may_see_commit(files: Sequence[str], read_paths: Sequence[str]) -> bool:
    """Return whether a commit of these files is visible. One without known files needs the right to read all."""
    return reads_everything(read_paths) or any(selected(path, read_paths) for path in files)


def is_visible(node: Node, caller: Caller) -> bool:
    props = node.props
    if node.partition not in (caller.project, ORGANISATION):
        return False
    if "lane" in props:
        return caller.may_read(props["lane"])
    if node.label == COMMIT:
        return "text" in props and may_see_commit(props.get("files", ()), caller.read_paths)
    in_view = props.get("checkout", "") in ("", caller.checkout)
    return in_view and ("path" not in props or selected(props["path"], caller.read_paths))


async def get_visible(store: GraphStore, caller: Caller, ids: Sequence[str]) -> dict[str, Node]:
    """Return the nodes that exist and that the caller may see, in the order of the ids."""
    nodes = await store.get(ids)
    return {id: as_seen_by(nodes[id], caller) for id in ids if id in nodes and is_visible(nodes[id], caller)}


def as_seen_by(node: Node, caller: Caller) -> Node:
    """Take the files that the caller may not read out of a commit, and out of its message."""
    if node.label != COMMIT or reads_everything(caller.read_paths):
        return node
    props = {name: value for name, value in node.props.items() if name not in _OTHER_FILE_PROPERTIES}
    files = [path for path in props.get("files", ()) if selected(path, caller.read_paths)]
    named = {path for name in ("files", "paths", "renamed_from") for path in node.props.get(name, ())}
    hidden = [path for path in named if not selected(path, caller.read_paths)]
    props |= {name: without_paths(props[name], hidden) for name in ("title", "text", "merge_title") if name in props}
    return replace(node, props=props | {"files": files, "file_count": len(files)})


def reads_everything(read_paths: Sequence[str]) -> bool:
    return tuple(read_paths) == ("**",)
