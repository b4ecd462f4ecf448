"""Finds what an agent's closing message says is left to do. It quotes, and knows English only."""

import re
from collections.abc import Iterator
from itertools import takewhile

from teamgraph_core.excerpts import one_line, shortened

_MAX_READ_CHARS = 12_000
_MAX_ITEMS = 6
_MAX_ITEM_CHARS = 240
_MAX_HEADING_WORDS = 8

_CODE_BLOCK = re.compile(r"^ *```.*?(?:^ *```|\Z)", re.MULTILINE | re.DOTALL)
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s+")
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]*\)")
_DECORATION = re.compile(r"\*\*|^[^\w`\"'(\[./]+")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|; (?=(?i:remaining|next|todo|still to do|left to do):)"
)
_ASIDES = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”|\([^()]*\)')

_LABEL = re.compile(
    r"(?:(?:here(?:'s| is| are) )?(?:the |a few |some |one |two |three |immediate |recommended |suggested |your )*"
    r"(?:(?:remaining|outstanding|unfinished|unresolved)(?: [\w/-]+){0,3}|next(?: steps?| up| actions?| tasks?)?"
    r"|up next|to-? ?dos?|still (?:to do|open|needed|missing|failing|broken|pending)|left(?: to do)?|pending"
    r"|what(?:'s| is)? (?:left|next|remains|remaining|still \w+|not done)(?: to \w+(?: \w+)?)?|follow[- ]?ups?"
    r"|not (?:yet )?(?:done|implemented|finished)(?: yet)?|(?:open|known) (?:items?|issues?|questions?|problems?)"
    r"|blockers?|blocked|action (?:items?|required|needed)|what you (?:still )?need to do)"
    r"(?: (?:for|to|before|after|from) [^:]{1,40})?(?: ?\([^)]*\))?)\s*(?::|[—–]| - |\??$)\s*",
    re.IGNORECASE,
)
_WORK_DONE = (
    r"(?:done|finished|complete|started|implemented|written|added|updated|migrated|wired|hooked|connected|handled"
    r"|supported|covered|fixed|resolved|addressed|tested|verified|run|work|pass|ready|pushed|merged|deployed)"
)
_UNFINISHED = re.compile(
    r"\bstill (?:fail\w*\b(?! \w+ly\b| fast| closed| open)|broken|red|missing|needs?|ha(?:ve|s) to"
    r"|to (?:do|be)|pending|open|outstanding|occur\w*|flaky"
    r"|crash\w*|hangs?|times? out|not\b|(?:does|do|is|are)(?:n't| not))"
    # "Not yet" also describes a program's states, so it needs the agent as its subject, or a word for work.
    r"|\b(?:I|we)(?:'ve| have| did)? ?(?:not|n't)\b[^.,;:]{0,60}\byet\b"
    rf"|(?:\bnot|n't) (?:been )?(?:yet (?:been )?{_WORK_DONE}|{_WORK_DONE}[^.,;:]{{0,40}} yet\b)"
    r"|\byet to\b|\bleft to (?:do|fix|write|implement)\b"
    r"|\b(?:remains?|remaining) (?:to be|pending|open|unfinished|unresolved|unimplemented|broken|failing)\b"
    r"|\b(?:what remains|what's left|all that(?:'s| is) left|only thing left) is\b"
    r"|\b(?:remaining|next) (?:\w+ )?(?:steps?|work|tasks?|issues?|items?|failures?|piece|thing) (?:is|are|would be)\b"
    r"|\b(?:issues?|failures?|errors?|tasks?|items?|steps?|things?) remains?(?:[.:]|$)"
    r"|\b(?:I|we) (?:have not|haven't|could not|couldn't|did not|didn't|was unable to|wasn't able to) "
    r"(?:get to|got to|run|ran|test|verif|finish|fix|implement|wire|complete|reproduce)"
    r"|\b(?:you|we|I)(?:'ll| will) (?:also |still |now )?need to\b|^next,? (?:I|we)(?:'ll| will| need| should)\b"
    r"|\bblocked (?:on|until)\b|\bran out of time\b"
    r"|(?:\btests?|\w*test\w+|…|\bCI|\bbuild) (?:is|are) (?:currently )?failing\b",
    re.IGNORECASE,
)
_NOT_A_FACT = re.compile(
    r"\?$|\b(?:may|might) not\b|^not yet \w+:|^(?:if|when|unless|let me know|would you|want me|previously|before)\b"
    r"|\b(?:if|when|that|which|whether) (?:\S+ ){0,5}(?:still|\w+n't|not)\b"
    r"|\b(?:was|were) (?:still|not|\w+n't)\b|\bno longer\b|^(?:no|nothing|none)\b",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"(?:none|nothing|n/a|0\b|no (?:\w+ ){0,2}(?:work|items|issues|steps|action))", re.IGNORECASE)
