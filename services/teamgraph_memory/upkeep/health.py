"""The checks that end a cycle. Their reports name entries and lanes, and never quote their text."""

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
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.scope import Scope
from teamgraph_memory.store.port import ORGANISATION, Node
from teamgraph_memory.upkeep.chore import ChoreRun
from teamgraph_memory.upkeep.files import DAMAGED

_TOMBSTONE_RETENTION = timedelta(days=7)
"""A replica that was away for longer rebuilds its index."""
_ENTRIES_PER_PAGE = 100
_SAMPLES_PER_LANE = 5
_QUERY_CHARS = 200
_MAX_HITS = 100


async def check_store(run: ChoreRun) -> None:
    """Check the store's schema and the organisation's index, and prune old tombstones."""
    run.problems += await run.store.check()
    if (await audit(run.store, run.indexes, ORGANISATION, rebuild=False)).rebuilt:
        run.changed["indexes_rebuilt"] += 1
    for partition in (run.project, ORGANISATION):
        await run.store.prune(partition, datetime.now(UTC) - _TOMBSTONE_RETENTION)


async def check_quality(run: ChoreRun) -> None:
    """Report what the earlier chores could not repair."""
    for node in await run.read_page(OUTLINE, NOTE, "Turn", size=_ENTRIES_PER_PAGE):
        lane = node.props.get("lane", "")
        if node.label == OUTLINE:
            if (file := Outline.from_node(node)).hash == DAMAGED:
                run.problems.append(f"Part of {file.path} is missing from the graph. Run `teamgraph index`.")
        elif not is_searchable(node):
            run.problems.append(f"{node.id} has lost its text or kind, so no search finds it. Restore a backup.")
        elif lane not in run.policy.lanes and not is_private(lane):
            run.notices.append(f"The lane {lane} holds entries, and nobody reads it: teamgraph.toml lacks it.")


async def probe_lanes(run: ChoreRun) -> None:
    """Search each lane, and the code, for an entry that it holds. Nothing is written, so no agent sees a probe."""
    rows = (await run.indexes.current(run.project)).rows
    entries, lanes = rows["kind"] > 0, rows["lane"]
    samples = [
        [rows.ids[row] for row in np.flatnonzero(entries & (lanes == lane))[-_SAMPLES_PER_LANE:]]
        for lane in np.unique(lanes[entries])
    ]
    if await _failing_lanes(run, samples):
        await run.indexes.current(run.project, rebuild=True)
        run.changed["indexes_rebuilt"] += 1
        run.problems += (
            f"A search of {name} does not find what it holds." for name in await _failing_lanes(run, samples)
        )
    run.checked["lanes"] += len(samples)


async def _failing_lanes(run: ChoreRun, samples: Sequence[list[str]]) -> list[str]:
    """Return the names of the lanes in which no sample is found."""
    names = []
    for ids in samples:
        nodes = [node for node in (await run.store.get(ids)).values() if Query.parse(_probe_query(node)).terms]
        if nodes and not await _finds_any(run, nodes):
            names.append(f"the lane {nodes[0].props['lane']}" if "lane" in nodes[0].props else "the code")
    return names


async def _finds_any(run: ChoreRun, nodes: Sequence[Node]) -> bool:
    for node in nodes:
        lanes = [node.props["lane"]] if "lane" in node.props else []
        checkout = node.props.get("checkout", "")
        scope = Scope(partitions=[run.project], lanes=lanes, laneless=not lanes, checkout=checkout, superseded=True)
        scope = replace(scope, kinds=[node.props["kind"]])
        if node.props.get("path") in SETTINGS_FILES:
            scope = replace(scope, path=node.props["path"])
        # Vectors find something for any query, which would prove nothing.
        result = await run.engine.search(_probe_query(node), scope, _MAX_HITS, without=["vector"])
        if any(_probe_query(found.node) == _probe_query(node) for found in result.found):
            return True
    return False


def _probe_query(node: Node) -> str:
    return str(node.props.get("text", ""))[:_QUERY_CHARS]
