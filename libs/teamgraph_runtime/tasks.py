"""Cancels asyncio tasks reliably."""

import asyncio
from collections.abc import Coroutine
from typing import Any

_CANCEL_AGAIN_S = 2.0


async def cancel(*tasks: asyncio.Task[Any]) -> None:
    """Cancel the tasks, wait for them to end, and discard their exceptions."""
    # Python 3.11's wait_for, which nats-py uses, drops a cancellation that arrives with its result.
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=_CANCEL_AGAIN_S)
    await asyncio.gather(*tasks, return_exceptions=True)


async def run_together(*work: Coroutine[Any, Any, None]) -> None:
    """Run coroutines until all end or one fails. A TaskGroup cancels only once, which a task may miss."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        await asyncio.gather(*tasks)
    finally:
        await cancel(*tasks)
