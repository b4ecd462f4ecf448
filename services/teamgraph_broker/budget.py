"""Keeping a reply within what a client will show."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from teamgraph_contracts.operations.channels import Post
from teamgraph_contracts.operations.messages import Message

T = TypeVar("T")
TextT = TypeVar("TextT", Message, Post)
_OVERHEAD_CHARACTERS = 120


def within_budget(items: Iterable[TextT], characters: int) -> list[TextT]:
    """The first items that fit, and at least one."""
    return _fitting(items, lambda item: item.text, characters)


def latest_within_budget(history: Sequence[T], text_of: Callable[[T], str], characters: int) -> list[T]:
    """The last events that fit, and at least one, oldest first."""
    return _fitting(reversed(history), text_of, characters)[::-1]


def _fitting(items: Iterable[T], text_of: Callable[[T], str], characters: int) -> list[T]:
    fitting: list[T] = []
    used = 0
    for item in items:
        used += len(text_of(item)) + _OVERHEAD_CHARACTERS
        if fitting and used > characters:
            break
        fitting.append(item)
    return fitting
