"""The one way that services retry."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import tenacity
from tenacity.stop import StopBaseT

T = TypeVar("T")


async def retry(
    call: Callable[[], Awaitable[T]],
    *,
    on: type[Exception] | tuple[type[Exception], ...],
    pause_s: float = 0,
    stop: StopBaseT = tenacity.stop_never,
    before_retry: Callable[[Any], object] = lambda error: None,
) -> T:
    """Await `call` again whenever it raises one of `on`. Once `stop` holds, the last error is raised.

    `before_retry` is given each error that leads to another attempt.
    """

    # tenacity awaits only coroutine functions, and `call` may be a lambda.
    async def attempt() -> T:
        return await call()

    def notify(state: tenacity.RetryCallState) -> None:
        if state.outcome:
            before_retry(state.outcome.exception())

    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception_type(on),
        wait=tenacity.wait_fixed(pause_s),
        stop=stop,
        before_sleep=notify,
        reraise=True,
    )
    return await retrying(attempt)
