"""The one way that services retry."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import tenacity
from tenacity.stop import StopBaseT

T = TypeVar("T")


async def retry(
    call: Callable[[], Awaitable[T]],
    *,
    on: type[Exception] | tuple[type[Exception], ...],
    pause_s: float = 0,
    stop: StopBaseT = tenacity.stop_never,
) -> T:
    """Await `call` again whenever it raises one of `on`. Once `stop` holds, the last error is raised."""

    # tenacity awaits only coroutine functions, and `call` may be a lambda.
    async def attempt() -> T:
        return await call()

    wait, condition = tenacity.wait_fixed(pause_s), tenacity.retry_if_exception_type(on)
    return await tenacity.AsyncRetrying(retry=condition, wait=wait, stop=stop, reraise=True)(attempt)
