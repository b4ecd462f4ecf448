"""What is known of each language's tools. In every list, the first entry whose clue is found is used."""

from dataclasses import dataclass
from typing import Literal

from teamgraph_cli.discovery.folders import Clue

Check = Literal["test", "lint"]
CHECKS: tuple[Check, ...] = ("test", "lint")


@dataclass(frozen=True)
class Manager:
    """A package manager, or a build tool."""

    name: str
    clue: Clue
    install: str = ""
    """`{extras}` stands for the options that install the test and lint tools too."""
    run: str = "{}"
    """How a program is run among the installed packages."""
    script: str = ""
    """How a script of the manifest is run, by its name."""
    extra: str = ""
    group: str = ""
    """The options that install an extra, and a dependency group."""


@dataclass(frozen=True)
class Tool:
    check: Check
    line: str
    clue: Clue
    package: str = ""
    """The Python package that provides it."""
    managers: tuple[str, ...] = ()
    """It is used only with one of these, if any is named."""


@dataclass(frozen=True)
class Toolchain:
    language: str
    manifest: Clue
    """It marks a project's folder."""
    tests: Clue | None = None
    """Without such a file, the project has no tests."""
    managers: tuple[Manager, ...] = ()
    tools: tuple[Tool, ...] = ()
    workspace: Clue | None = None
    """It marks a folder whose manager installs the projects below it too."""
    builds_subprojects: bool = False
    """Whether a project's commands always take in the projects below it."""


_PYTHON_SETTINGS = "pyproject.toml setup.cfg setup.py tox.ini Pipfile *requirements*.txt requirements/*.txt"
_PYTHON_TESTS = "**/test_*.py **/*_test.py **/tests.py"

PYTHON = Toolchain(
    "Python",
    Clue("pyproject.toml setup.py setup.cfg tox.ini pytest.ini Pipfile manage.py *requirements*.txt"),
    Clue(_PYTHON_TESTS),
    workspace=Clue("pyproject.toml", r"^\[tool\.uv\.workspace\]"),
    managers=(
        Manager("uv", Clue("uv.lock"), "uv sync --frozen{extras}", "uv run --frozen {}", "", "--extra", "--group"),
        Manager(
            "uv", Clue("pyproject.toml", r"^\[tool\.uv\b"), "uv sync{extras}", "uv run {}", "", "--extra", "--group"
        ),
        Manager(
            "poetry",
            Clue("poetry.lock pyproject.toml", r"\A# .*Poetry|^\[tool\.poetry\b"),
            "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction{extras}",
            "poetry run {}",
            extra="--extras",
            group="--with",
        ),
        Manager("pdm", Clue("pdm.lock"), "pdm sync{extras}", "pdm run {}", extra="--group", group="--group"),
        Manager("pipenv", Clue("Pipfile.lock"), "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev", "pipenv run {}"),
        Manager(
            "pip",
            Clue("**/*"),
            "python3 -m venv .venv && .venv/bin/pip install --quiet{extras}",
            ". .venv/bin/activate && {}",
        ),
    ),
    tools=(
        Tool("test", "tox -e py", Clue("tox.ini", r"^\[testenv\]"), "tox", managers=("pip",)),
        Tool("test", "python -m pytest", Clue(_PYTHON_SETTINGS, r"\bpytest\b"), "pytest"),
        Tool("test", "python -m pytest", Clue("pytest.ini **/conftest.py"), "pytest"),
        Tool("test", "python manage.py test", Clue("manage.py", "django")),
        Tool("test", "python -m pytest", Clue(_PYTHON_TESTS, r"^(async )?def test|^(import|from) pytest"), "pytest"),
        Tool("test", "python -m unittest", Clue("test_*.py tests/__init__.py")),
        Tool("test", "python -m unittest discover -s tests", Clue("tests/test_*.py", "unittest")),
        Tool("test", "python -m pytest", Clue(_PYTHON_TESTS), "pytest"),
        # A project's settings may have ruff rewrite files even when it is only asked to check them.
        Tool("lint", "ruff check --no-fix .", Clue(_PYTHON_SETTINGS, r"\bruff\b"), "ruff"),
        Tool("lint", "ruff check --no-fix .", Clue("ruff.toml .ruff.toml"), "ruff"),
        Tool("lint", "flake8 --extend-exclude .venv", Clue(".flake8 setup.cfg tox.ini", r"^\[flake8\]"), "flake8"),
    ),
)


