"""Trims a reply to the size that a client will show."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
_OVERHEAD_CHARACTERS = 120


def within_budget(items: Iterable[T], text_of: Callable[[T], str], characters: int) -> list[T]:
    """Return the first items that fit, and at least one."""
    fitting: list[T] = []
    used = 0
    for item in items:
        used += len(text_of(item)) + _OVERHEAD_CHARACTERS
        if fitting and used > characters:
            break
        fitting.append(item)
    return fitting
