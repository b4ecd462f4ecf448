"""`[[Title]]`, `[[Title#Heading]]` and `[[Title|shown text]]`, as Obsidian reads them."""

import re
from collections.abc import Callable

# Code comes first in the pattern and is passed over: `[[ -f x ]]` and `m[[0, 1]]` are no links.
_LINK = re.compile(
    r"```.*?```|`[^`\n]*`"
    r"|(?<!\w)\[\[(?P<title>[^\[\]|#\s][^\[\]|#\n]{0,499})(?P<heading>#[^\[\]|\n]{0,500})?(?P<shown>\|[^\[\]\n]{0,500})?\]\]",
    re.DOTALL | re.ASCII,
)


def wikilinks(text: str) -> list[str]:
    """The titles that a text links to, each once."""
    return list(dict.fromkeys(link["title"].strip() for link in _LINK.finditer(text) if link["title"]))


def retargeted(text: str, target_of: Callable[[str], str]) -> str:
    """Point each link at another name, and keep what it shows."""

    def rewrite(link: re.Match[str]) -> str:
        if not link["title"] or (target := target_of(link["title"])) == link["title"]:
            return link[0]
        return f"[[{target}{link['heading'] or ''}{link['shown'] or '|' + link['title']}]]"

    return _LINK.sub(rewrite, text)
