"""What a process can tell about the sandbox that it runs in."""

import os

SANDBOX_SOCKET = "/run/teamgraph/attendant"
"""Exists only inside the sandbox."""

RUN_COMMITS_ITSELF = "In a run's worktree Teamgraph makes the commit. Complete your step, with a summary as its note."
READ_ONLY_ADVICE = (
    "Your sandbox is read-only but for your role's paths, installed packages, build output and /tmp. For a file that "
    "your role may change, pipe its whole new content to `teamgraph team put PATH`. Send a tool's other output to "
    "/tmp, or ask a person to add its folder to your role's `scratch` or `paths` in teamgraph.toml."
)
# SQLite, in which coverage.py and others keep their data, has words of its own for a file that it cannot write.
_REFUSED_WRITES = ("read-only file system", "readonly database", "unable to open database file")


def is_refused_write(output: str) -> bool:
    """Return whether a command's output says that it could not write where the sandbox is read-only."""
    return any(words in output.lower() for words in _REFUSED_WRITES)


def in_sandbox() -> bool:
    return os.path.exists(SANDBOX_SOCKET)


def is_read_only(path: str) -> bool:
    """Return whether a path, or else its nearest parent that exists, is mounted read-only."""
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return bool(os.statvfs(path).f_flag & os.ST_RDONLY)
