import asyncio

import pytest
from tenacity import stop_after_attempt

from teamgraph_core.errors import Busy, Invalid
from teamgraph_runtime.retries import retry


def run(outcomes, **options):
    """Retry a call that raises or returns each outcome in turn."""

    async def call(outcome):
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    return asyncio.run(retry(lambda: call(outcomes.pop(0)), on=Busy, **options))


def test_a_listed_error_is_retried():
    assert run([Busy("one"), Busy("two"), "done"]) == "done"


@pytest.mark.parametrize("error", [Invalid("no"), asyncio.CancelledError()])
def test_another_error_or_a_cancellation_is_not_retried(error):
    with pytest.raises(type(error)):
        run([error, "done"])


def test_the_last_error_is_raised_when_the_attempts_run_out():
    with pytest.raises(Busy, match="two"):
        run([Busy("one"), Busy("two"), "done"], stop=stop_after_attempt(2))
