"""What a query asks for: its telling words, and the names and dates in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, pairwise

from teamgraph_core.mentions import code_mentions
from teamgraph_memory.index.terms import compound_term, stems, word_terms, words
from teamgraph_memory.search.periods import Period, periods_in

_READ_CHARS = 4000
_MOST_COMPOUNDS = 32
_SHORTEST_PREFIX = 3
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after all also am an and any are as at be been before being both but by can could d did do does
        doing during each for from had has have having he her here hers him his how i if in into is it its ll m me
        might my of on or our re s she should so some such t than that the their them then there these they this those
        to us ve was we were what when where which while who whom whose why will with would you your""",
    )
)
_ONE_NAME = re.compile(r"`?[\w$]+(?:(?:\.|::|->|#|\\)[\w$]+)*!?(?:\(\))?`?")
_ASKS_WHEN = re.compile(r"(?:when|since when|how long|(?:(?:in|on) )?(?:what|which) (?:year|month|date|day))\b", re.I)


@dataclass(frozen=True)
class Query:
    text: str

    @classmethod
    def parse(cls, text: str) -> "Query":
        text = text.strip()
        if len(text) > _READ_CHARS:
            # The question that goes with a long paste stands before or after it.
            start, end = text[: _READ_CHARS // 2], text[-_READ_CHARS // 2 :]
            # Half a word occurs nowhere, and so would count as the rarest of all.
            return cls(re.sub(r"\w{1,40}$", "", start) + "\n" + re.sub(r"^\w{1,40}", "", end))
        return cls(text)

    @cached_property
    def words(self) -> Sequence[str]:
        """Without function words, unless there are no others."""
        written = list(dict.fromkeys(words(self.text)))
        return [word for word in written if not is_function_word(word)] or written

    @cached_property
    def terms(self) -> Sequence[int]:
        return list(dict.fromkeys(chain.from_iterable(map(word_terms, self.words))))

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(chain.from_iterable(map(stems, self.words)))

    @cached_property
    def compounds(self) -> Sequence[int]:
        """The terms of neighbouring words run together, as a name has them: "rate limit" meets `RateLimit`."""
        pairs = (pair for pair in pairwise(words(self.text)) if not all(map(is_function_word, pair)))
        return list(dict.fromkeys(map(compound_term, pairs)))[:_MOST_COMPOUNDS]

    def share_asked(self, name: Sequence[str]) -> float:
        """The share of a name's stems that the query holds. Names abbreviate: `auth` meets "authentication"."""
        return sum(part in self._prefixes or part.startswith(self._long_stems) for part in name) / (len(name) or 1)

    @cached_property
    def _long_stems(self) -> tuple[str, ...]:
        return tuple(stem for stem in self.stems if len(stem) >= _SHORTEST_PREFIX)

    @cached_property
    def _prefixes(self) -> frozenset[str]:
        return self.stems | {stem[:end] for stem in self.stems for end in range(_SHORTEST_PREFIX, len(stem))}

    @cached_property
    def is_name(self) -> bool:
        """Whether the whole query is one identifier."""
        return bool(_ONE_NAME.fullmatch(self.text))

    @cached_property
    def names(self) -> Sequence[str]:
        """Paths and identifiers, as written."""
        return [self.text.strip("`()")] if self.is_name else code_mentions(self.text)

    @cached_property
    def periods(self) -> list[Period]:
        return periods_in(self.text, datetime.now(UTC))

    @property
    def asks_when(self) -> bool:
        return bool(_ASKS_WHEN.match(self.text))

    def without(self, names: Sequence[str]) -> "Query":
        """The query without these words, if anything telling is left."""
        if not names or set(self.words) <= set(names):
            return self
        return Query(re.sub(rf",? ?\b(?:{'|'.join(map(re.escape, names))})\b(?:['’]s)?", "", self.text).strip())


def is_function_word(word: str) -> bool:
    return word.casefold() in _FUNCTION_WORDS
