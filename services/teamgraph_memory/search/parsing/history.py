"""Reads what a query asks of the repository's history."""

import re

from teamgraph_memory.index.commits import SHORT_HASH_CHARS
from teamgraph_memory.search.parsing import intent
from teamgraph_memory.search.parsing.query import Query

_CHANGED = (
    r"(?:chang|add|remov|introduc|renam|delet|dropp|revert|deprecat|modifi|touch|edit|fix|mov|replac|implement|author"
    r"|committ|merg|creat|updat|refactor|switch|work)ed|wrote|written|rewrote|broke|made"
)
_ABOUT_THE_PAST = re.compile(
    r"\b(?:why|when) (?:did|was|were|has|have|had)(?:n['’]t)?\b|\bsince when\b"
    rf"|\bwho (?:\w+ )?(?:{_CHANGED})\b|\bwhat (?:\w+ ){{0,2}}changed\b|\bwhat did \w+ (?:change|commit|work on)\b"
    r"|\b(?:which|what) (?:commits?|prs?|pull requests?)\b|\bcommits? (?:that|which|where|by|about)\b"
    r"|\b(?:the|git|commit) history (?:of|behind)\b",
    re.IGNORECASE,
)
_FOR_A_REASON = re.compile(
    r"\bwhy\b|\bhow come\b|\b(?:reason(?:s|ing)?|rationale|motivation) (?:for|behind|that|to|of)\b"
    r"|\bwhat (?:led to|motivated|prompted)\b",
    re.IGNORECASE,
)
_TROUBLE = re.compile(
    r"\b(?:my|failing|crashing|hanging|leaking|broken|flaky|stuck|forever|so slow|am i|i am|i['’]m)\b"
    r"|\bnot \w+ing\b|\b(?:look (?:at|into)|check|debug|investigate|(?:find|figure|work) out) why\b"
    r"|(?:\bnot|n['’]t) (?:\S+ ){0,3}work|\b(?:fails?|crash(?:es)?|hangs?|slow)\W*$",
    re.IGNORECASE,
)
_FOR_THE_LATEST = re.compile(r"\b(?:last|latest|recent(?:ly)?|lately|newest)\b|\b(?:who|what) changed\b", re.IGNORECASE)
_QUESTION_WORDS = re.compile(
    r"\b(?:(?:which|what|the) commits?|commits? (?:that|which|where|by|about)|how come|history (?:of|behind)"
    r"|(?:who|what) (?:last |has )?(?:changed|touched|modified|edited|wrote)|last changed?"
    r"|the (?:reason(?:s|ing)?|rationale|motivation)(?: behind)?)\b",
    re.IGNORECASE,
)
_HASH = re.compile(rf"\b[0-9a-f]{{{SHORT_HASH_CHARS},64}}\b")
_NUMBER = re.compile(r"(?:(?<![\w&])#|\b(?:pr|pull request|issue) #?)(\d{1,7})\b", re.IGNORECASE)
_TICKET = re.compile(r"\b[A-Z][A-Z0-9]+-\d+\b")


def asks_about_history(query: Query) -> bool:
    """Return whether it asks why the code is as it is, or when or by whom it was changed.

    "Why is my build failing?" and a report whose title asks why are about a fault, which the code must answer.
    """
    text = query.headline.text
    if _ABOUT_THE_PAST.search(text):
        return not _TROUBLE.search(text)
    return bool(_FOR_A_REASON.search(text)) and not _TROUBLE.search(text) and not intent.is_report(query)


def asks_about_an_event(query: Query) -> bool:
    """Return whether it is about something that was done, as "why did we" is, and not about how the code is now."""
    return bool(_ABOUT_THE_PAST.search(query.headline.text))


def asks_for_the_latest(query: Query) -> bool:
    return bool(_FOR_THE_LATEST.search(query.headline.text))


def subject(query: Query) -> Query:
    """Return the query without the words that only make it a question about history."""
    return Query(_QUESTION_WORDS.sub(" ", query.text).strip(), query.frames)


def references(query: Query) -> list[str]:
    """Return what may be abbreviated hashes, and the numbers of pull requests and issues, in the headline."""
    text = query.headline.text
    hashes = [found[:SHORT_HASH_CHARS] for found in _HASH.findall(text)]
    return [*hashes, *(f"#{number}" for number in _NUMBER.findall(text)), *_TICKET.findall(text)]
