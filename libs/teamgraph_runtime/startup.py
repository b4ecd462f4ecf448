"""Cheaper imports for a process that is starting. This module must itself import nothing heavy."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_frozen_imports() -> Iterator[None]:
    """Hide what the block imports from the garbage collector, since it lives as long as the process."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def import_nats_without_websockets() -> None:
    """Import nats-py without aiohttp, which it loads for an unused transport at a cost of 0.2 s and 9 MB."""
    if "aiohttp" in sys.modules:
        return
    sys.modules["aiohttp"] = None  # type: ignore[assignment]
    try:
        import nats  # noqa: F401
    finally:
        del sys.modules["aiohttp"]
