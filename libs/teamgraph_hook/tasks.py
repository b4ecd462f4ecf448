"""Runs a function in a thread that can be abandoned, because not every stall can be interrupted."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Task(Generic[T]):
    """A small future, which starts at once. `concurrent.futures` would import `logging` into every hook."""

    def __init__(self, function: Callable[[], T]) -> None:
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=[function], daemon=True)
        self._thread.start()

    def wait(self, deadline: float) -> bool:
        """Wait until a time on the monotonic clock at the latest, and return whether the function has ended."""
        self._thread.join(max(0, deadline - time.monotonic()))
        return not self._thread.is_alive()

    def result(self) -> T:
        """Return what the function returned, or raise what it raised. It must have ended."""
        if self._error:
            raise self._error
        return self._value

    def _run(self, function: Callable[[], T]) -> None:
        try:
            self._value = function()
        except Exception as error:
            self._error = error