def _node_manager(name: str, locks: str, install: str, unlocked_install: str) -> tuple[Manager, ...]:
    declared = Clue("package.json", rf'"packageManager"\s*:\s*"{name}@')
    return tuple(
        Manager(name, clue, line, script=f"{name} run {{}}")
        for clue, line in ((Clue(locks), install), (declared, unlocked_install))
    )


NODE = Toolchain(
    "JavaScript",
    Clue("package.json"),
    workspace=Clue("package.json pnpm-workspace.yaml", r'"workspaces"\s*:|^packages:'),
    managers=(
        *_node_manager("pnpm", "pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm install --no-lockfile"),
        Manager("yarn", Clue(".yarnrc.yml"), "yarn install --immutable", script="yarn run {}"),
        *_node_manager("yarn", "yarn.lock", "yarn install --frozen-lockfile", "yarn install"),
        *_node_manager("bun", "bun.lock bun.lockb", "bun install --frozen-lockfile", "bun install --no-save"),
        Manager("npm", Clue("package-lock.json npm-shrinkwrap.json"), "npm ci", script="npm run {}"),
        Manager(
            "npm",
            Clue("package.json", r'"(dev|optional)?[dD]ependencies"\s*:\s*\{\s*"|"workspaces"\s*:'),
            "npm install --no-package-lock",
            script="npm run {}",
        ),
        Manager("npm", Clue("package.json"), script="npm run {}"),
    ),
)

_CARGO_WORKSPACE = Clue("Cargo.toml", r"^\[workspace\]")

TOOLCHAINS = (
    PYTHON,
    NODE,
    Toolchain(
        "Rust",
        Clue("Cargo.toml"),
        workspace=_CARGO_WORKSPACE,
        tools=(
            Tool("test", "cargo test --workspace", _CARGO_WORKSPACE),
            Tool("test", "cargo test", Clue("Cargo.toml")),
            Tool("lint", "cargo clippy --workspace", _CARGO_WORKSPACE),
            Tool("lint", "cargo clippy", Clue("Cargo.toml")),
        ),
    ),
    Toolchain(
        "Go",
        Clue("go.mod"),
        Clue("**/*_test.go"),
        tools=(
            Tool("test", "go test ./...", Clue("go.mod")),
            Tool("lint", "golangci-lint run", Clue(".golangci.*")),
            Tool("lint", "go vet ./...", Clue("go.mod")),
        ),
    ),
    Toolchain(
        "Java",
        Clue("pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts"),
        builds_subprojects=True,
        tools=(
            Tool("test", "./mvnw --batch-mode test", Clue("mvnw")),
            Tool("test", "./gradlew --no-daemon test", Clue("gradlew")),
            Tool("test", "mvn --batch-mode test", Clue("pom.xml")),
            Tool("test", "gradle --no-daemon test", Clue("*.gradle *.gradle.kts")),
        ),
    ),
    Toolchain(
        "Ruby",
        Clue("Gemfile"),
        Clue("**/*_spec.rb **/*_test.rb **/test_*.rb"),
        managers=(
            Manager(
                "bundler",
                Clue("Gemfile"),
                "bundle config set --local path .bundle/gems && bundle install",
                "bundle exec {}",
            ),
        ),
        tools=(
            Tool("test", "rspec", Clue("**/*_spec.rb")),
            Tool("test", "rake test", Clue("Rakefile")),
            Tool("lint", "rubocop", Clue(".rubocop.yml")),
        ),
    ),
    Toolchain(
        "PHP",
        Clue("composer.json"),
        managers=(Manager("composer", Clue("composer.json"), "composer install --no-interaction"),),
        tools=(
            Tool("test", "vendor/bin/phpunit", Clue("phpunit.xml phpunit.xml.dist phpunit.dist.xml")),
            Tool("lint", "vendor/bin/phpstan analyse", Clue("phpstan.neon phpstan.neon.dist phpstan.dist.neon")),
        ),
    ),
    Toolchain(".NET", Clue("*.sln *.slnx"), tools=(Tool("test", "dotnet test", Clue("*.sln *.slnx")),)),
)

