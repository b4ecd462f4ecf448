"""The features that rank a note, decision, constraint or rule. Each has one value for each of `notes`."""

import numpy as np

from teamgraph_memory.index.adjacency import EdgeType
from teamgraph_memory.index.arrays import Ints, SparseVector, group_max, normalized
from teamgraph_memory.search.model import RankingFeature
from teamgraph_memory.search.parsing.periods import closeness
from teamgraph_memory.search.retrieval.matching import Matches
from teamgraph_memory.search.scope import IndexView

_EXPANDED_MATCHES = 10
_MAX_TITLE_DEGREE = 50


def features(matches: Matches, notes: Ints, pagerank: SparseVector) -> dict[str, RankingFeature]:
    source, target = _links(matches.view, notes)
    return {
        "keyword": RankingFeature("keyword", matches.keyword[notes]),
        "vector": RankingFeature("vector", matches.vector[notes]),
        "date": RankingFeature("keyword", closeness(matches.view.index.rows["time"][notes], matches.query.periods)),
        "linked": RankingFeature("graph", group_max(source, matches.combined[target], len(notes))),
        "pagerank": RankingFeature("pagerank", np.sqrt(normalized(pagerank.at(notes)))),
    }


def expand(matches: Matches) -> Ints:
    """Return further candidates: what the best matches link to, and what links to them."""
    return _links(matches.view, matches.top[:_EXPANDED_MATCHES])[1]


def _links(view: IndexView, notes: Ints) -> tuple[Ints, Ints]:
    """Return pairs of a position in `notes` and a linked row. A wikilink leads through the node of its title."""
    first = view.edges(notes).of_type(EdgeType.OTHER, EdgeType.OTHER.reverse)
    is_title = view.index.rows["kind"][first.target] == 0
    titles = first.where(is_title & (view.index.adjacency.degrees(first.target) <= _MAX_TITLE_DEGREE))
    second = view.edges(titles.target).of_type(EdgeType.OTHER, EdgeType.OTHER.reverse)
    source = np.concatenate([first.source, titles.source[second.source]])
    target = np.concatenate([first.target, second.target])
    elsewhere = target != notes[source]
    return source[elsewhere], target[elsewhere]
