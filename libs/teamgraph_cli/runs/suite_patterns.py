"""How test frameworks declare and skip tests, and which files configure a project's commands."""

import re
from typing import NamedTuple


class Framework(NamedTuple):
    files: list[str]
    """Globs of the files whose tests it runs."""
    test: re.Pattern[str]
    """Matches the start of a test, up to and including its `name`."""
    skip: re.Pattern[str]
    """Matches in a line that turns tests off, or expects them to fail."""
    focus: re.Pattern[str] | None = None
    """Matches in a line that turns all other tests off."""
    comment: re.Pattern[str] = re.compile(r"(?ms)^[ \t]*(?://[^\n]*|/\*.*?\*/)")
    """Matches the comments that begin a line. One that begins later may be part of a string."""


_SCRIPTS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
_QUOTED_NAME = r"""(?P<quote>['"`])(?P<name>[^\n]*?)(?P=quote)"""

FRAMEWORKS = {
    "pytest and unittest": Framework(
        files=["**/test*.py", "**/*_test.py", "**/*_tests.py", "**/conftest.py"],
        test=re.compile(r"(?m)^[ \t]*(?:async[ \t]+)?def[ \t]+(?P<name>test\w*)"),
        skip=re.compile(
            r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip|exit)\("
            r"|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b|\.skipTest\(|\braise[ \t]+[\w.]*SkipTest\b"
            r"|\b__test__[ \t]*=[ \t]*False\b"
        ),
        comment=re.compile(r"(?ms)^[ \t]*#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''"),
    ),
    "Jest, Vitest and Mocha": Framework(
        files=[
            f"**/{glob}.{extension}"
            for glob in ("*.test", "*.spec", "test", "__tests__/**/*", "test/**/*", "tests/**/*")
            for extension in _SCRIPTS
        ],
        test=re.compile(rf"(?m)^[ \t]*[xf]?(?:it|test|specify)(?:\.\w+(?:\([^\n]*?\))?)*\(\s*{_QUOTED_NAME}"),
        skip=re.compile(
            r"(?<![\w.])(?:it|test|describe|context|suite|specify)(?:\.\w+)*\.(?:skip|skipIf|todo|fails|failing|fixme)\b"
            r"|(?<![\w.])x(?:it|test|describe|context|specify)[.(]|\b(?:this|t|ctx)\.skip\(|\bskip:[ \t]*true\b"
        ),
        focus=re.compile(
            r"(?<![\w.])(?:it|test|describe|context|suite|specify)(?:\.\w+)*\.only\b|^[ \t]*f(?:it|describe)[.(]"
        ),
    ),
    "Go": Framework(
        files=["**/*_test.go"],
        test=re.compile(r"(?m)^func[ \t]+(?:\([^)]*\)[ \t]*)?(?P<name>(?:Test|Fuzz|Example)\w*)"),
        skip=re.compile(r"(?:\b(?:t|tb|f)|\.T\(\))\.Skip(?:f|Now)?\(|^//go:build\b.*\bignore\b"),
        comment=re.compile(r"(?ms)^[ \t]*(?://(?!go:)[^\n]*|/\*.*?\*/)"),
    ),
    "Rust": Framework(
        files=["**/*.rs"],
        test=re.compile(
            r"(?m)^[ \t]*#\[(?:\w+::)*(?:test|rstest)\b[^\n]*?\]\s*(?:#\[[^\n]*?\]\s*)*"
            r"(?:pub\s+)?(?:async\s+)?fn\s+(?P<name>\w+)"
        ),
        skip=re.compile(r"#\[ignore\b|#\[cfg_attr\(.*\bignore\b"),
    ),
    "JUnit": Framework(
        files=["**/*.java", "**/*.kt"],
        test=re.compile(
            r"(?m)^[ \t]*@(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b(?s:.{0,1000}?)"
            r"\b(?:void|fun|Stream<\w+>)\s+`?(?P<name>[^`(\n]+)"
        ),
        skip=re.compile(r"@(?:[\w.]+\.)?(?:Disabled\w*|Ignore)\b|\bassumeTrue\(false\b|\bassumeFalse\(true\b"),
    ),
    "RSpec": Framework(
        files=["**/*_spec.rb"],
        test=re.compile(rf"(?m)^[ \t]*[xf]?(?:it|specify|example|scenario)[ \t(]+{_QUOTED_NAME}"),
        skip=re.compile(
            r"^[ \t]*(?:RSpec\.)?(?:x(?:it|specify|example|scenario|describe|context)|skip|pending)\b(?![ \t]*[=.])"
            r"|,[ \t]*(?::skip\b|:pending\b|skip:|pending:)"
        ),
        focus=re.compile(r"^[ \t]*(?:RSpec\.)?f(?:it|describe|context)[ (]|,[ \t]*(?::focus\b|focus:[ \t]*true\b)"),
        comment=re.compile(r"(?ms)^[ \t]*#[^\n]*|^=begin.*?^=end"),
    ),
}

