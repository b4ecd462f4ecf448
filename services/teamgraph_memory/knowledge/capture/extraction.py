"""Extracts the English sentences of a conversation that sound like a lasting rule, a decision or a constraint."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from teamgraph_contracts.operations.enforcement import Proposal, SessionTurn
from teamgraph_memory.conversations.text import strip_injected

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_LEAD_IN = re.compile(r"^(?:[\s*•#-]|\d+\.|(?:ok(?:ay)?|so|and|also|no|yes|please|remember|again)\b[,:]?)+", re.I)
_TENTATIVE = re.compile(r"\b(?:for now|this time|right now|today|never ?mind|maybe|might|perhaps|if|whether)\b", re.I)
_RULE = re.compile(
    r"^(?:(?:we|you) (?:should |must )?)?(?:always|never)\b|\b(?:from now on|going forward|in future)\b"
    r"|\b(?:must|should) (?:always|never)\b|^(?:don['’]t|do not) ever\b|^(?:all|every) .{1,60} must\b",
    re.I,
)
_DECISION = re.compile(
    r"\b(?:we|I)(?:['’]ve| have)? (?:decided (?:to|on|against)|settled on|chose|agreed (?:to|on))\b"
    r"|\b(?:let['’]s|we['’]ll|we will) (?:go with|stick with|standardi[sz]e on)\b|^decision:",
    re.I,
)
_CONSTRAINT = re.compile(
    r"\b(?:(?:does|do)(?: not|n['’]t) (?:support|work (?:with|on|in|under))|(?:is|are) (?:incompatible|not supported)"
    r"|only works (?:with|on|in)|(?:was|were) removed in)\b",
    re.I,
)
# A sentence that refers to the one before it means nothing when it is read alone.
_BACK_REFERENCE = re.compile(r"(?:it|this|that|these|those|they)\b", re.I)
_MIN_WORDS, _MAX_CHARS = 4, 240
_MAX_PROPOSALS = 100


def without_injected(turns: Iterable[SessionTurn]) -> list[SessionTurn]:
    return [turn.replace(text=text) for turn in turns if (text := strip_injected(turn.text))]


def extract_proposals(turns: Iterable[SessionTurn]) -> list[Proposal]:
    return list(islice(_proposals(turns), _MAX_PROPOSALS))


def _proposals(turns: Iterable[SessionTurn]) -> Iterator[Proposal]:
    for turn in turns:
        for quote in _SENTENCE_END.split(_CODE_BLOCK.sub("\n", turn.text)):
            if len(quote) > _MAX_CHARS or quote.startswith(">"):
                continue
            sentence = _LEAD_IN.sub("", quote).replace("**", "").strip()
            if kind := _classify(sentence, turn.by_user):
                title = sentence[0].upper() + sentence[1:].rstrip(".!")
                yield Proposal(kind=kind, title=title, quote=quote.strip())


def _classify(sentence: str, by_user: bool) -> Literal["decision", "constraint", "rule"] | None:
    is_statement = len(sentence.split()) >= _MIN_WORDS and not sentence.endswith(("?", ":"))
    if not is_statement or _TENTATIVE.search(sentence) or _BACK_REFERENCE.match(sentence):
        return None
    if by_user and _RULE.search(sentence):
        return "rule"
    return "decision" if _DECISION.search(sentence) else "constraint" if _CONSTRAINT.search(sentence) else None
