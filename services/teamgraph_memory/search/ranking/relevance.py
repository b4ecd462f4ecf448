"""Decides what is worth showing unasked. A ranking always has a first place, so this needs absolute measures."""

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, Mask, best
from teamgraph_memory.index.roles import Role
from teamgraph_memory.search.features.prompt import file_evidence, is_self_contained_question, subject_evidence
from teamgraph_memory.search.model import RankingModel, probability
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.files import Files
from teamgraph_memory.search.retrieval.matching import COSINE_OF_AN_ANSWER, Matches
from teamgraph_memory.search.retrieval.names import QUOTED_WHOLE

_MOST_FILES = 8
_LIKELY, _LEADING = 0.02, 0.25
"""A file's chance of being the one, at which it is pointed at, and at which it may be quoted."""
_ONLY_WHEN_ASKED_FOR = frozenset({Role.CHANGELOG, Role.TEMPLATE, Role.CI, Role.COPY})
_SUBJECT_FOR_NOTES, _SUBJECT_FOR_TURNS = 0.2, 0.5
"""A prompt without a subject finds its own earlier uses among the turns. Nobody writes a note like that."""
_CLOSE_IN_MEANING, _RELATED_IN_MEANING = 0.9, 0.5
_CLOSE_IN_WORDS = 0.5
_CLOSE_IN_BOTH = 0.55
_TELLING_TERMS = 5
_SHORTEST_TURN = 4


def needs_files(model: RankingModel, files: Files) -> bool:
    """Return whether the prompt is about this project's files. One that names or quotes any of them is."""
    named = files.named
    names_code = named.query.has_code_names and any(len(each.rows) for each in (named.files, named.symbols))
    if names_code or len(named.frames.rows) or (named.messages.weights >= QUOTED_WHOLE).any():
        return True
    return probability(file_evidence(files), model["needs files"]) >= 0.5


def subject_chance(model: RankingModel, query: Query) -> float:
    """Return the probability that the prompt has a subject of its own."""
    # The model learnt from long questions, and takes a short one for small talk.
    return 1 if is_self_contained_question(query) else probability(subject_evidence(query), model["has a subject"])


def likely_files(files: Files, log_odds: Floats) -> tuple[Mask, Mask]:
    """Select the candidates that are worth pointing at, and those that lead clearly."""
    is_named = np.isin(files.named.file_rows[files.paths], files.named.files.rows)
    is_unasked = np.isin(files.roles, list(_ONLY_WHEN_ASKED_FOR.difference(files.roles_asked_for)))
    odds = np.where(is_unasked & ~is_named, 0, np.exp(log_odds - log_odds.max()))
    chances = odds / (odds.sum() or 1)
    is_likely = np.zeros(len(chances), np.bool_)
    is_likely[best(np.where(chances >= _LIKELY, chances, 0), _MOST_FILES)] = True
    return is_likely, chances >= _LEADING


def relevant_notes(matches: Matches, rows: Ints, subject: float) -> Mask:
    """Select among notes and knowledge. `subject` is the probability that the prompt has one."""
    return _are_close(matches, rows) & (subject >= _SUBJECT_FOR_NOTES)


def relevant_turns(matches: Matches, rows: Ints, subject: float) -> Mask:
    says_something = matches.view.index.keywords.lengths[rows] >= _SHORTEST_TURN
    is_relevant: Mask = _are_close(matches, rows) & says_something & (subject >= _SUBJECT_FOR_TURNS)
    return is_relevant


def _are_close(matches: Matches, rows: Ints) -> Mask:
    """Select the entries that are close to the prompt in meaning, in words or in both."""
    query, similarity, coverage = matches.query, matches.similarity[rows], matches.coverage[rows]
    # Two common words occur together somewhere in any project, so their meaning has to agree too.
    words_suffice = (matches.cosine[rows] == 0) | (query.has_code_names or len(query.terms) >= _TELLING_TERMS)
    is_close: Mask = (
        (similarity >= _CLOSE_IN_MEANING)
        | ((similarity >= _RELATED_IN_MEANING) & (COSINE_OF_AN_ANSWER * similarity + coverage >= _CLOSE_IN_BOTH))
        | (words_suffice & (coverage >= _CLOSE_IN_WORDS))
    )
    return is_close
