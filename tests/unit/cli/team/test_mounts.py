"""A sandbox starts although what was listed for it has changed meanwhile."""

import sys

import pytest

from teamgraph_cli.team.isolation import read_only_mounts, require_bubblewrap, trial_problem
from teamgraph_cli.team.private_home import home_mounts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")


@pytest.mark.parametrize("name", ["notes.txt~", ".codex/auth.json"])
def test_a_file_that_vanishes_from_the_home_folder_does_not_stop_a_sandbox(name, tmp_path, monkeypatch):
    file = tmp_path / "home" / name
    file.parent.mkdir(parents=True)
    file.touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for_agent, for_commands = home_mounts(tmp_path / "private", "codex"), read_only_mounts([file])
    assert str(file) in for_agent

    file.unlink()

    assert [trial_problem(require_bubblewrap(), *options) for options in (for_agent, for_commands)] == ["", ""]
