"""The commands that `init --team` finds in a repository, and its advice when one fails."""

import json
import tomllib

import pytest

from teamgraph_checks.command_runner import CommandResult
from teamgraph_cli.discovery.diagnosis import Surroundings, failure_advice
from teamgraph_cli.discovery.search import MAX_PARTS, discover
from teamgraph_cli.discovery.tables import commands_table

PYTEST = {"tests/test_cart.py": "def test_total(): ...\n"}
VENV = "python3 -m venv .venv && .venv/bin/pip install --quiet"
GO = {"go.mod": "module shop\n", "cart/cart_test.go": ""}


def package(scripts, **fields):
    return json.dumps({"scripts": scripts, **fields})


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def found(root, files):
    """The `[commands]` that are written for a repository of these files."""
    write(root, files)
    return tomllib.loads(commands_table(discover(root).commands))["commands"]


REPOSITORIES = {
    "nothing": ({"README.md": "# Shop\n"}, {}),
    "no tests": ({"pyproject.toml": '[project]\ndependencies = ["pytest"]\n', "shop.py": ""}, {}),
    "unittest": (
        {"tests/test_cart.py": "import unittest\n"},
        {"test": "python3 -m unittest discover -s tests"},
    ),
    "pytest that nothing declares": (PYTEST, {"setup": f"{VENV} pytest", "test": ".venv/bin/python -m pytest"}),
    "uv with an extra": (
        PYTEST
        | {
            "uv.lock": "",
            "pyproject.toml": '[project.optional-dependencies]\nall = ["pytest"]\ntest = ["pytest-cov"]\n[tool.ruff]\n',
        },
        {
            "setup": "uv sync --frozen --extra test",
            "test": "uv run --frozen python -m pytest",
            "lint": "uv run --frozen --with ruff ruff check --no-fix .",
        },
    ),
    "poetry": (
        PYTEST | {"pyproject.toml": '[tool.poetry.group.test.dependencies]\npytest = "*"\n'},
        {
            "setup": "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction --with test",
            "test": "poetry run python -m pytest",
        },
    ),
    "a package for pip": (
        PYTEST | {"pyproject.toml": '[build-system]\n[project.optional-dependencies]\ndev = ["pytest", "ruff"]\n'},
        {
            "setup": f"{VENV} -e '.[dev]'",
            "test": ".venv/bin/python -m pytest",
            "lint": ".venv/bin/ruff check --no-fix .",
        },
    ),
    "django": (
        {"manage.py": "import django", "requirements.txt": "django\n", "shop/tests.py": ""},
        {"setup": f"{VENV} -r requirements.txt", "test": ".venv/bin/python manage.py test"},
    ),
    "tox": (
        PYTEST | {"tox.ini": "[testenv]\ndeps = pytest\n"},
        {"setup": f"{VENV} tox", "test": ".venv/bin/tox -e py"},
    ),
    "a Makefile that counts on an active environment": (
        PYTEST | {"requirements.txt": "pytest\n", "Makefile": "install:\n\tpip install -e .\ntest:\n\tpytest\n"},
        {"setup": f"{VENV} -r requirements.txt", "test": ". .venv/bin/activate && make test"},
    ),
    "a Makefile with its own set-up": (
        {"Makefile": ".PHONY: test lint\nsetup:\n\tuv sync\ntest: ## All\n\tuv run pytest\n"},
        {"setup": "make setup", "test": "make test"},
    ),
    "a justfile": (
        GO | {"justfile": "test *flags:\n    go test {{flags}} ./...\n\nlint path:\n    revive {{path}}\n"},
        {"test": "just test", "lint": "go vet ./..."},
    ),
    "npm": (
        {"package.json": package({"test": "jest", "lint": "eslint ."}), "package-lock.json": "{}"},
        {"setup": "npm ci", "test": "npm run test", "lint": "npm run lint"},
    ),
    "npm with nothing to install": ({"package.json": package({"test": "node --test"})}, {"test": "npm run test"}),
    "a runner that watches outside CI": (
        {"package.json": package({"test": "vitest"}), "pnpm-lock.yaml": ""},
        {"setup": "pnpm install --frozen-lockfile", "test": "CI=true pnpm run test"},
    ),
    "yarn 2, and a script beside the one that watches": (
        {"package.json": package({"test": "jest --watch", "test:ci": "jest"}), "yarn.lock": "", ".yarnrc.yml": ""},
        {"setup": "yarn install --immutable", "test": "yarn run test:ci"},
    ),
    "a cargo workspace": (
        {"Cargo.toml": "[workspace]\n", "crates/cart/Cargo.toml": "[package]\n"},
        {"test": "cargo test --workspace", "lint": "cargo clippy --workspace"},
    ),
    "go": (GO | {".golangci.yml": ""}, {"test": "go test ./...", "lint": "golangci-lint run"}),
    "maven": ({"pom.xml": "", "cart/pom.xml": ""}, {"test": "mvn --batch-mode test"}),
    "gradle": (
        {"settings.gradle.kts": "", "gradlew": "", "app/build.gradle.kts": ""},
        {"test": "./gradlew --no-daemon test"},
    ),
    "a backend and a front end": (
        {
            "backend/pyproject.toml": '[dependency-groups]\ndev = ["pytest"]\n',
            "backend/uv.lock": "",
            "backend/tests/test_api.py": "",
            "front end/package.json": package({"test": "vitest run"}),
            "front end/package-lock.json": "",
            "examples/demo/package.json": package({"test": "jest"}),
        },
        {
            "setup": "(cd backend && uv sync --frozen) && (cd 'front end' && npm ci)",
            "test": "(cd backend && uv run --frozen python -m pytest) && (cd 'front end' && npm run test)",
        },
    ),
    "workspaces that are installed once": (
        {
            "package.json": package({}, workspaces=["apps/*"]),
            "package-lock.json": "",
            "apps/a/package.json": package({"test": "jest"}),
            "apps/b/package.json": package({"test": "jest"}),
        },
        {"setup": "npm ci", "test": "(cd apps/a && npm run test) && (cd apps/b && npm run test)"},
    ),
    "malformed manifests": ({"package.json": '{"scripts": [', "pyproject.toml": "[", "Makefile": b"\0\1\2\xff"}, {}),
    "manifests of the wrong shape": ({"package.json": package({"test": 5}), "pyproject.toml": "project = 3\n"}, {}),
}


