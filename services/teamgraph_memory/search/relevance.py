"""Whether a hit is worth showing unasked. A ranking always has a first place, so this needs absolute measures."""

import re

from teamgraph_memory.search.engine import Found
from teamgraph_memory.search.query import Query, is_function_word

_SMALL_TALK = frozenset(
    re.findall(
        r"\w+",
        """again agree agreed ahead alright anyway approved awesome bye carry cheers continue cool correct don done
        excellent finish fine go going good got great hello hey hi hm hmm job just k keep later let lets lgtm look looks
        lot makes more morning much next nice no nope not now oh ok okay one perfect please proceed really resume right
        sense sorry sounds stop sure thank thanks thing think thx try understood very wait well work worked works wow y
        yeah yep yes""",
    )
)
_FEWEST_TERMS = 3
_TELLING_TERMS = 5
_CLOSE_IN_MEANING = 0.5
_RELATED_IN_MEANING = 0.28
_CLOSE_IN_WORDS = 0.5
_CLOSE_IN_BOTH = 0.55


def is_small_talk(query: Query) -> bool:
    return all(is_function_word(word) or word.casefold() in _SMALL_TALK for word in query.words)


def is_relevant(found: Found, query: Query) -> bool:
    rank, props = found.rank, found.node.props
    if props["kind"] == "conversation" and _says_nothing(props["text"]):
        return False
    # The two words of "fix it" or "same error" occur somewhere in any project, so their meaning has to agree too.
    words_suffice = not rank.cosine or query.names or len(query.terms) >= _TELLING_TERMS
    return (
        rank.cosine >= _CLOSE_IN_MEANING
        or (rank.cosine >= _RELATED_IN_MEANING and rank.cosine + rank.coverage >= _CLOSE_IN_BOTH)
        or bool(words_suffice and rank.coverage >= _CLOSE_IN_WORDS)
    )


def _says_nothing(turn: str) -> bool:
    """A short prompt matches its own earlier uses best of all, in any language, and they tell nobody anything."""
    said = Query.parse(turn)
    return len(said.terms) < _FEWEST_TERMS or is_small_talk(said)
