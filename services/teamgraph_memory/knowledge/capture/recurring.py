"""Finds the remarks that reviewers make again and again, in the same words or in others."""

import asyncio
import math
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from teamgraph_contracts.operations.rules import ReviewComment
from teamgraph_core.errors import TeamgraphError
from teamgraph_embeddings.port import Embedder, Vectors
from teamgraph_memory.knowledge.model.titles import content_terms, contradicts

_MIN_WORD_SIMILARITY, _MIN_SIMILARITY = 0.4, 0.6
"""Without an embedder, and with one. Lower ones group remarks that only share a topic."""
_MEANING_WEIGHT = 0.5
"""The share of the embedder's cosine in a similarity. The rest is that of shared words, weighted by TF-IDF."""
_PAIR_MARGIN = 0.1
"""Two remarks are often alike by chance, so with no third they must be this much closer."""
_MIN_TERMS = 2
_MAX_FILE_TYPES = 3
_EMBED_WAIT_S = 240.0


async def find_recurring(
    embedder: Embedder | None, comments: Sequence[ReviewComment]
) -> tuple[list[list[ReviewComment]], list[str]]:
    """Return the groups of comments that recur, and a notice if only their words could be compared."""
    if not comments:
        return [], []
    meaning, problem = None, "There is no embedder."
    try:
        if embedder:
            async with asyncio.timeout(_EMBED_WAIT_S):
                meaning = await meaning_similarities(embedder, comments)
    except TeamgraphError as error:
        problem = error.message
    except TimeoutError:
        problem = "The embedder took too long. Import fewer comments at once."
    notices = [f"Comments were compared by their words alone. {problem}"] if meaning is None else []
    return await asyncio.to_thread(recurring_groups, comments, meaning), notices


async def meaning_similarities(embedder: Embedder, comments: Sequence[ReviewComment]) -> Vectors:
    """Return the calibrated cosine of each pair of comments. Raises Unavailable or Busy."""
    await embedder.ready()
    vectors = await embedder.embed_documents([each.text for each in comments])
    return (await embedder.calibration(_EMBED_WAIT_S)).scale(vectors @ vectors.T).clip(0, 1)


def recurring_groups(comments: Sequence[ReviewComment], meaning: Vectors | None) -> list[list[ReviewComment]]:
    """Group the comments that say the same in several pull requests. A group's most typical comment comes first."""
    similarity = _word_similarities([each.text for each in comments])
    if meaning is not None:
        similarity = _MEANING_WEIGHT * meaning + (1 - _MEANING_WEIGHT) * similarity
    # "Same here" recurs, and asks for nothing.
    unused = np.array([len(content_terms(each.text)) >= _MIN_TERMS for each in comments], dtype=bool)
    minimum = _MIN_WORD_SIMILARITY if meaning is None else _MIN_SIMILARITY
    is_close = (similarity >= minimum) & unused
    groups = []
    # Every member is close to the group's centre, so that a chain of neighbours cannot join unrelated remarks.
    for centre in np.argsort(-(similarity * is_close).sum(axis=1), kind="stable").tolist():
        if not unused[centre]:
            continue
        near = [each for each in np.flatnonzero(is_close[centre] & unused).tolist() if each != centre]
        members = [centre, *(each for each in near if not contradicts(comments[centre].text, comments[each].text))]
        elsewhere = [each for each in members if comments[each].pull_request != comments[centre].pull_request]
        is_frequent = len({comments[each].pull_request for each in elsewhere}) > 1
        if is_frequent or any(similarity[centre, each] >= minimum + _PAIR_MARGIN for each in elsewhere):
            unused[members] = False
            groups.append([comments[each] for each in members])
    return groups


def scope_of(comments: Sequence[ReviewComment]) -> list[str]:
    """Return globs for files like those commented on: of the same types, in the folder that holds them all."""
    paths = {each.path for each in comments if each.path}
    if sum(1 for each in comments if each.path) <= 1:
        return []
    if len(paths) == 1:
        return list(paths)
    folder = posixpath.commonpath(posixpath.dirname(path) for path in paths)
    suffixes = sorted({posixpath.splitext(path)[1] for path in paths})
    if all(suffixes) and len(suffixes) <= _MAX_FILE_TYPES:
        types = ",".join(suffix.removeprefix(".") for suffix in suffixes)
        return [posixpath.join(folder, f"**/*.{types}" if len(suffixes) == 1 else f"**/*.{{{types}}}")]
    return [folder] if folder else []


def _word_similarities(texts: Sequence[str]) -> Vectors:
    """Return the TF-IDF cosine of each pair of texts."""
    products = np.zeros((len(texts), len(texts)), dtype=np.float32)
    for rows in _postings(texts):
        products[np.ix_(rows, rows)] += (1 + math.log((1 + len(texts)) / (1 + len(rows)))) ** 2
    lengths = np.sqrt(products.diagonal()).clip(min=1)
    return np.asarray(products / np.outer(lengths, lengths), dtype=np.float32)


def _postings(texts: Sequence[str]) -> Iterator[list[int]]:
    """Yield, for each term, the indexes of the texts that have it."""
    postings = defaultdict(list)
    for index, text in enumerate(texts):
        for term in content_terms(text):
            postings[term].append(index)
    yield from postings.values()
