import subprocess

from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.verification import Verification


def test_a_repository_without_commits_is_checked_again_only_after_its_first(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path / "home"))
    subprocess.run(["git", "init", "-q", tmp_path / "new"], check=True)
    checkout = find_checkout(tmp_path / "new")

    Verification(checkout).confirm("shop", "http://127.0.0.1:1", commit="")
    assert Verification(checkout).is_current("shop")

    subprocess.run(["git", "commit", "-qm", "First", "--allow-empty"], cwd=checkout.folder, check=True)
    assert not Verification(checkout).is_current("shop")
