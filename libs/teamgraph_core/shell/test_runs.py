"""Recognises the shell lines that run tests, and those whose exit status is the tests' own."""

import os
import re
from collections.abc import Sequence

from teamgraph_core.shell.commands import commands_in
from teamgraph_core.shell.scanner import ParseError
from teamgraph_core.shell.syntax import Node, Parser
from teamgraph_core.shell.wrappers import SHELLS, WRAPPERS

_TEST_PROGRAMS = {
    *("pytest", "py.test", "unittest", "nosetests", "tox", "nox", "jest", "vitest", "mocha", "ava", "rspec"),
    *("phpunit", "pest", "ctest", "bats", "gotestsum", "ginkgo", "prove"),
}
_LAUNCHERS = {"uv", "uvx", "poetry", "pdm", "pipenv", "hatch", "pixi", "coverage", "npx", "bunx", "bundle", "php"}
"""Programs that run the one that their arguments name."""
_TASK_RUNNERS = {
    *("npm", "pnpm", "yarn", "bun", "deno", "turbo", "nx", "ng", "playwright", "composer", "artisan", "manage.py"),
    *("make", "just", "task", "mise", "rake", "rails", "go", "cargo", "dotnet", "swift", "zig", "mix", "dart"),
    *("flutter", "mvn", "mvnw", "gradle", "gradlew", "sbt", "lein", "bazel", "meson", "stack", "cabal", "xcodebuild"),
    *("hatch", "pdm", "pixi", "poe"),
}
"""Programs that run tests when a subcommand or a target says so."""
_TEST_TARGET = re.compile(r"(?:[\w:-]*[:_-])?(?:tests?|nextest|e2e)(?:[:_-][\w:-]*)?")
_TEST_SCRIPT = re.compile(r"(?:run[_-]?)?tests?\.(?:sh|py)|run[_-]?tests?")
_OTHER_SUBCOMMANDS = {"add", "install", "i", "remove", "uninstall", "build", "get", "new", "vet", "show", "pip", "sync"}
_RUNS_NONE = {"--help", "-h", "--version", "--collect-only", "--co", "--no-run", "--list", "--listTests", "--dry-run"}


def last_test_command(line: str) -> list[str]:
    """Return the words of the line's last command that runs tests, or none."""
    return next((words for words in reversed(commands_in(line)) if _runs_tests(words)), [])


def runs_tests(line: str) -> bool:
    return bool(last_test_command(line))


def reports_test_status(line: str) -> bool:
    """Return whether the line fails when its tests do. After `| tail`, `|| true` or `; echo`, it does not."""
    try:
        nodes = list(Parser(line).commands())
    except (ParseError, RecursionError):
        return False
    return bool(nodes) and not line.rstrip().endswith("&") and _fails_with_tests(nodes[-1])


def _fails_with_tests(node: Node) -> bool:
    if node.kind == "and":
        return any(map(_fails_with_tests, node.children))
    if node.kind in ("sequence", "subshell"):
        return any(map(_fails_with_tests, node.children[-1:]))
    if node.kind != "simple":
        return False
    words = ["".join(part.text for part in word) for word in node.words]
    # Variables and wrappers such as `timeout 60` pass the status on.
    while words and ("=" in words[0] or words[0] in (*WRAPPERS, "env") or words[0][:1].isdigit()):
        words = words[1:]
    return _runs_tests(words)


def _runs_tests(words: Sequence[str]) -> bool:
    if not words or not _RUNS_NONE.isdisjoint(words):
        return False
    program = os.path.basename(words[0])
    operands = [word for word in words[1:] if not word.startswith("-")]
    if program in _TEST_PROGRAMS or _TEST_SCRIPT.fullmatch(program) or (program == "node" and "--test" in words):
        return True
    if not operands or operands[0] in _OTHER_SUBCOMMANDS:
        return False
    if program in SHELLS or program.startswith("python"):
        return _runs_tests(operands[2:] if operands[0] == "coverage" else operands)
    if program in _TASK_RUNNERS and any(map(_TEST_TARGET.fullmatch, operands)):
        return True
    launches = program in _LAUNCHERS or program in _TASK_RUNNERS
    return launches and any(_runs_tests(operands[start:]) for start in range(min(len(operands), 4)))
