"""What of a change is sent for a model to read."""

from teamgraph_checks.diffs import parse_diff
from teamgraph_checks.git.changes import compare
from teamgraph_checks.git.repository import Repository
from teamgraph_cli.gate import ask_diff
from teamgraph_contracts.operations.enforcement import EnforcedRule
from tests.support.repositories import Repo


def test_only_files_under_a_question_are_sent_and_the_largest_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(ask_diff, "MAX_DIFF_CHARS", 1000)
    repo = Repo(tmp_path, {"drafts/list.js": "moved in\n", "ui/wide.js": "old\r\n".encode("utf-16")})
    repo.commit(
        {
            "drafts/list.js": None,
            "ui/list.js": "moved in\n",
            "ui/wide.js": "old\r\nnew\r\n".encode("utf-16"),
            'ui/größe\t"b".js': "odd",
            "ui/large.js": "x\n" * 1000,
            "server.py": "private\n",
        }
    )
    asking = EnforcedRule(id="a", title="A", gate=True, paths=["ui"], checks=[{"kind": "ask", "question": "Is it?"}])
    matching = EnforcedRule(id="m", title="M", gate=True, forbid="private")

    with Repository(tmp_path) as repository:
        change = compare(repository, "HEAD^", "HEAD", "merge", lambda _: True).change
        diff, unread = ask_diff.diff_for_model([asking, matching], change)

    assert unread == ["ui/large.js"]
    assert {file.path: list(file.added) for file in parse_diff(diff)} == {
        "ui/list.js": [(1, "moved in")],
        "ui/wide.js": [(2, "new")],
        'ui/größe\t"b".js': [(1, "odd")],
    }
