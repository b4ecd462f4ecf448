"""Turns text into search terms. Documents and queries go through the same rules, and no character is an operator."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import chain, pairwise

import Stemmer

from teamgraph_memory.index.folding import fold, to_basic_latin, without_optional_marks

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a run of these is not one word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
# `\w` leaves out combining marks, such as vowel signs. The two ranges hold the Brahmic and Adlam ones past U+FFFF.
_MARKS = "".join(mark for mark in map(chr, range(0x10000)) if unicodedata.category(mark) in ("Mn", "Mc"))
_MARKS += "\U00011000-\U00011dff\U0001e944-\U0001e94a"
_LETTER = f"[^\\W{_UNSPACED}]"
_WORD = re.compile(f"[{_UNSPACED}]+|{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*")
# These only shape a word: the soft hyphen, joiners, direction marks, variation selectors and the Arabic tatweel.
_IGNORED = re.compile(
    "[\u00ad\u034f\u061c\u0640\u180b-\u180e\u200c-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe00-\ufe0f\ufeff"
    "\U000e0100-\U000e01ef]"
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_PART_BOUNDARY = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=[0-9]+$)")
_PUNCTUATION_TO_SPACE = "".join(letter if _WORD.match(letter) else " " for letter in map(chr, range(128)))
_MAX_WORD_CHARS = 100
_CACHED_WORDS = 50_000
_STEMMER = Stemmer.Stemmer("english", 0)  # `stem` has a cache, so the stemmer needs none.
STEMMER_VERSION: str = Stemmer.version()


def words(text: str) -> list[str]:
    """Return the words and whole identifiers, as written."""
    if text.isascii():
        return text.translate(_PUNCTUATION_TO_SPACE).split()
    return _WORD.findall(unicodedata.normalize("NFKC", _IGNORED.sub("", text)))


def split_identifier(word: str) -> list[str]:
    """Return the parts in lower case: `parseHTTPHeader` and `parse_http_header` both give parse, http, header."""
    if not word.isascii():
        return _split_non_ascii(word)
    if word.islower() and not word[-1].isdigit():
        return [part.casefold() for part in word.split("_") if part]
    return [part.casefold() for part in _PART_BOUNDARY.split(word) if part]


def _split_non_ascii(word: str) -> list[str]:
    """Split a word where an ASCII word with the same pattern of capitals, digits and underscores would split."""
    plain = without_optional_marks(word)
    pattern = "".join(letter if letter.isascii() else "A" if letter.isupper() else "a" for letter in plain)
    edges = [0, *(edge for boundary in _PART_BOUNDARY.finditer(pattern) for edge in boundary.span()), len(plain)]
    return [plain[start:end].casefold() for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def split_words(text: str) -> str:
    """Return the text as the parts of its words, separated by spaces."""
    return " ".join(filter(None, map(_split_word, words(text))))


@lru_cache(maxsize=_CACHED_WORDS)
def _split_word(word: str) -> str:
    return " ".join(split_identifier(word))


@lru_cache(maxsize=_CACHED_WORDS)
def stem(word: str) -> str:
    return str(_STEMMER.stemWord(to_basic_latin(word)))


@lru_cache(maxsize=_CACHED_WORDS)
def stems(name: str) -> tuple[str, ...]:
    """Return the stem of each part of each word."""
    return tuple(stem(part) for word in words(name) for part in split_identifier(word[:_MAX_WORD_CHARS]))


@lru_cache(maxsize=_CACHED_WORDS)
def word_terms(word: str) -> tuple[int, ...]:
    """Return the terms of one word: its parts, and for an identifier the whole as well."""
    if _IS_UNSPACED(word):
        return tuple(map(term_id, chain(word, map("".join, pairwise(word)))))
    parts = split_identifier(word[:_MAX_WORD_CHARS])
    if len(parts) > 1:
        parts.append("".join(parts))
    return tuple(term_id(stem(part)) for part in parts)


def compound_term(written: Sequence[str]) -> int:
    """Return the term of the identifier that these words would make."""
    return term_id(stem(fold("".join(written).replace("_", ""))[:_MAX_WORD_CHARS]))


def terms(text: str) -> list[int]:
    return list(chain.from_iterable(map(word_terms, words(text))))


def hash_key(text: str | None) -> int:
    """Hash a name to a number that fits a column. 0 stands for none."""
    if not text:
        return 0
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def term_id(stemmed: str) -> int:
    return zlib.crc32(stemmed.encode())