TEST_FILES = ["test_*", "*_test.*", "*.test.*", "*.spec.*", "*_spec.*", "*Test.*", "*Tests.*", "*.bats", "*.feature"]
"""Names of files that hold tests in any language, whether or not a framework above can read them."""

SETTINGS_FILES = [
    f"**/{name}"
    for name in (
        *("Makefile", "makefile", "GNUmakefile", "*.mk", "justfile", "Justfile", "Taskfile.y*ml", "Rakefile"),
        *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml"),
        *("noxfile.py", "ruff.toml", ".ruff.toml", "mypy.ini", ".flake8", ".coveragerc", "sitecustomize.py"),
        *(".pre-commit-config.yaml", "eslint.config.*", ".eslintrc*", ".eslintignore", "biome.json*"),
        *("jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.workspace.*", "vite.config.*", ".mocharc*"),
        *(".golangci.*", ".cargo/config*", "clippy.toml", ".rspec", "spec_helper.rb", ".rubocop.yml"),
        ".gitignore",  # Linters pass over what it names.
    )
]
"""Globs of files in which any edit may change what a command runs."""

SETTINGS_SECTIONS = {
    "package.json": ["scripts", "jest", "mocha", "ava", "eslintConfig", "eslintIgnore"],
    "pyproject.toml": [
        *("tool.pytest", "tool.tox", "tool.ruff", "tool.mypy", "tool.coverage", "tool.hatch.envs", "tool.poe"),
        "tool.pdm.scripts",
    ],
    "setup.cfg": ["tool:pytest", "tox:tox", "testenv", "flake8", "mypy"],
    "Cargo.toml": ["test", "lib.test", "lib.doctest", "package.autotests", "lints"],
    "teamgraph.toml": ["commands"],
}
"""For files that mostly change for other reasons, such as a new dependency, the parts that count."""

DEPENDENCY_FILES = [
    f"**/{name}"
    for name in (
        *("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "requirements/*.txt", "Pipfile", "*.lock"),
        *("package.json", "package-lock.json", "pnpm-lock.yaml", "bun.lockb", "go.mod", "go.sum", "Cargo.toml"),
        *("Gemfile", "*.gemspec", "composer.json", "pom.xml", "build.gradle*", "mix.exs"),
    )
]
"""Globs of files after whose change `commands.setup` must run again."""

SOURCE_SUFFIXES = {
    *(f".{extension}" for extension in _SCRIPTS),
    *(".py", ".go", ".rs", ".c", ".h", ".cc", ".cpp", ".hpp", ".java", ".kt", ".cs", ".rb", ".php", ".swift", ".sh"),
    *(".vue", ".svelte", ".sql", ".proto", ".json", ".yaml", ".yml", ".toml", ".ini", ".csv"),
}
"""Of files that code loads. Logs, reports and compiled files have others."""
