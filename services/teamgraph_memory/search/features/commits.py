"""The features that rank a commit. Each has one value for each of `rows`."""

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, normalized
from teamgraph_memory.search.model import RankingFeature
from teamgraph_memory.search.parsing import history
from teamgraph_memory.search.parsing.periods import closeness
from teamgraph_memory.search.retrieval.commits import CommitCandidates

_MANY_FILES = 50


def features(commits: CommitCandidates, rows: Ints) -> dict[str, RankingFeature]:
    matches, index = commits.matches, commits.view.index
    times = index.rows["time"][rows]
    file_count = np.bincount(commits.view.changes.commit, minlength=len(index.rows))[rows]
    is_of_subject = np.maximum(commits.named_file[rows], matches.keyword[rows] ** 2)
    return {
        "keyword": RankingFeature("keyword", matches.keyword[rows]),
        "vector": RankingFeature("vector", matches.vector[rows]),
        "referenced": RankingFeature("keyword", commits.referenced[rows]),
        "in the period": RankingFeature("keyword", closeness(times, commits.query.periods)),
        "changed a named file": RankingFeature("keyword", commits.named_file[rows]),
        "changed a matching file": RankingFeature("graph", np.sqrt(commits.best_file[rows])),
        "changed a matching symbol": RankingFeature("graph", commits.symbols[rows]),
        "added the words": RankingFeature("graph", commits.added[rows]),
        "chore": RankingFeature("prior", index.rows["is_chore"][rows].astype(float)),
        # Of two commits that wrote the same code, the later one wrote what is there now.
        "recent": RankingFeature("prior", normalized(np.sort(times).searchsorted(times))),
        "latest": RankingFeature("prior", _newness(times, is_of_subject) * history.asks_for_the_latest(commits.query)),
        "size": RankingFeature("prior", np.log1p(file_count) / np.log1p(_MANY_FILES)),
    }


def _newness(times: Floats, is_of_subject: Floats) -> Floats:
    """Return 1 for the newest commit on the query's subject, and less for each that came after a commit."""
    on_subject = np.sort(times[is_of_subject >= is_of_subject.max() / 2])
    later = len(on_subject) - on_subject.searchsorted(times, "right")
    return np.where(is_of_subject >= is_of_subject.max() / 2, 1 / np.sqrt(1 + later), 0)
