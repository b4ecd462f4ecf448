"""The guard on real repositories, with a stored policy and no server: worktrees, git, ignored files and a full disk."""

import errno
import os
import subprocess
import tomllib
from unittest import mock

import pytest

from teamgraph_cli.team.starter import team_policy
from teamgraph_cli.team.writable import writable_paths
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Invalid
from teamgraph_core.permissions.roles import PermissionMatrix
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook.guard.snapshot import renew_snapshot
from tests.support.team import FILES
from tests.unit.guard.offline import Guard, filled, git, write

IGNORED = "*.pyc\nbuild/\nnode_modules\n.env\nsecrets/\nhandoff/\n*.log\n.claude/worktrees/\n.claude/*.local.json\n"
TRACKED = {**FILES, ".gitignore": IGNORED, "docs/kept.log": "", "lefthook.yml": "", ".pre-commit-config.yaml": ""}
UNTRACKED = {
    ".pytest_cache/.gitignore": "*\n",
    ".pytest_cache/v/lastfailed": "",
    "docs/__pycache__/conf.pyc": "",
    "docs/new/notes.md": "",
    "docs/new/notes.pyc": "",
    "src/draft.py": "",
    "node_modules/tls/root.pem": "",
    "docs/build/.env": "",
    "secrets/database.txt": "",
    "handoff/neo/spec.md": "",
    ".claude/settings.local.json": "{}",
}
NESTED = ".claude/worktrees/fix"


def make_shop(folder):
    root = folder.resolve() / "shop"
    write(root, TRACKED)
    git(root, "init", "-b", "main")
    write(root, {"teamgraph.toml": '[project]\nid = "shop"\n' + team_policy(root)})
    git(root, "add", "--force", ".")
    git(root, "commit", "-m", "Start")
    git(root, "worktree", "add", NESTED)
    git(root, "worktree", "add", "../side")
    write(root, UNTRACKED)
    return root


@pytest.fixture(scope="module")
def shared_root(tmp_path_factory):
    return make_shop(tmp_path_factory.mktemp("shared"))


@pytest.fixture
def shop(shared_root, monkeypatch, tmp_path):
    return Guard(shared_root, monkeypatch, tmp_path / "home")


@pytest.fixture
def own_shop(monkeypatch, tmp_path):
    return Guard(make_shop(tmp_path), monkeypatch, tmp_path / "home")


@pytest.mark.parametrize("started_in", [".", NESTED, "../side"])
@pytest.mark.parametrize("worktree", [".", NESTED, "../side"])
def test_a_path_is_judged_by_the_worktree_that_holds_it(shop, monkeypatch, started_in, worktree):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.root / started_in))
    top = os.path.normpath(shop.root / worktree)

    assert shop.write("dev", "src/cart.py", cwd=worktree) == ""
    assert shop.shell("dev", f"cd {top} && touch src/new.py && git -C {top}/src mv cart.py till.py") == ""
    assert "may not modify src/cart.py" in shop.write("rev", f"{top}/src/cart.py", cwd=started_in)
    assert "may not delete src/cart.py" in shop.shell("rev", f"cd {top}/src; rm cart.py", cwd=started_in)
    assert "only to look" in shop.shell("rev", f"git -C {top} commit -m Mine", cwd=started_in)
    for protected in ("teamgraph.toml", ".claude/settings.json", ".mcp.json", ".git"):
        assert "no agent may change" in shop.write("", f"{top}/{protected}", cwd=started_in)


def test_a_folder_that_holds_a_worktree_is_no_scratch_and_another_repository_is_open(shop, tmp_path):
    git(tmp_path, "init", "blog")

    assert shop.shell("rev", "rm -rf .claude/worktrees")
    assert shop.shell("rev", "tar xf /tmp/x.tar -C .claude/worktrees")
    assert shop.shell("rev", f"cd {tmp_path}/blog && touch a && git commit -am Mine") == ""


