"""Whether two titles are the same, alike, or opposed. Sameness holds in any script; opposition is read in English."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from teamgraph_memory.index.terms import word_terms, words
from teamgraph_memory.knowledge.spelling import follows_a_convention, letters, spelling, tokens
from teamgraph_memory.search.stopwords import is_function_word

# Punctuation that changes what a title says: between digits, a sign, and the `!` of `!=` or `!important`.
_TELLING_MARK = re.compile(r"(?<=\d)[\s.,:/-]+(?=\d)|(?<![\w-])-(?=\d)|!(?==)|(?<!\w)!(?=\w)|(?<=\w)#|%")
_TELLING_CATEGORIES = ("L", "N", "M", "Sm", "Sc", "So")
_CLAUSE_END = re.compile(r"[,;:.](?:\s|$)|\bbut\b|\s[-–—]\s")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SPELT_OUT = (
    (re.compile(r"\b(?:can['’]?t|cannot|won['’]?t|(?:do|does|must|should|is|are)n['’]?t)\b|!=", re.I), " not "),
    (re.compile(r"\b(?:instead of|rather than)\b", re.I), ", not "),
    (re.compile(r"(\b(?:prefer|favou?r|choose)\b.{1,200}?)\b(?:over|to)\b", re.I), r"\1, not "),
    (re.compile(r"<|≤|\bat most\b", re.I), " below "),
    (re.compile(r">|≥|\bat least\b", re.I), " above "),
)


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DENY_WHAT_FOLLOWS = _set("no not never avoid without forbid ban stop skip omit disallow prohibit nobody none nothing")
_DENY_THE_CLAUSE = _set("forbidden banned prohibited disallowed avoided")
_FILLER = _set("always must shall need needs every use used using uses only ever please make sure prefer allowed")
_ANTONYMS = [
    tuple(frozenset(chain.from_iterable(map(word_terms, side.split("|")))) for side in pair.split("/"))
    for pair in _set(
        """enable/disable show|visible/hide|hidden allow|permit|accept/deny|block|reject|refuse include/exclude
        before/after above|more|max|maximum/below|less|fewer|min|minimum left/right top/bottom first/last up/down
        on/off true/false required|mandatory/optional public/private add|keep/remove|delete|drop light/dark
        uppercase/lowercase ascending/descending increase/decrease open/closed sync/async tabs/spaces
        camel/snake single/double singular/plural absolute/relative"""
    )
]
_OPPOSING_PREFIXES = ("un", "in", "im", "non", "dis", "a")
_SHORTEST_PREFIXED = 4
_SAME_SUBJECT = 0.6


class _Stance(NamedTuple):
    terms: frozenset[int]
    denied: frozenset[int]
    """The terms that the title speaks against."""
    small_words: frozenset[int]
    negated_forms: dict[int, int]
    """The term of `safe` to that of `unsafe`, for each word that could be such a form."""


@lru_cache(maxsize=100_000)
def title_key(title: str) -> str:
    """Return a key that is the same whatever the case, spacing and punctuation of a title's prose.

    `x < 5` and `x > 5`, 1.5 and 15, or `user_id` and `userId` stay apart.
    """
    title = unicodedata.normalize("NFKC", title)
    return " ".join([_prose_key(title), *filter(None, map(spelling, tokens(title)))])


def _prose_key(title: str) -> str:
    folded = title.casefold()
    marked = _TELLING_MARK.sub(lambda mark: f"¤{ord(mark[0]) if mark[0] in '!#%' else ''}¤", folded)
    return "".join(each for each in marked if unicodedata.category(each).startswith(_TELLING_CATEGORIES)) or folded


@lru_cache(maxsize=20_000)
def subject(text: str) -> frozenset[int]:
    """The terms that say what a text is about."""
    return frozenset(term for word in words(text) if _is_telling(word.casefold()) for term in word_terms(word))


def likeness(one: str, other: str) -> float:
    """The share of their telling words that two titles have in common, from 0 to 1."""
    return _overlap(_stance(one).terms, _stance(other).terms)


def opposes(one: str, other: str) -> bool:
    """Whether two titles speak of the same thing and cannot both be kept."""
    if respelt := _respelt(one, other):
        return _ask_for_other_spellings(one, other, respelt)
    a, b = _stance(one), _stance(other)
    if not a.terms & b.terms:
        return False
    flips = _antonyms(a, b) + [(y, x) for x, y in _antonyms(b, a)]
    as_a = {theirs: ours for ours, theirs in flips}
    b_terms, b_denied = ({as_a.get(term, term) for term in terms} for terms in (b.terms, b.denied))
    if _overlap(a.terms, frozenset(b_terms)) < _SAME_SUBJECT:
        return False
    shared = a.terms & b_terms
    one_denies = bool(shared & (a.denied ^ b_denied)) and not shared & a.denied & b_denied
    return one_denies != bool(len(flips) % 2) or (not one_denies and _numbers_differ(one, other))


@lru_cache(maxsize=100_000)
def _spellings(title: str) -> dict[str, dict[str, bool]]:
    """Map the letters of each name in a title to its spellings, and each of those to whether the title asks for it."""
    found: dict[str, dict[str, bool]] = {}
    for clause in _CLAUSE_END.split(_spelt_out(unicodedata.normalize("NFKC", title))):
        denied = _denied_words(tokens(clause))
        for token in filter(follows_a_convention, tokens(clause)):
            found.setdefault(letters(token), {})[spelling(token) or token.casefold()] = token not in denied
    return found


def _respelt(one: str, other: str) -> set[str]:
    """Return the letters of each name that the two titles spell in more than one way."""
    a, b = _spellings(one), _spellings(other)
    return {name for name in a.keys() & b.keys() if len(a[name] | b[name]) > 1}


def _ask_for_other_spellings(one: str, other: str, names: set[str]) -> bool:
    """Tell whether two titles are about the same thing, and one rules out a spelling that the other asks for."""
    rest = [subject(" ".join(each for each in tokens(title) if letters(each) not in names)) for title in (one, other)]
    if all(rest) and _overlap(*rest) < _SAME_SUBJECT:
        return False
    for name in names:
        a, b = _spellings(one)[name], _spellings(other)[name]
        wanted_a, wanted_b = ({each for each, is_wanted in side.items() if is_wanted} for side in (a, b))
        if any(a[each] != b[each] for each in a.keys() & b.keys()):
            return True
        if wanted_a and wanted_b and wanted_a.isdisjoint(wanted_b):
            return True
    return False


def _spelt_out(title: str) -> str:
    for pattern, replacement in _SPELT_OUT:
        title = pattern.sub(replacement, title)
    return title


def _is_telling(word: str) -> bool:
    return not (is_function_word(word) or word in _FILLER or word in _DENY_WHAT_FOLLOWS or word in _DENY_THE_CLAUSE)


@lru_cache(maxsize=100_000)
def _stance(title: str) -> _Stance:
    title = _spelt_out(title)
    denied: set[int] = set()
    for clause in _CLAUSE_END.split(title):
        denied |= subject(" ".join(_denied_words(words(clause))))
    folded = words(title.casefold())
    negated_forms = {
        word_terms(word.removeprefix(prefix))[0]: word_terms(word)[0]
        for word in folded
        for prefix in _OPPOSING_PREFIXES
        if word.startswith(prefix) and word.isalpha() and len(word) - len(prefix) >= _SHORTEST_PREFIXED
    }
    small_words = frozenset(chain.from_iterable(word_terms(word) for word in folded if is_function_word(word)))
    return _Stance(subject(title), frozenset(denied), small_words, negated_forms)


def _denied_words(clause: list[str]) -> list[str]:
    folded = [word.casefold() for word in clause]
    denials = [place for place, word in enumerate(folded) if word in _DENY_WHAT_FOLLOWS or word in _DENY_THE_CLAUSE]
    # "Never deploy without a review" asks for the review.
    if len(denials) % 2 == 0:
        return []
    # In "X is forbidden" and "X is not allowed" the subject comes first.
    return clause if folded[denials[0]] in _DENY_THE_CLAUSE or "allowed" in folded else clause[denials[0] :]


def _antonyms(a: _Stance, b: _Stance) -> list[tuple[int, int]]:
    """Pairs of a term that only `a` has and its opposite, which only `b` has."""
    in_a, in_b = a.terms | a.small_words, b.terms | b.small_words
    only_a, only_b = in_a - in_b, in_b - in_a
    listed = [(min(only_a & x), min(only_b & y)) for x, y in _ANTONYMS if only_a & x and only_b & y]
    prefixed = [(plain, form) for plain, form in b.negated_forms.items() if plain in only_a and form in only_b]
    return list({*listed, *prefixed})


def _numbers_differ(one: str, other: str) -> bool:
    """For titles that differ in their figures and in nothing else."""
    a, b = ({number.replace(",", "") for number in _NUMBER.findall(title)} for title in (one, other))
    rest = [_stance(_NUMBER.sub(" ", title)).terms for title in (one, other)]
    return bool(a - b and b - a) and rest[0] == rest[1]


def _overlap(a: frozenset[int], b: frozenset[int]) -> float:
    return 2 * len(a & b) / (len(a) + len(b) or 1)
