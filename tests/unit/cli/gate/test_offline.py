"""`teamgraph gate --offline`: the base's rules and commands, and each format of the verdict."""

import json
import re

import pytest

from tests.support.repositories import NO_PRINT, Repo


def running(line, *, level="ci-gate", timeout_s=600):
    return f"""
        [project]
        command_timeout_s = {timeout_s}
        [commands]
        test = {json.dumps(line)}
        [rules.tests]
        title = "Tests pass"
        level = "{level}"
        paths = ["src"]
        checks = [{{ kind = "run", command = "test" }}]
    """


@pytest.fixture
def branch(tmp_path):
    def start(policy):
        repo = Repo(tmp_path / "shop", {"teamgraph.toml": policy} if policy else {})
        repo.git("switch", "-qc", "work")
        return repo

    return start


def gate(repo, *arguments, **options):
    return repo.cli("gate", "--offline", *arguments, **options)


@pytest.mark.parametrize(
    "weakened",
    ["", None, "not toml [", NO_PRINT.replace("ci-gate", "should"), f'[project]\nid = "other"\n{NO_PRINT}'],
    ids=["emptied", "deleted", "broken", "lowered", "another id"],
)
def test_a_branch_cannot_weaken_its_own_gate(branch, weakened):
    repo = branch(NO_PRINT)
    repo.commit({"teamgraph.toml": weakened, "src/a.py": "print(1)\n"})

    assert gate(repo, status=1).stdout.startswith('src/a.py:1: error: "Log, do not print" (no-print).')


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (None, "deletes teamgraph.toml"),
        ("not toml [", "cannot be read as TOML"),
        (NO_PRINT.replace(r"\(", "("), "rules.no-print.checks.0.forbid"),
    ],
)
def test_a_branch_that_would_disable_every_later_gate_does_not_pass(branch, policy, cause):
    repo = branch(NO_PRINT)
    repo.commit({"teamgraph.toml": policy})

    assert cause in gate(repo, status=2).stdout
    assert cause in json.loads(gate(repo, "--json", status=2).stdout)["error"]["message"]


def test_a_base_with_a_bad_pattern_is_an_error_that_names_its_place(branch):
    repo = branch(NO_PRINT.replace(r"\(", "("))

    assert "teamgraph.toml of main: rules.no-print.checks.0.forbid" in gate(repo, status=2).stderr


