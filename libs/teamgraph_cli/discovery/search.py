"""Finds a repository's checks. What it declares as a task comes before what its languages' tools would do unasked."""

import dataclasses
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from teamgraph_cli.discovery import python_packages
from teamgraph_cli.discovery.folders import Clue, Folder
from teamgraph_cli.discovery.tasks import Task, runner_tasks, script_tasks
from teamgraph_cli.discovery.toolchains import (
    CHECKS,
    INSTALLS_LOCALLY,
    NO_PROJECTS,
    NODE,
    PYTHON,
    REACHES_OUTSIDE,
    SIDE_FOLDERS,
    TASK_NAMES,
    TOOLCHAINS,
    Check,
    Manager,
    Tool,
    Toolchain,
)

SETUP = "setup"
MAX_PARTS = 12
_MAX_DEPTH = 2
_NO_MANAGER = Manager("", Clue(""))
_PYTHON_TOOLS = ("pytest", "tox", "ruff", "flake8", "mypy", "black", "isort", "pylint", "coverage")


@dataclass(frozen=True)
class Command:
    """One part of an entry of `[commands]`. A repository of several projects has a part for each."""

    name: str
    line: str
    source: str
    """The file that it was taken from."""
    needs: tuple["Command", ...] = ()
    """The set-up that comes first."""


@dataclass
class Discovery:
    checks: list[Command] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was passed over, and why."""

    @property
    def commands(self) -> list[Command]:
        """The set-up that the checks need, and then the checks."""
        setups = {setup.line: setup for check in self.checks for setup in check.needs}
        return [*setups.values(), *self.checks]


@dataclass(frozen=True)
class _Project:
    toolchain: Toolchain
    folder: Folder
    """Without the files of the same language's projects below it, and of its side folders."""
    manager: Manager
    installed_at: Folder
    """Its own folder, or that of its workspace."""

    def tools(self) -> dict[Check, tuple[Tool, str]]:
        """Return the tool for each check, with the file that shows that it is used."""
        has_tests = self.toolchain.tests is None or self.toolchain.tests.find(self.folder)
        found: dict[Check, tuple[Tool, str]] = {}
        for tool in self.toolchain.tools:
            is_usable = (has_tests or tool.check != "test") and self.manager.name in (
                tool.managers or [self.manager.name]
            )
            if is_usable and tool.check not in found and (source := tool.clue.find(self.folder)):
                found[tool.check] = (tool, source)
        return found


def discover(root: Path) -> Discovery:
    top, discovery = Folder.top_of(root), Discovery()
    projects = _find_projects(top)
    for check in CHECKS:
        found = _find_check(check, top, projects, discovery.notes)
        discovery.checks += found[:MAX_PARTS]
        if len(found) > MAX_PARTS:
            discovery.notes.append(
                f"{len(found)} projects have a {check} command, and only the first {MAX_PARTS} were taken. "
                f"A Makefile target `{check}` at the top could run them all."
            )
    return discovery


def _find_projects(top: Folder) -> list[_Project]:
    """List the projects at the top and in the folders near it, parents first."""
    parents = {tuple(file.split("/")[:-1]) for file in top.files if 0 < file.count("/") <= _MAX_DEPTH}
    own = [parts for parts in parents if not any(each.lower() in NO_PROJECTS or each[0] == "." for each in parts)]
    folders = [top, *(top.below("/".join(parts)) for parts in sorted(own, key=lambda parts: (len(parts), parts)))]
    projects = []
    for toolchain in TOOLCHAINS:
        marked = [folder for folder in folders if toolchain.manifest.find(folder)]
        if not marked and toolchain is PYTHON and Clue("test_*.py test*/test_*.py").find(top):
            marked = [top]
        for folder in marked:
            above = (
                each
                for each in marked
                if each.contains(folder) and toolchain.workspace and toolchain.workspace.find(each)
            )
            installed_at = next(above, folder)
            manager = next((each for each in toolchain.managers if each.clue.find(installed_at)), _NO_MANAGER)
            own_files = folder if toolchain is NODE else _without(folder, marked)
            projects.append(_Project(toolchain, own_files, manager, installed_at))
    return sorted(projects, key=lambda project: len(Path(project.folder.path).parts))


def _without(folder: Folder, others: list[Folder]) -> Folder:
    inner = (
        *(f"{other.path}/" for other in others if other is not folder and folder.contains(other)),
        *(folder.from_top(f"{name}/") for name in SIDE_FOLDERS),
    )
    return dataclasses.replace(
        folder, files=tuple(each for each in folder.files if not folder.from_top(each).startswith(inner))
    )


def _find_check(check: Check, top: Folder, projects: list[_Project], notes: list[str]) -> list[Command]:
    found: list[Command] = []
    covered: list[_Project] = []
    for folder in {each.path: each for each in (top, *(project.folder for project in projects))}.values():
        left = [project for project in projects if project not in covered and folder.contains(project.folder)]
        here = [project for project in left if project.folder.path == folder.path]
        if (here or not folder.path) and (task := _first_usable(runner_tasks(folder, TASK_NAMES[check]), notes)):
            found.append(_from_runner(check, task, folder, left))
            covered += left
            continue
        for project in here:
            if command := _from_project(check, project, projects, notes):
                found.append(command)
                covered += [other for other in left if _is_covered_by(other, project)]
    return found


