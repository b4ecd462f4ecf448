"""Ending tasks for certain."""

import asyncio
from collections.abc import Coroutine
from typing import Any

_CANCEL_AGAIN_S = 2.0


async def cancel(*tasks: asyncio.Task[Any]) -> None:
    """Cancel the tasks and wait for their end. What they raise is dropped."""
    # Python 3.11's wait_for, which nats-py uses, drops a cancellation that arrives with its result.
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=_CANCEL_AGAIN_S)
    await asyncio.gather(*tasks, return_exceptions=True)


async def run_together(*work: Coroutine[Any, Any, None]) -> None:
    """Run all until they end or one fails. A TaskGroup would cancel each only once, which may be dropped."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        await asyncio.gather(*tasks)
    finally:
        await cancel(*tasks)