def test_the_change_that_brings_the_first_rules_passes_and_is_told_why(branch):
    repo = branch(None)
    repo.commit({"teamgraph.toml": NO_PRINT, "src/a.py": "print(1)\n"})

    assert gate(repo).stdout.splitlines() == [
        "main has no `[rules]` in teamgraph.toml, so no rule was checked.",
        "This change edits rules.no-print in teamgraph.toml. It was checked by what main has.",
        "Passed: 2 paths changed since main.",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_reads_a_policy_saved_on_windows_and_leaves_the_home_alone(branch, tmp_path, encoding):
    repo = branch(NO_PRINT.replace("\n", "\r\n").encode(encoding))
    repo.commit({"src/a.py": "print(1)\n"})

    assert repo.places(TEAMGRAPH_HOME=str(tmp_path / "home")) == ["src/a.py:1"]
    assert not (tmp_path / "home").exists()


def test_the_printed_waiver_works_once_the_base_has_it(branch):
    repo = branch(NO_PRINT)
    repo.commit({"src/a.py": "print(1)\n"})
    id = re.search(r'add "(\w+)" to `waived` under \[rules.no-print\]', gate(repo, status=1).stdout)[1]
    repo.commit({"teamgraph.toml": f'{NO_PRINT}waived = ["{id}"]\n'})
    assert "edits rules.no-print" in gate(repo, status=1).stdout

    repo.git("switch", "-q", "main")
    repo.commit({"teamgraph.toml": f'{NO_PRINT}waived = ["{id}"]\n'})
    repo.git("switch", "-q", "work")
    assert "1 finding waived" in gate(repo).stdout


def test_a_finding_has_the_same_id_in_every_clone(branch, tmp_path):
    repo = branch(NO_PRINT)
    repo.commit({"src/a.py": "print(1)\n"})
    fork = repo.clone(tmp_path / "fork")
    fork.git("remote", "set-url", "origin", "git@example.com:somebody/shop.git")

    first, second = (gate(each, "--base", "HEAD~1", status=1).stdout for each in (repo, fork))
    assert first == second


def test_a_trailer_names_a_rule_by_its_key(branch):
    repo = branch('[rules.empty-state]\ntitle = "Lists have an empty state"\nlevel = "ci-gate"\n')
    repo.commit({"ui/list.js": "x\n"})
    assert "`Addresses: empty-state <reason>`" in gate(repo, status=1).stdout

    repo.commit({}, "Explain\n\nAddresses: empty-state the orders page shows a hint")
    assert "the orders page shows a hint" in gate(repo).stdout


def test_a_command_is_the_bases_and_runs_once_and_only_for_its_paths(branch, tmp_path):
    twice = '[rules.again]\ntitle = "Again"\npaths = ["src"]\nchecks = [{ kind = "run", command = "test" }]\n'
    repo = branch(running("echo base >> ../log") + twice)
    repo.commit({"teamgraph.toml": running("echo branch >> ../log") + twice})
    assert "edits commands.test" in gate(repo).stdout
    assert not (tmp_path / "log").exists()

    repo.commit({"src/a.py": "", "src/b.py": ""})
    gate(repo)
    assert (tmp_path / "log").read_text() == "base\n"


def test_a_failed_command_blocks_with_the_end_of_its_output_in_every_format(branch):
    repo = branch(running("echo ::set-output; echo 2 failed >&2; exit 3"))
    repo.commit({"src/a.py": ""})

    first, *output = gate(repo, status=1).stdout.splitlines()[:3]
    assert first.startswith('error: "Tests pass" (tests). The command `test` exited with 3.')
    assert output == ["    ::set-output", "    2 failed"]
    annotation = gate(repo, "--format", "github", status=1).stdout.splitlines()[0]
    assert annotation.startswith("::error title=Tests pass::") and annotation.endswith("%0A::set-output%0A2 failed")
    (run,) = json.loads(gate(repo, "--format", "sarif", status=1).stdout)["runs"]
    assert run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": "teamgraph.toml"}
    (finding,) = json.loads(gate(repo, "--json", status=1).stdout)["findings"]
    assert (finding["kind"], finding["check"], finding["path"]) == ("failed", "run", "")


def test_a_gate_that_could_not_be_checked_is_exit_2_unless_another_blocks(branch):
    repo = branch(running("./absent-program") + NO_PRINT)
    repo.commit({"src/a.py": ""})
    printed = gate(repo, status=2).stdout
    assert "could not start" in printed and "false alarm" not in printed
    assert printed.endswith("Could not check 1 gate: 1 path changed since main.\n")
    (run,) = json.loads(gate(repo, "--format", "sarif", "--warn-only", status=2).stdout)["runs"]
    assert run["invocations"][0]["executionSuccessful"] is False

    repo.commit({"src/a.py": "print(1)\n"})
    assert "Blocked by 1 gate, and could not check 1 gate" in gate(repo, status=1).stdout


def test_a_rule_that_is_no_gate_only_warns_of_what_it_could_not_check(branch):
    repo = branch(running("./absent-program", level="must"))
    repo.commit({"src/a.py": ""})

    assert gate(repo).stdout.startswith("warning: ")


def test_a_budget_limits_the_commands_of_a_draft(branch):
    repo = branch(running("sleep 600"))
    repo.write({"src/a.py": ""})

    verdict = json.loads(gate(repo, "--uncommitted", "--json", "--run-budget", "0.05", status=2).stdout)
    assert (verdict["blocked"], [each["kind"] for each in verdict["findings"]]) == (False, ["unchecked"])
    assert "`run` checks were left out" in gate(repo, "--uncommitted", "--run-budget", "0").stdout


def test_a_merged_pattern_that_looks_like_a_secret_still_gates_but_none_can_be_added(branch):
    key = "ghp_" + "Zx81Qw72Er63Ty54Ui45Op36As27Df18Gh09"
    leaked = f'[rules.leaked]\ntitle = "Not the leaked key"\nlevel = "ci-gate"\nforbid = "{key}"\n'
    repo = branch(leaked)
    repo.commit({"a.py": f"KEY = '{key}'\n"})
    assert repo.places() == ["a.py:1"]

    repo.commit({"a.py": None, "teamgraph.toml": leaked + leaked.replace("leaked", "again")})
    assert "rules.again.forbid: holds what looks like a secret" in gate(repo, status=2).output
