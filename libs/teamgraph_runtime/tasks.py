"""Ending tasks for certain."""

import asyncio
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
