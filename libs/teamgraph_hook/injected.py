"""Removes the blocks that Teamgraph or a client put around what was said."""

import re

from teamgraph_core.context_block import TAG

_WRAPPERS = (TAG, "hook_context", "session_context", "system-reminder")
_OPENING = rf"(?:<|&lt;)({'|'.join(_WRAPPERS)})(?:>|&gt;)(\r?\n)?"


def without_injected(text: str) -> str:
    if not any(wrapper in text for wrapper in _WRAPPERS):
        return text.strip()  # This spares most prompts the compiling of a pattern.
    kept, position = [], 0
    unclosed = set()
    for opening in re.finditer(_OPENING, text):
        if opening.start() < position:
            continue
        name, starts_block = opening[1], bool(opening[2])
        # Someone who only talks about our tag writes it inside a sentence.
        if not starts_block and (name == TAG or name in unclosed):
            continue
        closing = re.compile(f"(?:<|&lt;)/{name}(?:>|&gt;)").search(text, opening.end())
        if closing or starts_block:
            kept.append(text[position : opening.start()])
            position = closing.end() if closing else len(text)  # A client may have cut the block short.
        else:
            unclosed.add(name)
    return "".join([*kept, text[position:]]).strip()


def without_envelopes(text: str, names: tuple[str, ...]) -> str:
    """Remove the elements with these names that begin a line. Someone who talks about one does so in a sentence."""
    if not (present := [name for name in names if f"<{name}" in text]):
        return text
    kept, position = [], 0
    unclosed = set()
    for opening in re.finditer(rf"(?m)(^[ \t]*)?<({'|'.join(present)})(?: [^<>\n]*)?>", text):
        name, begins_line = opening[2], opening[1] is not None or opening.start() == position
        if opening.start() < position or not begins_line or name in unclosed:
            continue
        if (closing := text.find(f"</{name}>", opening.end())) < 0:
            unclosed.add(name)
            continue
        kept.append(text[position : opening.start()])
        position = closing + len(f"</{name}>")
    return "".join([*kept, text[position:]]).strip()


def inside(text: str, name: str) -> str:
    """Return the content of the element with this name, or an empty string."""
    return text.partition(f"<{name}>")[2].rpartition(f"</{name}>")[0].strip()
