"""The real hook program: where its policy comes from, what it asks the server, and what it does without one."""

import errno
import socket

import pytest

from teamgraph_core.errors import Conflict, Forbidden, Invalid
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.events import Moment
from teamgraph_hook.guard.hook import guard
from tests.support.deployment import free_port
from tests.support.forwarding import forwarding
from tests.support.hooks import HookSession, checked_rules
from tests.support.knowledge import own_knowledge, rule
from tests.support.team import denial, team_project
from tests.support.waiting import eventually


@pytest.fixture
def shop(deployment):
    return team_project(deployment)


def nowhere():
    return {"TEAMGRAPH_URL": f"http://127.0.0.1:{free_port()}"}


def test_what_holds_is_the_policy_that_was_last_applied(shop):
    policy = shop.root / "teamgraph.toml"
    assert denial(shop, "rev", "Write", file_path="src/cart.py")

    policy.write_text(policy.read_text().replace('role = "rev"', 'role = "dev"'))
    assert denial(shop, "rev", "Write", file_path="src/cart.py")
    shop.cli("apply")
    assert not denial(shop, "rev", "Write", nowhere(), file_path="src/cart.py")


def test_with_the_server_hanging_paths_are_guarded_and_the_rest_passes_with_one_notice(shop):
    assert "You may create, modify, delete: src, tests" in HookSession(shop).context("SessionStart")
    edit = {"tool_name": "Write", "tool_input": {"file_path": "src/cart.py", "content": "x"}}

    with socket.create_server(("127.0.0.1", 0)) as silent:
        away = {"TEAMGRAPH_URL": f"http://127.0.0.1:{silent.getsockname()[1]}", "TEAMGRAPH_HOOK_DEADLINE_S": "0.1"}
        token = {"TEAMGRAPH_TOKEN": shop.agent("dev").token}
        assert not denial(shop, "", "Read", token, file_path="src/cart.py")
        session = HookSession(shop, **away, **token)

        assert "Ask doc" in denial(shop, "", "Write", away | token, file_path="docs/guide.md")
        assert "without checking rules and reservations" in session.fire("PreToolUse", **edit).pop("systemMessage")
        assert session.fire("PreToolUse", **edit) == {}


@pytest.mark.parametrize("damage", [None, b"", b'{"format": 1}', b"\xff\xfe["])
def test_with_neither_a_snapshot_nor_a_server_a_team_is_denied(shop, damage):
    before = set(shop.deployment.home.glob("policies/*/policy.json"))
    assert not denial(shop, "dev", "Read", file_path="src/cart.py")
    (snapshot,) = set(shop.deployment.home.glob("policies/*/policy.json")) - before
    snapshot.unlink() if damage is None else snapshot.write_bytes(damage)

    assert "policy in force is unknown" in denial(shop, "dev", "Write", nowhere(), file_path="src/cart.py")


def test_someone_working_alone_is_not_locked_out_but_the_policy_stays_protected(project):
    assert not denial(project, "", "Write", nowhere(), file_path="anything.py")
    assert not denial(project, "", "Bash", nowhere(), command="teamgraph init && git commit -n -m Quick")
    assert "the team's policy" in denial(project, "", "Write", nowhere(), file_path="teamgraph.toml")


def test_a_token_carries_its_role_whatever_name_the_environment_gives(shop):
    token = {"TEAMGRAPH_TOKEN": shop.agent("second-opinion", role="rev").token}

    assert "could not check" in denial(shop, "dev", "Write", token | nowhere(), file_path="src/cart.py")
    assert "The role rev may not" in denial(shop, "dev", "Write", token, file_path="src/cart.py")


def test_hooks_that_git_keeps_in_the_working_tree_are_protected(shop):
    shop.git("config", "core.hooksPath", "src/hooks")

    assert "git's hooks" in denial(shop, "dev", "Write", file_path="src/hooks/pre-commit")


def test_a_file_that_a_teammate_has_reserved_is_denied(shop):
    shop.agent("dev2", role="dev").file_reserve(paths=["src/cart.py"], reason="rewriting the totals")

    assert "rewriting the totals" in denial(shop, "dev", "Bash", command="sed -i s/0/1/ src/cart.py")
    assert not denial(shop, "dev", "Write", file_path="src/till.py")


def test_a_recursive_delete_meets_the_reservations_of_the_files_inside_in_any_worktree(shop):
    shop.git("worktree", "add", ".claude/worktrees/fix")
    shop.write({"src/data/rates.csv": "", "src/__pycache__/cart.py": ""})
    shop.agent("dev2", role="dev").file_reserve(paths=["*.{py,pyi}"])

    for command in ("rm -r src", "mv src /tmp/old", "git rm -r src", "cd .claude/worktrees/fix && rm -r src"):
        assert "src/cart.py is reserved by dev2" in denial(shop, "dev", "Bash", command=command)
    assert not denial(shop, "dev", "Bash", command="rm -r src/data src/__pycache__")


def test_an_undeclared_agent_that_is_named_like_a_role_has_the_role_of_its_token(deployment):
    shop = team_project(deployment, '[roles.intern.paths]\nmodify = ["docs"]')
    token = {"TEAMGRAPH_TOKEN": shop.agent("intern", role="member").token}

    assert not denial(shop, "", "Write", token, file_path="src/cart.py")
    assert not denial(shop, "", "Write", token | nowhere(), file_path="src/cart.py")
    assert "The role intern may not" in denial(shop, "intern", "Write", file_path="src/cart.py")