@pytest.mark.parametrize(
    ("agent", "command"),
    [
        ("dev", "rm -rf .pytest_cache .mypy_cache dist *.egg-info node_modules"),
        ("dev", "mkdir build out && mkdir -p tmp/reports"),
        ("dev", 'find . -name "*.pyc" -delete'),
        ("dev", "find . -type d -name __pycache__ -prune -exec rm -rf {} +"),
        ("dev", "find . -name '*.pyc' -print0 | xargs -0 rm -f"),
        ("dev", "rm -rf **/__pycache__"),
        ("dev", "rm -f ./**/*.pyc src/**/*.orig"),
        ("dev", "git mv src/cart.py src/basket.py"),
        ("dev", "git checkout -- src/cart.py; git checkout HEAD -- tests; git checkout src/cart.py"),
        ("dev", "git rm -r tests; git rm '*.py'; git clean -fd src"),
        ("dev", "git restore .; git checkout .; git restore --staged --worktree src"),
        ("rev", "mkdir -p build/x && cp -r src build/x && tar xf /tmp/x.tar -C build && pytest > docs/run.log"),
        ("rev", "git clean -n; git rm -n src/cart.py"),
        ("neo", "git reset --hard"),
        ("", "git restore . && git checkout -- . && git clean -fd"),
    ],
)
def test_ordinary_work_passes(shop, agent, command):
    assert shop.shell(agent, command) == ""


@pytest.mark.parametrize(
    ("agent", "command", "reason"),
    [
        ("dev", "echo KEY=1 > .env", "create .env"),
        ("dev", "rm -r docs/build", "delete docs/build/.env"),
        ("dev", "tar xf /tmp/x.tar -C docs/build", "cannot be told"),
        ("dev", "rm -r secrets", "delete secrets/database.txt"),
        ("dev", "rm handoff/neo/spec.md", "delete handoff/neo/spec.md"),
        ("dev", "rm docs/kept.log", "delete docs/kept.log"),
        ("dev", "rm -r docs/new", "delete docs/new/notes.md"),
        ("dev", "touch docs/__pycache__/page.md", "create docs/__pycache__/page.md"),
        ("dev", "touch .git/x.log", "create .git/x.log"),
        ("dev", "rm .claude/settings.local.json", "client's settings"),
        ("dev", "mkdir docs/more", "Ask doc"),
        ("dev", "find docs -name '*.md' -delete", "delete docs/"),
        ("dev", "find docs -name '*.md' | xargs rm", "delete docs/"),
        ("dev", "find docs -name '*.pyc' | sed s/pyc/md/ | xargs rm", "cannot be told"),
        ("dev", "find docs -name '*.pyc' -exec false \\; -o -delete", "cannot be told"),
        ("dev", "rm **/notes.md", "delete docs/new/notes.md"),
        ("dev", "rm **/READ*", "delete README.md"),
        ("dev", "rm -r docs/**", "cannot be told"),
        ("dev", "git mv src/cart.py docs", "create docs/cart.py"),
        ("dev", "git rm '*.md'", "delete README.md"),
        ("dev", "git rm --cached src/cart.py", "only to look"),
        ("dev", "git checkout side", "only to look"),
        ("dev", "git checkout -b src", "only to look"),
        ("dev", "git clean -fd", "delete docs/new/notes.md"),
        ("dev", "git --git-dir .git --work-tree /tmp checkout -- .", "only to look"),
        ("neo", "git reset HEAD~1 && git restore .", "cannot be told"),
        ("neo", "git reset --hard HEAD~1", "cannot be told"),
        ("", "git clean -fdx", "client's settings"),
        ("", "find . -name '*.toml' -delete", "policy"),
    ],
)
def test_what_only_looks_like_it_is_denied(shop, agent, command, reason):
    assert reason in shop.shell(agent, command)


@pytest.mark.parametrize("command", ["git restore .", "git checkout -- :/", "git checkout .", "git reset --hard"])
def test_discarding_changes_is_judged_by_the_files_that_have_some(own_shop, command):
    write(own_shop.root, {"docs/guide.md": "Unsaved work"})
    assert "modify docs/guide.md" in own_shop.shell("dev", command)
    assert own_shop.shell("", command) == ""

    write(own_shop.root, {"teamgraph.toml": '[project]\nid = "shop"\n'})
    assert "the team's policy" in own_shop.shell("", command)


def test_ordinary_calls_start_no_process(shop, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)

    assert shop.write("dev", "src/cart.py", cwd=NESTED) == ""
    assert shop.shell("dev", "git status; rm -r tests; mkdir out; find . -exec grep x {} +; cat docs/guide.md") == ""


