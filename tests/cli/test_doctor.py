import json
import os
from pathlib import Path
from unittest import mock

from teamgraph_hook.guard.snapshot import folder_of
from tests.support.local_stack import LocalHome

LANES = '[project]\nlanes = ["security"]\n[roles.dev]\nlanes.write = ["shared"]'


def checks(place, *arguments, status, **settings):
    report = json.loads(place.cli("doctor", "--json", *arguments, status=status, **settings).stdout)
    return {each["check"]: each for each in report["checks"]}


def failures(place, *arguments, **settings):
    found = checks(place, *arguments, status=1, **settings).items()
    return {name: f"{each['detail']} {each['fix']}" for name, each in found if each["result"] == "failed"}


def test_it_tries_every_link_leaves_nothing_behind_and_names_the_fix_for_each_break(deployment):
    project = deployment.project(files={"cart.py": "TAX = 0.1\n"})
    clients = ("claude", "codex", "gemini", "cursor")
    project.cli("init", *(f"--client={name}" for name in clients))
    found = checks(project, status=0)
    assert {found[name]["result"] for name in ("project", "index", "memory", "capture", *clients)} == {"ok"}
    assert project.owner.memory_notes()["notes"] == project.owner.team_status()["agents"] == []

    def damage(name, old, new):
        project.write({name: (project.root / name).read_text().replace(old, new)})

    damage("teamgraph.toml", "[project]", '[project]\nexclude = ["vendor"]')
    damage(".codex/hooks.json", "teamgraph-hook", "gone/teamgraph-hook")
    damage(".gemini/settings.json", "gemini AfterTool", "gemini")
    damage(".cursor/mcp.json", '"command": "', '"command": "gone/')
    project.write({".claude/settings.local.json": '{"disableAllHooks": true}'})
    broken = failures(project)
    assert broken.keys() == {"project", *clients}
    assert "teamgraph apply" in broken["project"] and "disableAllHooks" in broken["claude"]
    assert all(f"teamgraph init --client {name}" in broken[name] for name in clients[1:])


def test_a_guard_that_denies_because_it_is_broken_does_not_pass(deployment):
    project = deployment.project(LANES)
    project.cli("init", "--client=claude", "--no-index")
    with mock.patch.dict(os.environ, project.environment()):
        snapshot = Path(folder_of(str(project.root)), "policy.json")
    snapshot.unlink()
    snapshot.mkdir()
    broken = failures(project)["claude"]
    assert "cannot check calls" in broken and "policy.json" in broken


def test_a_comment_that_makes_claude_code_skip_its_settings_is_found(project):
    project.write({".claude/settings.json": "// Mine.\n{}\n"})
    project.cli("init", "--client=claude", "--no-index")
    assert "Remove its comments" in failures(project)["claude"]


def test_a_lane_is_probed_as_whoever_asks(deployment):
    project = deployment.project(LANES)
    assert checks(project, "--lane=security", status=0)["lane security"]["result"] == "ok"
    broken = failures(project, "--lane=security", "--lane=shraed", "--lane=shared", TEAMGRAPH_AGENT="dev")
    assert broken.keys() == {"lane security", "lane shraed"}
    assert "may not write" in broken["lane security"] and "'shared'" in broken["lane shraed"]
    assert project.owner.memory_notes()["notes"] == []


def test_it_explains_a_wrong_token_and_a_stack_that_never_ran(project, tmp_path):
    assert "token" in failures(project, TEAMGRAPH_TOKEN="made-up")["services"]
    home = LocalHome(tmp_path)
    broken = failures(home, TEAMGRAPH_NATS_SERVER="no-such-program")
    assert "teamgraph up" in broken["services"] and "TEAMGRAPH_NATS_SERVER" in broken["nats-server"]
    assert not home.status()["running"]