_DONE_MARKS = ("✅", "✓", "✔", "[x]", "[X]", "~~")


def remaining_work(message: str) -> list[str]:
    """Return the items under a heading such as "Next steps", open checkboxes, and sentences that say so in passing."""
    text = _CODE_BLOCK.sub("", message.replace("’", "'"))[-_MAX_READ_CHARS:]
    lines = [line for line in text.splitlines() if not line.lstrip().startswith((">", "|"))]
    items = [*_labelled(lines), *_in_passing(lines)]
    wanted = [item for item in dict.fromkeys(item.rstrip(" .:;,") for item in items) if item]
    distinct = [item for item in wanted if not any(item != other and item in other for other in wanted)]
    return [shortened(item, _MAX_ITEM_CHARS) for item in distinct[:_MAX_ITEMS]]


def _labelled(lines: list[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        if _BULLET.sub("", line, count=1).startswith("[ ]"):
            yield _plain(line).removeprefix("[ ]").strip()
        sentences = _SENTENCE_END.split(_plain(line))
        for position, sentence in enumerate(sentences):
            label = _LABEL.match(sentence)
            announces = sentence.endswith(":") and not sentence.endswith("because:") and _says_unfinished(sentence)
            if label and any(rest := [sentence[label.end() :], *sentences[position + 1 :]]):
                said = " ".join(takewhile(lambda each: not each.endswith("?"), rest)).strip()
                if not _NOTHING.match(said):
                    yield said
                break
            if label or announces:
                yield from _section(line, lines[number + 1 :])


def _section(heading: str, below: list[str]) -> Iterator[str]:
    """Yield the outermost items of the list under a heading, or else the paragraph there."""
    filled = [line for line in below if line.strip()]
    if _BULLET.match(heading):
        filled = list(takewhile(lambda line: _depth(line) > _depth(heading), filled)) or filled
    if filled and not _BULLET.match(filled[0]):
        first = filled.pop(0)
        if not (_is_heading(first) or (filled and _BULLET.match(filled[0]) and first.rstrip().endswith(":"))):
            filled = [f"- {first}"]
    listed = list(takewhile(lambda line: _BULLET.match(line) or _depth(line), filled))
    for line in listed:
        is_open = not any(mark in line for mark in _DONE_MARKS)
        item = _plain(line).removeprefix("[ ]").strip()
        if _depth(line) <= _depth(listed[0]) and is_open and not _NOTHING.match(item) and not item.endswith("?"):
            yield item


def _in_passing(lines: list[str]) -> Iterator[str]:
    for line in lines:
        if not any(mark in line for mark in _DONE_MARKS):
            for sentence in _SENTENCE_END.split(_plain(line)):
                if _says_unfinished(sentence) and not _LABEL.match(sentence):
                    yield sentence


def _says_unfinished(sentence: str) -> bool:
    own_words = _ASIDES.sub("…", sentence)
    return bool(_UNFINISHED.search(own_words)) and not _NOT_A_FACT.search(own_words)


def _is_heading(line: str) -> bool:
    return line.startswith(("#", "**")) and len(line.split()) <= _MAX_HEADING_WORDS


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _plain(line: str) -> str:
    """Return a line without its Markdown, apart from the marks around code."""
    bullet = _BULLET.match(line)
    return one_line(_DECORATION.sub("", _LINK.sub(r"\1", line[bullet.end() if bullet else 0 :])))
