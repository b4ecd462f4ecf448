"""One ranking for every kind of entry.

Files, turns, notes and commits are each put in order by a linear model over their own features. The orders are then
merged by how well each family answers the query at all, so that no family wins by having more features.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from teamgraph_contracts.operations.search import Share, Signal
from teamgraph_memory.index.arrays import Floats, Mask, top_k
from teamgraph_memory.search.model import RankingModel, Weights, log_odds, signal_shares
from teamgraph_memory.search.parsing import history
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.ranking import relevance
from teamgraph_memory.search.ranking.candidates import (
    Candidates,
    Family,
    find_candidates,
    find_commits,
    is_history_wanted,
)
from teamgraph_memory.search.ranking.chunks import choose_chunks
from teamgraph_memory.search.retrieval.commits import quoted_commits
from teamgraph_memory.search.retrieval.embedding import QueryEmbeddings
from teamgraph_memory.search.retrieval.files import FileCandidates
from teamgraph_memory.search.scope import IndexView

_HALVING_LOG_ODDS = 4.0
"""An entry that trails its family's best by this much has half its score."""
_REPEAT_LOG_ODDS = 2.0
"""What a chunk loses for each better one of its file, so that one file does not fill the page."""
_MIN_STRENGTH = 0.05
"""The strength of a family that was found by a name alone."""
_MAX_GAP = 2
"""A family with a relevant entry left gets a position after at most this many entries of others."""
_LEADING_COMMITS = 5
"""A question about history gets this many commits before any file, and the rest after all other entries."""
_UNASKED_COMMITS = 2
"""A search that does not ask for history gets no more commits than this."""
_ANSWERING_COVERAGE = 0.5


@dataclass(frozen=True)
class Ranked:
    id: str
    score: float
    """From 0 to 1."""
    signals: Mapping[Share, float]
    """Shares of the score, which add up to 1."""
    cosine: float = 0
    coverage: float = 0
    """About 1 for an entry that contains all of the query's words."""
    family: Family = "notes"
    is_relevant: bool = False
    """Whether it is worth showing unasked."""
    is_certain: bool = False
    """Whether the evidence is strong enough to quote it unasked."""
    symbol: str = ""
    """The node id of the definition that the prompt names, or that a frame of its traceback resolves to."""


def rank(
    model: RankingModel,
    views: Sequence[IndexView],
    query: Query,
    embeddings: QueryEmbeddings,
    limit: int,
    without: Collection[Signal],
    *,
    only_relevant: bool = False,
) -> list[Ranked]:
    """Return the best entries, best first."""
    found = list(find_candidates(views, query, embeddings, without))
    is_about_history = history.asks_about_history(query)
    # Relevance decides only what comes unasked, and how families share the positions.
    needs_files = (only_relevant or (len(found) > 1 and not is_about_history)) and any(
        each.files and relevance.needs_files(model, each.files) for each in found
    )
    subject = 1 if needs_files else relevance.subject_probability(model, query)
    ranked: list[Ranked] = []
    for each in found:
        weights = model[each.weights_name]
        if each.files:
            ranked += _rank_chunks(each, each.files, weights, limit, needs_files)
        else:
            ranked += _rank_entries(each, weights, limit, subject)
    for view in views if is_about_history or not only_relevant else ():
        if commits := find_commits(view, query, embeddings, found, without):
            in_order = _rank_commits(commits, model[commits.weights_name], limit, query, subject)
            ranked += _placed(in_order, ranked, view, query)
    ranked = [entry for entry in ranked if entry.is_relevant or not only_relevant]
    return _interleaved(sorted(ranked, key=lambda entry: -entry.score))[:limit]


def _interleaved(ranked: Sequence[Ranked]) -> list[Ranked]:
    """Move relevant entries up, so that no family crowds out another. Each takes the score of its new position."""
    waiting, placed = list(ranked), list[Ranked]()
    while waiting:
        recent = {entry.family for entry in placed[-_MAX_GAP:]}
        overdue = (at for at, entry in enumerate(waiting) if entry.is_relevant and entry.family not in recent)
        at = next(overdue, 0) if len(placed) >= _MAX_GAP else 0
        score = waiting[0].score
        placed.append(replace(waiting.pop(at), score=score) if at else waiting.pop(0))
    return placed


