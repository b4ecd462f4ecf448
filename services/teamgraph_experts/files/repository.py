"""Running git so that it writes nothing and starts no other program, whatever the repository's settings say."""

import subprocess
import tempfile
import threading
from functools import cached_property
from pathlib import Path

from teamgraph_core.errors import Invalid
from teamgraph_runtime.sources import git_environment

MOST_BYTES = 16 * 2**20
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
_SAFE_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._config = _SAFE_CONFIG | {"safe.directory": str(root)}

    def run(self, *arguments: str) -> bytes:
        """What git prints, up to `MOST_BYTES`. Raises Invalid with git's complaint."""
        return self._run(self._config | self._filters_off, *arguments)

    def files(self) -> list[str]:
        """Every file that git does not ignore. In a plain folder, every file that is not hidden."""
        if (self.root / ".git").exists():
            return names_in(self.run("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
        paths = (path.relative_to(self.root) for path in self.root.rglob("*") if path.is_file())
        return sorted(path.as_posix() for path in paths if not any(part.startswith(".") for part in path.parts))

    @cached_property
    def _filters_off(self) -> dict[str, str]:
        # Comparing or blaming a working file would otherwise pipe it through the filter that its attributes name.
        keys = names_in(self._run(self._config, "config", "-z", "--list", "--name-only"))
        return {key: "" for key in keys if key.startswith("filter.")}

    def _run(self, config: dict[str, str], *arguments: str) -> bytes:
        with (
            tempfile.TemporaryFile() as complaints,
            subprocess.Popen(
                ["git", "--no-pager", *arguments],
                cwd=self.root,
                env=git_environment(config) | _SAFE_VARIABLES | {"GIT_CEILING_DIRECTORIES": str(self.root.parent)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=complaints,
            ) as process,
        ):
            timer = threading.Timer(_TIMEOUT_S, process.kill)
            timer.start()
            output = process.stdout.read(MOST_BYTES) if process.stdout else b""
            if len(output) == MOST_BYTES:
                process.kill()
            failed = process.wait() and len(output) < MOST_BYTES
            timer.cancel()
            complaints.seek(0)
            if failed:
                raise Invalid(complaints.read(500).decode(errors="replace").strip() or f"git took over {_TIMEOUT_S} s.")
            return output


def names_in(listing: bytes) -> list[str]:
    """The distinct names of a listing made with `-z`."""
    return sorted({name.strip("\n") for name in listing.decode(errors="replace").split("\0")} - {""})
