"""What a query asks for: its telling words, and the names in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from teamgraph_core.mentions import code_mentions
from teamgraph_memory.index.terms import word_terms, words

_READ_CHARS = 4000
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about after all also am an and any are as at be been before being both but by can could d did do does
        doing during each for from had has have having he her here hers him his how i if in into is it its ll m me
        might my of on or our re s she should so some such t than that the their them then there these they this those
        to us ve was we were what when where which while who whom whose why will with would you your""",
    )
)
_ONE_NAME = re.compile(r"`?[\w$]+(?:(?:\.|::|->|#|\\)[\w$]+)*[?!]?(?:\(\))?`?")


@dataclass(frozen=True)
class Query:
    text: str
    words: Sequence[str]
    """Without function words, unless there are no others."""
    names: Sequence[str]
    """Paths and identifiers, as written."""
    is_name: bool
    """Whether the whole query is one identifier."""

    @classmethod
    def parse(cls, text: str) -> "Query":
        text = text.strip()
        if len(text) > _READ_CHARS:
            # The question that goes with a long paste stands before or after it.
            text = f"{text[: _READ_CHARS // 2]}\n{text[-_READ_CHARS // 2 :]}"
        written = list(dict.fromkeys(words(text)))
        is_name = bool(_ONE_NAME.fullmatch(text))
        names = [text.strip("`()")] if is_name else code_mentions(text)
        return cls(text, [word for word in written if not is_function_word(word)] or written, names, is_name)

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(map(word_terms, self.words))))


def is_function_word(word: str) -> bool:
    return word.casefold() in _FUNCTION_WORDS
