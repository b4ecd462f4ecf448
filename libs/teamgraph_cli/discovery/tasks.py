"""The tasks that a repository declares: Makefile targets, just recipes and package.json scripts."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from teamgraph_cli.discovery.folders import Clue, Folder
from teamgraph_cli.discovery.toolchains import (
    INSTALLS,
    OBJECTIONS,
    RUNS_IN_WORKSPACES,
    TASK_RUNNERS,
    WATCHES_OUTSIDE_CI,
)

_MAKE_RULE = re.compile(
    r"^(?P<names>[^\s:=#][^:=#\n]*)::?(?![:=])(?P<needs>[^#;\n]*)(?P<body>.*(\n(\t.*|#.*|$))*)", re.M
)
_JUST_RULE = re.compile(
    r"^@?(?P<names>[\w-]+)(?P<parameters>[^:\n]*):(?!=)(?P<needs>[^#\n]*)(?P<body>.*(\n([ \t].*|$))*)", re.M
)
_VARIABLE = re.compile(r"^(?:export )?([\w-]+)[ \t]*[:?]?=[ \t]*[\"']?(.*?)[\"']?$", re.M)
_REFERENCE = re.compile(r"\$[({]([\w-]+)[)}]|\{\{ *([\w-]+) *\}\}")
_CALLS_TASK = re.compile(r"(?:\bmake|\$[({]MAKE[)}]|\bjust) ([^&|;\n]*)")
_CALLS_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|turbo|lerna|nx)\b([^&|;\n]*)")
_SHELL_SCRIPT = re.compile(r"(?<![\w./-])(?:\./)?(\w[\w./-]*\.sh)\b")
_COMMENT = re.compile(r"(?m)(^|\s)@?#.*")


class Task(NamedTuple):
    line: str
    source: str
    """The file that declares it, from the repository's top."""
    runs: str
    """Its own lines, with those of the tasks and shell scripts that it calls."""

    @property
    def objection(self) -> str | None:
        """Why it cannot serve as a check, if it cannot."""
        commands = "\n".join(line for line in self.runs.splitlines() if not re.search(INSTALLS, line))
        return next((why for why, pattern in OBJECTIONS.items() if re.search(pattern, commands, re.M)), None)


class _Declared(NamedTuple):
    body: str
    needs: list[str]
    """The tasks that it runs. An entry may be a glob."""


def runner_tasks(folder: Folder, names: Sequence[str]) -> Iterator[Task]:
    """Yield those of these tasks that the folder's justfile or Makefile has."""
    for runner, files in TASK_RUNNERS.items():
        if source := Clue(files).find(folder):
            declared = _rules(folder.text(source.rpartition("/")[2]), _MAKE_RULE if runner == "make" else _JUST_RULE)
            for name in filter(declared.__contains__, names):
                runs = _expanded(folder, declared, name)
                scripts = [word for call in _CALLS_SCRIPT.findall(runs) for word in call.split()]
                runs = "\n".join([runs, *(_script_lines(folder, script) for script in scripts)])
                yield Task(f"{runner} {name}", source, runs)


def script_tasks(folder: Folder, names: Sequence[str], line_of: Callable[[str], str]) -> Iterator[Task]:
    """Yield those of these scripts that the folder's package.json has."""
    for name in filter(_scripts(folder).__contains__, names):
        runs = _script_lines(folder, name)
        prefix = "CI=true " if re.search(WATCHES_OUTSIDE_CI, runs) else ""
        yield Task(prefix + line_of(name), folder.from_top("package.json"), runs)


def _rules(text: str, rule: re.Pattern[str]) -> dict[str, _Declared]:
    text = text.replace("\\\n", " ")
    variables = dict(_VARIABLE.findall(text))
    text = _REFERENCE.sub(lambda used: variables.get(used[1] or used[2], used[0]), text)
    declared: dict[str, _Declared] = {}
    for match in rule.finditer(text):
        parameters = (match.groupdict().get("parameters") or "").split()
        if any("=" not in each and not each.startswith("*") for each in parameters):
            continue  # It cannot be run without an argument.
        body = _COMMENT.sub("", match["body"])
        needs = " ".join([match["needs"], *_CALLS_TASK.findall(body)]).split()
        for name in match["names"].split():
            earlier = declared.get(name, _Declared("", []))
            declared[name] = _Declared(f"{earlier.body}\n{body.removeprefix(';')}", [*earlier.needs, *needs])
    return declared


def _scripts(folder: Folder) -> dict[str, _Declared]:
    declared = {}
    for name, body in folder.table("package.json", "scripts").items():
        if isinstance(body, str) and body.strip():
            called = [
                word.strip("'\"").removeprefix(":") for call in _CALLS_SCRIPT.findall(body) for word in call.split()
            ]
            declared[name] = _Declared(body, [f"pre{name}", f"post{name}", *called])
    return declared


def _script_lines(folder: Folder, name: str) -> str:
    """Return all that a script runs. One that hands on to workspaces runs their scripts of the names that it gives."""
    runs = _expanded(folder, _scripts(folder), name)
    if not re.search(RUNS_IN_WORKSPACES, runs):
        return runs
    names = {word for call in _CALLS_SCRIPT.findall(runs) for word in call.split()}
    members = [folder.below(file.rpartition("/")[0]) for file in folder.matching("**/package.json") if "/" in file]
    theirs = (_expanded(member, scripts, each) for member in members if (scripts := _scripts(member)) for each in names)
    return "\n".join([runs, *filter(None, theirs)])


def _expanded(folder: Folder, declared: Mapping[str, _Declared], name: str) -> str:
    reached = [name] if name in declared else []
    for each in reached:
        reached += [
            other
            for other in declared
            if other not in reached and any(fnmatchcase(other, glob) for glob in declared[each].needs)
        ]
    bodies = "\n".join(declared[each].body for each in reached)
    shell_scripts = (folder.text(path) for path in _SHELL_SCRIPT.findall(bodies) if path in folder.files)
    return "\n".join([bodies, *(_COMMENT.sub("", text) for text in shell_scripts)]).strip()
