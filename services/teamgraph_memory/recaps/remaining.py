"""Finds what an agent's closing message says is left to do. It quotes, and knows English only."""

import re
from collections.abc import Iterator
from itertools import takewhile

from teamgraph_core.excerpts import one_line, shortened

MAX_ITEMS = 6

_MAX_READ_CHARS = 12_000
_MAX_LINES, _MAX_LINE_CHARS = 150, 1500
"""These three bound the time that the patterns take on a pasted log."""
_MAX_ITEM_CHARS = 240
_MAX_HEADING_WORDS = 8
_LAST_WORDS_CHARS = 200

_FENCE = re.compile(r"^ {0,8}```[^`\n]*$", re.MULTILINE)
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s+")
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]*\)")
_DECORATION = re.compile(r"\*\*|^[^\w`\"'(\[./]+")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|; (?=(?i:remaining|next|todo|still to do|left to do):)"
)
_ASIDES = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”|\([^()]*\)')

_LABEL = re.compile(r"([^:.?`]{3,70}?)(?: ?\([^)]*\))?(?::(?!\S)| [—–-] |\??$)\s*")
"""A heading, or the few words before a colon or a dash."""
_NAMES_OPEN_WORK = re.compile(
    r"\b(?:remaining|remains|outstanding|unfinished|unresolved)(?= for | to |(?: \S+){0,3}$)"
    r"|\b(?:to-?dos?|follow[- ]?ups?|blockers?|action items?"
    r"|(?:open|known) (?:items?|issues?|questions?|problems?)|manual steps?|next (?:steps?|up|actions?|tasks?|session)"
    r"|(?:left|still|what|needs?|things|issues?|items?) to (?:do|fix|address)|(?:items?|tasks?|things?|work) left"
    r"|(?:action|work|investigation|setup|changes?|fix(?:es)?) (?:needed|required)"
    r"|what(?:'s| is) (?:left|next|still))\b"
    r"|^(?:next|up next|left|pending|deferred|blocked|please run|you need to)$"
    r"|^not (?:yet )?(?:done|implemented)(?: yet)?$"
    r"|^still (?:open|needed|missing|failing|broken|pending|uncommitted)\b",
    re.IGNORECASE,
)
_NAMES_DONE_WORK = re.compile(r"\b(?:no|none|nothing|\w+ed (?:the|all)|fixed|addressed|created)\b", re.IGNORECASE)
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
    r"|\b(?:remains?|remaining) (?:to be|pending|open|untested|unfinished|unresolved|unimplemented|broken|failing)\b"
    r"|\b(?:what remains|what's left|all that(?:'s| is) left|only thing left) is\b"
    r"|\b(?:remaining|next) (?:\w+ )?(?:steps?|work|tasks?|issues?|items?|failures?|piece|thing) (?:is|are|would be)\b"
    r"|\b(?:issues?|failures?|errors?|tasks?|items?|steps?|things?|gaps?) (?:remains?|left)(?:[.,:]|$)"
    r"|\bnothing left but\b|\bremaining (?:\d+ )?(?:fail\w+|work|todos?)\b (?:\w+ )?(?:is|are|needs?)\b"
    r"|\bnext (?:up|in (?:the )?\w+) is\b|\bfollow-up is\b"
    r"|\b(?:I|we) (?:have not|haven't|could not|couldn't|did not|didn't|was unable to|wasn't able to) "
    r"(?:get to|got to|run|ran|test|verif|finish|fix|implement|wire|complete|reproduce)"
    r"|\b(?:you|we|I)(?:'ll| will) (?:also |still |now )?need to\b|^next,? (?:I|we)(?:'ll| will| need| should)\b"
    r"|\bblocked (?:on|until)\b|\bran out of time\b"
    r"|(?:\btests?|\b\w{0,40}test\w{1,80}|…|\bCI|\bbuild) (?:is|are) (?:currently )?failing\b",
    re.IGNORECASE,
)
_NOT_A_FACT = re.compile(
    r"\?$|\b(?:may|might) not\b|^not yet \w+:|^(?:if|when|unless|let me know|would you|want me|previously|before)\b"
    r"|\b(?:if|when|that|which|whether) (?:\S+ ){0,5}(?:still|\w+n't|not)\b"
    r"|\b(?:was|were) (?:still|not|\w+n't)\b|\bno longer\b|^(?:no|nothing(?! left but))\b|\bnone\b",
    re.IGNORECASE,
)
_OFFER = re.compile(r"\?$|^(?:please )?let me know", re.IGNORECASE)
_COURTESY = re.compile(
    r"(?:please |just )?(?:let me know|feel free)\b|(?:is there |need )?anything else\b"
    r"|if you (?:need|have|want|run into) (?:any|further|more)",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"(?:none|nothing|n/a|0\b|no (?:\w+ ){0,2}(?:work|items|issues|steps|action))", re.IGNORECASE)
