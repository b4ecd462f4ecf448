"""One ranking for every kind of entry.

Files, turns and notes are each put in order by their own clues, whose weighted sum is a logarithm of odds. The three
orders are then merged by how well each family answers the query at all, so that no family wins by having more clues.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teamgraph_contracts.operations.search import Kind, Share, Signal
from teamgraph_memory.index.arrays import Floats, Ints, best, distinct
from teamgraph_memory.index.documents import FILE_KINDS
from teamgraph_memory.search import files, notes, pagerank, turns
from teamgraph_memory.search.bm25 import look_up
from teamgraph_memory.search.matching import Clue, Matches, match, points
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.scope import View

_SEED_SHARPNESS = 3
_WALKED_TO = 30
_BORROWED_STRENGTH = 0.75
_HALVING_POINTS = 4.0
"""An entry that trails its family's best by this many points has half its score."""
_REPEAT_POINTS = 1.5
"""What a chunk loses for each better one of its file, so that one file does not fill the page."""


class Family(NamedTuple):
    kinds: Sequence[Kind]
    reached: Callable[[Matches], Ints]
    clues: Callable[[Matches, Ints, Floats], Mapping[str, Clue]]


FILES = Family(FILE_KINDS, files.reached, files.clues)
TURNS = Family(("conversation",), turns.reached, turns.clues)
NOTES = Family(("note", "decision", "constraint", "rule"), notes.reached, notes.clues)


@dataclass(frozen=True)
class Meaning:
    """The query's vectors, where there is an embedder."""

    whole: Floats | None = None
    for_turns: Floats | None = None
    """Without speakers' names, which would draw it to every greeting."""
    for_files: Floats | None = None

    def of(self, family: Family) -> Floats | None:
        if family is FILES:
            return self.for_files
        return self.for_turns if family is TURNS else self.whole


@dataclass(frozen=True)
class Ranked:
    id: str
    score: float
    """From 0 to 1."""
    signals: Mapping[Share, float]
    """Shares of the score, which add up to 1."""
    cosine: float
    coverage: float
    """About 1 for an entry that holds all of the query's words."""
    symbol: str = ""
    """The node id of the definition that the prompt names, or that a frame of its traceback resolves to."""
    is_certain: bool = False
    """Whether the evidence is strong enough to quote the entry unasked."""


def rank(
    views: Sequence[View], query: Query, meaning: Meaning, limit: int, without: Collection[Signal]
) -> list[Ranked]:
    ranked: list[Ranked] = []
    for lookup in look_up(views, () if "keyword" in without else query.terms):
        view = lookup.view
        matched = [
            (family, match(lookup, query, rows, meaning.of(family), without, of_files=family is FILES))
            for family in (NOTES, FILES, TURNS)
            if ((rows := view.of_kinds(family.kinds)) & view.wanted).any()
        ]
        if not matched:
            continue
        seeds = np.concatenate([matches.best for _, matches in matched])
        mass = np.concatenate([(m.strength * m.direct[m.best]) ** _SEED_SHARPNESS for _, m in matched])
        walk = pagerank.walk(view, seeds, mass * ("pagerank" not in without))
        # An entry that the walk reaches from a good match of another family shares in that match's strength.
        most_inflow = walk.inflow[walk.rows[view.wanted[walk.rows]]].max(initial=0) or 1
        lent = _BORROWED_STRENGTH * max(matches.strength for _, matches in matched) / most_inflow
        for family, matches in matched:
            ranked += _rank_family(family, matches, walk, lent, limit)
    return sorted(ranked, key=lambda entry: -entry.score)[:limit]


def _rank_family(family: Family, matches: Matches, walk: pagerank.Walk, lent: float, limit: int) -> Iterator[Ranked]:
    inflow, walked_to = walk.inflow, walk.rows[matches.selection[walk.rows]]
    found = [matches.best, walked_to[best(inflow[walked_to], _WALKED_TO)]]
    rows = distinct(found if "graph" in matches.without else [*found, family.reached(matches)])
    rows = rows[matches.selection[rows]]
    if not len(rows):
        return
    clues = matches.heeded(family.clues(matches, rows, inflow))
    earned = points(clues)
    earned -= _REPEAT_POINTS * _better_in_file(matches.view.index.rows["path"][rows], earned)
    # Squared, so that a family which only brushes the query stays behind the runners-up of one that answers it.
    strength = max(matches.strength, lent * inflow[rows].max()) ** 2
    scores = strength * 0.5 ** ((earned.max() - earned) / _HALVING_POINTS)
    for place in best(scores, limit).tolist():
        row = rows[place]
        yield Ranked(
            matches.view.index.rows.ids[row],
            float(scores[place]),
            _shares(clues, place),
            float(matches.cosine[row]),
            float(matches.coverage[row]),
        )


def _better_in_file(paths: Ints, earned: Floats) -> Ints:
    order = np.lexsort((-earned, paths))
    better = np.empty_like(order)
    better[order] = np.arange(len(order)) - np.searchsorted(paths[order], paths[order])
    return np.where(paths > 0, better, 0)


def _shares(clues: Sequence[Clue], place: int) -> dict[Share, float]:
    by_share: dict[Share, float] = {}
    for clue in clues:
        if (earned := clue.weight * float(clue.values[place])) > 0:
            by_share[clue.share] = by_share.get(clue.share, 0) + earned
    total = sum(by_share.values())
    return {share: earned / total for share, earned in by_share.items()}
