"""Finds `[[Title]]`, `[[Title#Heading]]` and `[[Title|shown text]]`, as Obsidian reads them."""

import itertools
import re
from collections.abc import Callable

from markdown_it import MarkdownIt

_LINK = re.compile(
    r"(?<!\w)\[\[(?P<title>[^\[\]|#\s][^\[\]|#\n]{0,499})(?P<heading>#[^\[\]|\n]{0,500})?(?P<shown>\|[^\[\]\n]{0,500})?\]\]",
    re.ASCII,
)
_CODE = ("code_block", "fence", "code_inline")
# Only the rules that decide where code starts and ends.
_MARKDOWN = MarkdownIt("zero").enable(
    ["code", "fence", "backticks", "escape", "blockquote", "list", "heading", "lheading", "hr", "table"]
)
_MARK = "\uffff"
"""A code point that Unicode reserves for a program's own use."""
_MARKED_NUMBER = re.compile(rf"{_MARK}([0-9]+){_MARK}")


def wikilinks(text: str) -> list[str]:
    """Return the titles that a text links to, each once."""
    return list(dict.fromkeys(link["title"].strip() for link in _links_outside_code(text)))


def retargeted(text: str, target_of: Callable[[str], str]) -> str:
    """Point each link at another name, and keep what it shows."""
    starts = {link.start() for link in _links_outside_code(text)}

    def rewrite(link: re.Match[str]) -> str:
        if link.start() not in starts or (target := target_of(link["title"])) == link["title"]:
            return link[0]
        return f"[[{target}{link['heading'] or ''}{link['shown'] or '|' + link['title']}]]"

    return _LINK.sub(rewrite, text)


def _links_outside_code(text: str) -> list[re.Match[str]]:
    links = list(_LINK.finditer(text))
    if not links:
        return []
    # The parser gives no positions within a line, so each link is numbered, and its number looked for in the code.
    numbers = itertools.count()
    numbered = _LINK.sub(lambda link: f"{_MARK}{next(numbers)}{_MARK}{link[0]}", text.replace(_MARK, "\ufffd"))
    tokens = (token for block in _MARKDOWN.parse(numbered) for token in block.children or [block])
    code = " ".join(token.info + token.content for token in tokens if token.type in _CODE)
    in_code = set(map(int, _MARKED_NUMBER.findall(code)))
    return [link for number, link in enumerate(links) if number not in in_code]
