"""Redacts stored secrets that the redaction rules did not yet recognise when they were written."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import replace

from teamgraph_core.redaction import redact_values
from teamgraph_memory.code.outlines import OUTLINE
from teamgraph_memory.notes.reading import NOTE
from teamgraph_memory.notes.topics import topic_links
from teamgraph_memory.persistence.writes import RECEIPT
from teamgraph_memory.store.port import ORGANISATION, Commit, Edge, Node, Properties
from teamgraph_memory.upkeep.chore import PAGE_SIZE, ChoreRun, versions
from teamgraph_memory.upkeep.files import REDACTED
from teamgraph_memory.upkeep.vectors import stale_vector

_PATTERNS = ("forbid", "require")
"""Redacting a rule's pattern would change what it matches."""
_CHECKS = "checks"
"""Holds each of a rule's checks as JSON text."""
_CHECK_PATTERNS = (*_PATTERNS, "when")
_CHECK_GLOBS = ("paths", "needs", "unless")
_EXAMPLES = ("bad", "good")
_NEVER_REDACTED = frozenset({*_PATTERNS, "path", "paths", "checkout", "lane", "session", "turn", "parent"})
_INDEX_OUTDATED = "!"
"""Prefixes the paging position once a page of the partition has been rewritten."""


async def redact_stored(run: ChoreRun) -> None:
    """Redact one page of the project's nodes, and after those the organisation's."""
    partitions = (run.project, ORGANISATION)
    partition, position = run.position(partitions)
    page = await run.store.nodes(partition, after=position.removeprefix(_INDEX_OUTDATED), limit=PAGE_SIZE)
    change = await _prepare_redaction(run, partition, page)
    is_rewritten = bool(change.nodes or change.edges)
    if is_rewritten and not await run.try_commit(change):
        # Someone else wrote first, and no later cycle comes back to this page.
        run.advance(partitions, position)
        return
    run.changed["entries_redacted"] += len(change.nodes) + len(change.edges)
    run.notices += [
        f"The pattern of the rule {node.id} holds what looks like a secret, and was left as it is."
        for node in page
        if redact_values(patterns := _patterns(node)) != patterns
    ]
    mark = _INDEX_OUTDATED if is_rewritten or position.startswith(_INDEX_OUTDATED) else ""
    if len(page) == PAGE_SIZE:
        run.advance(partitions, mark + page[-1].id)
        return
    if mark:
        # Every replica then deletes its snapshot, which holds the old text's terms and vector.
        await run.store.renew_epoch(partition)
        await run.indexes.current(partition)
    run.advance(partitions, None)


async def _prepare_redaction(run: ChoreRun, partition: str, page: Sequence[Node]) -> Commit:
    redacted = await asyncio.to_thread(lambda: [_redacted_node(node) for node in page])
    changes = [(old, new) for old, new in zip(page, redacted, strict=True) if new != old]
    edges = await run.store.edges([node.id for node in page]) if page else []
    vectors = await run.store.vectors([node.id for node, _ in changes]) if changes else {}
    return Commit(
        partition,
        nodes=[new for _, new in changes],
        edges=[replace(edge, props=props) for edge in edges if (props := _redacted(edge.props)) != edge.props],
        vectors=[stale_vector(id, vector.model) for id, vector in vectors.items()],
        delete_edges=[edge for old, new in changes for edge in _lost_topics(partition, old, new)],
        expect=versions([old for old, _ in changes]),
    )


def _redacted_node(node: Node) -> Node:
    """Return the node without secrets. An outline holds only names, and is left alone."""
    if node.label == OUTLINE:
        return node
    if node.label == RECEIPT:
        reply = json.loads(node.props["reply"])
        redacted = redact_values(reply)
        return node if redacted == reply else replace(node, props={**node.props, "reply": json.dumps(redacted)})
    if (props := _redacted(node.props)) == node.props:
        return node
    return replace(node, props={**props, REDACTED: True} if node.label == "Chunk" else props)


def _redacted(props: Properties) -> Properties:
    redacted = {name: value if name in _NEVER_REDACTED else redact_values(value) for name, value in props.items()}
    return redacted | {_CHECKS: list(map(_redacted_check, props[_CHECKS]))} if _CHECKS in props else redacted


def _redacted_check(stored: str) -> str:
    """Redact a check's prose. An example with a secret is left out, since it proves nothing redacted."""
    check = json.loads(stored)
    redacted = {
        name: value if name in (*_CHECK_PATTERNS, *_CHECK_GLOBS) else redact_values(value)
        for name, value in check.items()
        if name not in _EXAMPLES or redact_values(value) == value
    }
    return stored if redacted == check else json.dumps(redacted, ensure_ascii=False)


def _patterns(node: Node) -> list[object]:
    checks = map(json.loads, node.props.get(_CHECKS, ()))
    return [*map(node.props.get, _PATTERNS), *(check.get(name) for check in checks for name in _CHECK_PATTERNS)]


def _lost_topics(project: str, old: Node, new: Node) -> list[Edge]:
    """Return a note's edges to the topics that it no longer names. Later chores link the new and drop the old."""
    if old.label != NOTE or "text" not in old.props:
        return []
    kept = topic_links(project, new)[1]
    return [edge for edge in topic_links(project, old)[1] if edge not in kept]
