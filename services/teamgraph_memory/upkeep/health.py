"""The checks that end a cycle. What they report names entries and lanes, and never their text."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from teamgraph_contracts.policy.lanes import is_private
from teamgraph_core.workspace.setup_files import SETTINGS_FILES
from teamgraph_memory.code.outlines import OUTLINE, Outline
from teamgraph_memory.index.audit import audit
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.notes.reading import NOTE
from teamgraph_memory.search.engine import search
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.scope import Scope
from teamgraph_memory.store.port import ORGANISATION, Node
from teamgraph_memory.upkeep.files import DAMAGED
from teamgraph_memory.upkeep.visit import Visit

_DELETIONS_KEPT = timedelta(days=7)
"""A replica that was away for longer rebuilds its index."""
_ENTRIES_A_PAGE = 100
_SAMPLES = 5
_QUERY_CHARACTERS = 200
_HITS = 100


async def check_store(visit: Visit) -> None:
    """The store's constraints, and the index of what spans projects."""
    visit.problems += await visit.store.check()
    visit.changed["indexes_rebuilt"] += (
        await audit(visit.memory.store, visit.memory.indexes, ORGANISATION, rebuild=False)
    ).rebuilt
    for partition in (visit.project, ORGANISATION):
        await visit.store.prune(partition, datetime.now(UTC) - _DELETIONS_KEPT)


async def check_quality(visit: Visit) -> None:
    """What the earlier steps could not mend."""
    for node in await visit.nodes(OUTLINE, NOTE, "Turn", size=_ENTRIES_A_PAGE):
        lane = node.props.get("lane", "")
        if node.label == OUTLINE:
            if (file := Outline.from_node(node)).hash == DAMAGED:
                visit.problems.append(f"Part of {file.path} is missing from the graph. Run `teamgraph index`.")
        elif not is_searchable(node):
            visit.problems.append(f"{node.id} has lost its text or kind, so no search finds it. Restore a backup.")
        elif lane not in visit.policy.lanes and not is_private(lane):
            visit.notices.append(f"The lane {lane} holds entries, and nobody reads it: teamgraph.toml lacks it.")


async def probe_lanes(visit: Visit) -> None:
    """Search each lane, and the code, for an entry that it holds. Nothing is written, so no agent sees a probe."""
    rows = (await visit.memory.indexes.current(visit.project)).rows
    entries, lanes = rows["kind"] > 0, rows["lane"]
    samples = [
        [rows.ids[row] for row in np.flatnonzero(entries & (lanes == lane))[-_SAMPLES:]]
        for lane in np.unique(lanes[entries])
    ]
    if await _unfound(visit, samples):
        await visit.memory.indexes.current(visit.project, rebuild=True)
        visit.changed["indexes_rebuilt"] += 1
        visit.problems += (
            f"A search of {name} does not find what it holds." for name in await _unfound(visit, samples)
        )
    visit.checked["lanes"] += len(samples)


async def _unfound(visit: Visit, samples: Sequence[list[str]]) -> list[str]:
    """The names of the lanes in which no sample is found."""
    names = []
    for ids in samples:
        nodes = [node for node in (await visit.store.get(ids)).values() if Query.parse(_opening(node)).terms]
        for node in nodes:
            if await _is_found(visit, node):
                break
        else:
            names += [f"the lane {node.props['lane']}" if "lane" in node.props else "the code" for node in nodes[:1]]
    return names


async def _is_found(visit: Visit, node: Node) -> bool:
    lanes = [node.props["lane"]] if "lane" in node.props else []
    checkout = node.props.get("checkout", "")
    scope = Scope(partitions=[visit.project], lanes=lanes, laneless=not lanes, checkout=checkout, superseded=True)
    if node.props.get("path") in SETTINGS_FILES:
        scope = replace(scope, path=node.props["path"])
    # Vectors find something for any query, which would prove nothing.
    findings = await search(visit.memory, _opening(node), scope, _HITS, without=["vector"])
    return any(_opening(found.node) == _opening(node) for found in findings.found)


def _opening(node: Node) -> str:
    return str(node.props.get("text", ""))[:_QUERY_CHARACTERS]
