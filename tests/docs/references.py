"""Writes docs/reference/ from the code: `make docs`."""

import ast
import importlib
import inspect
import re
import textwrap
from itertools import pairwise
from pathlib import Path
from typing import get_args

import typer
from pydantic import BaseModel
from pydantic_settings import BaseSettings

from teamgraph_cli.app import build
from teamgraph_contracts.catalog import public_operations
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.schemas import argument_rows

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "docs" / "reference"
SOURCES = sorted([*ROOT.glob("libs/**/*.py"), *ROOT.glob("services/**/*.py")])
_NOTICE = "<!-- Written by `make docs` from the code. Change the code, not this page. -->"
_CALLERS = {"ci": "anyone, CI included", "agent": "agents and people", "person": "people", "owner": "owners"}
# The hook program cannot afford pydantic, so a function that reads a variable describes it in its docstring.
_DESCRIBED_VARIABLE = re.compile(r'"""Return `(TEAMGRAPH_\w+)`, (.*?)(?:"""|\n\n)', re.DOTALL)
_SET_BY_TEAMGRAPH = {
    "TEAMGRAPH_RUN": "The number of the run that an agent or a command works on.",
    "TEAMGRAPH_PORT": "The first of the ports of a run that has a worktree. `PORT` is the same.",
    "TEAMGRAPH_PORT_LAST": "The last of those ports.",
    "TEAMGRAPH_UNATTENDED": "`1` in a client that `teamgraph work` runs.",
    "TEAMGRAPH_WAKE": "`off` where `teamgraph team` wakes a client, so that its hooks start no turn for mail.",
}


def pages():
    written = {"tools": tools, "commands": commands, "settings": settings, "policy": policy}
    return {FOLDER / f"{name}.md": "\n\n".join([_NOTICE, *page()]) + "\n" for name, page in written.items()}


def tools():
    yield "# Tools and routes"
    yield (
        "Each operation is `POST /v1/NAME` with its arguments as JSON, and `teamgraph call NAME JSON`. "
        "The gateway serves the full schemas at `/openapi.json`."
    )
    operations = public_operations().values()
    for toolset in sorted({each.toolset for each in operations if each.is_tool}):
        yield f"## MCP tools: `{toolset}`"
        for operation in (each for each in operations if each.is_tool and each.toolset == toolset):
            yield from _operation(operation)
    yield "## HTTP only"
    for operation in (each for each in operations if not each.is_tool):
        yield from _operation(operation)


def _operation(operation):
    yield f"### {operation.name}"
    callers = "orchestrators and people" if operation.orchestrates else _CALLERS[operation.access]
    description = _prose(operation.description)
    # Where a handler narrows the callers further, its description says to whom.
    yield description if " For people, " in description else f"{description} For {callers}."
    if rows := argument_rows(operation.request):
        meanings = _meanings(operation.request)
        yield _table(("Argument", "Type", "Default", ""), [(f"`{row[0]}`", *row[1:], meanings[row[0]]) for row in rows])
    if keys := [f"`{field.alias or name}`" for name, field in operation.reply.model_fields.items()]:
        yield f"Returns {', '.join(keys)}."


def commands():
    yield "# Commands"
    yield from _commands("teamgraph", typer.main.get_command(build()))


def _commands(prefix, group):
    for name, command in sorted(group.commands.items()):
        if command.hidden:
            continue
        subcommands = getattr(command, "commands", None)
        if not subcommands or command.invoke_without_command:
            yield f"## {prefix} {name}"
            yield _prose(command.help or "")
            if rows := [_parameter(each) for each in command.params if not getattr(each, "hidden", False)]:
                yield _table(("Argument", "Default", ""), rows)
        if subcommands:
            yield from _commands(f"{prefix} {name}", command)


