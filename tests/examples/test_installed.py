"""The product as people install it, away from this checkout. It borrows the dependencies that are here already."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.local_stack import LocalHome

CHECKOUT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder, requirement):
    """Returns the new environment's folder of programs."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    # Paths alone, so that the editable install among the borrowed packages stays out.
    borrowed = [path for path in sys.path if path.endswith("site-packages")]
    (packages / "borrowed.pth").write_text("\n".join(borrowed))
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(folder / "bin/python", "-m", "pip", "install", *offline, requirement, cwd=folder)
    where = run(folder / "bin/python", "-c", "import teamgraph_memory; print(teamgraph_memory.__file__)", cwd=folder)
    assert Path(where.strip()).is_relative_to(packages)
    return folder / "bin"


def installed_files(programs):
    (packages,) = programs.parent.glob("lib/python*/site-packages")
    files = (file for file in packages.glob("teamgraph_*/**/*") if file.is_file() and file.suffix != ".pyc")
    return {file.relative_to(packages): file.read_bytes() for file in files}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of what a commit would hold now."""
    copy = tmp_path_factory.mktemp("installed") / "teamgraph"
    for name in run("git", "ls-files", "-coz", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Release"]):
        run("git", *arguments, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def from_wheel(repository):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", repository.parent / "dist", repository)
    (wheel,) = repository.parent.glob("dist/*.whl")
    return install(repository.parent / "from-wheel", wheel)


def test_the_wheel_runs_the_main_job(from_wheel, tmp_path):
    with LocalHome(tmp_path, TEAMGRAPH_EMBEDDER="none") as home:
        shown = run(from_wheel / "python", CHECKOUT / "examples/first_run.py", home.root, env=home.environment())
        assert "checkout_total is in cart.py." in shown and "cart.py:1" in shown
        assert f"{from_wheel}/teamgraph init" in shown and f"{from_wheel}/teamgraph down" in shown
        assert run("git", "status", "--porcelain", cwd=home.root) == ""
        assert home.processes()["memory"].cmdline()[0].startswith(str(from_wheel))


def test_the_git_url_installs_the_same_and_init_is_all_that_it_takes(repository, from_wheel, tmp_path):
    programs = install(tmp_path / "from-git", f"git+{repository.as_uri()}")
    assert installed_files(programs) == installed_files(from_wheel)
    with LocalHome(tmp_path, TEAMGRAPH_EMBEDDER="none", PATH=os.defpath) as home:
        here = {"cwd": home.root, "env": home.environment()}
        assert "Starting the local stack" in run(programs / "teamgraph", "init", "--client=claude", **here)
        assert "its prompt hook answers" in run(programs / "teamgraph", "doctor", **here)
        assert "cart.py" in run(programs / "teamgraph", "search", "checkout_total", **here)
