"""One ranking for every kind of entry."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from teamgraph_contracts.operations.search import Signal
from teamgraph_memory.index.arrays import Floats, best
from teamgraph_memory.index.documents import KINDS
from teamgraph_memory.index.keywords import rarity
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.scope import View


@dataclass(frozen=True)
class Ranked:
    id: str
    score: float
    signals: Mapping[Signal, float]
    cosine: float
    coverage: float


def term_weights(views: Sequence[View], terms: Sequence[str]) -> dict[str, float]:
    readable = [(view.index.keywords, view.readable()) for view in views]
    total = sum(int(selection.rows.sum()) for _, selection in readable)
    return {t: rarity(sum(keywords.frequency(t, s) for keywords, s in readable), total) for t in terms}


def rank(
    views: Sequence[View], query: Query, vector: Floats | None, limit: int, without: Collection[Signal]
) -> list[Ranked]:
    weights = {} if "keyword" in without else term_weights(views, query.terms)
    ranked = []
    for view in views:
        keyword = view.index.keywords.scores(weights, view.wanted_of(KINDS), 200) / (sum(weights.values()) or 1)
        cosine = np.zeros_like(keyword) if vector is None else view.index.matrix.cosines(vector, view.wanted)
        near = np.maximum(cosine - 0.15, 0)
        for row in best(keyword + near, limit):
            shares: dict[Signal, float] = {"keyword": float(keyword[row]), "vector": float(near[row])}
            ranked.append(
                Ranked(view.index.rows.ids[row], sum(shares.values()), shares, float(cosine[row]), float(keyword[row]))
            )
    return sorted(ranked, key=lambda entry: -entry.score)[:limit]
