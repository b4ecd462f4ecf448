"""How a list of hits is scored."""

import math

CUTOFF = 10


def ndcg(ranked, relevant):
    """Binary NDCG over the first distinct items."""
    gains = [1 / math.log2(place + 2) for place in range(CUTOFF)]
    found = sum(gain for gain, item in zip(gains, dict.fromkeys(ranked), strict=False) if item in relevant)
    return found / sum(gains[: len(relevant)])


def recall(ranked, relevant):
    """The share of the relevant items that are among the first distinct ones."""
    return len(set(list(dict.fromkeys(ranked))[:CUTOFF]) & relevant) / len(relevant)


def all_within(count, ranked, relevant):
    """Whether every relevant item is among so many of the first distinct ones."""
    return relevant.issubset(list(dict.fromkeys(ranked))[:count])


def any_within(count, ranked, relevant):
    """Whether some relevant item is among so many of the first distinct ones."""
    return not relevant.isdisjoint(list(dict.fromkeys(ranked))[:count])
