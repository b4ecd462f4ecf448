"""The features of the two logistic regressions that decide whether a prompt needs anything recalled.

No vector takes part, so the decision is the same with every embedder and with none.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np

from teamgraph_memory.index.arrays import group_max
from teamgraph_memory.index.roles import Role
from teamgraph_memory.index.terms import stems, term_id, terms, words
from teamgraph_memory.search.parsing import intent, stopwords
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.files import FileCandidates

_POLITE_REQUEST = re.compile(r"\b(?:can|could|would) you\b", re.IGNORECASE)
_QUESTION_WORD = re.compile(r"(?:who|what|when|where|which|why|how)\b", re.IGNORECASE)
_CONVERSATIONAL = stopwords.REFERRING | stopwords.SECOND_PERSON | {"i", "no", "dont", "now"}
_LONG_WORD = 7
_MAX_WORDS = 30
_PROJECT_SIZES = (20, 3000)
"""In files. The model has seen no project outside this range, and must not extrapolate."""


def is_self_contained_question(query: Query) -> bool:
    """Return whether the prompt asks for a fact, and can be understood without the conversation."""
    return bool(_QUESTION_WORD.match(query.headline.text)) and _stands_alone(query) and len(query.content_words) > 1


def _stands_alone(query: Query) -> bool:
    return _CONVERSATIONAL.isdisjoint(words(query.headline.text.casefold()))


def subject_features(query: Query) -> dict[str, float]:
    """Measure whether the prompt names a subject of its own, or only steers the conversation."""
    written = [word.casefold() for word in words(_POLITE_REQUEST.sub("", query.headline.text))]
    content = query.content_words[:_MAX_WORDS]

    def capped_count(vocabulary: Collection[str]) -> float:
        return min(len([word for word in written if word in vocabulary]), 2) / 2

    return {
        "content words": np.log1p(len(content)),
        "long words": np.log1p(len([word for word in content if len(word) >= _LONG_WORD])),
        "names code": float(query.has_code_names),
        "refers back": capped_count(stopwords.REFERRING),
        "about the past": capped_count(("was", "were", "did", "had")),
        "first person": capped_count(stopwords.FIRST_PERSON),
        "second person": capped_count(stopwords.SECOND_PERSON),
        "about version control": float(intent.is_about_version_control(query)),
        "about a fault": float(intent.is_about_a_fault(query)),
        "look-up": float(intent.is_lookup(query)),
        "asks where": float(intent.asks_where(query)),
        "how-to": float(intent.asks_how_to(query)),
        "asks for a change": float(intent.asks_for_a_change(query)),
    }


def needs_files_features(files: FileCandidates) -> dict[str, float]:
    """Measure, beside the subject, whether the prompt's words are ones that this project is about."""
    content = intent.subject_words(files.query)
    size = np.clip(files.term_matrix.document_count, *_PROJECT_SIZES)
    return {
        **subject_features(files.query),
        **_in_text(files, set(terms(intent.without_roles(" ".join(content))))),
        **_in_names(files, content),
        "role asked for": float(bool(files.roles_asked_for)),
        # In a larger project, more words match by chance.
        "project size": float(np.log(size)) / 5,
    }


def _in_text(files: FileCandidates, asked: Collection[int]) -> dict[str, float]:
    """Measure burstiness, which marks a word that names a topic: few files have it, and those have it often."""
    by_file, by_chunk = files.term_matrix, files.matches.term_matrix
    count, total = len(by_file.terms), by_file.document_count
    is_content = np.array([term in asked for term in by_file.terms], np.bool_)
    df = by_file.document_frequency[is_content]
    occurrences = np.bincount(by_file.term, by_file.frequency, count)[is_content]
    in_source = np.where(files.role_by_path[by_file.document] == Role.SOURCE, by_file.frequency, 0)
    max_tf = group_max(by_file.term, in_source, count)[is_content]
    # Residual IDF: how many fewer files have the word than if its occurrences were spread at random.
    expected = -total * np.expm1(-occurrences[df > 0] / total)
    terms_per_chunk = np.bincount(by_chunk.document[is_content[by_chunk.term]])
    return {
        "unknown words": np.count_nonzero(df == 0) / (len(asked) or 1),
        "repeated in a file": float(np.log1p(max_tf.max(initial=0))) / 3,
        "residual IDF": float(np.log(expected / df[df > 0]).max(initial=0)),
        "together in a chunk": float(np.log1p(terms_per_chunk.max(initial=0))),
    }


def _in_names(files: FileCandidates, content: Sequence[str]) -> dict[str, float]:
    query, rows = files.query, files.view.index.rows
    asked = set(stems(" ".join(content)))
    symbols = rows["symbol"][files.symbol_overlap.rows[rows["role"][files.symbol_overlap.rows] == Role.SOURCE]]
    shared, _ = rows.symbols.shared_stems(symbols, asked)
    known = rows.symbols.terms(symbols).union(term_id(stem) for path in files.path_stems for stem in path.name)
    unknown = set(map(term_id, stems(intent.without_roles(" ".join(content))))) - known
    wants_work = intent.is_about_a_fault(query) or intent.asks_for_a_change(query) or intent.asks_where(query)
    return {
        "a file's name": max(len(asked.intersection(path.name)) / (len(path.name) or 1) for path in files.path_stems),
        "words in names": np.log1p(len(known.intersection(map(term_id, asked)))),
        "two words in a symbol": float((shared >= 2).any()),
        # As in "the login is broken": few words, but each is a name in this project.
        "work on what is named": float(wants_work and _stands_alone(query) and bool(content) and not unknown),
    }
