"""Shows what the runs are doing: a line for each event, and on a terminal the agents' current tools below them."""

import contextlib
import json
import sys
import threading
from datetime import datetime

from rich.console import Console
from rich.live import Live
from rich.text import Text

from teamgraph_cli.output import printable
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.redaction import redact

_LINE_CHARACTERS = 600
_ACTIVITY_CHARACTERS = 160


class Progress(contextlib.ExitStack):
    """With `as_json`, events are JSON lines on standard error, which leaves standard output to the summary."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._printing = threading.Lock()
        self._activities: dict[tuple[int, str], str] = {}
        is_terminal = sys.stdout.isatty() and not as_json
        live = Live(console=Console(), transient=True, auto_refresh=False)
        self._live = self.enter_context(live) if is_terminal else None

    def event(self, run_id: int | None, kind: str, text: str) -> None:
        now, text = datetime.now().astimezone(), _safe(text, _LINE_CHARACTERS)
        line = f"{now:%H:%M:%S}  {f'run {run_id}  ' if run_id else ''}{text}"
        # A reader that has gone away, such as `head`, must not end the work.
        with self._printing, contextlib.suppress(OSError):
            if self._as_json:
                event = {"time": now.isoformat(timespec="seconds"), "run": run_id, "event": kind, "text": text}
                print(json.dumps(event, ensure_ascii=False), file=sys.stderr, flush=True)
            elif self._live:
                self._live.console.print(Text(line))
            else:
                print(line, flush=True)

    def activity(self, run_id: int, agent: str, doing: str | None) -> None:
        """Say what an agent is doing, or with None that its turn has ended."""
        text = _safe(f"{agent}: {doing}", _ACTIVITY_CHARACTERS)
        if not self._live:
            if doing:
                self.event(run_id, "tool", text)
            return
        with self._printing, contextlib.suppress(OSError):
            self._activities[run_id, agent] = f"run {run_id}  {text}" if doing else ""
            lines = "\n".join(line for _, line in sorted(self._activities.items()) if line)
            self._live.update(Text(lines, style="dim", no_wrap=True, overflow="ellipsis"), refresh=True)


def _safe(text: str, characters: int) -> str:
    return printable(shortened(one_line(redact(text)), characters))
