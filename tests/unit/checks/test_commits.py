import pytest

from teamgraph_checks.change import Change, Commit, FileChange
from teamgraph_checks.evaluation import evaluate
from tests.unit.checks.changes import gate

GENERATED = [
    "Merge branch 'main' into a-feature-with-a-long-name",
    "Merge pull request #12 from someone/a-feature-with-a-long-name",
    'Revert "feat: add a cart that has a long subject"\n\nThis reverts commit 0123456789abcdef0123456789abcdef.',
    "fixup! feat: add a cart that has a long subject",
]


def problems(check, *messages, files=()):
    commits = [Commit(f"{index}" * 40, message) for index, message in enumerate(messages)]
    return [each.problem for each in evaluate([gate({"kind": "commit"} | check)], Change("merge", files, commits))]


def test_each_message_is_judged_alone():
    check = {"require": r"\A(feat|fix): ", "forbid": "^Co-authored-by: .*bot$"}
    assert problems(check, "feat: a", "Tidy\n\nfix: b", "\ufefffix: c\r\n\r\nCo-authored-by: a bot\r\n") == [
        r"The message of commit 1111111111 does not match `\A(feat|fix): `.",
        "The message of commit 2222222222 matches `^Co-authored-by: .*bot$`.",
    ]


def test_the_words_that_git_writes_are_not_held_against_the_author():
    assert problems({"require": "^feat: ", "forbid": "^.{40,}"}, *GENERATED) == []
    assert len(problems({"require": "^feat: "}, "Merge the two carts", "Revert to the old cart")) == 2


@pytest.mark.parametrize(("forbid", "message"), [("^fixup!", GENERATED[3]), ("^Merge branch", GENERATED[0])])
def test_a_rule_can_still_forbid_such_commits(forbid, message):
    assert len(problems({"forbid": forbid}, message)) == 1


def test_a_check_with_paths_applies_when_the_change_touches_them():
    check = {"require": "Ticket: ", "paths": ["billing"]}
    assert problems(check, "Tidy", files=[FileChange("docs/a.md")]) == []
    assert len(problems(check, "Tidy", files=[FileChange("billing/a.py", "deleted")])) == 1
