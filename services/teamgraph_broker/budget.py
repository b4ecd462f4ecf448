"""Keeping a reply within what a client will show."""

from collections.abc import Iterable
from typing import TypeVar

from teamgraph_contracts.operations.channels import Post
from teamgraph_contracts.operations.messages import Message

TextT = TypeVar("TextT", Message, Post)

_OVERHEAD_CHARACTERS = 120


def within_budget(items: Iterable[TextT], characters: int) -> list[TextT]:
    """The first items that fit, and at least one."""
    fitting: list[TextT] = []
    used = 0
    for item in items:
        used += len(item.text) + _OVERHEAD_CHARACTERS
        if fitting and used > characters:
            break
        fitting.append(item)
    return fitting
