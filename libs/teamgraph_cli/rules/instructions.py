"""Splits the Markdown of an instruction file into rules, each with the context that it needs to stand alone."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from teamgraph_cli.rules import directives
from teamgraph_cli.rules.markdown import parse, plain_text, split_sentences

_MAX_TITLE_CHARS = 300
_MAX_DETAIL_CHARS = 2000
_MAX_LEAD_IN_WORDS = 10
_MIN_WORDS = 2
_LISTS = ("bullet_list", "ordered_list")

_DECORATION = re.compile(
    r"^(?:[^\w`\"'(@.#/<❌🚫]|\[[ xX]\]|(?:important|critical|note|warning|rule|remember)\W*?[:!])+", re.I
)
_CROSS = re.compile(r"^[❌🚫]\W*?(?=[\w`])")
_LABEL = re.compile(r"(?P<label>[^.:,;]{1,50}?|`[^`]+`)(?::| [-–—]+| →) +(?P<rest>.+)")
_ONLY_CODE = re.compile(r"(?:(?:run|use|or|and|then)? ?`[^`]*`[ ,./]*)+(?:\(.*\))?\.?", re.I)
_NEGATIVE_LEAD_IN = re.compile(
    r"\b(?:never|do not|don['’]?ts?|must not|not to|avoid|forbidden|banned|prohibited|disallowed|not allowed"
    r"|anti-?patterns?)\W*(?:\w+\W*){0,3}$",
    re.I,
)
_BOTH_KINDS = re.compile(r"\b(?:do['’]?s?|always) ?(?:and|&|/|vs\.?) ?(?:don|do not|never)", re.I)
_POSITIVE_LEAD_IN = re.compile(r"(?:always|do|must|required|prefer(?:red)?|ask first)(?: do)?", re.I)
_UNFINISHED_LEAD_IN = re.compile(
    r"\b(?:must|should|never|always|do not|don['’]t|avoid)(?: not| always| never)?"
    r"(?: (?:be|have|include|contain|use|pass|edit|modify|touch|import|commit|run))?$",
    re.I,
)
_CONDITIONAL_LEAD_IN = re.compile(r"(?:when(?:ever)?|if|before|after|for|in)\b", re.I)
_ANNOUNCEMENT = re.compile(r"\b(?:following|these|below|as follows|like (?:so|this)|examples?|instead)\b", re.I)
_ANNOUNCING_WORDS = (
    "never do not don't dont don'ts donts must should avoid forbidden banned prohibited disallowed allowed anti-pattern"
    " anti-patterns antipatterns always required prefer preferred what things to you we agents the these this following"
    " any of use common mistakes pitfalls patterns practices actions operations commands strictly absolutely ever is"
    " are it rules follow"
)
_RULE_SECTION = re.compile(r"\b(?:rules|conventions?|style|standards|naming|guidelines|principles|practices)\b", re.I)
_REFERENCE_SECTION = re.compile(
    r"\b(?:commands?|set ?up|install\w*|getting started|quick ?start|prerequisites|overview|layout|examples?|usage"
    r"|(?:project|directory|repo\w*|folder) structure|troubleshooting|features|resources|references?|stack)\b",
    re.I,
)
_NOT_PROSE = re.compile(r"^(?:const|let|var|import|export|def|class|function|return)\b.*[=;{(]|[{}\[;]$|^[│├└|]|^\S+$")
_INCLUDE = re.compile(r"(?<!\S)@((?:\\ |\S)*[\w])")


class Instruction(NamedTuple):
    title: str
    detail: str
    line: int
    is_strict: bool


@dataclass(frozen=True)
class _Context:
    heading: str = ""
    lead_in: str = ""
    """The heading, paragraph or outer item that introduces a list."""
    is_item: bool = False
    only_emphatic: bool = False
    """The text explains a rule or lists steps, so an imperative alone makes no rule of it."""


def rules_in(markdown: str) -> list[Instruction]:
    return list(_blocks(parse(markdown).children, _Context()))


def included_paths(markdown: str) -> list[str]:
    """Return the paths that the text includes with `@path`. Those in code do not count."""
    texts = (node.content for node in parse(markdown).walk() if node.type == "text")
    return [path.replace("\\ ", " ") for text in texts for path in _INCLUDE.findall(text)]


def _blocks(nodes: Sequence[SyntaxTreeNode], context: _Context) -> Iterator[Instruction]:
    list_context = context
    for node in nodes:
        if node.type == "heading":
            heading = re.sub(r"^\d+[.)]? ", "", " ".join(text for _, text in _lines(node)))
            context = _Context(heading, heading, only_emphatic=bool(_REFERENCE_SECTION.search(heading)))
            list_context = context
            if directives.is_emphatic(heading) and len(heading.split()) > _MIN_WORDS and not _is_bare(heading):
                yield _instruction(heading, "", node.map[0] + 1 if node.map else 1, _Context())
                list_context = _Context(heading, only_emphatic=True)
        elif node.type == "paragraph":
            found = list(_paragraph(node, context))
            yield from found
            list_context = _after_paragraph(node, context, found)
        elif node.type in _LISTS:
            is_steps = node.type == "ordered_list" and not _RULE_SECTION.search(
                f"{context.heading} {list_context.lead_in}"
            )
            only_emphatic = list_context.only_emphatic or (is_steps and not _carries_over(list_context.lead_in))
            for item in node.children:
                yield from _blocks(item.children, replace(list_context, is_item=True, only_emphatic=only_emphatic))
        elif node.type == "blockquote":
            yield from _blocks(node.children, context)


def _after_paragraph(node: SyntaxTreeNode, context: _Context, found: Sequence[Instruction]) -> _Context:
    """Return the context of a list that follows a paragraph."""
    lines = _lines(node)
    last = split_sentences(lines[-1][1])[-1] if lines else ""
    if _is_lead_in(node, last):
        explains = bool(found and context.is_item) or bool(_REFERENCE_SECTION.search(last) and not _carries_over(last))
        if _is_negative(context.lead_in) and context.is_item:
            return replace(context, only_emphatic=True)
        only_emphatic = (context.only_emphatic or explains) and not _carries_over(last)
        return replace(context, lead_in=last.rstrip(":"), only_emphatic=only_emphatic)
    return replace(context, lead_in="", only_emphatic=True) if found and context.is_item else context


def _is_lead_in(paragraph: SyntaxTreeNode, sentence: str) -> bool:
    following = paragraph.next_sibling
    is_label = not sentence.endswith(".") and (_is_bare(sentence) or not directives.is_directive(sentence))
    return bool(following and following.type in _LISTS) and (sentence.endswith(":") or is_label)


def _paragraph(node: SyntaxTreeNode, context: _Context) -> Iterator[Instruction]:
    following = node.next_sibling
    lines = _lines(node)
    for index, (line, text) in enumerate(lines):
        if text.endswith(":") and index < len(lines) - 1:
            context = replace(context, lead_in=text.rstrip(":"), is_item=True)
            continue
        sentences = split_sentences(text)
        if index == len(lines) - 1 and _is_lead_in(node, sentences[-1]):
            lead_in = sentences[-1]
            if _carries_over(lead_in) or _ANNOUNCEMENT.search(lead_in) or not directives.is_emphatic(lead_in):
                sentences.pop()
        elif sentences[-1].endswith(":") and not directives.is_emphatic(sentences[-1]):
            sentences.pop()
        explained_by = plain_text(following) if following and (context.is_item or text.endswith(":")) else ""
        has_rule = False
        for position, sentence in enumerate(sentences):
            # What follows a rule explains it, unless it is a prohibition or a "must" of its own.
            if (position and directives.refers_back(sentence)) or (has_rule and not directives.is_strict(sentence)):
                continue
            own = context if position == 0 else _Context(context.heading, only_emphatic=context.only_emphatic)
            if title := _title(sentence, own):
                has_rule = True
                yield _instruction(title, f"{text}\n{explained_by}".strip(), line, context)


def _title(sentence: str, context: _Context) -> str | None:
    """Return a sentence as a rule's title, or None if it is no rule."""
    sentence = _DECORATION.sub("", sentence)
    lead_in = context.lead_in if context.is_item else ""
    if _CROSS.match(sentence):
        sentence, lead_in = _CROSS.sub("", sentence), lead_in if _is_negative(lead_in) else "Avoid"
    if _carries_over(lead_in) and sentence:
        # "Never" over "Don't push to main" must not become a double negative.
        return sentence if directives.opens_emphatically(sentence) else f"{lead_in}: {sentence}"
    if _NOT_PROSE.search(sentence) or not _is_rule(sentence, context):
        return None
    is_conditional = _CONDITIONAL_LEAD_IN.match(lead_in) and len(lead_in.split()) <= _MAX_LEAD_IN_WORDS
    return f"{lead_in}: {sentence}" if is_conditional else sentence