_DONE_MARKS = ("✅", "✓", "✔", "[x]", "[X]", "~~")


def remaining_work(message: str) -> list[str]:
    """Return the items under a heading such as "Next steps", open checkboxes, and sentences that say so in passing."""
    lines = _prose_lines(message)
    items = [*_labelled(lines), *_in_passing(lines)]
    wanted = [item for item in dict.fromkeys(item.rstrip(" .:;,") for item in items) if item]
    distinct = [item for item in wanted if not any(item != other and item in other for other in wanted)]
    return [shortened(item, _MAX_ITEM_CHARS) for item in distinct[:MAX_ITEMS]]


def last_words(message: str) -> str:
    """Return as many of the last sentences as make a line. An offer or a recommendation usually stands there."""
    sentences = (sentence for line in _prose_lines(message) for sentence in _SENTENCE_END.split(_plain(line)))
    words = ""
    for sentence in reversed([each for each in sentences if each and not _COURTESY.match(each)]):
        longer = f"{sentence}{' ' if sentence.endswith(tuple('.!?:')) else '; '}{words}" if words else sentence
        if words and len(longer) > _LAST_WORDS_CHARS:
            break
        words = longer
    return shortened(words, _LAST_WORDS_CHARS)


def _prose_lines(message: str) -> list[str]:
    """Return the last lines that are no code, quotation or table."""
    prose = "".join(_FENCE.split(message)[::2]).replace("’", "'")[-_MAX_READ_CHARS:]
    own = [line for line in prose.splitlines() if line.strip() and not line.lstrip().startswith((">", "|"))]
    return [line[:_MAX_LINE_CHARS] for line in own[-_MAX_LINES:]]


def _labelled(lines: list[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        if _BULLET.sub("", line, count=1).startswith("[ ]"):
            yield _plain(line).removeprefix("[ ]").strip()
        sentences = _SENTENCE_END.split(_plain(line))
        for position, sentence in enumerate(sentences):
            label = _label(sentence, is_whole_line=len(sentences) == 1 and not _BULLET.match(line))
            announces = sentence.endswith(":") and not sentence.endswith("because:") and _says_unfinished(sentence)
            if label and any(rest := [sentence[label.end() :], *sentences[position + 1 :]]):
                said = " ".join(takewhile(lambda each: not _OFFER.search(each), rest)).strip()
                if not _NOTHING.match(said):
                    yield said
                break
            if (label or announces) and position == len(sentences) - 1:
                yield from _section(line, lines[number + 1 :])


def _section(heading: str, below: list[str]) -> Iterator[str]:
    """Yield the outermost items of the list under a heading, or else the paragraph there."""
    lines = list(below)
    if _BULLET.match(heading):
        lines = list(takewhile(lambda line: _depth(line) > _depth(heading), lines)) or lines
    if lines and not _BULLET.match(lines[0]):
        first = lines.pop(0)
        if not (_is_heading(first) or (lines and _BULLET.match(lines[0]) and first.rstrip().endswith(":"))):
            lines = [f"- {first}"]
    listed = list(takewhile(lambda line: _BULLET.match(line) or _depth(line), lines))
    for line in listed:
        is_open = not any(mark in line for mark in _DONE_MARKS)
        item = _plain(line).removeprefix("[ ]").strip()
        if _depth(line) <= _depth(listed[0]) and is_open and not _NOTHING.match(item) and not item.endswith("?"):
            yield item


def _in_passing(lines: list[str]) -> Iterator[str]:
    for line in lines:
        if not any(mark in line for mark in _DONE_MARKS):
            for sentence in _SENTENCE_END.split(_plain(line)):
                if _says_unfinished(sentence) and not _label(sentence, is_whole_line=False):
                    yield sentence


def _label(sentence: str, *, is_whole_line: bool) -> re.Match[str] | None:
    """Match the label at the start of a sentence, if it announces work that is left."""
    label = _LABEL.match(sentence)
    if not label or len(label[1].split()) > _MAX_HEADING_WORDS or not (is_whole_line or label[0] != label[1]):
        return None
    return label if _NAMES_OPEN_WORK.search(label[1]) and not _NAMES_DONE_WORK.search(label[1]) else None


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
