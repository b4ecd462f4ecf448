"""What the commits that changed a file say of it. Each function returns an item for each code of a path."""

import numpy as np

from teamgraph_memory.index.arrays import Floats, normalized
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.bm25 import read_message_postings
from teamgraph_memory.search.scope import IndexView

_MAX_FILES = 10
"""The message of a larger commit says little about any one of its files."""
_SMOOTHING_COMMITS = 5
_HALF_LIFE_COMMITS = 50


def message_scores(view: IndexView, query: Query) -> Floats:
    """Score each file by how well the messages of its small commits match the query."""
    path_count, changes = len(view.index.rows.paths.strings), view.changes
    small = changes.where(changes.commit_sizes <= _MAX_FILES)
    if not len(small.commit):
        return np.zeros(path_count)
    messages = read_message_postings(view, query.terms).matrix(view.commits)
    by_row = np.zeros(len(view.index.rows))
    by_row[messages.rows] = normalized(messages.scores(dict.fromkeys(query.terms, 1))) ** 3
    # Between a sum, which favours a file that changes with everything, and a mean, which favours one with one commit.
    commit_counts = np.bincount(small.path, minlength=path_count)
    totals = np.bincount(small.path, by_row[small.commit], path_count)
    scores: Floats = totals / np.sqrt(_SMOOTHING_COMMITS + commit_counts)
    return scores


def recent_changes(view: IndexView) -> Floats:
    """Count each file's commits. An older one counts for less, and each is shared among its files.

    Age is in commits and not in days, so it means the same in a busy repository and in a quiet one.
    """
    times, changes = view.index.rows["time"], view.changes
    commits = np.flatnonzero(view.commits)
    later_commits = len(commits) - np.sort(times[commits]).searchsorted(times[commits], "right")
    by_row = np.zeros(len(times))
    by_row[commits] = 0.5 ** (later_commits / _HALF_LIFE_COMMITS)
    counts = np.bincount(
        changes.path, by_row[changes.commit] / changes.commit_sizes, len(view.index.rows.paths.strings)
    )
    return counts.astype(float)
