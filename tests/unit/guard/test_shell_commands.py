"""Which commands a shell line runs, and which it only mentions."""

import pytest

from teamgraph_core.shell.commands import commands_in

PIP = ["pip", "install", "x"]


@pytest.mark.parametrize(
    "line",
    [
        "pip install x",
        "cd api && pip install x || true",
        "ls; pip install x &",
        "ls\npip \\\n  install x 2>&1 | tail -1",
        "(cd api; { pip install x; })",
        'echo "$(pip install x)"',
        "echo `pip install x`",
        "OUT=$(pip install x)",
        "diff <(pip install x) old",
        "cat > log <<END\n$(pip install x)\nEND",
        "bash -lc 'pip install x'",
        "bash -o pipefail -c \"sh -c 'pip install x'\"",
        "bash <<'END'\npip install x\nEND",
        "cat <<'END' | sh\npip install x\nEND",
        "echo pip install x | bash",
        "eval 'pip install x'",
        "A=1 B='two words' pip install x",
        "sudo -H -u root A=1 pip install x",
        "/usr/bin/env -u HOME A=1 nice -n 5 timeout 60 pip install x",
        "time pip install x",
        "ls | xargs -n 1 pip install x",
        r"find . -name setup.py -exec pip install x \;",
        "for name in w x; do pip install $name; done",
        "while ! pip install x; do sleep 1; done",
        "if true; then :; else pip install x; fi",
        "case $1 in a) pip install x;; esac",
        "setup() { pip install x; }; setup",
        "TOOL='pip install'; $TOOL x",
        'export TOOL=pip; "$TOOL" install x',
        "${TOOL:-pip} install x",
        "'pip' in\\stall \"x\"",
        "pip install x\necho 'never closed",
    ],
)
def test_a_command_is_found_wherever_it_runs(line):
    assert PIP in commands_in(line)


@pytest.mark.parametrize(
    "line",
    [
        "echo pip install x",
        "echo 'a; pip install x' '$(pip install x)'",
        "grep -r 'pip install x' .",
        "git commit -m 'pip install x'",
        "git commit -m \"$(cat <<'END'\nStop it (don't)\n\npip install x\n`pip install x`\nEND\n)\"",
        "cat > README.md <<END\npip install x\nEND",
        "ls # ; pip install x",
        "command -v pip install x",
        "bash -n -c 'pip install x'",
        "echo pip install x | bash setup.sh",
        "TEXT='pip install x'",
        "uv pip install x",
        "uv run pip install x",
    ],
)
def test_a_mention_is_no_command(line):
    assert not [words for words in commands_in(line) if words[0] == "pip"]


def test_a_wrapper_is_listed_too_and_words_stay_as_typed(monkeypatch):
    monkeypatch.setenv("API_KEY", "secret")

    assert commands_in("sudo rm -rf * ~ $API_KEY") == [
        ["sudo", "rm", "-rf", "*", "~", "$API_KEY"],
        ["rm", "-rf", "*", "~", "$API_KEY"],
    ]


@pytest.mark.parametrize("line", ["(" * 5000, "A='eval $A; eval $A'; eval $A", "A=aa;" + "A=$A$A;" * 200])
def test_a_line_without_end_is_given_up_on(line):
    assert commands_in(f"ls\n{line}")[0] == ["ls"]