def test_the_starter_roles_are_granted_nothing_protected(own_shop):
    write(own_shop.root, {"hooks/pre-commit": "", "{a,b}/x.py": ""})
    git(own_shop.root, "config", "core.hooksPath", "hooks")
    policy = team_policy(own_shop.root)
    own_shop.apply(policy)

    granted = tomllib.loads(policy)["roles"]["dev"]["paths"]["modify"]

    assert granted == ["src", "./[{]a,b}", "tests", ".gitignore", "pyproject.toml"]
    assert own_shop.write("dev", "{a,b}/x.py") == ""
    assert "git's hooks" in own_shop.write("", "../side/hooks/pre-commit")


def test_braces_and_either_unicode_form_hold_in_the_guard_and_the_sandbox(own_shop):
    grant = '["{src,lib}"]'
    paths = f'create = {grant}\nmodify = {grant}\ndelete = {grant}\nread = ["**", "!secrets/*.{{txt,csv}}"]'
    snapshot = own_shop.apply(f'[roles.dev]\nhandoff = "caf\u00e9"\n[roles.dev.paths]\n{paths}')

    assert own_shop.write("dev", "lib/a.py") == own_shop.write("dev", "cafe\u0301/a.md") == ""
    assert "may not read" in own_shop.shell("dev", "cat secrets/database.txt")
    writable = writable_paths(find_checkout(own_shop.root), snapshot, snapshot.matrix.roles["dev"])
    assert [path.name for path in writable] == ["caf\u00e9", "lib", "src"]


@pytest.mark.parametrize("agent", ["rev", "ann", "bob"])
@pytest.mark.parametrize("requested", [None, "member", "rev", "dev"])
def test_the_guard_gives_an_agent_the_role_that_the_server_does(agent, requested):
    text = '[roles.rev]\n[roles.dev]\n[agents.ann]\nrole = "dev"'

    policy = filled(text)
    matrix = PermissionMatrix(policy["roles"], policy["agents"])

    assert matrix.role_of(agent, requested).name == Policy.parse(policy).role_of(agent, requested)


def test_on_a_full_disk_with_no_policy_space_can_be_freed_and_nothing_else_done(shop, monkeypatch, tmp_path):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path / "empty"))
    monkeypatch.setattr("teamgraph_hook.session.connect", lambda *_, **__: fail())

    freeing = shop.reply("dev", "Bash", command=f"rm -rf node_modules {tmp_path}/big.iso")

    assert freeing.refusal == ""
    assert f"which holds {tmp_path}/empty, is full" in freeing.notice
    for command in ("rm src/cart.py", "touch src/new.py", "rm teamgraph.toml", "cat secrets/database.txt"):
        assert "is full" in shop.shell("dev", command)


def test_without_a_snapshot_a_policy_that_is_not_utf8_fails_closed_and_names_the_cause(own_shop, monkeypatch, tmp_path):
    policy = own_shop.root / "teamgraph.toml"
    policy.write_text(policy.read_text(), "utf-16")
    assert own_shop.write("dev", "src/cart.py") == ""
    assert "may not modify" in own_shop.write("rev", "src/cart.py")

    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path / "empty"))
    with pytest.raises(Invalid, match="is not UTF-8"):
        own_shop.write("dev", "src/cart.py")


def test_without_a_snapshot_a_comment_in_windows_1252_denies_nothing(monkeypatch, tmp_path):
    root, policy = tmp_path / "solo", '[project]\nid = "shop"\n'
    write(root, {"teamgraph.toml": policy})
    solo = Guard(root, monkeypatch, tmp_path / "home")
    (root / "teamgraph.toml").write_text(f"# Größe\n{policy}", "cp1252")
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path / "empty"))

    assert solo.write("dev", "cart.py") == ""


def test_a_session_start_runs_git_only_after_its_settings_changed(own_shop):
    checkout, caller = find_checkout(own_shop.root), {"name": "dev", "role": "dev"}
    project = {"applied": True, "policy": filled((own_shop.root / "teamgraph.toml").read_text())}
    with mock.patch("subprocess.Popen", None):
        renew_snapshot(checkout, project, caller)

    git(own_shop.root, "config", "core.hooksPath", "src/hooks")
    renew_snapshot(checkout, project, caller)

    assert "git's hooks" in own_shop.write("dev", "src/hooks/pre-commit")
