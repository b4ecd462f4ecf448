"""Installs the released commits, each with its own pinned dependencies: `python -m tests.formats.releases`."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import venv
from pathlib import Path

from teamgraph_core.local.locks import locked
from teamgraph_runtime.settings import cache_folder

CHECKOUT = Path(__file__).parents[2]
RELEASED = [
    line for line in Path(__file__).with_name("released.txt").read_text().splitlines() if not line.startswith("#")
]

# Read at import, before any fixture replaces HOME: the installers' settings and caches are under the real one.
_ENVIRONMENT = dict(os.environ)


def install(commit):
    """Return the folder of the release's programs. It is installed into the download cache, once."""
    folder = cache_folder() / "releases" / commit
    with locked(f"{folder}.lock", wait_s=600):
        if not (folder / "installed").exists():
            with tempfile.TemporaryDirectory() as source:
                _export(commit, source)
                _install(source, folder)
            (folder / "installed").touch()
    return folder / "bin"


def _export(commit, folder):
    if _git("rev-parse", "--is-shallow-repository").strip() == b"true":
        _git("fetch", "--quiet", "--unshallow")
    with tarfile.open(fileobj=io.BytesIO(_git("archive", commit))) as archive:
        archive.extractall(folder, filter="data")


def _install(source, folder):
    venv.create(folder, clear=True, symlinks=True)
    python, pins = folder / "bin" / "python", ["--constraint", f"{source}/constraints.txt"]
    # uv is much the faster, but only pip reads the mirror and certificates in pip's own configuration.
    with_uv = [Path(sys.executable).with_name("uv"), "pip", "install", "--compile-bytecode", "--python", python]
    with_pip = [sys.executable, "-m", "pip", "--python", python, "install"]
    if not with_uv[0].exists() or subprocess.run([*with_uv, "--quiet", *pins, source], env=_ENVIRONMENT).returncode:
        subprocess.run([*with_pip, "--quiet", *pins, source], env=_ENVIRONMENT, check=True)


def _git(*arguments):
    return subprocess.run(
        ["git", *arguments], cwd=CHECKOUT, env=_ENVIRONMENT, check=True, stdout=subprocess.PIPE
    ).stdout


if __name__ == "__main__":
    for released in RELEASED:
        install(released)
