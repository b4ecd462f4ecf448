import shlex
import subprocess

import pytest

from teamgraph_core.errors import Invalid, NotFound, TeamgraphError
from teamgraph_experts.files import repository
from teamgraph_experts.files.commands import MAX_OUTPUT_CHARS, read_file, run_command
from teamgraph_experts.files.view import FileView, Scope
from tests.support.files import write_files

KEY_LINE = "MIIEowIBAAKCAQEAmadeupmadeupmadeupmadeupmadeup0123456789"
FILES = {
    "src/cart.py": "import tax\n\ndef total(items):\n    return sum(items) + tax.VAT\n\n# Totals are in cents\n",
    "src/deep/tax.py": "VAT = 19\n",
    "src/app/[id]/page.ts": "export const total = 1\n",
    "README.md": "The total (with tax) is shown.\n",
    "key.txt": f"-----BEGIN RSA PRIVATE KEY-----\n{KEY_LINE}\n-----END RSA PRIVATE KEY-----\nafter\n",
    "payroll/salaries.py": "total = 'confidential'\n",
    "credentials.json": '{"total": "confidential"}\n',
    ".gitignore": "*.local\n",
}


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout.strip()


def commit(root, files, message):
    write_files(root, files)
    git(root, "add", "-A")
    git(root, "commit", "-qm", message)


def view_of(root):
    return FileView(root, Scope(["**"], ["**", "!payroll/**"]))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("around").resolve() / "shop"
    write_files(root, {"../outside.txt": "total confidential\n", "notes.local": "total confidential\n"})
    (root / "way_out").symlink_to("../outside.txt")
    (root / "way_in").symlink_to("notes.local")
    git(root, "init", "-qb", "main")
    commit(root, FILES, "Start")
    git(root, "checkout", "-qb", "side")
    commit(root, {"payroll/salaries.py": "total = 'more confidential'\n", "README.md": "The total (net).\n"}, "Pay")
    git(root, "checkout", "-q", "main")
    commit(root, {"src/deep/tax.py": "VAT = 21\n"}, "Raise the tax")
    git(root, "merge", "-q", "side", "-m", "Merge")
    write_files(root, {"payroll/salaries.py": "confidential draft\n", "src/deep/tax.py": "VAT = 23\n"})
    return root


@pytest.fixture(scope="module")
def view(root):
    return view_of(root)


@pytest.fixture(scope="module")
def hidden_blob(root):
    return git(root, "rev-parse", "HEAD:payroll/salaries.py")


@pytest.mark.parametrize(
    "line",
    [
        "grep -rHn total src README.md",
        "grep -rHni 'totals\\|^import' src",
        "grep -rHnE -e 'VAT ?=' -e '^def' src",
        "grep -Hn 'total (net)' README.md",
        "grep -rHnwF total --include=*.py src",
        "grep -rHn VAT --exclude-dir=deep src",
        "grep -Hn -A1 -B1 -m1 total src/cart.py",
        "grep -Hnv t src/cart.py",
        "grep -rl total src",
        "find src -type f -name '*.py'",
        "find src -maxdepth 1",
        "find src -mindepth 2 -type d",
        "find src -type f ( -iname 'CART*' -o -path '*/app/*' ) -not -name '*.md'",
    ],
)
def test_grep_and_find_agree_with_the_real_programs(root, view, line):
    real = subprocess.run(shlex.split(line), cwd=root, check=True, capture_output=True, text=True).stdout
    assert sorted(run_command(view, line).splitlines()) == sorted(real.splitlines())


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("cat 'src/app/[id]/page.ts'", "1: export const total = 1"),
        ("head -1 src/*.py", "1: import tax"),
        ("tail -n 1 src/cart.py", "6: # Totals are in cents"),
        ("tail -n +6 ./src/cart.py", "6: # Totals are in cents"),
        ("wc -l src/cart.py README.md", "6 src/cart.py\n1 README.md"),
        ("ls -la src/", "src/app/\nsrc/cart.py\nsrc/deep/"),
        ("git show HEAD~2:src/deep/tax.py", "VAT = 19"),
        ("git diff --name-only HEAD~2..HEAD", "README.md\nsrc/deep/tax.py"),
        ("grep nowhere", "(no output)"),
    ],
)
def test_commands_give_what_was_asked(view, line, output):
    assert run_command(view, line) == output


@pytest.mark.parametrize(
    ("line", "part"),
    [
        ("git log --oneline -1 -- src", "Raise the tax"),
        ("git log -p -S21", "+VAT = 21"),
        ("git diff", "+VAT = 23"),
        ("git show --stat", "README.md"),
        ("git blame -L 3,3 src/cart.py", " 3: def total(items):"),
        ("git blame HEAD src/deep/tax.py", " 1: VAT = 21"),
    ],
)
def test_history_can_be_read(view, line, part):
    assert part in run_command(view, line)


