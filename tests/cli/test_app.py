import pkgutil
import subprocess

import typer

from teamgraph_cli import commands
from teamgraph_cli.app import build
from tests.support.local_stack import TEAMGRAPH, LocalHome


def offered(*wanted):
    return frozenset(typer.main.get_command(build(*wanted)).commands)


def test_every_module_of_commands_is_offered_and_each_command_loads_only_its_own():
    groups = {name: offered(name) for name in offered()}

    assert groups and all(name in group and group < offered() for name, group in groups.items())
    assert len(set(groups.values())) == len(list(pkgutil.iter_modules(commands.__path__)))


def test_a_newcomer_is_sent_to_init(tmp_path):
    with LocalHome(tmp_path) as home:
        assert "teamgraph init" in home.cli("search", "tax", status=1).stderr
        assert "Getting started:\n  init " in home.cli("--help").stdout


def test_help_loads_no_heavy_library():
    command = [TEAMGRAPH[0], "-X", "importtime", *TEAMGRAPH[1:], "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert "typer" in loaded
    assert not loaded & {"pydantic", "rich", "asyncio", "nats", "httpx", "numpy"}