def test_on_a_full_disk_the_policy_holds_and_space_can_be_freed(shop, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def reply(command):
        adapter, payload = adapter_for("claude"), {"cwd": str(shop.root), "tool_name": "Bash"}
        return guard(adapter, adapter.read(Moment.BEFORE_TOOL, payload | {"tool_input": {"command": command}}))

    for name, value in {**shop.deployment.client_settings, "TEAMGRAPH_TOKEN": shop.agent("dev").token}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.setattr("teamgraph_core.local.state_files.write_private", fail)

    freeing = reply("rm -r tests")

    assert (freeing.refusal, "is full" in freeing.notice) == ("", True)
    assert "Ask doc" in reply("rm -r docs").refusal


def test_an_edit_that_breaks_a_gate_is_denied_and_one_that_breaks_a_lesser_rule_is_warned(shop):
    with own_knowledge(shop.deployment):
        rule(shop.owner, "No floats for money", times=3, paths=["src"], forbid=r"TOTAL = \d+\.\d")
        rule(shop.owner, "Log instead of printing", paths=["src"], forbid=r"print\(")
        edit = {"file_path": "src/cart.py", "old_string": "0"}

        assert "No floats for money" in denial(shop, "dev", "Edit", **edit, new_string="0.5")
        assert "No floats" in denial(shop, "dev", "Bash", command="cat > src/till.py <<END\nTOTAL = 1.5\nEND")
        assert not denial(shop, "dev", "Edit", **edit, new_string="5")
        shop.git("worktree", "add", ".claude/worktrees/fix")
        assert "No floats" in denial(
            shop, "dev", "Write", file_path=".claude/worktrees/fix/src/a.py", content="TOTAL = 1.5"
        )
        printing = {"tool_name": "Edit", "tool_input": edit | {"new_string": "print(0)"}}
        assert "Log instead of printing" in HookSession(shop).context("PreToolUse", **printing)


def test_a_command_meets_the_newest_rules_and_an_outage_is_mentioned_only_if_there_were_some(project):
    command = {"tool_name": "Bash", "tool_input": {"command": "ls && pip install requests"}}
    is_down = False
    with forwarding(project.deployment.url, fails=lambda *_: is_down) as url:
        session = HookSession(project, TEAMGRAPH_URL=url, TEAMGRAPH_TOKEN=project.agent("dev").token)
        assert session.fire("PreToolUse", **command) == {}
        is_down = True
        assert session.fire("PreToolUse", **command) == {}

        is_down = False
        with checked_rules(project):
            assert "uv add" in session.fire("PreToolUse", **command)["hookSpecificOutput"]["permissionDecisionReason"]
        is_down = True
        assert "without checking rules" in session.fire("PreToolUse", **command)["systemMessage"]
        assert session.fire("PreToolUse", **command) == {}


def test_the_orchestrator_has_an_offline_agents_paths_on_request_until_it_returns(shop):
    neo, dev = shop.agent("neo"), shop.agent("dev")
    assert "teamgraph team borrow dev" in denial(shop, "neo", "Write", file_path="src/cart.py")

    shop.cli("team", "borrow", "dev", "--reason", "The build is broken", TEAMGRAPH_AGENT="neo")

    assert not denial(shop, "neo", "Write", file_path="src/cart.py")
    assert denial(shop, "neo", "Write", file_path="docs/guide.md")
    assert denial(shop, "neo", "Write", nowhere(), file_path="src/cart.py")
    dev.agent_logon()
    for told in (dev, shop.owner):
        assert "The build is broken" in told.message_wait()["messages"][0]["text"]
    with pytest.raises(Conflict, match="dev is online"):
        neo.loan_take(lender="dev", reason="Again")
    dev.agent_logoff()
    assert denial(shop, "neo", "Write", file_path="src/cart.py")
    assert "lender returned  The build is broken" in shop.cli("team", "loans").stdout


def test_a_loan_ends_on_time_or_on_release_and_is_only_from_a_declared_agent(shop):
    neo = shop.agent("neo")
    shop.agent("passer-by")
    neo.loan_take(lender="doc", reason="A typo", minutes=0.001)
    neo.loan_take(lender="admin", reason="CI is red")
    neo.loan_release(lender="admin")

    eventually(lambda: [loan.get("ended") for loan in neo.loan_list()["loans"]] == ["expired", "released"])
    with pytest.raises(Forbidden, match="declares"):
        neo.loan_take(lender="passer-by", reason="It may write everything")
    with pytest.raises(Invalid, match="minutes"):
        neo.loan_take(lender="doc", reason="For good", minutes=10_000)


def test_two_agents_in_one_folder_keep_their_own_identities(shop):
    neo, dev = HookSession(shop, agent="neo"), HookSession(shop, agent="dev")
    assert "You are neo" in neo.context("SessionStart")
    assert "You are dev" in dev.context("SessionStart")
    shop.cli("call", "memory_save", '{"text": "I am the lead, and I do the commits."}', TEAMGRAPH_AGENT="neo")

    recalled = dev.prompt("Who is the lead, and who does the commits?")

    assert "by neo" in recalled and "I am the lead" in recalled
    assert "Ask neo" in denial(shop, "dev", "Bash", command="git commit -am 'As the lead'")
    assert not denial(shop, "neo", "Bash", command="git commit -am 'As the lead'")
    refused = shop.cli("team", "borrow", "doc", "--reason", "I am the lead", status=1, TEAMGRAPH_AGENT="dev")
    assert "the role dev is not one" in refused.stderr