def _is_rule(sentence: str, context: _Context) -> bool:
    if len(sentence.split()) < _MIN_WORDS or _is_bare(sentence):
        return False
    labelled = _LABEL.fullmatch(sentence)
    if directives.is_emphatic(sentence) or (labelled and _is_negative(labelled["label"])):
        return True
    if context.only_emphatic or (labelled and (_ONLY_CODE.fullmatch(labelled["rest"]) or labelled["label"][0] == "`")):
        return False
    if directives.is_directive(sentence) or (labelled and directives.is_directive(labelled["rest"])):
        return True
    # Under "Code style", "snake_case for functions" is a rule without a verb.
    return context.is_item and bool(_RULE_SECTION.search(context.lead_in)) and not sentence.startswith(("See ", "`"))


def _carries_over(lead_in: str) -> bool:
    """Tell whether a lead-in makes a rule of each item, as "Never:" and "Every pull request must have:" do."""
    text = lead_in.rstrip(":")
    if len(text.split()) > _MAX_LEAD_IN_WORDS or _BOTH_KINDS.search(text):
        return False
    return bool(_is_negative(text) or _POSITIVE_LEAD_IN.fullmatch(text) or _UNFINISHED_LEAD_IN.search(text))


def _is_negative(lead_in: str) -> bool:
    return bool(_NEGATIVE_LEAD_IN.search(lead_in)) and _is_bare(lead_in)


