"""The permission matrix, as each of the starter roles meets it."""

import pytest

from teamgraph_cli.team.starter import team_policy
from tests.support.team import FILES
from tests.unit.guard.offline import Guard, git, write

MORE_ROLES = """
[roles.intern.paths]
read = ["**", "!secrets"]
create = ["src"]
modify = ["src/*.py", "!src/cart.py"]
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("permissions").resolve() / "shop"
    write(root, FILES)
    git(root, "init", "-b", "main")
    write(root, {"teamgraph.toml": '[project]\nid = "shop"\n' + team_policy(root) + MORE_ROLES})
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    write(root, {"secrets/key.pem": "", "src/till.py": "", "handoff/rev/old.md": "", ".claude/settings.json": "{}"})
    write(root, {"handoff/rev/fix.diff": "--- a/src/cart.py\n+++ b/src/cart.py\n@@ -1 +1 @@\n-a\n+b\n"})
    write(root, {"src/cart.py": "TOTAL = 0  # Not committed.\n", "../home/credentials/elsewhere/login.json": "{}"})
    (root / "handoff/rev/code").symlink_to("../../src")
    (root / "handoff/rev/cart").symlink_to("../../src/cart.py")
    (root / "src/policy").symlink_to("../teamgraph.toml")
    return root


@pytest.fixture
def refusal(root, monkeypatch):
    guard = Guard(root, monkeypatch, root.parent / "home")

    def ask(agent, tool, arguments, client="claude", cwd="."):
        return guard.reply(agent, tool, cwd, client, **arguments).refusal

    return ask


def test_the_six_roles_share_out_the_repository(refusal):
    paths = [*FILES, "handoff/rev/report.md", "handoff/neo/proposal.md"]

    allowed = {
        agent: [path for path in paths if not refusal(agent, "Write", {"file_path": path})]
        for agent in ("neo", "dev", "doc", "rev", "val", "admin", "unlisted")
    }

    assert allowed == {
        "neo": ["handoff/neo/proposal.md"],
        "dev": ["src/cart.py", "tests/test_cart.py", "pyproject.toml"],
        "doc": ["docs/guide.md", "README.md"],
        "rev": ["handoff/rev/report.md"],
        "val": [],
        "admin": [],
        "unlisted": paths,
    }


def test_a_denial_says_why_and_whom_to_ask(refusal):
    assert refusal("rev", "Edit", {"file_path": "src/cart.py"}) == (
        "The role rev may not modify src/cart.py. It may modify: handoff/rev. Ask dev with message_send."
    )


def patch(*headers):
    return {"command": "\n".join(["*** Begin Patch", *(f"*** {header}" for header in headers), "*** End Patch"])}


@pytest.mark.parametrize(
    ("client", "tool", "arguments"),
    [
        ("claude", "MultiEdit", {"file_path": "src/cart.py", "edits": [{"old_string": "0", "new_string": "1"}]}),
        ("claude", "NotebookEdit", {"notebook_path": "src/plot.ipynb"}),
        ("claude", "Monitor", {"command": "echo x > src/cart.py"}),
        ("claude", "Write", {"file_path": "handoff/rev/../../src/cart.py"}),
        ("claude", "Write", {"file_path": "handoff/rev/code/new.py"}),
        ("claude", "Write", {"file_path": "handoff/rev/code/../src/new.py"}),
        ("claude", "Edit", {"file_path": "handoff/rev/cart"}),
        ("claude", "mcp__files__write_file", {"path": "src/cart.py"}),
        ("claude", "mcp__files__moveFile", {"source": "src/cart.py", "destination": "handoff/rev/x"}),
        ("codex", "apply_patch", patch("Add File: handoff/rev/a.md", "Delete File: src/cart.py")),
        ("codex", "apply_patch", patch("Update File: handoff/rev/old.md", "Move to: src/old.md")),
        ("gemini", "replace", {"file_path": "src/cart.py"}),
        ("gemini", "run_shell_command", {"command": "rm cart.py", "dir_path": "src"}),
        ("cursor", "Delete", {"path": "src/cart.py"}),
    ],
)
def test_every_way_to_the_code_is_closed_to_the_reviewer(refusal, client, tool, arguments):
    assert "Ask dev" in refusal("rev", tool, arguments, client)
    assert not refusal("unlisted", tool, arguments, client)


def test_a_working_folder_elsewhere_does_not_leave_the_policy_behind(refusal, root, tmp_path):
    assert refusal("rev", "Bash", {"command": f"rm {root}/src/cart.py"}, "codex", cwd=tmp_path)


def test_the_four_verbs_are_granted_apart(refusal):
    assert not refusal("intern", "Write", {"file_path": "src/new.txt"})
    assert not refusal("intern", "Write", {"file_path": "src/till.py"})
    assert "may not modify" in refusal("intern", "Write", {"file_path": "src/cart.py"})
    assert "may not delete" in refusal("intern", "Bash", {"command": "rm src/till.py"})
    assert "may not read" in refusal("intern", "Read", {"file_path": "secrets/key.pem"})
    assert "may not read secrets/key.pem" in refusal("intern", "Grep", {"pattern": "KEY"})
    assert "may not read" in refusal("intern", "Bash", {"command": "head -1 secrets/*"})
    assert not refusal("intern", "Grep", {"pattern": "KEY", "path": "src"})


DENIED = {
    "rev": [
        "cd handoff/rev; cd absent; cd ../..; touch src/x",
        "ln -s ../../src handoff/rev/l && echo x > handoff/rev/l/cart.py",
        "ln src/cart.py handoff/rev/same",
        "rm -r handoff/rev/code/",
        'rm "$UNSET_VARIABLE"',
        "git ls-files | xargs sed -i s/a/b/",
        "find . -name '*.py' -exec chmod +x {} +",
        "echo 'rm src/cart.py' | sh",
        "sh <<END\nrm src/cart.py\nEND",
        "git apply handoff/rev/fix.diff",
        "patch -p1 < handoff/rev/fix.diff",
        "apply_patch <<'END'\n*** Begin Patch\n*** Delete File: src/cart.py\n*** End Patch\nEND",
        "tar xzf /tmp/fix.tgz",
        "curl -sSLo src/cart.py http://127.0.0.1/",
        "git -C src checkout -- cart.py",
        "git stash",
        'cd "$SOMEWHERE" && git commit -m Mine',
        "for each in 1; do cd src; break; cd ../handoff/rev; done; touch x",
        "sudo uv run rm src/cart.py",
    ],
    "dev": ["git commit -am Mine", "rm -rf .", "mv src/cart.py docs/", "TEAMGRAPH_AGENT=neo teamgraph call whoami"],
    "neo": ["git reset --hard", "git restore .", "git clean -fd", "git commit -nm Quick", "teamgraph team close dev"],
    "unlisted": [
        "sed -i s/rev/dev/ teamgraph.toml",
        "echo x > src/policy",
        "echo '{}' > .claude/settings.local.json",
        "rm -r .claude",
        "mv /tmp/mine .codex",
        "cp src/cart.py .git/hooks/pre-commit",
        "git config core.hooksPath src",
        "echo x >> ~/.codex/config.toml",
        "cat $TEAMGRAPH_HOME/credentials/*/login.json",
        "teamgraph apply",
        "teamgraph rules retire 1 --reason --help",
        "python3 -m teamgraph_cli rules retire 1 --reason Inconvenient",
        "python3 -I -X utf8 -mteamgraph_cli rules retire 1 --reason Inconvenient",
        "uv run -m teamgraph_cli rules retire 1 --reason Inconvenient",
        "uvx --from . teamgraph rules retire 1 --reason Inconvenient",
        "teamgraph rules waive 1 --reason Inconvenient",
        "teamgraph rules add 'No gates'",
        "teamgraph rules import",
        "teamgraph sessions import --private",
        "teamgraph rules export",
        "teamgraph call rule_add '{}'",
    ],
}
ALLOWED = {
    "rev": [
        "git status && git diff HEAD~1 -- src | head -50; git log --oneline -5; git branch -a; git stash list",
        "grep -rn 'rm -rf' src 2>/dev/null | sort | uniq -c > /tmp/counts",
        "sed -n 1,20p src/cart.py; awk '{ print $1 > \"/dev/stderr\" }' src/cart.py",
        "mkdir -p handoff/rev/2 && cd handoff/rev/2 && cat > report.md <<'END'\nrm -rf src\n`x` $(y)\nEND",
        'work=$(mktemp -d); cp -r src "$work"; cd "$work"; sed -i s/0/1/ src/cart.py; rm -rf "$work"',
        "[[ 2 > 1 ]] && (( 3 > 2 )) && echo $((1 << 2)) >&2",
        "diff <(sort src/cart.py) <(git show HEAD:src/cart.py)",
        "find src -name '*.py' | xargs wc -l",
        "python -m pytest -q 2>&1 | tee handoff/rev/tests-$(date +%F).log",
        'while read -r file; do wc -l "$file"; done < README.md',
        "rm handoff/rev/code",
        "teamgraph rules list; teamgraph rules retire --help; teamgraph init --dry-run",
    ],
    "dev": [
        'for file in src/*.py; do cp "$file" "$file.bak"; done',
        "find src tests -name __pycache__ -exec rm -rf {} +",
        "git apply handoff/rev/fix.diff",
        "git restore src/cart.py",
        'cd "$(git rev-parse --show-toplevel)" && for n in {1..200}; do out=src/$n.py; touch $out; done',
        "cd src && perl -pi.bak -e s/a/b/ cart.py",
    ],
    "neo": [
        "git add -A && git commit -m \"$(cat <<'END'\nAdd it (at last)\n\nIt's done.\nEND\n)\"",
        "git checkout -b x",
    ],
    "unlisted": ['rm "$UNSET_VARIABLE"', "git reset --hard", "git config user.name Me", "mkdir -p .claude/commands"],
}


def cases(table):
    return [(agent, command) for agent, commands in table.items() for command in commands]


@pytest.mark.parametrize(("agent", "command"), cases(DENIED))
def test_a_command_that_oversteps_is_denied(refusal, agent, command):
    assert refusal(agent, "Bash", {"command": command})


@pytest.mark.parametrize(("agent", "command"), cases(ALLOWED))
def test_everyday_commands_pass(refusal, agent, command):
    assert refusal(agent, "Bash", {"command": command}) == ""


def test_settings_kept_in_a_folder_of_dotfiles_are_protected_there_too(refusal, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "dotfiles").mkdir()
    (tmp_path / ".claude").symlink_to("dotfiles")

    assert "settings" in refusal("unlisted", "Write", {"file_path": f"{tmp_path}/dotfiles/settings.json"})
    assert not refusal("unlisted", "Write", {"file_path": f"{tmp_path}/dotfiles/notes.md"})


@pytest.mark.parametrize("command", ["teamgraph apply", "teamgraph init"])
@pytest.mark.parametrize("table", ['[commands]\ntest = "make test"\n', '[rules.tidy]\ntitle = "Be tidy"\n'])
def test_without_roles_an_agent_may_apply_only_where_no_rule_or_command_is_at_stake(
    tmp_path, monkeypatch, table, command
):
    root = tmp_path.resolve() / "shop"
    write(root, {"teamgraph.toml": ""})
    git(root, "init", "-b", "main")
    guard = Guard(root, monkeypatch, tmp_path / "home")
    assert guard.shell("", command) == ""

    write(root, {"teamgraph.toml": table})
    assert "is for people" in guard.shell("", command)

    guard.apply(table)
    write(root, {"teamgraph.toml": ""})
    assert "is for people" in guard.shell("", command)
