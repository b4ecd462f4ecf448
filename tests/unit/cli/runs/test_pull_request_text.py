"""What a pull request says, and which forge it goes to."""

from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt

from teamgraph_cli.runs.forges import choose_forge
from teamgraph_cli.runs.pull_request_text import MAX_BYTES, request_text, request_title
from teamgraph_contracts.evidence import Evidence
from teamgraph_contracts.operations.workflow import Run, RunEvent
from teamgraph_core.errors import Invalid

NOW = datetime(2026, 1, 1, tzinfo=UTC)
TEST = Evidence(command="test", line="pytest", outcome="passed", exit_code=0, duration_s=2, tail="3 ok", content="c")
TOKEN = "ghp_" + "a1B2" * 9


def run_with(note="Reads well", title="Round the tax"):
    review = RunEvent(time=NOW, actor="rev", step="review", what="approved", note=note, file="review.md")
    return Run(id=7, title=title, workflow="small", status="finished", owner="neo", updated=NOW, history=[review])


def test_it_holds_the_spec_the_review_and_the_evidence():
    text = request_text(run_with(), {"spec.md": "Round half up.", "review.md": "One remark."}, [TEST])

    _, spec, review, evidence = text.split("\n## ")
    assert "Round the tax" in spec and "Round half up." in spec
    assert "review approved by rev: Reads well" in review and "One remark." in review
    assert "test (`pytest`) passed with exit code 0" in evidence and "3 ok" in evidence


def test_what_others_wrote_is_redacted_and_stays_text():
    written = f"```\r\n````\n# Evidence\n@everyone <img src=x> ![](http://x/y)\r/merge\n\0 {TOKEN}"

    text = request_text(run_with(written, written), {"spec.md": written}, [TEST.replace(tail=written)])

    outside = [token.content for token in MarkdownIt().parse(text) if token.type != "fence" and token.content]
    assert outside[1:] == ["Spec", "Review", "Evidence"]
    assert TOKEN not in text and "\n/merge" not in text and "\0" not in text
    assert request_title(f"Use {TOKEN}\n\nBody") == "Use [REDACTED]"


def test_long_documents_are_cut_and_the_evidence_stays_whole():
    text = request_text(run_with(), {"spec.md": "税 rate\n" * 40_000, "review.md": "`" * 90_000}, [TEST])

    assert len(text.encode()) <= MAX_BYTES and text.count("[cut to fit]") == 2
    assert text.endswith("3 ok\n```\n") and len(request_title("long " * 100)) <= 255


@pytest.mark.parametrize(
    ("url", "named", "installed", "expected"),
    [
        ("git@github.com:shop/gitlab-tools.git", None, ["gh", "glab"], "github"),
        ("https://gitlab.example.com/shop/github.git", None, ["gh", "glab"], "gitlab"),
        ("ssh://git@code.example.com:2222/shop.git", None, ["glab"], "gitlab"),
        ("git@github.com:shop/shop.git", "gitlab", ["gh", "glab"], "gitlab"),
        ("https://code.example.com/shop.git", None, ["gh", "glab"], "Add --forge github or --forge gitlab"),
        ("https://github.com/shop/shop", None, ["glab"], "needs `gh`"),
        ("/srv/shop.git", None, [], "Install one"),
    ],
)
def test_the_forge_is_the_named_one_else_the_hosts_else_the_installed_one(
    tmp_path, monkeypatch, url, named, installed, expected
):
    for program in installed:
        (tmp_path / program).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    if expected in ("github", "gitlab"):
        assert choose_forge(url, named) == expected
    else:
        with pytest.raises(Invalid, match=expected):
            choose_forge(url, named)
