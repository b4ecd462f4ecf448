"""The block of text that a hook gives the model. Its tag keeps it from being captured as part of a conversation."""

import re
from collections.abc import Iterable

TAG = "teamgraph-context"
MAX_CHARACTERS = 8800
"""Past about 9,000, some clients cut a hook's text."""
MAX_ENTRY_CHARACTERS = MAX_CHARACTERS - 400
"""An entry must fit an empty block with its heading, or it would be deferred for ever."""
MAIL_INSTRUCTIONS = (
    "Read it with message_wait, and acknowledge it. Answer each request once, with message_send and reply_to."
)

_TAG_OPENER = rf"(?i)(<|&lt;)(?=\s*/?\s*{TAG})"


def render(entries: Iterable[tuple[str, str]], omitted: int = 0) -> str:
    """Join (heading, text) pairs into a block, or return "" for none. Neighbours with one heading share it."""
    lines, previous = [], ""
    for heading, text in entries:
        if heading and heading != previous:
            lines.append(heading)
        lines.append(text)
        previous = heading
    if omitted:
        lines.append(f"({omitted} more left out for space.)")
    if not lines:
        return ""
    # Quoted text must not be able to close the block.
    body = re.sub(_TAG_OPENER, "‹", "\n".join(lines))
    return f"<{TAG}>\n{body}\n</{TAG}>"


def indent(text: str) -> str:
    """Indent every line but the first, so that someone else's text cannot pass for a heading or an entry."""
    return text.rstrip().replace("\n", "\n  ")
