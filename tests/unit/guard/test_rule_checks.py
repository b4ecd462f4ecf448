"""What the guard makes of a tool call, with the real engine in place of the server."""

import json

import pytest

from teamgraph_checks.diffs import change_from_request
from teamgraph_checks.evaluation import evaluate
from teamgraph_checks.verdict import decide
from teamgraph_contracts.operations.enforcement import Check, EnforcedRule
from teamgraph_core.shell.commands import commands_in
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.guard.endpoints import KNOWLEDGE_CHECK
from teamgraph_hook.guard.server import check_call
from teamgraph_hook.guard.tool_calls import access_requests
from teamgraph_hook.guard.worktrees import Worktrees
from tests.unit.guard.offline import git, write

CART = "import tax\nTOTAL = 0\nprint(TOTAL)\n"
SHOW = "def show(order):\n    total = order.total\n    print(total)\n"
FILES = {
    "src/cart.py": CART,
    "src/report.py": f"import tax\n\n\n{SHOW}",
    "scripts/tool.py": "print('done')\n",
    "web/client/api.ts": "export {}\n",
    "web/app.ts": "",
}
CHECKS = {
    "no-print": (["src"], {"kind": "line", "forbid": r"\bprint\("}),
    "licence": (["lib"], {"kind": "line", "require": "SPDX"}),
    "generated": (["web/client/**"], {"kind": "frozen"}),
    "uv": ([], {"kind": "command", "forbid": "pip install", "instead": "uv add"}),
    "subject": ([], {"kind": "commit", "require": "^(feat|fix): "}),
}
RULES = [EnforcedRule(id=id, title=id, gate=True, paths=paths, checks=[check]) for id, (paths, check) in CHECKS.items()]


class Repository:
    def __init__(self, root):
        self.root, self.sent = root, []

    def call(self, tool, client="claude", **arguments):
        self.sent.clear()
        call = adapter_for(client).tool_call(tool, arguments, str(self.root))
        return check_call(
            Worktrees(str(self.root)), access_requests(call), self._start, commands_in(call.command or "")
        )

    def denial(self, command):
        return "\n".join(self.call("Bash", command=command).refusals)

    def texts(self):
        return {edit["path"]: edit["new_text"] for edit in self.sent[0]["edits"] if edit["whole"]}

    def _start(self, endpoint, request):
        if endpoint is not KNOWLEDGE_CHECK:
            return dict
        self.sent.append(request)
        breaches = evaluate(RULES, change_from_request(Check.model_validate_json(json.dumps(request)), "tool"))
        return lambda: decide(RULES, breaches, stage="tool", changed=[]).model_dump() | {"kinds": ["line"]}


@pytest.fixture
def repository(tmp_path):
    write(tmp_path, FILES)
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-qm", "Start")
    return Repository(tmp_path)


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


HUNKS = ("@@", "-import tax", "+import vat", "@@ TOTAL = 0", "-print(TOTAL)", "+log(TOTAL)")
DIFF = "--- a/src/cart.py\n+++ b/src/cart.py\n@@ -1,2 +1,2 @@\n-import tax\n+import vat\n TOTAL = 0\n@@ -3 +3 @@\n"
EDITED = "import vat\nTOTAL = 0\nlog(TOTAL)\n"
BOTH = {"old_string": "tax\nTOTAL = 0\nprint", "new_string": "vat\nTOTAL = 0\nlog"}