def _parameter(parameter):
    is_option = parameter.opts[0].startswith("-")
    name = ", ".join([*parameter.opts, *parameter.secondary_opts]) if is_option else parameter.name.upper()
    default = "required" if parameter.required else _default(parameter.default)
    return f"`{name}`", default, _prose(parameter.help or "")


def settings():
    yield "# Settings"
    yield "All are environment variables. `teamgraph up` hands its own to the services that it starts."
    yield "## Clients and hooks"
    described = {name: text for file in SOURCES for name, text in _DESCRIBED_VARIABLE.findall(file.read_text())}
    yours = sorted(described.keys() - _SET_BY_TEAMGRAPH.keys())
    rows = [(f"`{name}`", _prose(described[name][0].upper() + described[name][1:])) for name in yours]
    yield _table(("Variable", ""), rows)
    yield "## Set by Teamgraph, for agents and commands"
    yield _table(("Variable", ""), [(f"`{name}`", text) for name, text in _SET_BY_TEAMGRAPH.items()])
    yield "## Services"
    rows = {}
    for model in _settings_classes():
        meanings = _meanings(model)
        for name, field in model.model_fields.items():
            alias = field.validation_alias
            variable = alias if isinstance(alias, str) else f"{model.model_config['env_prefix']}{name}".upper()
            default = "" if field.default_factory else _default(field.default)
            rows[variable] = (f"`{variable}`", default, meanings[field.alias or name])
    yield _table(("Variable", "Default", ""), [row for _, row in sorted(rows.items())])


def _settings_classes():
    for file in (file for file in SOURCES if re.search(r"(?m)^class \w+\(\w*Settings\)", file.read_text())):
        module = importlib.import_module(".".join(file.relative_to(ROOT).with_suffix("").parts[1:]))
        classes = (value for value in vars(module).values() if inspect.isclass(value))
        yield from (each for each in classes if issubclass(each, BaseSettings) and each.__module__ == module.__name__)


def policy():
    yield "# teamgraph.toml"
    yield "Every key is optional unless it says otherwise. `teamgraph apply` puts the file into force."
    yield from _sections("", Policy)


def _sections(table, model):
    meanings, fields = _meanings(model), {field.alias or name: field for name, field in model.model_fields.items()}
    nested = {name: found for name, field in fields.items() if (found := _nested(field.annotation))}
    if table:
        yield f"## `{table}`"
        if model.__dict__.get("__doc__"):
            yield _prose(model.__doc__)
    rows = [(f"`{row[0]}`", *row[1:], meanings[row[0]]) for row in argument_rows(model) if row[0] not in nested]
    yield _table(("Key", "Type", "Default", ""), rows)
    for name, (suffix, inner) in nested.items():
        yield from _sections(f"{table}.{name}{suffix}".lstrip("."), inner)


def _nested(annotation):
    """The model that a key holds, and how the key reaches it."""
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        return "", annotation
    for suffix, model in filter(None, map(_nested, get_args(annotation))):
        return {dict: ".NAME", list: "[]"}.get(getattr(annotation, "__origin__", None), "") + suffix, model
    return None


def _meanings(model):
    """Each field's description, or else the docstring under it."""
    docstrings = {}
    for owner in (each for each in reversed(model.__mro__) if each.__module__.startswith("teamgraph_")):
        for field, following in pairwise(ast.parse(textwrap.dedent(inspect.getsource(owner))).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr):
                docstrings[field.target.id] = following.value.value
    return {
        field.alias or name: _prose(field.description or docstrings.get(name, ""))
        for name, field in model.model_fields.items()
    }


def _default(value):
    return f"`{value}`" if value or (value == 0 and value is not False) else ""


def _prose(text):
    """On one line, with nothing outside code spans that Markdown would take for markup."""
    parts = " ".join(text.split()).split("`")
    return "`".join(part if index % 2 else re.sub(r"([<*\[])", r"\\\1", part) for index, part in enumerate(parts))


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for page, text in pages().items():
        page.write_text(text)
