"""Cheaper imports for a process that is starting. This module must itself import nothing heavy."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_frozen_imports() -> Iterator[None]:
    """What imports build lives as long as the process, so the collector need not walk it, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def import_nats_without_websockets() -> None:
    """Wherever aiohttp is installed, nats-py loads it for a transport that we do not use: 0.2 s and 9 MB a process."""
    if "aiohttp" in sys.modules:
        return
    sys.modules["aiohttp"] = None  # type: ignore[assignment]
    try:
        import nats  # noqa: F401
    finally:
        del sys.modules["aiohttp"]


lasting_imports = gc_frozen_imports  # TEMP-ALIAS
