"""A found node as its reader sees it: labelled with who wrote it, when, and whether it still holds."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.search import Hit, NearbyTurn
from teamgraph_contracts.policy.lanes import SHARED
from teamgraph_memory.code.citations import changed_sources
from teamgraph_memory.context import Memory
from teamgraph_memory.index.rows import seconds
from teamgraph_memory.search.exchanges import Exchange
from teamgraph_memory.search.ranking import Ranked
from teamgraph_memory.store.port import Node

_LABELS = ("title", "path", "start_line", "end_line", "session", "turn", "speaker", "author", "branch", "superseded_by")
_DAY_S = 86_400
_AGE_UNITS = (("year", 365 * _DAY_S), ("month", 30 * _DAY_S), ("day", _DAY_S), ("hour", 3600), ("minute", 60))


def hit(node: Node, score: float, now: datetime) -> Hit:
    props = node.props
    written = props.get("time")
    return Hit(
        id=node.id,
        kind=props["kind"],
        score=round(score, 4),
        text=props["text"],
        time=written,
        age=age_in_words(now.timestamp() - seconds(written, 0)) if written else None,
        lane=None if props.get("lane") == SHARED else props.get("lane"),
        tags=props.get("tags") or None,
        **{label: props[label] for label in _LABELS if props.get(label)},
    )


async def labelled(
    memory: Memory, caller: Caller, exchanges: Sequence[Exchange], scores: Mapping[str, float]
) -> list[Hit]:
    """Make each entry a hit, with the turns around it and what became of the code that it cites."""
    now = datetime.now(UTC)
    hits = [
        hit(each.node, scores[each.node.id], now).replace(
            preceded_by=list(map(_nearby, each.before)) or None, followed_by=list(map(_nearby, each.after)) or None
        )
        for each in exchanges
    ]
    if not any(each.node.props.get("cites") for each in exchanges):
        return hits
    code = await memory.code.view(caller)
    changes = ["; ".join(changed_sources(code, each.node.props)) for each in exchanges]
    return [shown.replace(stale=changed or None) for shown, changed in zip(hits, changes, strict=True)]


def _nearby(window: Node) -> NearbyTurn:
    props = window.props
    # Only a turn's first window says how many there are.
    is_whole = props.get("windows") == 1
    return NearbyTurn(id=window.id, speaker=props["speaker"], text=props["text"], cut=None if is_whole else True)


def explained(shown: Hit, rank: Ranked) -> Hit:
    return shown.replace(signals={signal: round(share, 2) for signal, share in rank.signals.items()})


def age_in_words(age_s: float) -> str:
    for unit, length_s in _AGE_UNITS:
        if (count := int(age_s // length_s)) > 0:
            return f"{count} {unit}{'s' if count > 1 else ''}"
    return "under a minute"
