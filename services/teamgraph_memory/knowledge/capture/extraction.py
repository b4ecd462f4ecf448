"""Extracts the English sentences of a conversation that sound like a lasting rule, a decision or a constraint."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from teamgraph_contracts.operations.enforcement import Proposal, SessionTurn
from teamgraph_memory.conversations.text import strip_injected
from teamgraph_memory.knowledge.capture.corrections import correction_title, says_it_is_a_repeat, without_outbursts

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_LEAD_IN = re.compile(
    r"^(?:/[\w:-]+ )?(?:[\s*•#-]|\d+\.|(?:ok(?:ay)?|so|and|also|yes|please|remember|again)\b[,:]?"
    r"|no(?:[,:]|(?= (?:no|we|you|i|let|always|never|don['’]?t|do|stop|use|from)\b)))*",
    re.I,
)
_TENTATIVE = re.compile(r"\b(?:for now|this time|right now|today|never ?mind|maybe|might|perhaps|if|whether)\b", re.I)
_RULE = re.compile(
    # "Always fails on CI" and "never seen this" are reports that leave out their subject.
    r"^(?:(?:we|you) (?:should |must )?)?(?:always|never)\b"
    r"(?! (?:\w+(?:[^su]s|[^e]ed)|seen|got|heard|had|been|saw|said)\b)"
    r"|\b(?:from now on|going forward|in future)\b"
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
_PROHIBITION = re.compile(r"Do not |Use \S+, not ")
_MIN_RULE_WORDS, _MIN_WORDS, _MAX_CHARS = 3, 4, 240
_MAX_PROPOSALS = 100


def without_injected(turns: Iterable[SessionTurn]) -> list[SessionTurn]:
    return [turn.replace(text=text) for turn in turns if (text := strip_injected(turn.text))]


def extract_proposals(turns: Iterable[SessionTurn]) -> list[Proposal]:
    return list(islice(_proposals(turns), _MAX_PROPOSALS))


def possible_corrections(prompt: str) -> list[Proposal]:
    """Return the rules in a prompt, with each "don't" that would need a repeat to count as one."""
    found = _proposals([SessionTurn(by_user=True, text=prompt)], with_prohibitions=True)
    return [each for each in islice(found, _MAX_PROPOSALS) if each.kind == "rule"]


def _proposals(turns: Iterable[SessionTurn], *, with_prohibitions: bool = False) -> Iterator[Proposal]:
    for turn in turns:
        sentences = _SENTENCE_END.split(_CODE_BLOCK.sub("\n", turn.text))
        quotes = [each.strip() for each in sentences if len(each) <= _MAX_CHARS and not each.startswith(">")]
        is_repeat = [turn.by_user and says_it_is_a_repeat(each) for each in quotes]
        for index, quote in enumerate(quotes):
            sentence = _LEAD_IN.sub("", quote).replace("**", "").strip()
            correction = None
            if turn.by_user:
                sentence = without_outbursts(sentence)
                # "Third time I'm saying this" is often a sentence of its own.
                correction = correction_title(sentence, any(is_repeat[max(index - 1, 0) : index + 2]))
                if with_prohibitions and not correction and not sentence.endswith("?"):
                    emphatic = correction_title(sentence, is_repeat=True) or ""
                    correction = emphatic if _PROHIBITION.match(emphatic) else None
            if correction:
                yield Proposal(kind="rule", title=capitalized(correction), quote=quote)
            elif kind := _classify(sentence, turn.by_user):
                yield Proposal(kind=kind, title=capitalized(sentence.rstrip(".!")), quote=quote)


def _classify(sentence: str, by_user: bool) -> Literal["decision", "constraint", "rule"] | None:
    if sentence.endswith(("?", ":")) or _TENTATIVE.search(sentence) or _BACK_REFERENCE.match(sentence):
        return None
    length = len(sentence.split())
    if by_user and length >= _MIN_RULE_WORDS and _RULE.search(sentence):
        return "rule"
    if length < _MIN_WORDS:
        return None
    return "decision" if _DECISION.search(sentence) else "constraint" if _CONSTRAINT.search(sentence) else None


def capitalized(title: str) -> str:
    """Capitalize the first word, unless it is a name from code."""
    return title[0].upper() + title[1:] if re.match(r"[a-z']+\b(?![._(])", title) else title
