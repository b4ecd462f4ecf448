"""A child process under the supervisor, whose output is read without waiting for it."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from typing import IO, Any

from teamgraph_cli.installation import PYTHON_MODULE
from teamgraph_cli.work.supervisor import GRACE_S

Start = Callable[..., subprocess.Popen[Any]]

STOP_TIMEOUT_S = 3 * GRACE_S + 1


class _Lines:
    """A file that a process appends to. A pipe would block a client whenever we are busy."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self._offset = 0

    def take(self, *, to_the_end: bool) -> list[bytes]:
        """Return the lines that are new. One that is still being written waits, unless the process has ended."""
        descriptor = self.file.fileno()
        data = os.pread(descriptor, max(0, os.fstat(descriptor).st_size - self._offset), self._offset)
        if not to_the_end:
            data = data[: data.rfind(b"\n") + 1]
        self._offset += len(data)
        return data.splitlines()


class SupervisedProcess(contextlib.ExitStack):
    """Starts a command at once. Leaving the block ends it, and so does the death of this process."""

    def __init__(self, start: Start, command: list[str], text: str = "", locks: Sequence[int] = ()) -> None:
        """`start` takes the arguments of `subprocess.Popen`. The supervisor shares `locks` until all has ended."""
        super().__init__()
        with contextlib.ExitStack() as opened, contextlib.ExitStack() as theirs:
            stdin = theirs.enter_context(tempfile.TemporaryFile())
            stdin.write(text.encode(errors="replace"))
            stdin.seek(0)
            self._output, self._errors = (_Lines(opened.enter_context(tempfile.TemporaryFile("a+b"))) for _ in range(2))
            lifeline, ours = os.pipe()
            theirs.callback(os.close, lifeline)
            self._lifeline = opened.enter_context(os.fdopen(ours, "wb"))
            self._process = start(
                [*PYTHON_MODULE, "teamgraph_cli.work.supervisor", str(lifeline), *command],
                stdin=stdin,
                stdout=self._output.file,
                stderr=self._errors.file,
                pass_fds=[lifeline, *locks],
                start_new_session=True,
            )
            self.enter_context(opened.pop_all())
        self.callback(self.stop)

    @property
    def status(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._process.poll()

    def read(self) -> tuple[list[bytes], list[bytes]]:
        """Return the new lines of its output and of its errors."""
        has_ended = self._process.returncode is not None
        return self._output.take(to_the_end=has_ended), self._errors.take(to_the_end=has_ended)

    def stop(self) -> int:
        """End it, wait until it has gone, and return its exit status."""
        self._lifeline.close()
        try:
            return self._process.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()