@pytest.mark.parametrize(
    "line",
    [
        *("ls -R", "find", "grep -r total", "grep -v nothing", "cat .", "cat *", "wc .", "cat way_out", "cat way_in"),
        *("cat notes.local", "cat .git/config", "cat payroll/*", "cat src/../payroll/salaries.py", "git diff payroll"),
        *("git log -p", "git log --stat --first-parent", "git log -p -Sconfidential", "git show", "git show side"),
        *("git show --stat HEAD", "git diff", "git diff HEAD~2 HEAD", "git show HEAD:payroll/salaries.py"),
        *("git show HEAD:payroll", "git show HEAD:", "git show HEAD^{tree}", "git blame payroll/salaries.py"),
        *("git show BLOB", "git diff BLOB HEAD", "tail -n +2 key.txt", "grep MIIE", "git blame -L2,2 key.txt"),
    ],
)
def test_nothing_hidden_ignored_outside_or_secret_is_shown(view, hidden_blob, line):
    try:
        output = run_command(view, line.replace("BLOB", hidden_blob))
    except TeamgraphError as refusal:
        output = refusal.message.replace("payroll/salaries.py", "")
    assert not [word for word in ("confidential", "salaries", "repositoryformat", KEY_LINE) if word in output]


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("rm src/cart.py", "Allowed: grep"),
        ("find . -delete", "Allowed: -name"),
        ("find . -exec true {} +", "Allowed: -name"),
        ("git commit -m x", "Allowed: git log"),
        ("git -c core.pager=true log", "Allowed: git log"),
        ("git log --output=notes.txt", "Allowed: -p"),
        ("git diff --ext-diff", "Allowed: -p"),
        ("git diff --no-index README.md key.txt", "Allowed: -p"),
        ("git blame --contents key.txt README.md", "Allowed: -w"),
        ("tail -f README.md", "Allowed: -n"),
        ("grep -f key.txt", "Allowed: -r"),
        ("cat README.md > copy.md", "no shell"),
        ("grep total | head", "no shell"),
        ("cat ../outside.txt", "not a path inside the repository"),
        ("git diff README.md ../outside.txt", "not a path inside the repository"),
        ("ls /", "not a path inside the repository"),
        ("grep 'open", "cannot be read"),
        ("grep -E '('", "Use -F"),
        ("head -n many README.md", "not a whole number"),
        ("", "Allowed: grep"),
    ],
)
def test_a_refusal_says_what_is_allowed(view, line, fix):
    with pytest.raises(Invalid, match=fix):
        run_command(view, line)


def test_git_starts_no_program_that_the_repository_configures_and_writes_nothing(tmp_path):
    root, marker = tmp_path.resolve() / "shop", tmp_path / "ran"
    write_files(root, {"../program": f"#!/bin/sh\ntouch '{marker}'\ncat\n"})
    (tmp_path / "program").chmod(0o755)
    git(root, "init", "-q")
    commit(root, {"a.txt": "one\n", ".gitattributes": "*.txt filter=mine diff=mine\n"}, "Start")
    for key in ("filter.mine.clean", "diff.mine.textconv", "diff.mine.command", "diff.external", "core.fsmonitor"):
        git(root, "config", key, str(tmp_path / "program"))
    git(root, "config", "filter.mine.required", "true")
    write_files(root, {"a.txt": "two\n"})

    def state():
        return {path: path.stat().st_mtime_ns for path in root.rglob("*")}

    before = state()
    outputs = [run_command(view_of(root), f"git {verb}") for verb in ("diff", "log -p", "show", "blame a.txt")]
    assert ["two" in output for output in outputs] == [True, False, False, True]
    assert (marker.exists(), state()) == (False, before)
    subprocess.run(["git", "diff"], cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    assert marker.exists()


def test_files_of_any_encoding_read_alike_and_output_is_capped(tmp_path):
    text = "größe = 1\nnext\n"
    files = {"wide": text.replace("\n", "\r\n").encode("utf-16"), "old": text.encode("cp1252"), "blob": b"\x89P\0\0\1"}
    write_files(tmp_path, {**files, "long": "a line of text\n" * 5000, ".env": "hidden"})
    view = view_of(tmp_path.resolve())
    assert read_file(view, "wide") == read_file(view, "old") == "1: größe = 1\n2: next"
    assert len(read_file(view, "long")) < MAX_OUTPUT_CHARS + 100
    assert read_file(view, "long", 5000) == "5000: a line of text"
    with pytest.raises(Invalid, match="not a text file"):
        read_file(view, "blob")
    with pytest.raises(Invalid, match="lines 1 to 2"):
        read_file(view, "old", 9)
    with pytest.raises(NotFound):
        read_file(view, ".env")


def test_braces_and_either_unicode_form_find_a_file(tmp_path):
    write_files(tmp_path, {"cafe\u0301/menu.py": "the\u0301 = 1\n", "cafe\u0301/menu.txt": "thé\n"})
    view = view_of(tmp_path.resolve())
    assert view.under("café/*.{py,js}") == ["cafe\u0301/menu.py"]
    assert read_file(view, "café/menu.txt") == "1: thé"


def test_gits_output_is_cut_at_the_limit(tmp_path, monkeypatch):
    git(tmp_path, "init", "-q")
    commit(tmp_path, {"long.txt": "a line of text\n" * 50_000}, "Start")
    monkeypatch.setattr(repository, "MAX_OUTPUT_BYTES", 1500)
    assert repository.Repository(tmp_path).run("cat-file", "blob", "HEAD:long.txt") == b"a line of text\n" * 100


def test_a_git_that_hangs_is_killed(tmp_path, monkeypatch):
    git(tmp_path, "init", "-q")
    monkeypatch.setattr(repository, "_TIMEOUT_S", 0.05)
    with pytest.raises(Invalid, match="git took over"):
        repository.Repository(tmp_path).run("hash-object", "--stdin")