@pytest.mark.parametrize(
    ("client", "tool", "arguments"),
    [
        ("claude", "Edit", BOTH),
        ("claude", "Write", {"content": "\ufeff" + EDITED.replace("\n", "\r\n")}),
        ("claude", "MultiEdit", {"edits": [{**BOTH, "new_string": "X"}, {**BOTH, "old_string": "X"}]}),
        ("claude", "mcp__files__write_file", {"content": EDITED}),
        ("gemini", "replace", {"old_string": "  import tax\n  TOTAL = 0\n  print(TOTAL)", "new_string": EDITED}),
        ("cursor", "StrReplace", BOTH),
        ("codex", "apply_patch", {"command": patch("*** Update File: src/cart.py", *HUNKS)}),
        ("codex", "Bash", {"command": f"apply_patch <<'E'\n{patch('*** Update File: src/cart.py', *HUNKS)}\nE"}),
        ("claude", "Bash", {"command": f"git apply <<'E'\n{DIFF}-print(TOTAL)\n+log(TOTAL)\nE"}),
        ("claude", "Bash", {"command": f"cd src && cat > cart.py <<'E'\n{EDITED}E"}),
        ("claude", "Bash", {"command": f"tee src/cart.py <<'E'\n{EDITED}E"}),
        (
            "claude",
            "Bash",
            {"command": r"echo import vat > src/cart.py; printf '%s\n' 'TOTAL = 0' 'log(TOTAL)' >> src/cart.py"},
        ),
    ],
)
def test_every_way_to_edit_gives_the_whole_file(repository, client, tool, arguments):
    assert not repository.call(tool, client, file_path="src/cart.py", **arguments).refusals
    assert repository.sent[0]["edits"] == [{"path": "src/cart.py", "old_text": CART, "new_text": EDITED, "whole": True}]


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_a_file_reads_alike_however_it_was_saved(repository, encoding, line_end):
    (repository.root / "src/cart.py").write_text(f"{CART}# Größe\n", encoding, newline=line_end)

    verdict = repository.call("Edit", file_path="src/cart.py", old_string="TOTAL", new_string="SUM", replace_all=True)

    assert not verdict.refusals
    assert repository.texts()["src/cart.py"].startswith("import tax\nSUM = 0\nprint(SUM)\n# Gr")


@pytest.mark.parametrize(
    ("old", "new", "is_denied"),
    [
        ("print(TOTAL)", "if TOTAL:\n    print(TOTAL)", False),
        ("TOTAL = 0", "TOTAL = 0\nprint(TOTAL)", True),
        ("0", "print(0)", True),
        ("absent\nprint(1)\n", "print(1)\nadded\n", False),
        ("absent\n", "print(1)\n", True),
        ("0", "'\ud83d'; print(0)", True),
    ],
)
def test_only_a_new_line_is_denied(repository, old, new, is_denied):
    assert bool(repository.call("Edit", file_path="src/cart.py", old_string=old, new_string=new).refusals) == is_denied


def test_what_a_later_edit_may_supply_only_warns(repository):
    verdict = repository.call("Write", file_path="lib/new.py", content="x = 1\n")

    assert not verdict.refusals and "SPDX" in verdict.warnings[0]


@pytest.mark.parametrize(
    ("path", "filler"), [("src/big.py", "x = 1\n" * 100_000), ("src/.env", "KEY=secret\n")], ids=["large", "secret"]
)
def test_of_a_large_or_secret_file_only_the_changed_lines_are_sent(repository, path, filler):
    write(repository.root, {path: f"{filler}y = 2\n{filler}"})

    assert repository.call("Edit", file_path=path, old_string="2", new_string="print(2)").refusals
    assert repository.sent[0]["edits"] == [
        {"path": path, "old_text": "y = 2\n", "new_text": "y = print(2)\n", "whole": False}
    ]


def test_what_is_too_large_to_send_is_no_silent_pass(repository):
    verdict = repository.call("Write", file_path="src/big.py", content="é\n" * 1_000_000)

    assert repository.sent[0]["files"] == ["src/big.py"] and "too large" in verdict.unchecked[""]


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/a/b/ web/client/api.ts",
        "generate > web/client/api.ts",
        "rm -r web",
        "mv web /tmp/old",
        "git mv web/client/api.ts web/api.ts",
        "cp web/app.ts web/client/",
        "git checkout -- web/client/api.ts",
        "git rm -r web",
        "find web -name '*.ts' -delete",
        "tar xf client.tar -C web/client",
        "for file in web/*/*.ts; do truncate -s 0 $file; done",
    ],
)
def test_a_frozen_file_is_denied_by_any_means(repository, command):
    assert '"generated"' in repository.denial(command)


@pytest.mark.parametrize(
    "command",
    [
        "npx openapi-ts --output web/client",
        "./scripts/generate-client.sh",
        "cp web/client/api.ts /tmp/api.ts",
        "git add web/client",
        "rm -rf web/client/__pycache__ web/app.ts",
        "cat list | xargs rm",
        "mkdir -p src/new && mv src/cart.py src/new/",
        "mkdir -p src/new && git mv src/cart.py src/report.py src/new",
        "mv src/cart.py scripts/",
        "mv src /tmp/old && mv /tmp/old src",
        "echo 'pip install x' >> README.md",
    ],
)
def test_ordinary_work_beside_the_rules_passes(repository, command):
    assert not repository.denial(command)


