"""Runs git so that it writes nothing and starts no other program, whatever the repository's settings say."""

import tempfile
import threading
from functools import cached_property
from pathlib import Path

from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.git import git_process
from teamgraph_runtime.sources import config_variables

MAX_OUTPUT_BYTES = 16 * 2**20
_TIMEOUT_S = 30
_SAFE_CONFIG = {
    "core.fsmonitor": "false",
    "core.hooksPath": "/dev/null",
    "core.quotePath": "false",
    "diff.autoRefreshIndex": "false",
    "log.follow": "false",
    "log.showSignature": "false",
}
# An empty list of protocols stops a partial clone from fetching what it lacks.
_SAFE_VARIABLES = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_PAGER": "cat"}


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._config = _SAFE_CONFIG | {"safe.directory": str(root)}

    def run(self, *arguments: str) -> bytes:
        """Return git's output, cut at `MAX_OUTPUT_BYTES`. Raises Invalid with git's error message."""
        return self._run(self._config | self._filters_off, *arguments)

    def files(self) -> list[str]:
        """Return every file that git does not ignore or, outside a repository, that is not hidden."""
        if (self.root / ".git").exists():
            return split_names(self.run("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
        paths = (path.relative_to(self.root) for path in self.root.rglob("*") if path.is_file())
        return sorted(path.as_posix() for path in paths if not any(part.startswith(".") for part in path.parts))

    @cached_property
    def _filters_off(self) -> dict[str, str]:
        # Comparing or blaming a working file would otherwise pipe it through the filter that its attributes name.
        keys = split_names(self._run(self._config, "config", "-z", "--list", "--name-only"))
        return {key: "" for key in keys if key.startswith("filter.")}

    def _run(self, config: dict[str, str], *arguments: str) -> bytes:
        variables = config_variables(config) | _SAFE_VARIABLES | {"GIT_CEILING_DIRECTORIES": str(self.root.parent)}
        with (
            tempfile.TemporaryFile() as stderr,
            # With `terminal`, git stays in the service's process group, where the supervisor's signals reach it.
            git_process(self.root, *arguments, variables=variables, stderr=stderr.fileno(), terminal=True) as process,
        ):
            timer = threading.Timer(_TIMEOUT_S, process.kill)
            timer.start()
            output = process.stdout.read(MAX_OUTPUT_BYTES) if process.stdout else b""
            # If the output was cut, git still runs, and is killed when the block ends.
            has_failed = len(output) < MAX_OUTPUT_BYTES and process.wait() != 0
            timer.cancel()
            if has_failed:
                stderr.seek(0)
                raise Invalid(stderr.read(500).decode(errors="replace").strip() or f"git took over {_TIMEOUT_S} s.")
            return output


def split_names(listing: bytes) -> list[str]:
    """Return the distinct names in a listing made with `-z`."""
    return sorted({name.strip("\n") for name in listing.decode(errors="replace").split("\0")} - {""})
