"""Compares titles. Equality and similarity work in any script, and contradiction only in English."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from teamgraph_memory.index.terms import word_terms, words
from teamgraph_memory.knowledge.model.identifiers import exact_spelling, is_compound, letters, tokens
from teamgraph_memory.search.parsing.stopwords import is_function_word

# Punctuation that changes what a title says: between digits, a sign, and the `!` of `!=` or `!important`.
_SIGNIFICANT_MARK = re.compile(r"(?<=\d)[\s.,:/-]+(?=\d)|(?<![\w-])-(?=\d)|!(?==)|(?<!\w)!(?=\w)|(?<=\w)#|%")
_SIGNIFICANT_CATEGORIES = ("L", "N", "M", "Sm", "Sc", "So")
_CLAUSE_END = re.compile(r"[,;:.](?:\s|$)|\bbut\b|\s[-–—]\s")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_EXPANSIONS = (
    (re.compile(r"\b(?:can['’]?t|cannot|won['’]?t|(?:do|does|must|should|is|are)n['’]?t)\b|!=", re.I), " not "),
    (re.compile(r"\b(?:instead of|rather than)\b", re.I), ", not "),
    (re.compile(r"(\b(?:prefer|favou?r|choose)\b.{1,200}?)\b(?:over|to)\b", re.I), r"\1, not "),
    (re.compile(r"<|≤|\bat most\b", re.I), " below "),
    (re.compile(r">|≥|\bat least\b", re.I), " above "),
)


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TRAILING_NEGATIONS = _word_set("forbidden banned prohibited disallowed avoided")
_NEGATIONS = _TRAILING_NEGATIONS | _word_set(
    "no not never avoid without forbid ban stop skip omit disallow prohibit nobody none nothing"
)
_FILLER = _word_set("always must shall need needs every use used using uses only ever please make sure prefer allowed")
_ANTONYMS = [
    tuple(frozenset(chain.from_iterable(map(word_terms, side.split("|")))) for side in pair.split("/"))
    for pair in _word_set(
        """enable/disable show|visible/hide|hidden allow|permit|accept/deny|block|reject|refuse include/exclude
        before/after above|more|max|maximum/below|less|fewer|min|minimum left/right top/bottom first/last up/down
        on/off true/false required|mandatory/optional public/private add|keep/remove|delete|drop light/dark
        uppercase/lowercase ascending/descending increase/decrease open/closed sync/async tabs/spaces
        camel/snake single/double singular/plural absolute/relative"""
    )
]
_NEGATIVE_PREFIXES = ("un", "in", "im", "non", "dis", "a")
_MIN_STEM_CHARS = 4
_MIN_SUBJECT_OVERLAP = 0.6


class _ParsedTitle(NamedTuple):
    terms: frozenset[int]
    negated: frozenset[int]
    function_words: frozenset[int]
    prefixed_forms: dict[int, int]
    """Maps the term of `safe` to that of `unsafe`, for each word that may have a negative prefix."""


@lru_cache(maxsize=100_000)
def title_key(title: str) -> str:
    """Return a key that is the same whatever the case, spacing and punctuation of a title's prose.

    `x < 5` and `x > 5`, 1.5 and 15, or `user_id` and `userId` stay apart.
    """
    title = unicodedata.normalize("NFKC", title)
    return " ".join([_prose_key(title), *filter(None, map(exact_spelling, tokens(title)))])


def _prose_key(title: str) -> str:
    folded = title.casefold()
    marked = _SIGNIFICANT_MARK.sub(lambda mark: f"¤{ord(mark[0]) if mark[0] in '!#%' else ''}¤", folded)
    return "".join(each for each in marked if unicodedata.category(each).startswith(_SIGNIFICANT_CATEGORIES)) or folded


@lru_cache(maxsize=20_000)
def content_terms(text: str) -> frozenset[int]:
    """Return the terms of a text, without function words, filler and negations."""
    return frozenset(term for word in words(text) if _is_content_word(word.casefold()) for term in word_terms(word))


def word_overlap(one: str, other: str) -> float:
    """Return the Dice coefficient of two titles' content terms, from 0 to 1."""
    return _dice(_parse(one).terms, _parse(other).terms)


def is_contained(title: str, other: str) -> bool:
    """Tell whether `other` has every content term of `title`, and negates the same ones."""
    a, b = _parse(title), _parse(other)
    return bool(a.terms) and a.terms <= b.terms and a.negated == b.negated & a.terms


