"""The workflow settings and the six roles that `init --team` writes, fitted to the folders that a repository has."""

import glob
from pathlib import Path
from typing import Any

import tomlkit

from teamgraph_cli.policy import INSTRUCTIONS_FILES
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook.guard.protected import protected_paths
from teamgraph_hook.guard.snapshot import Snapshot

HANDOFF = "handoff"

_DOC_FOLDERS = {"doc", "docs", "documentation", "wiki", "manual", "adr"}
_TEST_FOLDERS = {"test", "tests", "spec", "specs", "e2e", "__tests__"}
_INFRASTRUCTURE = {".github", ".gitlab", ".circleci", ".ci", "ci", "deploy", "infra", "ops", "docker", "k8s", "helm"}
_INFRASTRUCTURE_FILES = ("dockerfile", "docker-compose", "compose.", ".gitlab-ci", "jenkinsfile")
_IGNORED_FOLDERS = {HANDOFF, "node_modules", "venv", "__pycache__", "target", "build", "dist"}
_IGNORED_FILES = {"teamgraph.toml", ".mcp.json", *INSTRUCTIONS_FILES}
_PROSE = (".md", ".rst", ".adoc")
_SOURCE = (".py", ".go", ".js", ".ts", ".rs", ".c", ".cpp", ".java", ".cs", ".rb", ".php")
_TOOL_SETTINGS = ("setup.py", "conftest.py", "noxfile.py", "build.rs", ".config.js", ".config.ts", "rc.js")
_BUILD_OUTPUT = {
    "Cargo.toml": ["target"],
    "pom.xml": ["target"],
    "build.gradle": ["build", ".gradle"],
    "build.gradle.kts": ["build", ".gradle"],
    "package.json": ["node_modules/.cache"],
}
_ROLES = {
    "neo": (
        "Orchestrator: starts runs, routes tasks, and keeps to the workflow.",
        "Take every change through a run. Write its proposal (what and why) and its spec (how), and no code or docs. "
        "At the last step, sum up the change. Teamgraph commits a run that has a worktree, and a person lands it.",
    ),
    "dev": (
        "Developer: writes the code and its tests.",
        "Check proposals and specs for feasibility, then build exactly what the spec says, in the run's worktree if it "
        "has one. Teamgraph runs the project's tests when you complete the step, and sends a failure back: mend the "
        "code, and weaken no test. Do not commit. Leave the docs to doc.",
    ),
    "doc": (
        "Documentation writer: keeps the docs true.",
        "Check proposals against the docs and past decisions. Once a change has passed, bring the docs up to date.",
    ),
    "rev": (
        "Reviewer: reads the code and changes none of it.",
        "Review each change against its spec and the team's rules. Trust the run's evidence, not an agent's word, and "
        "look closely at any test that was deleted or skipped. Complete the step as approved or rejected, and say why.",
    ),
    "val": (
        "Validator: tries the change, and checks that its tests prove it.",
        "Read the run's evidence, run any tests that it lacks, and try the change as a user would, on $PORT if it is "
        "set. Fix nothing. Complete the step as approved (GO) or rejected (NO GO), and say why.",
    ),
    "admin": (
        "Administrator: looks after the infrastructure and the team's memory.",
        "Keep CI and deployment working. After a maintenance cycle, follow up on what it found.",
    ),
}
WORKFLOW_TABLE = """\
[workflow]
worktrees = true                 # each run has a branch and a worktree, until `teamgraph run land`
required_for_commit = true       # no commit without a run; for your own work, `git commit --no-verify`
allowed = ["standard", "small"]  # what agents may start: both have a review
"""
_HEADER_COMMENT = """\
# Who may change what. Edit it, then run `teamgraph apply`.
# Every role reads everything unless it lists `read`, and writes its own hand-off folder.

"""


def team_policy(root: Path) -> str:
    """Return the `[roles.*]` and `[agents.*]` tables, as TOML."""
    folders, files = _top_level(root)
    owned = _globs_by_role(folders, files)
    output = list(dict.fromkeys(folder for file in files for folder in _BUILD_OUTPUT.get(file, [])))
    roles: dict[str, dict[str, Any]] = {}
    for name, (description, instructions) in _ROLES.items():
        roles[name] = {"description": description, "instructions": instructions, "handoff": f"{HANDOFF}/{name}"}
        if name == "neo":
            roles[name]["orchestrator"] = True
        if output and name in ("dev", "rev", "val"):
            roles[name]["scratch"] = output
        roles[name]["paths"] = dict.fromkeys(("create", "modify", "delete"), owned.get(name, []))
    return _HEADER_COMMENT + tomlkit.dumps({"roles": roles, "agents": {name: {"role": name} for name in roles}})


def _top_level(root: Path) -> tuple[list[str], list[str]]:
    """Return the folders and the files, except those that git ignores and those that no agent may change."""
    checkout = find_checkout(root)
    protected = protected_paths(Snapshot.of(checkout, {"roles": {}, "agents": {}}), checkout.folder)
    listed = checkout.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = {path.partition("/")[0] for path in listed.split("\0") if path} or {each.name for each in root.iterdir()}
    entries = [root / name for name in sorted(names - _IGNORED_FOLDERS - _IGNORED_FILES) if name.isprintable()]
    entries = [each for each in entries if str(each.resolve()) not in protected]
    return [each.name for each in entries if each.is_dir()], [each.name for each in entries if each.is_file()]


def _globs_by_role(folders: list[str], files: list[str]) -> dict[str, list[str]]:
    docs = [name for name in folders if name.lower() in _DOC_FOLDERS] or ["docs"]
    docs += [name for name in files if name.lower().endswith(_PROSE)]
    infrastructure = [name for name in folders if name.lower() in _INFRASTRUCTURE]
    infrastructure += [name for name in files if name.lower().startswith(_INFRASTRUCTURE_FILES)]
    others = {*docs, *infrastructure}
    code = [name for name in folders if name not in others and not name.startswith(".")]
    top_files = [name for name in files if name not in others]
    if any(name.endswith(_SOURCE) and not name.endswith(_TOOL_SETTINGS) for name in top_files):
        # Where code lies at the top, its new files go there too.
        taken = [*docs, *infrastructure, HANDOFF, *INSTRUCTIONS_FILES]
        code = ["**", *(f"!{name}" for name in _escape_globs(taken))]
    else:
        tests = [name for name in code if name.lower() in _TEST_FOLDERS]
        sources = [name for name in code if name not in tests] or ["src"]
        code = _escape_globs([*sources, *(tests or ["tests"]), *top_files])
    return {"dev": code, "doc": _escape_globs(docs), "admin": _escape_globs(infrastructure)}


def _escape_globs(names: list[str]) -> list[str]:
    escaped = {name: glob.escape(name).replace("{", "[{]") for name in names}
    return [f"./{escaped[name]}" if name[0] in "!~" or escaped[name] != name else name for name in names]
