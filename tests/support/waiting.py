"""Waiting for what another process does."""

import time

import pytest

from teamgraph_core.errors import DeadlineExceeded, Unavailable


def eventually(look, timeout_s=90):
    """The first truthy result of `look`. A deployment that is not answering yet counts as not yet."""
    started = time.monotonic()
    while True:
        try:
            if seen := look():
                return seen
        except (Unavailable, DeadlineExceeded) as error:
            seen = error
        if (waited_s := time.monotonic() - started) > timeout_s:
            pytest.fail(f"Still {seen!r} after {timeout_s} s.")
        # Each look takes processor time from what is awaited.
        time.sleep(min(0.05 + waited_s / 10, 0.5))
