"""The features that rank a commit. Each has one value for each of `rows`."""

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, normalized
from teamgraph_memory.search.model import RankingFeature
from teamgraph_memory.search.parsing import history
from teamgraph_memory.search.parsing.periods import closeness
from teamgraph_memory.search.retrieval.commits import CommitCandidates


def features(commits: CommitCandidates, rows: Ints) -> dict[str, RankingFeature]:
    matches, index = commits.matches, commits.view.index
    times = index.rows["time"][rows]
    is_of_subject = np.maximum(commits.named_file[rows], matches.keyword[rows] ** 2)
    # A message says what was done, and the added lines say how the code is now.
    is_about_code = history.asks_about_history(commits.query) and not history.asks_about_an_event(commits.query)
    return {
        "keyword": RankingFeature("keyword", matches.keyword[rows]),
        "keyword, for an event": RankingFeature("keyword", matches.keyword[rows] * (not is_about_code)),
        "vector": RankingFeature("vector", matches.vector[rows]),
        "referenced": RankingFeature("keyword", commits.referenced[rows]),
        "in the period": RankingFeature("keyword", closeness(times, commits.query.periods)),
        "changed a named file": RankingFeature("keyword", commits.named_file[rows]),
        "changed a matching file": RankingFeature("graph", np.sqrt(commits.best_file[rows])),
        "changed a matching symbol": RankingFeature("graph", commits.symbols[rows]),
        "added the words": RankingFeature("graph", commits.added[rows]),
        "added the words, for code": RankingFeature("graph", commits.added[rows] * is_about_code),
        "chore, for code": RankingFeature("prior", index.rows["is_chore"][rows] * float(is_about_code)),
        # Of two commits that wrote the same code, the later one wrote what is there now.
        "recent": RankingFeature("prior", normalized(np.sort(times).searchsorted(times))),
        "latest": RankingFeature("prior", _newness(times, is_of_subject) * history.asks_for_the_latest(commits.query)),
    }


def _newness(times: Floats, is_of_subject: Floats) -> Floats:
    """Return 1 for the newest commit on the query's subject, and less for each that came after a commit."""
    on_subject = np.sort(times[is_of_subject >= is_of_subject.max() / 2])
    later = len(on_subject) - on_subject.searchsorted(times, "right")
    return np.where(is_of_subject >= is_of_subject.max() / 2, 1 / np.sqrt(1 + later), 0)
