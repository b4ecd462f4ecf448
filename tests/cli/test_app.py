import pkgutil
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from teamgraph_cli import commands
from teamgraph_cli.app import build, run
from teamgraph_cli.installation import TEAMGRAPH


def offered(*wanted):
    return frozenset(typer.main.get_command(build(*wanted)).commands)


def test_every_module_of_commands_is_offered_and_each_command_loads_only_its_own():
    groups = {name: offered(name) for name in offered()}

    assert groups and all(name in group and group < offered() for name, group in groups.items())
    assert len(set(groups.values())) == len(list(pkgutil.iter_modules(commands.__path__)))


def test_help_gives_the_first_sentence_of_each_commands_own_help():
    listed = " ".join(CliRunner().invoke(build(""), ["--help"]).output.split())

    for name, command in typer.main.get_command(build()).commands.items():
        assert f" {name} {command.get_short_help_str(200)}" in listed


def test_a_misspelt_command_gets_a_suggestion():
    assert "Did you mean 'search'" in CliRunner().invoke(build("serch"), ["serch"]).output


def test_a_bad_argument_is_worded_as_the_gateway_words_it(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["teamgraph", "search", "tax", "--limit=0", "--json"])

    with pytest.raises(SystemExit, match=r"^teamgraph: limit: Input should be greater than or equal to 1$"):
        run(build("search"))
    assert '"code": "invalid"' in capsys.readouterr().out


@pytest.mark.parametrize("arguments", [[*TEAMGRAPH[1:], "--help"], ["-c", "import teamgraph_cli.bridge.relay"]])
def test_help_and_the_bridge_load_no_heavy_library(arguments):
    command = [TEAMGRAPH[0], "-X", "importtime", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert "teamgraph_cli" in loaded
    assert not loaded & {"pydantic", "rich", "asyncio", "nats", "httpx", "numpy", "chardet"}
