import os
import py_compile
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from teamgraph_cli.runs.build_products import discard_stale

AN_HOUR = timedelta(hours=1)


@pytest.fixture
def root(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    return (tmp_path / "shop").resolve()


def rate(root, variables):
    command = [sys.executable, "-c", "import tax; print(tax.RATE)"]
    return subprocess.check_output(command, cwd=root, env=os.environ | variables, text=True).strip()


@pytest.mark.parametrize("ignored", ["__pycache__\n", ""])
def test_bytecode_of_an_edit_in_the_same_second_is_not_used(root, ignored):
    (root / ".gitignore").write_text(ignored)
    (source := root / "tax.py").write_text("RATE = 1\n")
    written = source.stat().st_mtime_ns
    bytecode = root / py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    source.write_text("RATE = 2\n")
    os.utime(source, ns=(written, written))
    assert rate(root, {}) == "1"
    assert rate(root, discard_stale(root, None)) == "2"
    assert bytecode.exists() == (not ignored)


def test_a_file_that_was_restored_with_its_old_time_is_newer_than_what_was_built(root):
    (source := root / "tax.c").write_text("")
    os.utime(source, (0, 0))
    discard_stale(root, datetime.now(UTC) + AN_HOUR)
    assert source.stat().st_mtime == 0
    discard_stale(root, datetime.now(UTC) - AN_HOUR)
    assert source.stat().st_mtime > (datetime.now(UTC) - AN_HOUR).timestamp()


def test_nothing_behind_a_link_is_deleted(root, tmp_path):
    (kept := tmp_path / "kept.pyc").write_text("")
    (root / "tax.py").write_text("")
    (root / "__pycache__").symlink_to(tmp_path)
    discard_stale(root, None)
    assert kept.exists()
