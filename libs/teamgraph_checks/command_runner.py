"""Runs an entry of `[commands]` where the checkout is. No service may import this module."""

import contextlib
import os
import re
import select
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from teamgraph_core.redaction import redact
from teamgraph_core.workspace.git import without_repository_variables
from teamgraph_runtime.decoding import decode

TAIL_CHARS = 2000
_KEPT_BYTES = 64 * 1024
"""Far more than the tail, so that a secret which straddles the tail's start is still recognised."""
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_POLL_S = 0.05
_DRAIN_S = 1.0
_CREDENTIALS = ("TEAMGRAPH_TOKEN", "TEAMGRAPH_NATS_TOKEN", "TEAMGRAPH_GIT_TOKENS")
_NOT_STARTED = (126, 127)
"""A shell's exit codes for a program that it may not run, or cannot find."""


@dataclass(frozen=True)
class CommandResult:
    outcome: Literal["passed", "failed", "timed_out", "not_started"]
    exit_code: int | None
    """None if the time ran out or no shell started. It is negative if a signal ended the shell."""
    duration_s: float
    tail: str
    """The end of its output and errors, with secrets redacted."""


def command_environment() -> dict[str, str]:
    """Return this process's variables, less Teamgraph's tokens and those that point git at a repository."""
    return {name: value for name, value in without_repository_variables().items() if name not in _CREDENTIALS}


def run_command(
    line: str,
    root: Path,
    timeout_s: float,
    *,
    wrapper: Sequence[str] = (),
    environment: Mapping[str, str] | None = None,
) -> CommandResult:
    """Run a shell line at the top of a checkout, with no input and none of Teamgraph's tokens.

    Whatever it started is killed when it exits, when the time runs out, and when this process is told to end.
    `wrapper` is a command that starts the shell, such as a sandbox.
    """
    started = time.monotonic()
    try:
        process = subprocess.Popen(
            [*wrapper, "/bin/sh", "-c", line],
            cwd=root,
            env=command_environment() if environment is None else environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return CommandResult("not_started", None, time.monotonic() - started, redact(str(error)))
    output = bytearray()
    with process, _exit_on_termination():
        assert process.stdout
        pipe, deadline = process.stdout.fileno(), started + timeout_s
        try:
            # The shell's exit ends the wait. The pipe's end would not do, as a background job may hold it open.
            while process.poll() is None and time.monotonic() < deadline:
                if _read(pipe, output) == b"":
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(deadline - time.monotonic())
            exit_code = process.poll()
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        ended = time.monotonic()
        while _read(pipe, output) and time.monotonic() < ended + _DRAIN_S:
            pass
    return CommandResult(_outcome(exit_code), exit_code, ended - started, _tail(output))


def _read(pipe: int, output: bytearray) -> bytes | None:
    """Append what the pipe holds to the output, and return it. It is empty at the end, and None if nothing came."""
    if not select.select([pipe], [], [], _POLL_S)[0]:
        return None
    chunk = os.read(pipe, _KEPT_BYTES)
    output += chunk
    del output[:-_KEPT_BYTES]
    return chunk


@contextlib.contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Turn a signal to end into an exception, since the command's own session does not receive it."""

    def leave(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    fatal = [each for each in (signal.SIGTERM, signal.SIGHUP) if is_main and signal.getsignal(each) == signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, leave)
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)


def _outcome(exit_code: int | None) -> Literal["passed", "failed", "timed_out", "not_started"]:
    if exit_code is None:
        return "timed_out"
    if exit_code in _NOT_STARTED:
        return "not_started"
    return "passed" if exit_code == 0 else "failed"


def _tail(output: bytearray) -> str:
    text = redact(_COLOUR.sub("", decode(bytes(output)))).replace("\r\n", "\n").replace("\r", "\n").strip()
    return text if len(text) <= TAIL_CHARS else f"…{text[-TAIL_CHARS:]}"
