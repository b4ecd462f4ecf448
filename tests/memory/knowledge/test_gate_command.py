import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.deployment import free_port
from tests.support.knowledge import rule

EXAMPLES = Path(__file__).parents[3] / "examples" / "gate"


@pytest.fixture
def gate(dev):
    return rule(dev, "Log, do not print: 100%", times=3, forbid=r"^ {0,8}print\(.*\)$", paths=["src"])


def example(name):
    return yaml.safe_load((EXAMPLES / name).read_text())


def test_renames_binaries_encodings_and_odd_paths_are_ordinary(project, gate):
    old = "".join(f"print({n})\n" for n in range(20))
    project.commit({"src/old.py": old, "src/dos.py": old, "src/link": "x", "src/gone.py": old * 9, "lock": ""})
    project.git("switch", "-qc", "work")
    project.git("mv", "src/old.py", "src/new.py")
    project.write({"src/link": None})
    (project.root / "src/link").symlink_to("new.py")
    settings = {"color.ui": "always", "diff.noprefix": "true", "diff.external": "false", "core.quotePath": "false"}
    for setting, value in settings.items():
        project.git("config", setting, value)
    project.commit(
        {
            "src/new.py": old + "print('moved')\n",
            "src/dos.py": old.replace("\n", "\r\n") + "print('crlf')\r\n",
            "src/gone.py": None,
            "src/logo.png": b"\x89PNG\0\0\nprint(1)\n",
            "src/größe b/文.py": "\ufeffprint('bom')",
            "src/latín.py": "# é\rx\nprint('é')\n".encode("cp1252"),
            "src/wide.py": "x = 1\r\nprint('utf-16')\r\n".encode("utf-16"),
            "src/hidden.py": "print('marked binary')\n",
            ".gitattributes": "src/hidden.py binary\n",
            "lock": "a long line of a lock file\n" * 130_000,
        }
    )
    verdict = json.loads(project.cli("gate", "--json", cwd=project.root / "src", status=1).stdout)
    assert {each["path"]: each["line"] for each in verdict["findings"]} == {
        "src/new.py": 21,
        "src/dos.py": 21,
        "src/größe b/文.py": 1,
        "src/latín.py": 2,
        "src/wide.py": 2,
        "src/hidden.py": 1,
    }
    assert (len(verdict["findings"]), verdict["unread"]) == (6, ["lock"])


def test_the_github_example_works_in_a_shallow_clone_of_one_branch(project, dev, gate, tmp_path):
    unchecked = rule(dev, "Screens have an empty state", times=3)
    project.git("switch", "-qc", "work")
    project.commit({"src/a,b.py": "print(1)\n"})
    project.commit({"src/c.py": "pass\n"})
    project.git("switch", "-q", "main")
    project.commit({"src/later.py": "print('not of this change')\n"})
    clone, event = tmp_path / "clone", tmp_path / "event.json"
    project.git("clone", "-q", "--depth=1", "--branch=work", project.root.as_uri(), str(clone))
    event.write_text(json.dumps({"pull_request": {"body": f"Addresses: {unchecked} no screen changes"}}))
    _, *arguments = shlex.split(example("github.yml")["jobs"]["gate"]["steps"][-1]["run"])
    job = {"GITHUB_BASE_REF": "main", "GITHUB_HEAD_REF": "work", "GITHUB_EVENT_PATH": str(event)}
    first, *others = project.cli(*arguments, cwd=clone, status=1, **job).stdout.splitlines()
    assert first.startswith("::error file=src/a%2Cb.py,line=1,title=Log%2C do not print%3A 100%25::")
    assert [line[:19] for line in others] == ["::notice::Addressed", "::notice::A false a", "::notice::Blocked b"]


def test_a_shallow_clone_finds_its_base_by_itself_and_says_when_there_is_nothing_to_check(project, gate, tmp_path):
    project.git("switch", "-qc", "work")
    project.commit({"src/a.py": "print(1)\n"})
    project.git("switch", "-q", "main")
    project.git("clone", "-q", "--depth=1", "--branch=work", project.root.as_uri(), str(tmp_path / "clone"))
    assert "1 path changed since origin/main" in project.cli("gate", cwd=tmp_path / "clone", status=1).stdout
    assert "nothing to check, as main already has every commit" in project.cli("gate").stdout


def test_the_gitlab_example_reads_the_merge_request(project, dev):
    id = rule(dev, "Screens have an empty state", times=3)
    project.git("update-ref", "refs/remotes/origin/release", "HEAD")
    project.commit({"ui/list.js": "x\n"})
    _, *arguments = shlex.split(example("gitlab.yml")["team-rules"]["script"][0])
    job = {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "release"}
    assert f"`Addresses: {id} <reason>`" in project.cli(*arguments, status=1, **job).stdout
    project.cli(*arguments, CI_MERGE_REQUEST_DESCRIPTION=f"Addresses: {id} it shows a hint", **job)
    project.commit({}, f"Explain\n\nAddresses: {id} it shows a picture")
    assert "it shows a picture" in project.cli(*arguments, **job).stdout