def contradicts(one: str, other: str) -> bool:
    """Tell whether two titles have the same subject and cannot both be followed."""
    if names := _differently_spelt(one, other):
        return _spellings_conflict(one, other, names)
    a, b = _parse(one), _parse(other)
    if not a.terms & b.terms:
        return False
    antonyms = _antonyms(a, b) + [(y, x) for x, y in _antonyms(b, a)]
    as_a = {theirs: ours for ours, theirs in antonyms}
    b_terms, b_negated = ({as_a.get(term, term) for term in terms} for terms in (b.terms, b.negated))
    if _dice(a.terms, frozenset(b_terms)) < _MIN_SUBJECT_OVERLAP:
        return False
    shared = a.terms & b_terms
    one_negates = bool(shared & (a.negated ^ b_negated)) and not shared & a.negated & b_negated
    is_reversed = len(antonyms) % 2 == 1
    return one_negates != is_reversed or (not one_negates and _numbers_differ(one, other))


@lru_cache(maxsize=100_000)
def _spellings(title: str) -> dict[str, dict[str, bool]]:
    """Map the letters of each name in a title to its spellings, and each of those to whether the title asks for it."""
    found: dict[str, dict[str, bool]] = {}
    for clause in _CLAUSE_END.split(_expand(unicodedata.normalize("NFKC", title))):
        negated = _negated_words(tokens(clause))
        for token in filter(is_compound, tokens(clause)):
            found.setdefault(letters(token), {})[exact_spelling(token) or token.casefold()] = token not in negated
    return found


def _differently_spelt(one: str, other: str) -> set[str]:
    """Return the letters of each name that the two titles spell in more than one way."""
    a, b = _spellings(one), _spellings(other)
    return {name for name in a.keys() & b.keys() if len(a[name] | b[name]) > 1}


def _spellings_conflict(one: str, other: str, names: set[str]) -> bool:
    """Tell whether two titles are about the same thing, and one rules out a spelling that the other asks for."""
    rest = [
        content_terms(" ".join(each for each in tokens(title) if letters(each) not in names)) for title in (one, other)
    ]
    if all(rest) and _dice(*rest) < _MIN_SUBJECT_OVERLAP:
        return False
    for name in names:
        a, b = _spellings(one)[name], _spellings(other)[name]
        wanted_a, wanted_b = ({each for each, is_wanted in side.items() if is_wanted} for side in (a, b))
        if any(a[each] != b[each] for each in a.keys() & b.keys()):
            return True
        if wanted_a and wanted_b and wanted_a.isdisjoint(wanted_b):
            return True
    return False


def _expand(title: str) -> str:
    for pattern, replacement in _EXPANSIONS:
        title = pattern.sub(replacement, title)
    return title


def _is_content_word(word: str) -> bool:
    return not (is_function_word(word) or word in _FILLER or word in _NEGATIONS)


@lru_cache(maxsize=100_000)
def _parse(title: str) -> _ParsedTitle:
    title = _expand(title)
    negated: set[int] = set()
    for clause in _CLAUSE_END.split(title):
        negated |= content_terms(" ".join(_negated_words(words(clause))))
    folded = words(title.casefold())
    prefixed_forms = {
        word_terms(word.removeprefix(prefix))[0]: word_terms(word)[0]
        for word in folded
        for prefix in _NEGATIVE_PREFIXES
        if word.startswith(prefix) and word.isalpha() and len(word) - len(prefix) >= _MIN_STEM_CHARS
    }
    function_words = frozenset(chain.from_iterable(word_terms(word) for word in folded if is_function_word(word)))
    return _ParsedTitle(content_terms(title), frozenset(negated), function_words, prefixed_forms)


def _negated_words(clause: list[str]) -> list[str]:
    folded = [word.casefold() for word in clause]
    negations = [position for position, word in enumerate(folded) if word in _NEGATIONS]
    # "Never deploy without a review" asks for the review.
    if len(negations) % 2 == 0:
        return []
    # In "X is forbidden" and "X is not allowed" the subject comes first.
    return clause if folded[negations[0]] in _TRAILING_NEGATIONS or "allowed" in folded else clause[negations[0] :]


def _antonyms(a: _ParsedTitle, b: _ParsedTitle) -> list[tuple[int, int]]:
    """Return the pairs of a term that only `a` has and its opposite, which only `b` has."""
    in_a, in_b = a.terms | a.function_words, b.terms | b.function_words
    only_a, only_b = in_a - in_b, in_b - in_a
    listed = [(min(only_a & x), min(only_b & y)) for x, y in _ANTONYMS if only_a & x and only_b & y]
    prefixed = [(plain, form) for plain, form in b.prefixed_forms.items() if plain in only_a and form in only_b]
    return list({*listed, *prefixed})


def _numbers_differ(one: str, other: str) -> bool:
    """Tell whether two titles differ in their numbers and in nothing else."""
    a, b = ({number.replace(",", "") for number in _NUMBER.findall(title)} for title in (one, other))
    rest = [_parse(_NUMBER.sub(" ", title)).terms for title in (one, other)]
    return bool(a - b and b - a) and rest[0] == rest[1]


def _dice(a: frozenset[int], b: frozenset[int]) -> float:
    return 2 * len(a & b) / (len(a) + len(b) or 1)
