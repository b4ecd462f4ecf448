import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamgraph_cli.wiring import jsonc
from teamgraph_cli.wiring.edits import plan_edit
from teamgraph_cli.wiring.formats import JsonPart, MarkedBlock, TomlServer
from teamgraph_core.workspace.setup_files import BEGIN, END

VALUES = st.recursive(
    st.none() | st.integers(2, 9) | st.text('a/*"\\,]}\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3, unique_by=repr) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)
HOOK = {"type": "command", "command": "'/opt/my tools/teamgraph-hook' claude Stop"}
JSON_PART = JsonPart({"hooks": {"Stop": [{"hooks": [HOOK]}]}, "mcpServers": {"teamgraph": {"args": ["mcp"]}}})
TOML_PART = TomlServer({"command": "teamgraph", "args": ["mcp"]})
BLOCK = MarkedBlock("## Ours\n\n- a rule\n")


@settings(deadline=None, database=None)
@given(st.dictionaries(st.sampled_from("abcd"), VALUES), st.sampled_from("abcd"), VALUES, st.sampled_from([None, 2]))
def test_rewriting_json_gives_the_value_asked_for(old, key, added, indent):
    new = {name: value for name, value in old.items() if name != key} | {"e": added}
    text = json.dumps(old, indent=indent)
    assert json.loads(jsonc.rewrite(text, new)) == new
    assert jsonc.rewrite(text, old) == text


@pytest.mark.parametrize(
    ("part", "text"),
    [
        (JSON_PART, ""),
        (JSON_PART, '{"theme":"dark"}'),
        (JSON_PART, '// top\n{\n\t"url": "http://x/*y*/" // beside\n\t/* below */\n}\n// end'),
        (
            JSON_PART,
            '{\n    "hooks": {\n        "Stop": [\n            {"hooks": [{"command": "x"}]}\n        ]\n    }\n}',
        ),
        (JSON_PART, '{\n  "env": {},\n  "mcpServers": {\n    // mine\n    "db": {"args": []}\n  }\n}\n'),
        (TOML_PART, ""),
        (TOML_PART, '# mine\nmodel = "x" # beside\n'),
        (TOML_PART, '[mcp_servers.db]\ncommand = "db"\n\n[other]\na = 1\n'),
        (BLOCK, ""),
        (BLOCK, "# Mine\n\nText.\n"),
    ],
)
def test_adding_twice_changes_nothing_and_removing_restores_every_character(part, text):
    added = part.add(text)
    assert added != text
    assert part.add(added) == added
    assert part.remove(added) == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-16-be", "utf-32", "shift_jis", "gbk"])
@pytest.mark.parametrize("bom", [False, True])
def test_a_file_keeps_its_encoding(tmp_path, encoding, bom):
    text = ("\ufeff" if bom and encoding.startswith("utf-16") else "") + "# 表示\r\n"
    file = tmp_path / "AGENTS.md"
    file.write_bytes(text.encode(encoding))
    plan_edit(tmp_path, file.name, BLOCK.add).apply()
    assert file.read_bytes().decode(encoding).startswith(f"{text}\r\n{BEGIN}\r\n")
    assert plan_edit(tmp_path, file.name, BLOCK.remove).after == text.encode(encoding)


@pytest.mark.parametrize("content", [b"# Notes\r\n\nMixed\r\nends\n", b"No last line end", b"Caf\xe9\r\n"])
def test_an_untidy_file_comes_back_byte_for_byte(tmp_path, content):
    file, part = tmp_path / "AGENTS.md", MarkedBlock("Ours\n")
    file.write_bytes(content)
    plan_edit(tmp_path, file.name, part.add).apply()
    assert file.read_bytes().startswith(content) and b"Ours" in file.read_bytes()
    assert plan_edit(tmp_path, file.name, part.add).after == file.read_bytes()
    assert plan_edit(tmp_path, file.name, part.remove).after == content


def test_a_foreign_hook_in_our_group_survives_a_moved_installation():
    moved = HOOK | {"command": "/old/teamgraph-hook claude Stop"}
    text = json.dumps({"hooks": {"Stop": [{"hooks": [moved, {"command": "notify"}]}]}})
    assert json.loads(JSON_PART.add(text))["hooks"]["Stop"] == [{"hooks": [{"command": "notify"}]}, {"hooks": [HOOK]}]
    assert json.loads(JSON_PART.remove(text)) == {"hooks": {"Stop": [{"hooks": [{"command": "notify"}]}]}}


def test_a_foreign_table_inside_our_markers_survives():
    table = "| a | b |\n|---|---|\n| 1 | 2 |\n"
    text = BLOCK.add("# Mine\n").replace("- a rule\n", f"{table}- a rule\n")
    assert BLOCK.add(text).count(table) == BLOCK.add(text).count("- a rule") == 1
    assert BLOCK.add(BLOCK.add(text)) == BLOCK.add(text)
    assert BLOCK.remove(text).split() == f"# Mine {table}".split()


def test_a_foreign_toml_table_after_ours_keeps_its_comment():
    text = TOML_PART.add("") + '\n# my database\n[mcp_servers.db]\ncommand = "db"\n'
    assert TOML_PART.remove(text).strip() == '# my database\n[mcp_servers.db]\ncommand = "db"'


@pytest.mark.parametrize(
    "text", ['mcp_servers = { db = { command = "db" } }\n', 'mcp_servers.db.command = "db"\nx = 1\n']
)
def test_toml_servers_in_other_spellings_are_kept(text):
    added = TOML_PART.add(text)
    assert tomllib.loads(added)["mcp_servers"] == {"db": {"command": "db"}, "teamgraph": TOML_PART.server}
    assert tomllib.loads(TOML_PART.remove(added)) == tomllib.loads(text)


@pytest.mark.parametrize(
    ("part", "text"),
    [
        (JSON_PART, '{"hooks": {'),
        (JSON_PART, '{"a": 1,}'),
        (JSON_PART, '{"a": 1, "a": 2}'),
        (JSON_PART, "[]"),
        (JSON_PART, '{"hooks": []}'),
        (TOML_PART, "[oops"),
        (TOML_PART, "mcp_servers = 3"),
        (BLOCK, f"{BEGIN}\nmine\n"),
        (BLOCK, f"{END}\n{BEGIN}\n"),
    ],
)
def test_a_malformed_file_is_refused(part, text):
    with pytest.raises(ValueError, match=r"\w"):
        part.add(text)
