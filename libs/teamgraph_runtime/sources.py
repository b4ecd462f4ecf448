"""Where a service reads a project's files: its registered checkout, or a mirror of its git URL."""

import asyncio
import base64
import contextlib
import fcntl
import os
import shutil
import signal
import time
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pydantic import Field, SecretStr, field_validator

from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import NotFound, Unavailable
from teamgraph_core.local.home import home, private_folder
from teamgraph_core.redaction import redact
from teamgraph_core.workspace.git import without_repository_variables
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
        _authorization(tokens)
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
        """Raises NotFound for a project with no source, and Unavailable when a first mirror cannot be made."""
        if project.path and Path(project.path).is_dir():
            return Source(Path(project.path).resolve())
        if not project.git_url:
            raise NotFound(
                f"The services cannot reach the files of {project.name}. Give the repository an origin, or have an "
                "owner run `teamgraph init` in a checkout on their machine."
            )
        folder = private_folder(self._mirrors / project.id).resolve()
        async with _locked(self._mirrors / f"{project.id}.lock"):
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
        config = _authorization(self._settings.git_tokens)
        await _git(folder, config, "init", "--quiet")
        await _git(
            folder, config, "fetch", "--quiet", "--no-tags", "--", url, f"refs/heads/{branch}" if branch else "HEAD"
        )
        await _git(folder, config, "reset", "--quiet", "--hard", "FETCH_HEAD")
        self._fetched[key] = time.monotonic()


def delete_mirrors(project_id: str) -> None:
    """Those of every service that shares this home."""
    for service in (home() / "mirrors").glob("*/"):
        shutil.rmtree(service / project_id, ignore_errors=True)


def git_environment(config: Mapping[str, str]) -> dict[str, str]:
    """This process's environment with git settings added. Unlike `-c`, this keeps them out of the process list."""
    environment = without_repository_variables()
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    for number, (key, value) in enumerate(config.items(), first):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment | {"GIT_CONFIG_COUNT": str(first + len(config)), "GIT_TERMINAL_PROMPT": "0"}


def _authorization(tokens: SecretStr) -> dict[str, str]:
    """Git settings that send each token to its own URL and nowhere else."""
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
    environment = git_environment(config) | {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git", "GIT_LFS_SKIP_SMUDGE": "1"}
    try:
        # With no terminal, ssh fails where it would ask a question.
        process = await asyncio.create_subprocess_exec(
            "git",
            *arguments,
            cwd=folder,
            env=environment,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
        )
    except FileNotFoundError as error:
        raise Unavailable("git is not installed where the service runs.") from error
    try:
        with killed_if_orphaned(process.pid):
            _, complaint = await asyncio.wait_for(process.communicate(), _GIT_TIMEOUT_S)
    except TimeoutError:
        raise Unavailable(f"git {arguments[0]} took more than {_GIT_TIMEOUT_S} s.") from None
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise Unavailable(" ".join(redact(complaint.decode(errors="replace")).split())[:400].rstrip(".") + ".")


@contextlib.asynccontextmanager
async def _locked(path: Path) -> AsyncIterator[None]:
    """Replicas may share a home. The lock ends with its holder."""
    with path.open("w") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                await asyncio.sleep(0.1)
        yield