def _is_covered_by(inner: _Project, outer: _Project) -> bool:
    """Return whether the outer project's check takes in the inner one, as a workspace's or a parent build's does."""
    is_in_workspace = inner.installed_at.path == outer.folder.path
    return inner.toolchain is outer.toolchain and (inner.toolchain.builds_subprojects or is_in_workspace)


def _first_usable(tasks: Iterable[Task], notes: list[str]) -> Task | None:
    for task in tasks:
        if not task.objection:
            return task
        notes.append(f"`{task.line}` of {task.source} was passed over, because {task.objection}.")
    return None


def _from_runner(check: Check, task: Task, folder: Folder, projects: list[_Project]) -> Command:
    for setup in runner_tasks(folder, TASK_NAMES["setup"]):
        if re.search(INSTALLS_LOCALLY, setup.runs) and not re.search(REACHES_OUTSIDE, setup.runs):
            own_setup = (Command(SETUP, _within(folder, setup.line), setup.source),)
            return Command(check, _within(folder, _in_own_venv(task, setup)), task.source, own_setup)
    if re.search(INSTALLS_LOCALLY, task.runs):
        return Command(check, _within(folder, task.line), task.source)
    needs = tuple(dict.fromkeys(setup for project in projects for setup in _setup(project, projects)))
    # A recipe that says `pytest` counts on the person's active environment, which a worktree does not have.
    python = (each for each in projects if each.toolchain is PYTHON and each.folder.path == folder.path)
    manager = next((each.manager for each in python if _setup(each, projects)), _NO_MANAGER)
    line = task.line if f"{manager.name} run" in task.runs and manager.name else manager.run.format(task.line)
    return Command(check, _within(folder, line), task.source, needs)


def _in_own_venv(task: Task, setup: Task) -> str:
    makes_venv = re.search(r"\buv (sync|venv)\b|\bvenv \.venv\b", setup.runs)
    finds_it = re.search(r"\buv run\b|\.venv\b", task.runs)
    return f". .venv/bin/activate && {task.line}" if makes_venv and not finds_it else task.line


def _from_project(check: Check, project: _Project, projects: list[_Project], notes: list[str]) -> Command | None:
    folder, manager, needs = project.folder, project.manager, _setup(project, projects)
    if manager.script:
        task = _first_usable(script_tasks(folder, TASK_NAMES[check], manager.script.format), notes)
        return Command(check, _within(folder, task.line), task.source, needs) if task else None
    if check not in (tools := project.tools()):
        return None
    tool, source = tools[check]
    if manager.name == "pip":
        line = f".venv/bin/{tool.line}" if needs else tool.line.replace("python", "python3", 1)
    elif tool.package and not any(
        python_packages.is_declared(each, tool.package) for each in (folder, project.installed_at)
    ):
        if manager.name != "uv":
            notes.append(f"`{tool.line}` was passed over, because the project does not depend on {tool.package}.")
            return None
        line = manager.run.format(f"--with {tool.package} {tool.line}")
    else:
        line = manager.run.format(tool.line)
    return Command(check, _within(folder, line), source, needs)


def _setup(project: _Project, projects: list[_Project]) -> tuple[Command, ...]:
    """Return the project's set-up, which is the same for all projects of a workspace, or nothing if it needs none."""
    manager, folder = project.manager, project.installed_at
    members = [each for each in projects if each.toolchain is project.toolchain and each.installed_at is folder]
    options = list(dict.fromkeys(_python_options(members))) if project.toolchain is PYTHON else []
    if not manager.install or (manager.name == "pip" and not options):
        return ()
    line = manager.install.format(extras="".join(f" {option}" for option in options))
    source = (project.toolchain.manifest if manager.name == "pip" else manager.clue).find(folder)
    return (Command(SETUP, _within(folder, line), source or project.toolchain.language),)


def _python_options(members: list[_Project]) -> Iterator[str]:
    if len(members) > 1:
        yield "--all-packages"
    for member in members:
        packages = [tool.package for tool, _ in member.tools().values() if tool.package]
        tasks = runner_tasks(member.folder, [*TASK_NAMES["test"], *TASK_NAMES["lint"]])
        named = [
            each
            for task in tasks
            if not task.objection
            for each in _PYTHON_TOOLS
            if re.search(rf"\b{each}\b", task.runs)
        ]
        yield from python_packages.install_options(
            member.folder, member.manager, list(dict.fromkeys([*packages, *named]))
        )


def _within(folder: Folder, line: str) -> str:
    path = f"./{folder.path}" if folder.path.startswith("-") else folder.path
    return f"(cd {shlex.quote(path)} && {line})" if path else line
