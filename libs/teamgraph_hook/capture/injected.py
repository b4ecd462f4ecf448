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
