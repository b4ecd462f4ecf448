"""A parsed query: its keywords, and the names and dates in it."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, pairwise

from teamgraph_core.mentions import code_mentions
from teamgraph_memory.index.terms import compound_term, stems, word_terms, words
from teamgraph_memory.search.parsing.cleaning import strip_boilerplate
from teamgraph_memory.search.parsing.periods import Period, periods_in
from teamgraph_memory.search.parsing.stopwords import is_function_word, is_stopword
from teamgraph_memory.search.parsing.tracebacks import Frame, frames_in, without_location

_SCANNED_CHARS = 40_000
_KEPT_CHARS = 8000
_MAX_NAMES = 100
_MAX_COMPOUNDS = 32
_MIN_PREFIX = 3
_MAX_HEADLINE_LINES = 4
_MIN_HEADLINE_WORDS = 3
_GENERIC_WORDS = re.compile(r"^(?:add|implement|make)(?= )|\b(?:fix|bug)\b", re.IGNORECASE)
_ONE_NAME = re.compile(r"`?[\w$]+(?:(?:\.|::|->|#|\\)[\w$]+)*!?(?:\(\))?`?")
_OPENS_A_PASTE = re.compile(r"Traceback \(|goroutine \d|[-=_]{10}|[$>%{\[]")
_ERROR_LINE = re.compile(r"(?:Uncaught |Exception in thread \S+ )?[\w.]*(?:Error|Exception|panic):|thread '")
_ASKS_WHEN = re.compile(r"(?:when|since when|how long|(?:(?:in|on) )?(?:what|which) (?:year|month|date|day))\b", re.I)


@dataclass(frozen=True)
class Query:
    text: str
    """The text without boilerplate, and with each frame reduced to its function."""
    frames: Sequence[Frame] = ()

    @classmethod
    def parse(cls, text: str) -> "Query":
        text = _cut_middle(text.strip(), _SCANNED_CHARS)
        frames, lines = frames_in(text), strip_boilerplate(text).splitlines()
        reduced = list(filter(None, map(without_location, lines))) if frames else lines
        return cls(_cut_middle("\n".join(reduced or lines), _KEPT_CHARS), frames)

    @cached_property
    def headline(self) -> "Query":
        """The first line, which counts most, with the next ones if it is only a lead-in. A paste's is its last."""
        lines = self.text.splitlines()
        if len(lines) > 1 and _OPENS_A_PASTE.match(self.text):
            lines.reverse()
        for count in range(1, min(len(lines), _MAX_HEADLINE_LINES + 1)):
            headline = Query(" ".join(lines[:count]))
            if len(headline.content_words) >= _MIN_HEADLINE_WORDS or count == _MAX_HEADLINE_LINES:
                return headline
        return self

    @property
    def is_paste(self) -> bool:
        """Whether it opens with a program's output, and not with someone's own words."""
        return bool(_OPENS_A_PASTE.match(self.text) or _ERROR_LINE.match(self.text))

    @cached_property
    def words(self) -> Sequence[str]:
        """The distinct words, without function words and generic ones unless there are no others."""
        written = list(dict.fromkeys(words(_GENERIC_WORDS.sub(" ", self.text))))
        return [word for word in written if not is_function_word(word)] or list(dict.fromkeys(words(self.text)))

    @cached_property
    def content_words(self) -> Sequence[str]:
        """The words that are no stop words, even if that leaves none."""
        return [word for word in self.words if not is_stopword(word)]

    @cached_property
    def terms(self) -> Sequence[int]:
        """The distinct terms, those of the headline first."""
        return list(self.term_weights)

    @cached_property
    def term_weights(self) -> Mapping[int, float]:
        """The weight of each term, which grows with the logarithm of its frequency in the query."""
        keywords = set(self.words)
        counts = Counter(chain.from_iterable(word_terms(word) for word in words(self.text) if word in keywords))
        first = () if self.headline is self else self.headline.terms
        return {term: 1 + math.log(counts[term]) for term in (*first, *counts) if term in counts}

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(chain.from_iterable(map(stems, self.words)))

    @cached_property
    def compounds(self) -> Sequence[int]:
        """The terms of neighbouring words run together, as a name has them: "rate limit" matches `RateLimit`."""
        pairs = (pair for pair in pairwise(words(self.text)) if not all(map(is_function_word, pair)))
        return list(dict.fromkeys(map(compound_term, pairs)))[:_MAX_COMPOUNDS]

    def share_of(self, name: Sequence[str]) -> float:
        """Return the share of a name's stems in the query. A prefix counts, as `auth` for "authentication"."""
        matched = [part for part in name if part in self._prefixes or part.startswith(self._long_stems)]
        return len(matched) / (len(name) or 1)

    @cached_property
    def _long_stems(self) -> tuple[str, ...]:
        return tuple(stem for stem in self.stems if len(stem) >= _MIN_PREFIX)

    @cached_property
    def _prefixes(self) -> frozenset[str]:
        return self.stems | {stem[:end] for stem in self.stems for end in range(_MIN_PREFIX, len(stem))}

    @cached_property
    def is_name(self) -> bool:
        """Whether the whole query is one identifier."""
        return bool(_ONE_NAME.fullmatch(self.text))

    @cached_property
    def names(self) -> Sequence[str]:
        """Paths and identifiers, as written."""
        return [self.text.strip("`()")] if self.is_name else code_mentions(self.text, _MAX_NAMES)

    @cached_property
    def has_code_names(self) -> bool:
        """Whether it has a path, or a name that is written as code. A plain word, even alone, is neither."""
        return bool(code_mentions(self.text, 1))

    @cached_property
    def periods(self) -> list[Period]:
        return periods_in(self.text, datetime.now(UTC))

    @property
    def asks_when(self) -> bool:
        return bool(_ASKS_WHEN.match(self.text))

    def without(self, names: Sequence[str]) -> "Query":
        """Return the query without these words, unless it has no other keyword."""
        if not names or set(self.words) <= set(names):
            return self
        return Query(re.sub(rf",? ?\b(?:{'|'.join(map(re.escape, names))})\b(?:['’]s)?", "", self.text).strip())


def _cut_middle(text: str, length: int) -> str:
    """Cut the middle out of a long text. The question that goes with a long paste stands before or after it."""
    if len(text) <= length:
        return text
    start, end = text[: length // 2], text[-length // 2 :]
    # Half a word occurs nowhere, and so would count as the rarest of all.
    return re.sub(r"\w{1,40}$", "", start) + "\n" + re.sub(r"^\w{1,40}", "", end)
