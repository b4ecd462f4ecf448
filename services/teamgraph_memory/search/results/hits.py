"""A found node as its reader sees it, labelled with who wrote it and when."""

from datetime import datetime

from teamgraph_contracts.operations.search import Hit, NearbyTurn
from teamgraph_contracts.policy.lanes import SHARED
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.search.results.exchanges import Exchange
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
        age=age_in_words(now.timestamp() - epoch_seconds(written, 0)) if written else None,
        lane=None if props.get("lane") == SHARED else props.get("lane"),
        tags=props.get("tags") or None,
        **{label: props[label] for label in _LABELS if props.get(label)},
    )


def exchange_hit(exchange: Exchange, score: float, now: datetime) -> Hit:
    """Return the hit of an exchange's node, with the turns around it."""
    before, after = list(map(_nearby, exchange.before)), list(map(_nearby, exchange.after))
    return hit(exchange.node, score, now).replace(preceded_by=before or None, followed_by=after or None)


def _nearby(window: Node) -> NearbyTurn:
    props = window.props
    # Only a turn's first window says how many there are.
    is_whole = props.get("windows") == 1
    return NearbyTurn(id=window.id, speaker=props["speaker"], text=props["text"], cut=None if is_whole else True)


def age_in_words(age_s: float) -> str:
    for unit, length_s in _AGE_UNITS:
        if (count := int(age_s // length_s)) > 0:
            return f"{count} {unit}{'s' if count > 1 else ''}"
    return "under a minute"
