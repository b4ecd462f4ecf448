"""Waiting for what another process does."""

import time

import pytest

from teamgraph_core.errors import DeadlineExceeded, Unavailable


def eventually(look, timeout_s=90):
    """The first truthy result of `look`. A deployment that is not answering yet counts as not yet."""
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            if seen := look():
                return seen
        except (Unavailable, DeadlineExceeded) as error:
            seen = error
        if time.monotonic() > deadline:
            pytest.fail(f"Still {seen!r} after {timeout_s} s.")
        time.sleep(0.05)
