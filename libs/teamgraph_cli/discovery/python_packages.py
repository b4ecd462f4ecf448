"""Chooses what to install for a Python project, so that its test and lint tools are there."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from teamgraph_cli.discovery.folders import Clue, Folder
from teamgraph_cli.discovery.toolchains import Manager

_PYPROJECT = "pyproject.toml"
_USUAL_GROUPS = ("test", "tests", "testing", "dev", "develop", "development")
_REQUIREMENTS = re.compile(r"((dev|tests?)[-_])?requirements([-_/](base|dev|tests?|testing|development))?\.txt")
_INSTALLABLE = Clue("pyproject.toml setup.py", r"^\[build-system\]|\bsetup\(")
_PIP_WITH_GROUPS = "'pip>=25.1' && .venv/bin/pip install --quiet"


def install_options(folder: Folder, manager: Manager, packages: Sequence[str]) -> list[str]:
    """Return the options of the manager's install command that bring these packages too."""
    extras = folder.table(_PYPROJECT, "project", "optional-dependencies")
    groups = folder.table(_PYPROJECT, "dependency-groups") | folder.table(_PYPROJECT, "tool", "poetry", "group")
    chosen_groups = _choose(groups, packages)
    chosen_extras = _choose(extras, [each for each in packages if not _names(groups, each)])
    if manager.name == "pip":
        declared = [*(extras[name] for name in chosen_extras), *(groups[name] for name in chosen_groups)]
        missing = [each for each in packages if not _names(declared, each)]
        return _pip_options(folder, chosen_extras, chosen_groups, missing)
    if not manager.extra:
        return []
    options = [f"{manager.extra} {shlex.quote(name)}" for name in chosen_extras]
    return options + [f"{manager.group} {shlex.quote(name)}" for name in chosen_groups if name != "dev"]


def is_declared(folder: Folder, package: str) -> bool:
    """Return whether the project depends on a package, rather than only holding settings for it."""
    tool = folder.table(_PYPROJECT, "tool")
    tables = [folder.table(_PYPROJECT, name) for name in ("project", "dependency-groups")]
    return _names([*tables, *(tool.get(name) for name in ("uv", "poetry", "pdm")), folder.text("Pipfile")], package)


def _pip_options(folder: Folder, extras: list[str], groups: list[str], missing: list[str]) -> list[str]:
    files = [file for file in folder.files if _REQUIREMENTS.fullmatch(file)]
    options = [f"-r {file}" for file in files]
    if _INSTALLABLE.find(folder):
        options.append("-e " + shlex.quote(f".[{','.join(extras)}]" if extras else "."))
    else:
        # An application's pyproject.toml lists what it needs, though it cannot be built.
        project = folder.table(_PYPROJECT, "project")
        lists = [project.get("dependencies"), *(project["optional-dependencies"][name] for name in extras)]
        options += [shlex.quote(str(each)) for needed in lists if isinstance(needed, list) for each in needed]
    options += [each for each in missing if not _names([folder.text(file) for file in files], each)]
    return [_PIP_WITH_GROUPS, *options, *(f"--group {shlex.quote(name)}" for name in groups)] if groups else options


def _choose(groups: Mapping[str, Any], packages: Sequence[str]) -> list[str]:
    """Return a group for each package that one names, preferring those that are meant for tests."""
    in_order = [*(name for name in _USUAL_GROUPS if name in groups), *groups]
    chosen = (next((name for name in in_order if _names(groups[name], package)), None) for package in packages)
    return list(dict.fromkeys(filter(None, chosen)))


def _names(requirements: object, package: str) -> bool:
    # A plugin, such as pytest-cov, brings its tool along.
    return re.search(rf"\b{re.escape(package)}\b", str(requirements).replace("\\n", " ")) is not None
