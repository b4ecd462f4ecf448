"""Loading a model in the background, so that no service waits for it to start."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from teamgraph_core.errors import TeamgraphError, Unavailable

T = TypeVar("T")
_FIRST_RETRY_S, _LAST_RETRY_S = 1.0, 300.0

log = logging.getLogger(__name__)


class Loading(Generic[T]):
    """Tries to load something until it has it."""

    def __init__(self, name: str, load: Callable[[], Awaitable[T]]) -> None:
        self._loaded: T | None = None
        self._problem = ""
        self._tried = asyncio.Event()
        self._task = asyncio.create_task(self._keep_trying(name, load))

    @property
    def is_first_attempt(self) -> bool:
        return not self._tried.is_set()

    async def result(self) -> T:
        """Waits for the first attempt only. Raises Unavailable until one succeeds."""
        await self._tried.wait()
        if self._loaded is None:
            raise Unavailable(self._problem)
        return self._loaded

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _keep_trying(self, name: str, load: Callable[[], Awaitable[T]]) -> None:
        pause_s = _FIRST_RETRY_S
        while True:
            try:
                self._loaded = await load()
                return
            except Exception as error:
                known = isinstance(error, TeamgraphError)
                self._problem = str(error) if known else f"The model {name} could not be loaded: {error}"
                log.warning("%s Trying again in %d s.", self._problem, pause_s)
            finally:
                self._tried.set()
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, _LAST_RETRY_S)


async def in_daemon_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, for work such as a download, which must not hold up the process's exit."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
