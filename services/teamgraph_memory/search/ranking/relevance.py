"""Decides what is relevant enough to recall. Even poor matches have a best one, so this needs absolute measures."""

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, Mask, top_k
from teamgraph_memory.index.roles import Role
from teamgraph_memory.search.features.prompt import is_self_contained_question, needs_files_features, subject_features
from teamgraph_memory.search.model import RankingModel, probability
from teamgraph_memory.search.parsing import history
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.files import FileCandidates
from teamgraph_memory.search.retrieval.matching import SIMILARITY_WEIGHT, Matches
from teamgraph_memory.search.retrieval.names import FULL_QUOTE_SCORE

_MAX_FILES = 8
_LIKELY, _LEADING = 0.02, 0.25
"""The probability of being the right file at which a file is pointed at, and at which it may be quoted."""
_ONLY_WHEN_ASKED_FOR = frozenset({Role.CHANGELOG, Role.TEMPLATE, Role.CI, Role.COPY})
_SUBJECT_FOR_NOTES, _SUBJECT_FOR_TURNS = 0.2, 0.5
"""The least probability of a subject. Turns need more, since a prompt such as "go on" matches its earlier uses."""
_HIGH_SIMILARITY, _MODERATE_SIMILARITY = 0.9, 0.5
_HIGH_COVERAGE = 0.5
_HIGH_COMBINED = 0.55
_COMMIT_COVERAGE = 0.4
_EVENT_TERMS, _CODE_TERMS = 2, 3
"""How many of a prompt's terms a commit must have. "Why does it" needs more than "why did we": it may be a fault."""
_SPECIFIC_QUERY_TERMS = 5
_MIN_TURN_TERMS = 4


def needs_files(model: RankingModel, files: FileCandidates) -> bool:
    """Return whether the prompt is about this project's files. One that names or quotes any of them is."""
    names = files.names
    names_code = names.query.has_code_names and any(len(each.rows) for each in (names.files, names.symbols))
    if names_code or len(names.frames.rows) or (names.messages.weights >= FULL_QUOTE_SCORE).any():
        return True
    return probability(needs_files_features(files), model["needs files"]) >= 0.5


def subject_probability(model: RankingModel, query: Query) -> float:
    """Return the probability that the prompt has a subject of its own."""
    # The model learnt from long questions, and takes a short one for small talk.
    return 1 if is_self_contained_question(query) else probability(subject_features(query), model["has a subject"])


def likely_files(files: FileCandidates, log_odds: Floats) -> tuple[Mask, Mask]:
    """Select the candidates that are worth pointing at, and those that lead clearly."""
    is_named = np.isin(files.rows, files.names.files.rows)
    is_unasked = np.isin(files.roles, list(_ONLY_WHEN_ASKED_FOR.difference(files.roles_asked_for)))
    odds = np.where(is_unasked & ~is_named, 0, np.exp(log_odds - log_odds.max()))
    probabilities = odds / (odds.sum() or 1)
    is_likely = np.zeros(len(probabilities), np.bool_)
    is_likely[top_k(np.where(probabilities >= _LIKELY, probabilities, 0), _MAX_FILES)] = True
    return is_likely, probabilities >= _LEADING


def relevant_notes(matches: Matches, rows: Ints, subject: float) -> Mask:
    """Select among notes and knowledge. `subject` is the probability that the prompt has one."""
    return _are_close(matches, rows) & (subject >= _SUBJECT_FOR_NOTES)


def relevant_turns(matches: Matches, rows: Ints, subject: float) -> Mask:
    says_something = matches.view.index.keywords.lengths[rows] >= _MIN_TURN_TERMS
    is_relevant: Mask = _are_close(matches, rows) & says_something & (subject >= _SUBJECT_FOR_TURNS)
    return is_relevant


def relevant_commits(matches: Matches, rows: Ints, log_odds: Floats, query: Query, subject: float) -> Mask:
    """Select at most one commit: the clear answer to a question about history, whose message bears on it."""
    if subject < _SUBJECT_FOR_TURNS or not history.asks_about_history(query) or history.asks_for_the_latest(query):
        return np.zeros(len(rows), np.bool_)
    odds = np.exp(log_odds - log_odds.max())
    is_clear = (np.arange(len(rows)) == odds.argmax()) & (odds / odds.sum() >= _LEADING)
    shared_terms = np.count_nonzero(matches.term_matrix.term_scores(rows), axis=1)
    min_terms = _EVENT_TERMS if history.asks_about_an_event(query) else _CODE_TERMS
    is_relevant: Mask = is_clear & (shared_terms >= min_terms) & (matches.coverage[rows] >= _COMMIT_COVERAGE)
    return is_relevant


def _are_close(matches: Matches, rows: Ints) -> Mask:
    """Select the entries that are close to the prompt in meaning, in words or in both."""
    query, similarity, coverage = matches.query, matches.similarity[rows], matches.coverage[rows]
    # Two common words occur together somewhere in any project, so their meaning has to agree too.
    words_suffice = (matches.cosine[rows] == 0) | (query.has_code_names or len(query.terms) >= _SPECIFIC_QUERY_TERMS)
    is_close: Mask = (
        (similarity >= _HIGH_SIMILARITY)
        | ((similarity >= _MODERATE_SIMILARITY) & (SIMILARITY_WEIGHT * similarity + coverage >= _HIGH_COMBINED))
        | (words_suffice & (coverage >= _HIGH_COVERAGE))
    )
    return is_close