def _placed(commits: Sequence[Ranked], others: Sequence[Ranked], view: IndexView, query: Query) -> list[Ranked]:
    """Score commits against the other entries: ahead of files if the question is about history, else mostly last."""
    lowest = min((entry.score for entry in others), default=1)
    last = [replace(entry, score=min(entry.score, lowest)) for entry in commits]
    if history.asks_about_history(query):
        # The code that a question is about matches it better than a short message does, and still does not say why.
        best_file = max((entry.score for entry in others if entry.family == "files"), default=0)
        floor = math.nextafter(best_file, math.inf)
        leading = [replace(entry, score=max(entry.score, floor)) for entry in commits[:_LEADING_COMMITS]]
        return [*leading, *last[_LEADING_COMMITS:]]
    if is_history_wanted(view, query):
        return list(commits)
    quoted = {view.index.rows.ids[row] for row in quoted_commits(view, query)}
    if meant := next((entry for entry in commits if entry.id in quoted), None):
        # The tie leaves the first place to the best of the others.
        return [replace(meant, score=max((entry.score for entry in others), default=meant.score))]
    # Words that nothing else has, such as the name of something removed, can only be explained by a commit.
    is_answered = any(entry.coverage >= _ANSWERING_COVERAGE for entry in others)
    return list((last if is_answered else commits)[:_UNASKED_COMMITS])


def _rank_commits(found: Candidates, weights: Weights, limit: int, query: Query, subject: float) -> list[Ranked]:
    odds = log_odds(found.features, weights)
    is_relevant = relevance.relevant_commits(found.matches, found.rows, odds, query, subject)
    return list(_best_entries(found, weights, _scores(found, odds), is_relevant, limit))


def _rank_entries(found: Candidates, weights: Weights, limit: int, subject: float) -> Iterator[Ranked]:
    select = relevance.relevant_turns if found.family == "turns" else relevance.relevant_notes
    scores = _scores(found, log_odds(found.features, weights))
    return _best_entries(found, weights, scores, select(found.matches, found.rows, subject), limit)


def _best_entries(
    found: Candidates, weights: Weights, scores: Floats, is_relevant: Mask, limit: int
) -> Iterator[Ranked]:
    matches = found.matches
    for at in top_k(scores, limit).tolist():
        row = found.rows[at]
        yield Ranked(
            id=matches.view.index.rows.ids[row],
            score=float(scores[at]),
            signals=signal_shares(found.features, weights, at),
            cosine=float(matches.cosine[row]),
            coverage=float(matches.coverage[row]),
            family=found.family,
            is_relevant=bool(is_relevant[at]),
        )


def _rank_chunks(
    found: Candidates, files: FileCandidates, weights: Weights, limit: int, is_needed: bool
) -> Iterator[Ranked]:
    file_log_odds, ids = log_odds(found.features, weights), found.matches.view.index.rows.ids
    chunks = choose_chunks(files, np.argsort(-file_log_odds, kind="stable")[:limit])
    scores = _scores(found, file_log_odds[chunks.file] - _REPEAT_LOG_ODDS * chunks.rank_in_file)
    is_likely, is_leading = relevance.likely_files(files, file_log_odds)
    is_relevant = is_likely[chunks.file] & ((chunks.rank_in_file == 0) | chunks.is_exact) & is_needed
    signals: dict[int, Mapping[Share, float]] = {}
    for at in top_k(scores, limit).tolist():
        row, file, symbol = int(chunks.rows[at]), int(chunks.file[at]), chunks.symbol[at]
        if file not in signals:
            signals[file] = signal_shares(found.features, weights, file)
        yield Ranked(
            id=ids[row],
            score=float(scores[at]),
            signals=signals[file],
            cosine=float(found.matches.cosine[row]),
            coverage=float(found.matches.coverage[row]),
            family=found.family,
            is_relevant=bool(is_relevant[at]),
            is_certain=bool(chunks.is_exact[at] and is_leading[file]),
            symbol=ids[symbol] if symbol >= 0 else "",
        )


def _scores(found: Candidates, odds: Floats) -> Floats:
    """Turn log-odds into scores from 0 to 1 that compare between families."""
    # Squared, so that a family with a weak match ranks below the runners-up of one with a strong match.
    scores: Floats = max(found.strength, _MIN_STRENGTH) ** 2 * 0.5 ** ((odds.max() - odds) / _HALVING_LOG_ODDS)
    return scores