@pytest.mark.parametrize(("files", "commands"), REPOSITORIES.values(), ids=REPOSITORIES)
def test_commands_come_from_what_the_repository_states(files, commands, tmp_path):
    assert found(tmp_path, files) == commands


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"package.json": package({"test": 'echo "Error: no test specified" && exit 1'})}, "placeholder"),
        ({"package.json": package({"test": "echo ok && exit 0"})}, "only prints"),
        ({"package.json": package({"test": "npm run unit", "unit": "jest --watchAll"})}, "watches"),
        ({"package.json": package({"test": "ng test"})}, "watches"),
        ({"package.json": package({"lint": "run-s lint:*", "lint:style": "prettier --write ."})}, "rewrites"),
        ({"package.json": package({"lint": "eslint .", "prelint": "prettier -w ."})}, "rewrites"),
        (
            {
                "package.json": package({"lint": "pnpm -r lint"}, workspaces=["web"]),
                "web/package.json": package({"lint": "eslint --fix ."}),
            },
            "rewrites",
        ),
        ({"Makefile": "lint: format\n\tflake8\nformat:\n\tblack .\n"}, "rewrites"),
        ({"Makefile": "FLAGS := --fix\nlint:\n\truff check \\\n  $(FLAGS)\n"}, "rewrites"),
        ({"Makefile": "lint:\n\tsh scripts/lint.sh\n", "scripts/lint.sh": "ruff format .\n"}, "rewrites"),
        ({"justfile": "test:\n  cargo watch -x test\n"}, "watches"),
    ],
)
def test_a_task_that_is_no_check_is_passed_over_with_the_reason(files, why, tmp_path):
    assert found(tmp_path, files) == {}
    assert why in discover(tmp_path).notes[0]


@pytest.mark.parametrize(
    "line",
    [
        *("black --check .", "ruff format --diff", "cargo fmt -- --check", "eslint --fix-dry-run .", "gofmt -l ."),
        *("jest --watchAll=false", "ng test --watch=false", "echo Linting && flake8", "flake8 # not --fix"),
        "pip install black && black --check .",
    ],
)
def test_a_task_that_only_checks_is_taken(line, tmp_path):
    assert found(tmp_path, {"Makefile": f"lint:\n\t{line}\nfix:\n\tblack .\n"}) == {"lint": "make lint"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_reads_the_same_as_windows_saves_it(encoding, tmp_path):
    files = {"package.json": '{\n"scripts": {"test": "jest"}\n}\n', "Makefile": "lint:\n\teslint .\n"}
    saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()}
    assert found(tmp_path, saved) == {"test": "npm run test", "lint": "make lint"}


def test_the_limit_on_projects_is_stated(tmp_path):
    files = {f"services/s{number}/Cargo.toml": "" for number in range(MAX_PARTS + 1)}
    assert found(tmp_path, files)["test"].count("cargo test") == MAX_PARTS
    assert f"only the first {MAX_PARTS}" in discover(tmp_path).notes[0]


def test_of_a_command_in_parts_only_the_one_that_failed_is_left_out(tmp_path):
    write(tmp_path, {"api/pom.xml": "", "web/package.json": package({"test": "jest"})})
    api, web = discover(tmp_path).commands
    table = commands_table([api, web], failed=[api])
    assert tomllib.loads(table)["commands"] == {"test": web.line}
    assert f'# test = "{api.line} && {web.line}"' in table


@pytest.mark.parametrize(
    ("output", "advice"),
    [
        ("/bin/sh: 1: pnpm: not found", "program pnpm was"),
        ("bash: line 1: uv: command not found", "program uv was"),
        (
            "make: golangci-lint: No such file or directory\nmake: *** [Makefile:20: lint] Error 127",
            "golangci-lint was",
        ),
        ("/usr/bin/env: 'node': No such file or directory", "program node was"),
        ("grep: data/.env: No such file or directory", "fails on the last commit"),
        ("error: no such command: `clippy`", "program clippy was"),
        ("psycopg.OperationalError: connection failed: Connection refused", "need a service"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'data/rates.csv'", "your data/rates.csv."),
        ("ModuleNotFoundError: No module named 'yaml'", "package is missing"),
        ("AssertionError: 3 != 4", "fails on the last commit"),
    ],
)
def test_a_failure_gets_its_likely_fix(output, advice):
    surroundings = Surroundings(ignored=["data/rates.csv", "notes.txt", "node_modules/"])
    (given,) = failure_advice(CommandResult("failed", 1, 1.0, output), surroundings)
    assert advice in given
