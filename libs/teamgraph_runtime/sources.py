"""Gives a service a project's files: its registered checkout, or a mirror of its git URL."""

import asyncio
import base64
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from pydantic import Field, SecretStr, field_validator

from teamgraph_contracts.operations.backup import ProjectForgotten
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import NotFound, Unavailable
from teamgraph_core.local.home import home, private_folder
from teamgraph_core.redaction import redact
from teamgraph_core.workspace.git import GitFailed, git_process
from teamgraph_runtime.retries import retry
from teamgraph_runtime.settings import Settings
from teamgraph_runtime.subprocesses import killed_if_orphaned

_GIT_TIMEOUT_S = 300


class SourceSettings(Settings):
    git_tokens: SecretStr = SecretStr("")
    """Tokens for private repositories, as `https://HOST[/OWNER]=[USER:]TOKEN`, separated by commas."""
    git_refresh_s: float = Field(30, ge=0)
    """How old a mirror may be before it is fetched again."""

    @field_validator("git_tokens")
    @classmethod
    def _check_tokens(cls, tokens: SecretStr) -> SecretStr:
        _token_config(tokens)
        return tokens


class Source(NamedTuple):
    root: Path
    notice: str = ""
    """Why the files may be out of date."""


class Sources:
    def __init__(self, service: str) -> None:
        self._settings = SourceSettings.load()
        self._mirrors = home() / "mirrors" / service
        self._fetched: dict[str, float] = {}

    async def open(self, project: Project) -> Source:
        """Return a project's files. Raises NotFound if it has no source, and Unavailable if a first fetch fails."""
        if project.path and Path(project.path).is_dir():
            return Source(Path(project.path).resolve())
        if not project.git_url:
            raise NotFound(
                f"The services cannot reach the files of {project.name}. Give the repository an origin, or have an "
                "owner run `teamgraph init` in a checkout on their machine."
            )
        folder = private_folder(self._mirrors / project.id).resolve()
        # Replicas may share a home. The lock is released when the file closes or the process dies.
        with (self._mirrors / f"{project.id}.lock").open("w") as lock:
            await retry(partial(_lock, lock), on=BlockingIOError, pause_s=0.1)
            try:
                await self._refresh(folder, project.git_url, project.policy.project.branch)
            except Unavailable as error:
                problem = f"{project.git_url} could not be fetched: {error.message}"
                if (folder / ".git" / "index").exists():
                    return Source(folder, f"The files may be out of date. {problem}")
                raise Unavailable(
                    f"{problem} A private repository needs TEAMGRAPH_GIT_TOKENS, or an SSH key, on the service."
                ) from error
        return Source(folder)

    async def _refresh(self, folder: Path, url: str, branch: str | None) -> None:
        key = f"{folder} {url} {branch}"
        if key in self._fetched and time.monotonic() - self._fetched[key] < self._settings.git_refresh_s:
            return
        # Under the lock, git's own lock files can only be those of a process that was killed.
        for leftover in (folder / ".git").glob("*.lock"):
            leftover.unlink()
        config = _token_config(self._settings.git_tokens)
        ref = f"refs/heads/{branch}" if branch else "HEAD"
        await _git(folder, config, "init", "--quiet")
        await _git(folder, config, "fetch", "--quiet", "--no-tags", "--", url, ref)
        await _git(folder, config, "reset", "--quiet", "--hard", "FETCH_HEAD")
        self._fetched[key] = time.monotonic()


async def delete_mirrors(context: object, project: ProjectForgotten) -> None:
    """Delete a forgotten project's mirrors, for every service that shares this home."""
    for service in (home() / "mirrors").glob("*/"):
        await asyncio.to_thread(shutil.rmtree, service / project.id, ignore_errors=True)


def config_variables(config: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that add settings to git's. Unlike `-c`, they keep the settings out of the process list."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(config))}
    for number, (key, value) in enumerate(config.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def _token_config(tokens: SecretStr) -> dict[str, str]:
    """Return the git settings that send each token to its own URL and nowhere else."""
    config = {}
    for entry in tokens.get_secret_value().replace(",", " ").split():
        url, _, secret = entry.partition("=")
        if not url.startswith(("https://", "http://")) or not secret:
            raise ValueError("write each token as https://HOST=TOKEN")
        login = secret if ":" in secret else f"x-access-token:{secret}"
        config[f"http.{url}.extraHeader"] = f"Authorization: Basic {base64.b64encode(login.encode()).decode()}"
    return config


async def _git(folder: Path, config: Mapping[str, str], *arguments: str) -> None:
    # Any member can register a URL, so one that names this machine's disk or a helper program is refused.
    variables = config_variables(config) | {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git", "GIT_LFS_SKIP_SMUDGE": "1"}
    with tempfile.TemporaryFile() as stderr:
        try:
            with (
                git_process(folder, *arguments, variables=variables, stderr=stderr.fileno()) as process,
                killed_if_orphaned(process.pid),
            ):
                # Waiting in a thread would hold one of the pool's few for as long as a remote hangs.
                async with asyncio.timeout(_GIT_TIMEOUT_S):
                    while process.poll() is None:
                        await asyncio.sleep(0.01)
        except GitFailed as error:
            raise Unavailable("git is not installed where the service runs.") from error
        except TimeoutError:
            raise Unavailable(f"git {arguments[0]} took more than {_GIT_TIMEOUT_S} s.") from None
        if process.returncode:
            stderr.seek(0)
            message = " ".join(redact(stderr.read().decode(errors="replace")).split())
            raise Unavailable(message[:400].rstrip(".") + ".")


async def _lock(file: IO[str]) -> None:
    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
