"""The prose of a Markdown text."""

import re

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_PARSER = MarkdownIt().enable(["table", "strikethrough"])
_COMMENT_OR_EMPHASIS = re.compile(r"<!--|</?(?:b|i|em|strong)>")
_SENTENCE_END = re.compile(r"`[^`]*`|\([^()]*\)|\b(?:e\.g|i\.e|etc|vs|cf)\.|(?<=[.!?])(?P<gap> +)(?![a-z])")


def parse(markdown: str) -> SyntaxTreeNode:
    # Many files wrap their lists in tags such as `<rules>`, and an HTML block would swallow those lists.
    untagged = re.sub(r"(?m)^[ \t]*</?[A-Za-z][\w-]*>[ \t]*$", "", markdown)
    return SyntaxTreeNode(_PARSER.parse(untagged))


def split_sentences(text: str) -> list[str]:
    gaps = [found.span() for found in _SENTENCE_END.finditer(text) if found["gap"]]
    starts, ends = [0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def plain_text(node: SyntaxTreeNode) -> str:
    """Return a node's text without emphasis and link targets. Code keeps its backticks."""
    match node.type:
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return f"`{node.content}`"
        # Any other tag is a placeholder, as in "run <command>", or the subject of a rule.
        case "html_inline" if _COMMENT_OR_EMPHASIS.match(node.content):
            return "\n" * node.content.count("\n")
        case "s" | "image" | "html_block":
            return ""
        case "strong" if node.markup == "__":
            # Outside backticks, `__init__.py` reads as emphasis.
            return f"__{''.join(map(plain_text, node.children))}__"
        case "bullet_list" | "ordered_list":
            return "\n".join(f"- {plain_text(item)}" for item in node.children)
        case "list_item":
            return "\n".join(map(plain_text, node.children))
    return "".join(map(plain_text, node.children)) if node.children else node.content
