"""Replaying merged changes under a rule."""

import json

import pytest

from teamgraph_checks.backtest import backtest, summary
from teamgraph_contracts.operations.enforcement import EnforcedRule
from teamgraph_core.errors import Invalid
from tests.support.repositories import MIGRATIONS, NO_PRINT, Repo


def rule(*checks, **fields):
    return EnforcedRule(id="r", title="A rule", gate=False, checks=checks, **fields)


def subjects(result):
    return [change.subject for change in result.blocked]


PRINT = rule({"kind": "line", "forbid": r"print\("}, paths=["src"])


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop", {"src/first.py": "print(0)\n"})
    repo.git("switch", "-qc", "work")
    repo.commit({"app/models.py": "a\n", "src/a.py": "print('for a while')\n"}, "wip")
    repo.commit({"app/migrations/1.py": "a\n", "src/a.py": "pass\n"}, "Add the migration")
    repo.git("switch", "-q", "main")
    repo.commit({"src/b.py": "\nprint(1)\n"}, "Print")
    repo.git("merge", "-q", "work", "-m", "Merge the model")
    repo.commit({"app/models.py": "b\n"}, "Forget the migration")
    return repo


def test_a_merge_is_one_change_with_its_commits_messages(repo):
    together = rule({"kind": "together", "needs": "app/migrations"}, paths=["app/models.py"])
    printed = backtest(repo.root, PRINT)

    assert (subjects(printed), printed.blocked[0].places) == (["Print", "Start"], ["src/b.py:2"])
    assert summary(printed) == "It would have blocked 2 of the last 4 changes on main."
    assert subjects(backtest(repo.root, together)) == ["Forget the migration"]
    assert subjects(backtest(repo.root, rule({"kind": "commit", "forbid": "^(wip|Merge)"}))) == ["Merge the model"]


def test_a_misspelt_glob_is_named_and_not_taken_for_a_clean_record(repo):
    wrong_paths = summary(backtest(repo.root, rule(*PRINT.checks, paths=["source/**", "!source/gen"])))
    wrong_needs = backtest(repo.root, rule({"kind": "together", "needs": "db/migrations"}, paths=["app/models.py"]))
    not_replayed = backtest(repo.root, rule({"kind": "run", "command": "test", "paths": ["*.py", "*.ts"]}))

    assert "None of them touched its files" in wrong_paths and "No file there matches `source/**`." in wrong_paths
    assert (wrong_needs.unmatched_globs, wrong_needs.untouched) == (["db/migrations"], False)
    assert (not_replayed.unmatched_globs, not_replayed.untouched) == (["*.ts"], False)
    assert backtest(repo.root, PRINT, last=1).untouched


def test_the_tracked_branch_is_replayed_whatever_is_checked_out(repo):
    repo.git("switch", "-q", "work")

    assert subjects(backtest(repo.root, PRINT, last=3)) == ["Print"]
    assert subjects(backtest(repo.root, PRINT, branch="work")) == ["wip", "Start"]


def test_a_waived_finding_would_not_have_blocked(repo):
    waived = rule(*PRINT.checks, waivers=[{"paths": ["src/b.py"]}])

    assert subjects(backtest(repo.root, waived)) == ["Start"]


def test_a_rule_without_a_check_would_have_held_up_all_that_it_covers(repo):
    assert subjects(backtest(repo.root, rule(paths=["app"]))) == ["Forget the migration", "Merge the model"]


def test_kinds_that_history_cannot_answer_are_named(repo):
    others = (
        {"kind": "run", "command": "test"},
        {"kind": "command", "forbid": "pip"},
        {"kind": "ask", "question": "?"},
    )
    alone, mixed = backtest(repo.root, rule(*others)), backtest(repo.root, rule(*others, *PRINT.checks))

    assert (alone.replayed, alone.not_replayed) == (0, ["command", "run", "ask"])
    assert (subjects(mixed), "Its `run` check is not replayed" in summary(mixed)) == (["Print", "Start"], True)


def test_the_end_of_a_shallow_clone_is_not_blamed_for_every_file(repo, tmp_path):
    result = backtest(repo.clone(tmp_path / "shallow", "--depth=2").root, PRINT)

    assert (result.replayed, result.blocked, result.shallow) == (1, [], True)


def test_a_bare_clone_and_an_empty_repository_are_ordinary(repo, tmp_path):
    repo.git("init", "-q", tmp_path / "empty")

    assert subjects(backtest(repo.clone(tmp_path / "bare", "--bare").root, PRINT)) == ["Print", "Start"]
    assert summary(backtest(tmp_path / "empty", PRINT)) == "No change on HEAD was replayed."


def test_it_says_when_the_time_ran_out(repo):
    result = backtest(repo.root, PRINT, timeout_s=0)

    assert (result.replayed, result.timed_out, "time ran out" in summary(result)) == (0, True, True)


def test_the_command_replays_a_rule_that_is_only_in_the_file(repo):
    repo.write({"teamgraph.toml": NO_PRINT + MIGRATIONS})

    heading, change, place, _, last = repo.cli("rules", "test", "migrations").stdout.splitlines()
    assert (heading, place) == ('"A model change needs a migration" (migrations)', "  app/models.py")
    assert change.endswith("Forget the migration") and "1 of the last 4" in last
    result = json.loads(repo.cli("rules", "test", "no-print", "--json", "--last", "3").stdout)
    assert (result["replayed"], result["blocked"][0]["places"]) == (3, ["src/b.py:2"])


def test_the_command_names_the_place_of_a_bad_pattern(repo):
    repo.write({"teamgraph.toml": NO_PRINT.replace(r"\(", "(")})

    with pytest.raises(Invalid, match=r"rules\.no-print\.checks\.0\.forbid"):
        repo.cli("rules", "test", "no-print")
