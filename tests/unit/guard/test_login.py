"""An agent's shell reaches the person's login, and the guard keeps the agent from acting with it."""

import pytest
from typer.main import get_command

from teamgraph_cli.app import build
from teamgraph_contracts.catalog import public_operations
from teamgraph_hook.capture.private_import import note_private_import
from teamgraph_hook.guard.shell.teamgraph import READING_OPERATIONS
from tests.unit.guard.offline import Guard, git, write

ROLES = '[roles.dev.paths]\nmodify = ["src"]\n'
COMMANDS = '[commands]\ntest = "pytest"\n'
UNNAMED = ""
OPEN_TO_EVERY_SESSION = {
    *("ask", "demo", "doctor", "export", "gate", "index", "maintain", "mcp", "search", "serve", "status", "up"),
    *("board show", "debate show", "experts list", "projects list"),
    *("capture pause", "capture private", "capture status"),
    *("rules list", "rules proposals", "rules show", "rules test"),
    *("run advance", "run check-commit", "run content", "run show"),
    *("team borrow", "team commit", "team loans", "team put", "team status", "traffic", "call", "recap"),
}


@pytest.fixture
def guard(tmp_path, monkeypatch):
    write(root := tmp_path / "shop", {"teamgraph.toml": ""})
    git(root, "init")
    return Guard(root, monkeypatch, tmp_path / "home")


def command_lines():
    for name, command in get_command(build()).commands.items():
        yield from [f"{name} {each}" for each in getattr(command, "commands", [])] or [name]


def test_every_command_that_is_open_to_a_session_without_a_name_was_chosen_to_be(guard):
    guard.apply(ROLES)

    assert {line for line in command_lines() if not guard.shell(UNNAMED, f"teamgraph {line}")} == OPEN_TO_EVERY_SESSION


def test_a_session_without_a_name_calls_only_operations_that_read(guard):
    operations = public_operations()

    allowed = {name for name in operations if not guard.shell(UNNAMED, f"teamgraph call {name} {{}}")}

    assert allowed == READING_OPERATIONS
    assert not [name for name in allowed if operations[name].writes]


@pytest.mark.parametrize("policy", ["", ROLES])
@pytest.mark.parametrize(
    "command",
    [
        "teamgraph run complete 1 review --approve",
        "teamgraph call workflow - < completion.json",
        """teamgraph call --json knowledge_ingest '{"rules": [{"checks": [{"ask": "Sound?", "blocks": true}]}]}'""",
    ],
)
def test_what_an_agent_may_do_under_its_name_is_not_done_as_the_person(guard, policy, command):
    guard.apply(policy)

    assert "would act with the person's login" in guard.shell(UNNAMED, command)
    assert guard.shell("dev", command) == ""
    for nameless in ("env -u TEAMGRAPH_AGENT", "env -i", "TEAMGRAPH_AGENT=", "unset TEAMGRAPH_AGENT;"):
        assert guard.shell("dev", f"{nameless} {command}")


@pytest.mark.parametrize(
    "command",
    [
        "TEAMGRAPH_AGENT=bot teamgraph call message_send {}",
        "export TEAMGRAPH_AGENT=bot; teamgraph call message_send {}",
        "env TEAMGRAPH_AGENT=bot teamgraph run complete 1 build",
        "teamgraph board add Refunds && teamgraph run start Refunds",
        "NO_COLOR=1 teamgraph run advance 1",
    ],
)
def test_a_project_without_roles_or_commands_leaves_the_rest_open(guard, command):
    assert guard.shell(UNNAMED, command) == ""


@pytest.mark.parametrize(
    "command",
    [
        *("run land 1", "work Archive", "run advance 1 --no-sandbox", "call run_verified {}", "dashboard --no-open"),
        *('call "$(cat operation)" {}', 'run "$(cat action)" 1', "$(cat words)"),
    ],
)
def test_landing_unattended_work_and_evidence_are_for_people(guard, command):
    guard.apply(ROLES)

    assert "is for people" in guard.shell("dev", f"teamgraph {command}")


@pytest.mark.parametrize(
    ("before", "named"),
    [
        ("PYTEST_ADDOPTS=--co", "PYTEST_ADDOPTS"),
        ("export PYTEST_ADDOPTS=--co &&", "PYTEST_ADDOPTS"),
        ("timeout 60 env CI=1", "CI"),
        ("PATH=/tmp/bin:$PATH;", "PATH"),
        ("CI=1 pytest; run=1;", ""),
    ],
)
def test_an_agent_does_not_choose_the_environment_that_evidence_is_made_in(guard, before, named):
    guard.apply(COMMANDS)

    for command in ("run complete 1 build", "run advance 1", "call workflow {}"):
        refusal = guard.shell("dev", f"{before} teamgraph {command}")
        assert f"would inherit {named}." in refusal if named else refusal == ""


@pytest.mark.parametrize("agent", [UNNAMED, "dev"])
def test_no_agent_lists_the_persons_earlier_sessions(guard, agent):
    for command in ("sessions import --dry-run", "sessions import --dry-run --json", '"$(cat name)" import --dry-run'):
        assert guard.shell(agent, f"teamgraph {command}")
    assert guard.shell(agent, "teamgraph sessions import --help; teamgraph rules import --dry-run") == ""


@pytest.mark.parametrize("command", ["search salary", "recap", "call memory_search {}", "call memory_get {}"])
def test_a_private_import_is_not_read_with_the_persons_login(guard, command):
    assert guard.shell(UNNAMED, f"teamgraph {command}") == ""
    note_private_import()
    assert "Use your teamgraph tools" in guard.shell(UNNAMED, f"teamgraph {command}")
    assert guard.shell("dev", f"teamgraph {command}") == ""