def _is_bare(text: str) -> bool:
    """Tell whether a text announces rules and names no subject, as "Things to avoid" and "Never do these" do."""
    return set(re.findall(r"[\w'-]+", text.lower().replace("’", "'"))) <= set(_ANNOUNCING_WORDS.split())


def _instruction(title: str, text: str, line: int, context: _Context) -> Instruction:
    short = textwrap.shorten(title, _MAX_TITLE_CHARS, placeholder="…").rstrip(".:;,")
    section = f"Under {context.heading!r}." if context.heading else ""
    more = text[:_MAX_DETAIL_CHARS] if text.rstrip(".") not in title else ""
    return Instruction(short, " ".join(filter(None, [section, more])), line, directives.is_strict(title))


def _lines(block: SyntaxTreeNode) -> list[tuple[int, str]]:
    """Return a block's text with line numbers. Wrapped lines are joined, but many files have a rule on each line."""
    lines: list[tuple[int, str]] = []
    for number, written in enumerate(plain_text(block).split("\n"), block.map[0] + 1 if block.map else 1):
        text = " ".join(written.split()).removeprefix("• ")
        starts_rule = not text[:1].islower() and (directives.is_directive(text) or text.endswith(":"))
        if lines and not (starts_rule and not re.search(r"(?:,|\b(?:and|or|the|a|to|of|in|with))$", lines[-1][1])):
            lines[-1] = (lines[-1][0], f"{lines[-1][1]} {text}".strip())
        elif text:
            lines.append((number, text))
    return [(number, _DECORATION.sub("", text) or text) for number, text in lines]