def test_the_pre_commit_example_stops_a_commit_and_records_nothing(project, dev, gate):
    project.commit({"src/a.py": "pass\n"})
    entry = example("pre-commit.yaml")["repos"][0]["hooks"][0]["entry"]
    command = entry.replace("teamgraph", shlex.join([sys.executable, "-m", "teamgraph_cli"]), 1)
    project.write({".git/hooks/pre-commit": f"#!/bin/sh\nexec {command}\n", "src/a.py": "pass\nprint(1)\n"})
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    commit = ["git", "commit", "-am", "Print"]
    done = subprocess.run(commit, cwd=project.root, env=project.environment(), capture_output=True, text=True)
    assert (done.returncode, done.stderr[:18]) == (1, "src/a.py:2: error:")
    assert dev.knowledge_trace(rule_id=gate)["violation_count"] == 2


def test_warn_only_reports_as_sarif_and_the_printed_waiver_works(project, gate):
    project.git("switch", "-qc", "work")
    project.commit({"src/a b.py": "\nprint(1)\n"})
    (run,) = json.loads(project.cli("gate", "--warn-only", "--format", "sarif").stdout)["runs"]
    (result,) = run["results"]
    assert (result["ruleId"], result["level"], run["tool"]["driver"]["rules"][0]["id"]) == (gate, "warning", gate)
    assert "`^ {{0,8}}print" in result["message"]["text"]
    place = {"artifactLocation": {"uri": "src/a%20b.py"}, "region": {"startLine": 2}}
    assert result["locations"] == [{"physicalLocation": place}]
    waive = re.search("teamgraph (rules waive .*)", project.cli("gate", status=1).stdout)[1].split()
    assert "Only a person" in project.cli(*waive, status=1, TEAMGRAPH_AGENT="dev").stderr
    project.cli(*waive)
    assert project.cli("gate").stdout == "Passed: 1 path changed since main, 1 finding waived.\n"


def test_what_cannot_be_checked_is_exit_2_even_when_only_warning(deployment):
    project = deployment.project()
    away = {"TEAMGRAPH_URL": f"http://127.0.0.1:{free_port()}", "TEAMGRAPH_TOKEN": "tg_x"}
    for arguments, settings, cause in (
        (["--warn-only"], away, "cannot be reached"),
        ([], away, "`--offline` checks"),
        ([], {"TEAMGRAPH_TOKEN": "tg_x"}, "unknown, revoked or expired"),
        (["--base", "nope"], {}, "'nope' is not in this clone"),
        (["--text-file", "absent.md"], {}, "absent.md"),
    ):
        assert cause in project.cli("gate", *arguments, status=2, **settings).stderr


def test_only_the_applied_policy_supplies_a_command_and_a_draft_records_nothing(project):
    policy = """
        [commands]
        test = "{}"
        [rules.tests]
        title = "Tests pass"
        level = "ci-gate"
        checks = [{{ kind = "run", command = "test" }}]
    """
    project.apply(policy.format("echo applied; exit 1"))
    project.commit({})
    project.git("switch", "-qc", "work")
    project.write({"teamgraph.toml": (project.root / "teamgraph.toml").read_text().replace("exit 1", "exit 0")})
    draft = json.loads(project.cli("gate", "--uncommitted", "--json", status=1).stdout)
    (finding,) = draft["findings"]
    assert (finding["kind"], finding["message"][-8:], draft["violations_recorded"]) == ("failed", "\napplied", 0)
    project.commit({})
    online, offline = (
        json.loads(project.cli("gate", "--json", *more, status=1).stdout) for more in ([], ["--offline"])
    )
    assert (online["violations_recorded"], offline["violations_recorded"]) == (1, 0)
    assert online["findings"][0]["id"] == offline["findings"][0]["id"] == finding["id"]


def test_a_branch_gets_no_other_rules_by_naming_another_project(deployment, project, gate):
    project.git("switch", "-qc", "work")
    project.commit({"src/a.py": "print(1)\n", "teamgraph.toml": f'[project]\nid = "{deployment.project().id}"\n'})
    printed = project.cli("gate", status=1).stdout
    assert printed.startswith("src/a.py:1: error:") and "names another project" in printed


def test_a_stored_rule_is_replayed_by_its_id(project, dev, gate):
    project.commit({"src/a.py": "print(1)\n"}, "Print")
    unchecked = rule(dev, "Screens have an empty state", paths=["ui"])
    assert "Print\n  src/a.py:1\n" in project.cli("rules", "test", gate).stdout
    assert "blocked none of the last 2 changes" in project.cli("rules", "test", unchecked).stdout
