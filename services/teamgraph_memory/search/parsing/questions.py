"""Tells a question or a request, which is worth nothing without its answer, from a statement."""

import re

# A question mark in a URL or in `user?.name` does not end a sentence. The last two are the Arabic and Greek marks.
_QUESTION_MARK = re.compile(r"\?[\"'”’)*!]*(?:\s|$)|[？¿\u061f\u037e]")
_LEAD_IN = r"\W*(?:(?:ok|okay|now|then|next|also|and|so|thanks|great|just)\b\W+)*"
_AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|should|would|will|has|have)(?:n['’]t)?"
_QUESTION = re.compile(
    rf"{_LEAD_IN}(?:(?:why|how|what|which|who)\b|(?:where|when) {_AUXILIARY}\b|(?!do not|do the){_AUXILIARY} )",
    re.IGNORECASE,
)
_TASK_VERBS = (
    "add|build|change|check|clean|commit|convert|create|debug|delete|describe|do(?! not)|document|explain|find|fix"
    "|generate|help|implement|improve|install|investigate|list|look|make|merge|migrate|move|open|refactor|remove"
    "|rename|replace|revert|review|rewrite|run|set|show|tell|try|update|upgrade|write"
)
_WISH = r"please|pls|let['’]?s|i (?:want|need)|i(?:['’]d| would) like"
# Any other verb is known by the object after it. These words, though, open a statement or a lasting instruction.
_NO_TASK_VERBS = (
    r"\w+(?:ed|ing|ly|day)|no|not|yes|but|and|so|also|now|then|use|keep|prefer|avoid|remember|note|all|both|in|on|at"
    "|for|from|with|without|by|to|as|if|when|while|since|because|after|before|until|once|under|over|maybe|fyi|btw"
)
_VERB_AND_OBJECT = rf"(?!(?:{_NO_TASK_VERBS})\b)[a-z]+ (?:an?|the|this|these|those|it|me|my|our|all|every)"
_REQUEST = re.compile(
    rf"{_LEAD_IN}(?:(?:{_TASK_VERBS})(?! {_AUXILIARY}\b)|{_WISH}|{_VERB_AND_OBJECT})(?:\s|,|$)", re.IGNORECASE
)


def is_question(text: str) -> bool:
    """Return whether a text has a question mark in any script, or opens as an English question does."""
    return bool(_QUESTION_MARK.search(text) or _QUESTION.match(text))


def expects_answer(text: str) -> bool:
    """Return whether a text is a question, or opens as an English request does."""
    return is_question(text) or bool(_REQUEST.match(text))
