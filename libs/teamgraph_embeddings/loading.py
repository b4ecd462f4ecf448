"""Loads a model in the background, so that no service waits for it to start."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from tenacity import AsyncRetrying, RetryCallState, wait_exponential

from teamgraph_core.errors import TeamgraphError, Unavailable

T = TypeVar("T")
_MAX_BACKOFF_S = 300

log = logging.getLogger(__name__)


class BackgroundLoader(Generic[T]):
    """Loads something in the background, and retries with exponential backoff until that succeeds."""

    def __init__(self, name: str, load: Callable[[], Awaitable[T]]) -> None:
        self._name = name
        self._loaded: T | None = None
        self._problem = ""
        self._tried = asyncio.Event()
        self._task = asyncio.create_task(self._load_with_retry(load))

    @property
    def is_first_attempt(self) -> bool:
        return not self._tried.is_set()

    async def result(self) -> T:
        """Wait for the first attempt only. Raises Unavailable until one succeeds."""
        await self._tried.wait()
        if self._loaded is None:
            raise Unavailable(self._problem)
        return self._loaded

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        self._tried.set()

    async def _load_with_retry(self, load: Callable[[], Awaitable[T]]) -> None:
        self._loaded = await AsyncRetrying(wait=wait_exponential(max=_MAX_BACKOFF_S), before_sleep=self._report)(load)
        self._tried.set()

    def _report(self, state: RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        is_ours = isinstance(error, TeamgraphError)
        self._problem = str(error) if is_ours else f"The model {self._name} could not be loaded: {error}"
        log.warning("%s Trying again in %d s.", self._problem, state.upcoming_sleep)
        self._tried.set()


async def in_daemon_thread(work: Callable[[], T]) -> T:
    """Replace `asyncio.to_thread` for work, such as a download, that must not hold up the process's exit."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