@pytest.mark.parametrize(
    "command", ["git mv scripts/tool.py src/", "mv scripts src/tools", "cp scripts/tool.py src/copy.py"]
)
def test_a_file_that_comes_under_a_rule_is_new_there(repository, command):
    assert '"no-print"' in repository.denial(command)


def test_a_folder_or_a_patched_file_that_moves_within_a_rule_is_not_new(repository):
    write(repository.root, {"src/old/a.py": "print(1)\n"})
    moving = patch("*** Update File: src/cart.py", "*** Move to: src/till.py", *HUNKS[:3])

    assert not repository.denial("mv src/old src/new")
    assert not repository.call("apply_patch", "codex", command=moving).refusals
    assert repository.texts() == {"src/cart.py": "", "src/till.py": CART.replace("tax", "vat")}


@pytest.mark.parametrize("source", [FILES["src/report.py"], "import tax\n", None], ids=["kept", "cut", "deleted"])
def test_a_function_may_move_in_two_edits_in_either_order(repository, source):
    report = repository.root / "src/report.py"
    report.unlink() if source is None else report.write_text(source)

    assert not repository.call("Write", file_path="src/views.py", content=SHOW).refusals
    assert repository.call("Write", file_path="src/views.py", content=f"{SHOW}    print('and more')\n").refusals


def test_a_line_that_was_cut_may_be_pasted_back(repository):
    write(repository.root, {"src/cart.py": "import tax\nTOTAL = 0\n"})

    assert not repository.call(
        "Edit", file_path="src/cart.py", old_string="tax", new_string="tax\nprint(TOTAL)"
    ).refusals


def test_a_short_line_that_another_file_also_has_is_still_new(repository):
    assert repository.call("Write", file_path="src/views.py", content="def view(total):\n    print(total)\n").refusals


def test_a_command_is_denied_with_what_to_run_instead(repository):
    assert "uv add" in repository.denial("cd src && sudo pip install requests | tail -1")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("git commit -m 'Tidy up'", "Tidy up"),
        ("git add . && git -C src commit -am One --message=Two", "One\n\nTwo"),
        ("git commit -m \"$(cat <<'EOF'\nDon't `tidy` (yet)  \n\nIt's $5.\nEOF\n)\"", "Don't `tidy` (yet)\n\nIt's $5."),
        ("git commit -F - <<END\nTidy\nEND", "Tidy"),
        ("git commit -F scripts/tool.py", "print('done')"),
        ("echo Tidy > /tmp/message && git commit -F /tmp/message", "Tidy"),
        ("TEXT=Tidy; cd $PWD; git commit -m $TEXT --trailer Fixes=12", "Tidy\n\nFixes: 12"),
        ("git commit -sm Tidy", "Tidy\n\nSigned-off-by: Ann <ann@example.com>"),
        ("teamgraph team commit -m One -m Two src", "One\n\nTwo"),
    ],
)
def test_a_commit_message_is_read(repository, monkeypatch, command, message):
    monkeypatch.setenv("GIT_COMMITTER_NAME", "Ann")
    monkeypatch.setenv("GIT_COMMITTER_EMAIL", "ann@example.com")

    assert '"subject"' in repository.denial(command)
    assert repository.sent[0]["messages"] == [message]


@pytest.mark.parametrize(
    "command",
    [
        "git commit",
        "git commit --amend --no-edit",
        'git commit -m "$KIND: tidy"',
        'git commit -m "${KIND:-wip}: tidy"',
        'git commit -m "$(./subject.sh)"',
        'git commit -m "Release $(date +%F)"',
        "git commit -e -m Tidy",
        "git commit --fixup HEAD -m Tidy",
        "git commit --dry-run -m Tidy",
        "./subject.sh | git commit -F -",
        "./subject.sh && git commit -F scripts/tool.py",
        "git log -1 > scripts/tool.py; git commit -F scripts/tool.py",
        "git -C / commit -m Tidy",
        "echo git commit -m Tidy",
        "git tag -m Tidy v1",
    ],
)
def test_a_message_that_is_not_certain_is_not_judged(repository, command):
    assert not repository.denial(command)
    assert repository.sent[0]["messages"] == []


def test_what_a_git_hook_may_add_to_a_message_only_warns(repository):
    write(repository.root, {".git/hooks/prepare-commit-msg": "#!/bin/sh\n"})
    (repository.root / ".git/hooks/prepare-commit-msg").chmod(0o755)

    verdict = repository.call("Bash", command="git commit -m Tidy")

    assert not verdict.refusals and '"subject"' in verdict.warnings[0]
