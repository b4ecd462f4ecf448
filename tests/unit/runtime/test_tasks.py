import asyncio
import contextlib

import pytest

from teamgraph_runtime.tasks import cancel, run_together


async def stubborn(started, ended):
    """Drops its first cancellation, as a request to the bus can."""
    with contextlib.suppress(asyncio.CancelledError):
        started.set()
        await asyncio.Event().wait()
    try:
        await asyncio.Event().wait()
    finally:
        ended.set()


@pytest.mark.parametrize("fails", [False, True])
def test_work_that_drops_a_cancellation_still_ends(fails, monkeypatch):
    monkeypatch.setattr("teamgraph_runtime.tasks._CANCEL_AGAIN_S", 0.01)

    async def run():
        started, ended = asyncio.Event(), asyncio.Event()

        async def other():
            await started.wait()
            if fails:
                raise ValueError("broken")

        job = asyncio.create_task(run_together(stubborn(started, ended), other()))
        await started.wait()
        if fails:
            with pytest.raises(ValueError, match="broken"):
                await job
        await cancel(job)
        return ended.is_set()

    assert asyncio.run(run())
