"""Makes a commit's hit, as far as its reader may see it."""

from datetime import datetime

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.search import Hit
from teamgraph_core.excerpts import shortened
from teamgraph_memory.history.records import commit_id
from teamgraph_memory.index.commits import SHORT_HASH_CHARS
from teamgraph_memory.persistence.visibility import as_seen_by, get_visible
from teamgraph_memory.search.results.hits import hit
from teamgraph_memory.store.port import GraphStore, Node

_MAX_FILES = 8
_MAX_ISSUES = 5
_SUBJECT_CHARS = 120
_RELATIONS = ("reverts", "reverted_by")


async def commit_hit(store: GraphStore, caller: Caller, commit: Node, score: float, now: datetime) -> Hit:
    commit = as_seen_by(commit, caller)
    props, files = commit.props, commit.props.get("files", [])
    related = {name: commit_id(commit.partition, props[name]) for name in _RELATIONS if props.get(name)}
    visible = await get_visible(store, caller, list(related.values())) if related else {}
    return hit(commit, score, now).replace(
        commit=props["hash"][:SHORT_HASH_CHARS],
        files=files[:_MAX_FILES] or None,
        more_files=len(files[_MAX_FILES:]) or None,
        pull_request=props.get("pull_request"),
        issues=(props.get("issues") or [])[:_MAX_ISSUES] or None,
        **{name: _summary(props[name], visible.get(node_id)) for name, node_id in related.items()},
    )


def _summary(full_hash: str, commit: Node | None) -> str:
    """Return a commit's abbreviated hash, with its subject if it is stored and may be read."""
    subject = commit.props.get("title", "") if commit else ""
    return f"{full_hash[:SHORT_HASH_CHARS]} {shortened(subject, _SUBJECT_CHARS)}".rstrip()
