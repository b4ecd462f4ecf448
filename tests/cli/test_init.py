import json
import os
import pty
import subprocess
import tomllib

import pytest

from tests.support.local_stack import LocalHome
from tests.support.transcripts import PastSessions

ALL = [f"--client={name}" for name in ("claude", "codex", "gemini", "cursor")]
THEIRS = {
    ".claude/settings.json": '{\n\t// Ours.\n\t"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}\n}\n',
    ".mcp.json": '{"mcpServers": {"other": {"command": "other"}}}',
    ".codex/config.toml": '# Café\nmodel = "mine"\n\n[mcp_servers.other]\ncommand = "other"\n',
    "AGENTS.md": "# Notes\n\nRun the café's tests.\n",
}


def files(root):
    paths = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.relative_to(root).parts)
    return {str(path.relative_to(root)): path.read_bytes() for path in paths}


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_it_keeps_what_is_there_changes_nothing_twice_and_is_undone(project, encoding, line_end):
    project.write({name: text.replace("\n", line_end).encode(encoding) for name, text in THEIRS.items()})
    before = files(project.root)
    told = project.cli("init", *ALL, "--no-index").stdout
    assert "Secrets are redacted" in told and "Commit " in told
    wired = files(project.root)
    settings = wired[".claude/settings.json"].decode(encoding)
    assert "// Ours." in settings and "say done" in settings and settings.count("claude PreToolUse") == 1
    assert tomllib.loads(wired[".codex/config.toml"].decode(encoding))["mcp_servers"].keys() == {"other", "teamgraph"}
    assert not [name for name, content in wired.items() if "tg_" in content.decode("latin-1").replace("\0", "")]

    assert json.loads(project.cli("init", *ALL, "--no-index", "--json").stdout)["changes"] == {}
    project.cli("uninstall")
    assert files(project.root) == before


def test_it_offers_to_import_earlier_sessions_and_does_so_only_on_an_answer_at_a_terminal(project, tmp_path):
    past = PastSessions(tmp_path / "clients")
    past.claude(project.root, "Refunds take five days.")
    told = project.cli("init", "--client=claude", "--no-index", input="y\n", **past.settings).stdout
    assert "1 earlier session" in told and "teamgraph sessions import" in told
    assert not project.owner.memory_search(query="", kinds=["conversation"])["hits"]

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"p\n")
    command = [*project.deployment.command, "init", "--client=codex", "--no-index"]
    environment = project.environment(**past.settings)
    subprocess.run(command, cwd=project.root, env=environment, stdin=terminal, stdout=terminal, check=True)
    for end in (keyboard, terminal):
        os.close(end)
    readers = (project.owner, project.agent("rev"))
    assert [len(api.memory_search(query="", kinds=["conversation"])["hits"]) for api in readers] == [1, 0]


def test_a_dry_run_and_a_malformed_file_leave_every_file_alone(project):
    project.write({".gemini/settings.json": '{\n  "theme": dark\n}'})
    before = files(project.root)
    assert "+++ b/.mcp.json" in project.cli("init", "--client=claude", "--dry-run").stdout
    refusal = project.cli("init", *ALL, status=1).stderr
    assert ".gemini/settings.json" in refusal and "line 2" in refusal
    assert files(project.root) == before


def test_uninstalling_one_client_keeps_the_instructions_that_another_reads(project):
    project.cli("init", "--client=codex", "--client=cursor", "--no-index")
    project.cli("uninstall", "--client=codex")
    assert files(project.root).keys() == {"teamgraph.toml", "AGENTS.md", ".cursor/mcp.json", ".cursor/hooks.json"}


def test_uninstalling_leaves_a_file_that_was_committed_empty(project):
    project.commit({".mcp.json": "{ }\n", "CLAUDE.md": ""})
    before = files(project.root)
    project.cli("init", "--client=claude", "--no-index")
    project.cli("uninstall")
    assert files(project.root) == before


def test_a_team_is_added_once_beside_a_role_of_ones_own(deployment):
    project = deployment.project('[roles.member.paths]\nmodify = ["src"]\n')
    project.cli("init", "--team", "--client=claude", "--no-index")
    policy = project.owner.project_get()["policy"]
    assert policy["roles"].keys() - policy["agents"].keys() == {"member"} and len(policy["agents"]) == 6
    assert json.loads(project.cli("init", "--team", "--dry-run", "--client=claude", "--json").stdout)["changes"] == {}


@pytest.mark.parametrize("theirs", ["[roles.dev]", '[agents.dev]\nclient = "codex"'])
def test_a_team_is_refused_where_one_of_its_names_is_taken(deployment, theirs):
    project = deployment.project(theirs)
    before = files(project.root)
    assert "Rename or remove" in project.cli("init", "--team", status=1).stderr
    assert files(project.root) == before


def test_after_login_it_uses_the_shared_deployment_and_starts_no_stack(deployment, tmp_path):
    home = LocalHome(tmp_path, TEAMGRAPH_URL=None)
    invitation = deployment.owner.call("person_invite", {"name": f"guest-{tmp_path.parent.name}"})["invitation"]
    home.cli("login", deployment.url, invitation)
    home.cli("init", "--client=claude")
    assert "cart.py" in home.cli("search", "checkout_total").stdout
    assert not (home.home / "stack").exists()


def test_a_newcomer_is_sent_to_init(tmp_path):
    with LocalHome(tmp_path) as home:
        assert "teamgraph init" in home.cli("search", "tax", status=1).stderr
        assert "Getting started:\n  init " in home.cli("--help").stdout
