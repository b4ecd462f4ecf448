import pytest

from teamgraph_checks.change import Change
from teamgraph_checks.evaluation import evaluate
from teamgraph_core.shell.commands import commands_in
from tests.unit.checks.changes import gate


def problems(line, forbid, instead=""):
    rule = gate({"kind": "command", "forbid": forbid, "instead": instead}, paths=["src"])
    return [each.problem for each in evaluate([rule], Change("tool", commands=commands_in(line)))]


def cases(lines_by_entry):
    return [(entry, line) for entry, lines in lines_by_entry.items() for line in lines]


DENIED = {
    "pip install": [
        "pip install requests",
        "/usr/bin/pip install x",
        ".venv/bin/pip3.12 install x",
        "python -m pip install x",
        "python3 -W ignore -Im pip --quiet install x",
        "python -mpip install x",
        "py -3 -m pip install x",
        "pip --proxy localhost:1 install x",
        "uv run --no-sync python -m pip install x",
        "cd api && PIP_NO_INPUT=1 sudo -H pip install x | tail -1",
        "bash -c 'pip install x'",
    ],
    "git push --force": [
        "git -C x -c a=b push --force",
        "git push origin main --force",
        "git push -uf origin main",
    ],
    "git commit --no-verify": ["git commit -m 'Fix it' --no-verify", "git commit -nm 'Fix it'"],
    "prettier": ["npx prettier .", "npx -y prettier@3 .", "pnpm exec prettier .", "yarn prettier .", "bunx prettier"],
    "npm install": ["npm i", "npm --prefix web install", "npm.cmd install"],
    "rm -rf": ["rm -fr x", "rm -r -f x", "rm x --recursive --force"],
    "rm -rf build": ["rm -rf dist ./build/"],
    "cargo build --release": ["cargo +nightly build -p x --release", "cargo b -r"],
    "cargo build --profile release": ["cargo build --profile=release"],
    "docker compose down -v": ["docker compose -f dev.yml down -v"],
    "gh issue create": ["gh issue create --title x", "gh -R a/b issue create"],
    "make test": ["make -j 4 V=1 test", "make -C api test", "make lint test"],
    "scripts/deploy.sh": ["./scripts/deploy.sh", "bash -x scripts/deploy.sh", "cd scripts && ./deploy.sh"],
    "python -m pytest": ["python3 -m pytest -q"],
    "python manage.py flush": ["python3 ./manage.py flush"],
    "sudo": ["sudo ls"],
}
ALLOWED = {
    "pip install": [
        "uv pip install x",
        "pip list",
        "pip -q show install",
        "pipx install x",
        "echo pip install x",
        "git commit -m 'Stop using pip install'",
        "grep -rn 'pip install' docs",
        "cat > notes.md <<EOF\npip install x\nEOF",
        "python tool.py -m pip install",
    ],
    "pip": ["uv pip list", "which pip", "yarn add pip", "python -c pip", "python -m venv pip"],
    "git push --force": [
        "git push --force-with-lease",
        "git push && git checkout --force",
        "git --no-pager stash push --force",
        "git -C push fetch --force",
    ],
    "git commit --no-verify": [
        "git commit -m --no-verify",
        "git commit -m'an update'",
        "git commit -- -n",
        "git commit -uno",
    ],
    "prettier": ["yarn add prettier", "npx eslint prettier", "npx -p prettier eslint", "yarn why prettier"],
    "python2": ["python3 x.py", "python x.py"],
    "base": ["base64 x"],
    "go build -a": ["go build -race"],
    "rm -rf /": ["rm -rf /tmp/x"],
    "/usr/bin/python": [".venv/bin/python x.py", "python x.py"],
    "make test": ["make test-unit", "make -C test lint", "make -f test lint"],
    "python -m pytest": ["python -m pip install pytest", "python tool.py -m pytest"],
    "npm install": ["npm run i", "npm -g uninstall install"],
    "git push origin main": ["git push origin feature"],
}


@pytest.mark.parametrize(("entry", "line"), cases(DENIED))
def test_a_command_is_denied_however_it_is_spelt(entry, line):
    assert problems(line, entry) == [f"Do not run `{entry}`."]


@pytest.mark.parametrize(("entry", "line"), cases(ALLOWED))
def test_a_mention_or_another_command_is_allowed(entry, line):
    assert problems(line, entry) == []


@pytest.mark.parametrize(
    ("forbid", "instead", "allowed", "denied"),
    [
        (["pytest", "python"], "uv run pytest", "uv run python -m pytest", "poetry run pytest"),
        ("pytest", "python -m pytest", "python3 -m pytest -q", "pytest -q"),
        ("python", "", "uv run python x.py", "python3 x.py"),
        ("prettier", "yarn format", "yarn format", "yarn prettier ."),
        ("tsc", "`pnpm exec tsc`", "pnpm exec tsc", "npx tsc"),
        ("cargo test", "cargo test -p <crate>", "cargo test -p parser", "cargo test --workspace"),
        ("pytest", "pytest <file>", "pytest -q tests/test_a.py", "pytest -q 2>&1 | tail"),
        ("pytest", "pytest FILE", "python -m pytest -k cart", "python -m pytest"),
        ("cargo test", "cargo test <name>", "cargo test parser", "cargo +nightly test --workspace"),
        ("pip install", "pip install <package> --user", "pip install --user x", "pip install x"),
        ("pip install", "uv add", "uv add x", "uv run pip install x"),
    ],
)
def test_what_the_rule_advises_is_never_denied(forbid, instead, allowed, denied):
    assert problems(allowed, forbid, instead) == []
    assert problems(denied, forbid, instead) != []


def test_the_message_gives_the_advice_and_nothing_of_the_command():
    assert problems("pip install secret", "pip install", "uv add") == [
        "Do not run `pip install`. Use `uv add` instead."
    ]
