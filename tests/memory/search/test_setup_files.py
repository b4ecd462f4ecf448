"""What `init` wrote is not found, and what a person wrote beside it is."""

import pytest

from teamgraph_cli.setup import plan
from teamgraph_cli.wiring.clients import CLIENTS
from teamgraph_cli.wiring.formats import MarkedBlock
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.setup_files import END, INSTRUCTIONS, SETTINGS_FILES
from teamgraph_ingestion.parsing.parse import parse_file
from tests.support.indexing import indexed
from tests.support.searching import search

BLOCK = MarkedBlock(INSTRUCTIONS)


def test_all_that_init_writes_is_a_listed_file_or_leaves_no_chunk(wordy):
    root = wordy.project().root
    (root / "teamgraph.toml").unlink(missing_ok=True)
    written = {edit.name: edit.after.decode() for edit in plan(find_checkout(root), list(CLIENTS), team=False)}
    assert {name for name, text in written.items() if parse_file(name, text).chunks} == set(SETTINGS_FILES)


@pytest.mark.parametrize("path", ["AGENTS.md", ".cursor/rules/team.mdc", ".cursorrules"])
def test_a_persons_lines_stay_at_their_numbers(path):
    text = BLOCK.add("Use tabs.\n").replace(END, f"Ask Ana first.\n{END}") + "## Teamgraph\n"
    theirs = {line: text.split("\n").index(line) + 1 for line in ("Use tabs.", "Ask Ana first.")}
    theirs["## Teamgraph"] = text.count("\n")
    chunks = parse_file(path, text).chunks
    lines = (pair for chunk in chunks for pair in enumerate(chunk.text.split("\n"), chunk.start_line))
    assert {line: number for number, line in lines if line} == theirs


def test_settings_are_found_only_by_path_and_the_block_never(wordy):
    files = {".mcp.json": '{"heron": 1}', "AGENTS.md": BLOCK.add("Deploy with heron.\n"), "CLAUDE.md": BLOCK.add("")}
    agent = indexed(wordy, files).agent("dev")
    assert search(agent, "heron", "path") == ["AGENTS.md"]
    assert search(agent, "", "path", kinds=["code", "doc"]) == ["AGENTS.md"]
    assert search(agent, "heron", "path", path=".mcp.json") == [".mcp.json"]
    assert search(agent, "mailbox greetings") == []
