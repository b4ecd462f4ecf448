"""Folds the differences in spelling that writers treat as optional: case, accents and vowel points."""

import re
import unicodedata
from functools import lru_cache

_ACCENTED_SCRIPTS = ("LATIN ", "GREEK ")
# Indic and Thai vowel signs and Japanese voicing marks are not among these, because they tell words apart.
_OPTIONAL_MARKS = ("COMBINING ", "HEBREW ", "ARABIC ", "SYRIAC ")
_VOICING_MARKS = "\u3099\u309a"
_PLAIN_LETTERS = {
    # Turkish pairs I with a dotless i, and İ with i. A text's language is unknown, so all four count as one.
    "ı": "i",
    # Other Cyrillic letters with a mark, such as й and ї, are letters of their own.
    **dict(zip("ёЁѐЀѝЍ", "еЕеЕиИ", strict=True)),
    **dict.fromkeys("\u0622\u0623\u0625\u0671", "\u0627"),  # alef with madda, hamza or wasla
    **dict.fromkeys("\u0626\u0649\u06cc", "\u064a"),  # yeh with hamza, without dots, or in its Persian form
    **dict.fromkeys("\u0629\u06c0", "\u0647"),  # teh marbuta, and heh with hamza
    "\u0624": "\u0648",  # waw with hamza
    "\u06a9": "\u0643",  # the Persian form of kaf
}
# Latin letters that Unicode does not decompose. Those with a stroke, hook or tail are known by their names.
_BASIC_LATIN = {"æ": "ae", "œ": "oe", "þ": "th", **dict(zip("ðĸŋɔǝəɛɵʉ", "dqnoeaeou", strict=True))}
_MODIFIED_LETTER = re.compile(r"LATIN SMALL LETTER ([A-Z]) WITH ")


def fold(word: str) -> str:
    """Return a word in lower case and without optional marks. The word must be in a composed normal form."""
    return (word if word.isascii() else without_optional_marks(word)).casefold()


def without_optional_marks(word: str) -> str:
    """Remove accents and vowel points from a composed word, and keep its case."""
    return "".join(map(_plain, word))


def to_basic_latin(word: str) -> str:
    """Spell the special Latin letters of a folded word, such as ł, ø and æ, with a to z."""
    return word if word.isascii() else "".join(map(_basic_latin, word))


def _basic_latin(character: str) -> str:
    modified = _MODIFIED_LETTER.match(unicodedata.name(character, ""))
    return modified[1].lower() if modified else _BASIC_LATIN.get(character, character)


@lru_cache(maxsize=10_000)
def _plain(character: str) -> str:
    if character in _PLAIN_LETTERS:
        return _PLAIN_LETTERS[character]
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    name = unicodedata.name(character, "")
    if unicodedata.category(character).startswith("M"):
        return "" if name.startswith(_OPTIONAL_MARKS) and character not in _VOICING_MARKS else character
    return unicodedata.normalize("NFD", character)[0] if name.startswith(_ACCENTED_SCRIPTS) else character
