"""Finds nats-server, and installs its official release when the machine has none."""

import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from teamgraph_core.errors import Unavailable
from teamgraph_core.local.locks import locked
from teamgraph_runtime.settings import Settings, cache_folder

VERSION = "v2.15.3"
_PROGRAM = "nats-server"
_MODULE = "github.com/nats-io/nats-server/v2"
_SYSTEM_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/usr/local/bin", "/opt/homebrew/bin")
_ARCHITECTURES = {"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64"}
_INSTALL_TIMEOUT_S = 900


class NatsServerSettings(Settings):
    nats_server: str | None = None
    """The nats-server program. Unset, it is the system's, or else one installed into the cache."""
    nats_releases: str = "https://github.com/nats-io/nats-server/releases/download"
    """Where nats-server's official releases are downloaded from."""


def find_nats_server() -> Path | None:
    """Return the program to run, if there is one. Raises Unavailable if the setting names something else."""
    if named := NatsServerSettings.load().nats_server:
        if found := shutil.which(Path(named).expanduser()):
            return Path(found).absolute()
        raise Unavailable(f"TEAMGRAPH_NATS_SERVER names {named!r}, which is not a program: correct or unset it.")
    found = shutil.which(_PROGRAM, path=os.pathsep.join([str(_cached().parent), *os.get_exec_path(), *_SYSTEM_FOLDERS]))
    return Path(found).absolute() if found else None


def install_nats_server(say: Callable[[str], object]) -> Path:
    """Put the pinned version into the cache, once. Raises Unavailable with one line on how to install it."""
    target, failures = _cached(), []
    with locked(target.parent / "install.lock", _INSTALL_TIMEOUT_S):
        if target.exists():
            return target
        say(f"Installing nats-server {VERSION} into {target.parent}, once.")
        for obtain in (_build, _download) if shutil.which("go") else (_download,):
            with tempfile.TemporaryDirectory(dir=target.parent) as folder:
                try:
                    return obtain(Path(folder)).replace(target)
                except Unavailable as error:
                    failures.append(error.message)
    raise Unavailable(
        f"nats-server could not be installed ({'; '.join(failures)}): run `apt install nats-server` or "
        "`brew install nats-server`, or set TEAMGRAPH_NATS_SERVER to the program."
    )


def _cached() -> Path:
    return cache_folder() / f"{_PROGRAM}-{VERSION}" / _PROGRAM


def _build(folder: Path) -> Path:
    try:
        subprocess.run(
            ["go", "install", f"{_MODULE}@{VERSION}"],
            cwd=folder,
            env={**os.environ, "GOBIN": str(folder), "CGO_ENABLED": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_INSTALL_TIMEOUT_S,
            check=True,
        )
    except subprocess.CalledProcessError as error:
        raise Unavailable("go install: " + error.stderr.strip().rpartition("\n")[2].strip()[:200]) from error
    except subprocess.TimeoutExpired as error:
        raise Unavailable("go install did not finish") from error
    return folder / _PROGRAM


def _download(folder: Path) -> Path:
    machine = platform.machine().lower()
    release = f"{_PROGRAM}-{VERSION}-{sys.platform}-{_ARCHITECTURES.get(machine, machine)}"
    listed = [line.split() for line in _fetch("SHA256SUMS").decode(errors="replace").splitlines()]
    archive = _fetch(f"{release}.tar.gz")
    if [hashlib.sha256(archive).hexdigest(), f"{release}.tar.gz"] not in listed:
        raise Unavailable(f"{release}.tar.gz does not match its published checksum")
    program = folder / _PROGRAM
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        member = f"{release}/{_PROGRAM}"
        content = tar.extractfile(member) if member in tar.getnames() else None
        if content is None:
            raise Unavailable(f"{release}.tar.gz holds no {_PROGRAM}")
        program.write_bytes(content.read())
    program.chmod(0o755)
    return program


def _fetch(name: str) -> bytes:
    import httpx  # Imported late, because every start looks for the program and only one downloads it.

    url = f"{NatsServerSettings.load().nats_releases.rstrip('/')}/{VERSION}/{name}"
    try:
        response = httpx.get(url, follow_redirects=True, timeout=30)
    except httpx.HTTPError as error:
        raise Unavailable(f"downloading {name}: {error}") from error
    if response.is_error:
        raise Unavailable(f"downloading {name}: HTTP {response.status_code}")
    return response.content
