"""What the deployment last said of a project's checks, which decides whether its silence is worth a notice."""

import time
from collections.abc import Sequence

from teamgraph_core.local.state_files import read_state, write_cache

_PAUSE_AFTER_TIMEOUT_S = 30


class KnownChecks:
    def __init__(self, sessions: str) -> None:
        self._file = f"{sessions}/checks.json"
        self._saved = read_state(self._file)

    @property
    def kinds(self) -> list[str]:
        """The kinds of check that were in force."""
        return list(self._saved.get("kinds", []))

    @property
    def timed_out_lately(self) -> bool:
        return bool(0 <= time.time() - self._saved.get("timed_out", 0) < _PAUSE_AFTER_TIMEOUT_S)

    def remember(self, kinds: Sequence[str]) -> None:
        if self._saved != (current := {"kinds": sorted(kinds)}):
            self._saved = current
            write_cache(self._file, current)

    def note_timeout(self) -> None:
        write_cache(self._file, {**self._saved, "timed_out": time.time()})
