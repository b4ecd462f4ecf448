"""Classifies a prompt's intent: a look-up, a change or a how-to, and which roles of file it asks for."""

import re
from collections.abc import Sequence

from teamgraph_memory.index.roles import Role
from teamgraph_memory.index.terms import stems
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.parsing.stopwords import is_function_word

_OPENS_A_QUESTION = re.compile(r"(?:how|where|what|which)\b", re.IGNORECASE)
_ASKS_WHERE = re.compile(r"\bwhere(?:['’]?s| is| are| do| does)\b|\bwhich files?\b", re.IGNORECASE)
_JOIN_KEYWORDS = ("and", "of")
# "How does routing work" is about the code, and "how do I add a route" is about using it.
_ASKS_HOW_TO = re.compile(
    r"\b(?:how|where|what)\b.{0,40}?\b(?:do|can|should|would) (?:i|we|you)\b|\bhow to\b|^(?:can|should|do) i\b",
    re.IGNORECASE,
)
_FAULT = re.compile(
    r"\b(?:fix|bugs?|broken?|breaks?|fail\w*|crash\w*|errors?|slow|leaks?|hangs?|regression|never"
    r"|(?:(?:does|is|are|ca|wo)n['’]?t|(?:does|is|are|can) ?not)(?: work\w*)?)\b",
    re.IGNORECASE,
)
_CHANGE = re.compile(r"\b(?:add|implement|support|allow|bump|upgrade|need|should|let|remove|update)\b", re.IGNORECASE)
_VERSION_CONTROL = frozenset(
    stems("git commit push pull pr branch rebase squash stash amend revert undo diff worktree")
)
_ROLE_WORDS = {
    Role.TEST: r"(?:unit ?)?test(?:s|cases?)?|specs?|fixtures?",
    Role.EXAMPLE: r"examples?|samples?|demos?|benchmarks?",
    Role.README: r"readme|contributing",
    Role.DOCUMENT: r"docs|documentation|guide|tutorial",
    Role.CHANGELOG: r"change ?log|release notes?|what'?s new|changed in",
    Role.TEMPLATE: r"(?:issue|pr|request|report) templates?",
    Role.CI: r"ci|workflows?|github actions?|pipeline",
    Role.CONFIGURATION: r"dependenc(?:y|ies)|bump|pin|packaging|lock ?file|makefile|dockerfile|linter|pre-commit",
    Role.COPY: r"vendor(?:ed)?|stubs?|translations?",
}
_ASKS_FOR = {role: re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for role, words in _ROLE_WORDS.items()}


def is_report(query: Query) -> bool:
    """Return whether the prompt has several lines, as a bug report or a pasted error does."""
    return "\n" in query.text or bool(query.frames)


def is_lookup(query: Query) -> bool:
    """Return whether the prompt looks something up, by a question or bare keywords, and does not describe a change."""
    is_keywords = not any(is_function_word(word) and word not in _JOIN_KEYWORDS for word in query.text.split())
    return not is_report(query) and (is_keywords or bool(_OPENS_A_QUESTION.match(query.text)))


def asks_where(query: Query) -> bool:
    return bool(_ASKS_WHERE.search(query.headline.text))


def asks_how_to(query: Query) -> bool:
    return bool(_ASKS_HOW_TO.search(query.headline.text))


def is_about_a_fault(query: Query) -> bool:
    return bool(_FAULT.search(query.headline.text))


def asks_for_a_change(query: Query) -> bool:
    return bool(_CHANGE.search(query.headline.text))


def subject_words(query: Query) -> Sequence[str]:
    """Return the headline's content words, apart from those that say what is wanted."""
    text = query.headline.text
    for pattern in (_FAULT, _CHANGE):
        text = pattern.sub(" ", text)
    return Query(text).content_words


def without_roles(text: str) -> str:
    """Remove the words that ask for a role of file."""
    for pattern in _ASKS_FOR.values():
        text = pattern.sub(" ", text)
    return text


def is_about_version_control(query: Query) -> bool:
    return not _VERSION_CONTROL.isdisjoint(query.headline.stems)


def roles_asked_for(query: Query) -> list[Role]:
    return [role for role, pattern in _ASKS_FOR.items() if pattern.search(query.headline.text)]