TASK_NAMES: dict[Check | Literal["setup"], tuple[str, ...]] = {
    "test": ("test", "tests", "test:ci", "test:run", "test:unit", "test-unit", "unit-test", "unittest"),
    "lint": ("lint", "lint:check", "lint-check", "lint:ci", "check-lint"),
    "setup": ("setup", "bootstrap", "dev-setup", "setup-dev", "install-dev", "deps", "install", "sync", "venv"),
}
"""The names of Makefile targets, just recipes and package.json scripts, in order of preference."""

TASK_RUNNERS = {"just": "justfile Justfile .justfile", "make": "GNUmakefile makefile Makefile"}

OBJECTIONS = {
    "it is npm's placeholder": r"no test specified",
    "it only prints": r"\A(?>\s*@?(echo\b[^&|;\n]*|exit \d+|true|:)\s*(&&|;|$))+\s*\Z",
    "it watches for changes, and never ends": (
        r"--watch(All)?(?![\w=-]| false)|--watch(All)?=true|\b(jest|vitest|mocha|ava|tsc)\b[^&|;\n]* -w\b"
        r"|\b(nodemon|ptw|pytest-watch(er)?|watchexec|entr|cargo watch|vitest (watch|dev)|cypress open)\b|--looponfail"
        r"|\bng test\b(?!.*--(no-watch|watch[= ]false))|\bkarma start\b(?!.*--single-run)|--ui\b"
    ),
    "it rewrites files": (
        r"--(fix|write|apply|apply-unsafe|in-place|autocorrect(-all)?|updateSnapshot)(?![\w=-])"
        r"|\b(pre-commit|prek) run\b"
        r"|\b(gofmt|goimports|gofumpt|shfmt|prettier)\b[^&|;\n]* -w\b|\bgo fmt\b|\b(jest|vitest)\b[^&|;\n]* -u\b"
        r"|\bclang-format\b[^&|;\n]* -i\b|\bvue-cli-service lint\b(?!.*--no-fix)"
        r"|(?<![\w./-])(black|isort|ruff format|cargo fmt|deno fmt|oxfmt|dprint fmt)(?![\w./=-])"
        r"(?![^&|;\n]*( --(check|diff)| -c\b))"
    ),
}
"""Why a task cannot be a check, with the pattern that shows it in what the task runs."""

INSTALLS = r"\binstall\b|\bsync\b"
"""A line that matches this only names tools, and runs none of them."""
WATCHES_OUTSIDE_CI = r"\bvitest\b(?![^&|;\n]*\brun\b)|\b(react-scripts|craco|react-app-rewired) test\b"
RUNS_IN_WORKSPACES = (
    r"--filter\b|--workspaces?\b|--recursive\b|--prefix\b|\bpnpm -r\b|\b(turbo|lerna|nx|yarn workspaces?)\b"
)
INSTALLS_LOCALLY = r"\b(uv sync|uv venv|-m venv|virtualenv|npm (ci|install)|(pnpm|yarn|bun) install|go mod download)\b"
REACHES_OUTSIDE = (
    r"\b(sudo|brew|apt(-get)?|dnf|pipx|curl|wget|docker|(cargo|go|uv tool|pre-commit|prek) install|git config)\b"
    r"|(?<![\w/)}])(?<!uv )pip3? install| -g\b|--global\b|--system\b|\$[({](PREFIX|DESTDIR|prefix)[)}]"
)
"""A set-up task that matches this would change the machine or the repository's settings, and not just its worktree."""

SIDE_FOLDERS = {
    *("doc", "docs", "documentation", "website", "example", "examples", "sample", "samples", "demo", "demos"),
    *("testdata", "fixtures", "fuzz", "bench", "benches", "benchmarks", "template", "templates"),
    *("vendor", "third_party", "third-party", "external", "scripts", "docker", "deploy"),
}
"""Folders whose manifests and tests are not those of the repository's own products."""
NO_PROJECTS = {*SIDE_FOLDERS, "test", "tests", "e2e", "requirements"}
