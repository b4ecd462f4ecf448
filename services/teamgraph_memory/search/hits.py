"""A found node as its reader sees it: labelled with who wrote it, when, and whether it still holds."""

from datetime import datetime

from teamgraph_contracts.operations.search import Hit
from teamgraph_contracts.policy.lanes import SHARED
from teamgraph_memory.index.rows import seconds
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


def explained(shown: Hit, rank: Ranked) -> Hit:
    return shown.replace(signals={signal: round(share, 2) for signal, share in rank.signals.items()})


def age_in_words(age_s: float) -> str:
    for unit, length_s in _AGE_UNITS:
        if (count := int(age_s // length_s)) > 0:
            return f"{count} {unit}{'s' if count > 1 else ''}"
    return "under a minute"
