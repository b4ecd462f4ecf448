import shutil
import subprocess
import venv

import pytest

from tests.support.worktrees import Jobs


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_files_that_are_both_named_and_ignored_are_copied(repo, encoding):
    patterns = ".env\r\n# a comment\r\n*.txt\r\n!build/no.txt\r\n"
    files = {".env": "A=1", "src/.env": "B=2", "build/é.txt": "", "build/no.txt": "", "build/x.o": "", "mine.txt": ""}
    repo.write(files | {".worktreeinclude": patterns.encode(encoding)})
    (repo.root / ".env").chmod(0o600)

    jobs = Jobs(repo).prepared()

    copy = jobs.worktree.root
    assert [name for name in files if (copy / name).exists()] == [".env", "src/.env", "build/é.txt"]
    assert (copy / ".env").stat().st_mode & 0o777 == 0o600
    assert not (copy / ".env").samefile(repo.root / ".env")


def test_a_secret_that_only_the_checkout_ignores_is_not_committed(repo):
    repo.write({".gitignore": "keys.json\n", ".worktreeinclude": "keys.json\n", "keys.json": "{}"})

    jobs = Jobs(repo).prepared({"src/tax.py": ""})
    jobs.approve().commit()

    assert (jobs.worktree.root / "keys.json").exists()
    assert jobs.on_branch() == ["A src/tax.py"]


def test_no_link_leads_back_to_the_checkout(repo, tmp_path):
    shim = f'#!/bin/sh\nNODE_PATH="{repo.root}/node_modules:{repo.root}-other"\n'
    repo.write({".worktreeinclude": "node_modules\n.env\n", "node_modules/.bin/tsc": shim, "build/env": "A=1"})
    repo.write({"node_modules/.pnpm/pad/index.js": "", "../store/linked/index.js": ""})
    links = {"pad": ".pnpm/pad", "own": repo.root / "src", "linked": "../../store/linked"}
    for name, target in links.items():
        (repo.root / "node_modules" / name).symlink_to(target)
    (repo.root / ".env").symlink_to("build/env")

    copy = Jobs(repo).prepared().worktree.root

    targets = [(copy / "node_modules" / name).resolve() for name in links]
    assert targets == [copy / "node_modules/.pnpm/pad", copy / "src", tmp_path.resolve() / "store/linked"]
    assert f'"{copy}/node_modules:{repo.root}-other"' in (copy / "node_modules/.bin/tsc").read_text()
    assert ((copy / ".env").is_symlink(), (copy / ".env").read_text()) == (False, "A=1")


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_copied_virtual_environment_runs_the_worktrees_code(repo, is_linked):
    environment = repo.root.parent / "environments" / "shop" if is_linked else repo.root / ".venv"
    venv.create(environment, symlinks=True)
    if is_linked:
        (repo.root / ".venv").symlink_to(environment)
    (next(environment.glob("lib/*/site-packages")) / "shop.pth").write_text(f"{repo.root}/src\n")
    script = environment / "bin" / "where"
    script.write_text(f"#!{environment}/bin/python\nimport cart, sys\nprint(sys.prefix, cart.__file__)\n")
    script.chmod(0o755)
    repo.write({".worktreeinclude": ".venv\n"})

    copy = Jobs(repo).prepared().worktree.root

    printed = subprocess.check_output(["sh", "-c", ". .venv/bin/activate && where"], cwd=copy, text=True)
    assert printed.split() == [f"{copy}/.venv", f"{copy}/src/cart.py"]


def test_a_file_that_a_build_deletes_meanwhile_is_passed_over(repo, monkeypatch):
    repo.write({".worktreeinclude": "build\n", "build/gone.o": "", "build/kept.o": ""})
    copy = shutil.copy2

    def copy_during_a_build(original, target):
        (repo.root / "build/gone.o").unlink(missing_ok=True)
        return copy(original, target)

    monkeypatch.setattr(shutil, "copy2", copy_during_a_build)

    assert [file.name for file in (Jobs(repo).prepared().worktree.root / "build").iterdir()] == ["kept.o"]


def test_nothing_is_written_through_a_link_that_leaves_the_worktree(repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (repo.root / "build").symlink_to(outside)
    repo.commit({})
    (repo.root / "build").unlink()
    repo.write({".worktreeinclude": "build\n", "build/out.o": ""})

    Jobs(repo).prepared()

    assert list(outside.iterdir()) == []
