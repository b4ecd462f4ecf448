import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teamgraph_cli.rules.check_options import parse_checks
from teamgraph_cli.rules.policy_file import readable_name, with_rule, with_waived
from teamgraph_cli.wiring.edits import plan_edit
from teamgraph_contracts.policy.rules import PolicyRule
from teamgraph_core.errors import Invalid

RULE = PolicyRule.parse({"title": "No cafés", "forbid": r"\bcafé\(", "checks": [{"kind": "frozen"}]})
WRITTEN = """
[rules.new]
title = "No cafés"
level = "must"
forbid = '\\bcafé\\('
checks = [{kind = "frozen"}]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_rule_is_added_and_the_rest_of_the_file_stays_byte_for_byte(tmp_path, encoding, line_end):
    before = '# Zoë\n[rules.old]   # ours\ntitle  = "Old"\n\n# Roles\n[roles.dev]\n'
    (tmp_path / "t.toml").write_bytes(before.replace("\n", line_end).encode(encoding))
    edit = plan_edit(tmp_path, "t.toml", lambda text: with_rule(text, "new", RULE))
    assert edit.after == (before + WRITTEN).replace("\n", line_end).encode(encoding)


def test_a_file_in_a_legacy_encoding_gains_only_ascii(tmp_path):
    (tmp_path / "t.toml").write_bytes("# Zoë\n".encode("cp1252"))
    edit = plan_edit(tmp_path, "t.toml", lambda text: with_rule(text, "new", RULE))
    assert PolicyRule.parse(tomllib.loads(edit.after.decode("cp1252"))["rules"]["new"]) == RULE


@pytest.mark.parametrize("text", ['rules = { old = { title = "Old" } }\n', '[rules]\nold.title = "Old"\n'])
def test_rules_in_any_toml_layout_are_extended(text):
    rules = tomllib.loads(with_waived(with_rule(text, "new", RULE), "old", ["abc"]))["rules"]
    assert (rules["old"], PolicyRule.parse(rules["new"])) == ({"title": "Old", "waived": ["abc"]}, RULE)


def test_a_waiver_stays_with_its_rule_and_a_comment_with_its_table():
    text = with_waived('[rules.old]\ntitle = "Old"\n\n# Roles\n[roles.dev]\n', "old", ["abc"])
    assert text == '[rules.old]\ntitle = "Old"\nwaived = ["abc"]\n\n# Roles\n[roles.dev]\n'


@given(st.text())
def test_any_text_is_read_back_as_it_was(text):
    rule = PolicyRule(title="T", detail=text, checks=[{"kind": "code", "forbid": [{"pattern": "x"}], "bad": [text]}])
    assert PolicyRule.parse(tomllib.loads(with_rule("", "a", rule))["rules"]["a"]) == rule


def test_names_are_readable_and_distinct():
    assert readable_name("A model change needs a migration", []) == "model-change-needs-migration"
    assert readable_name("Don't use os.path", ["dont-use-os-path"]) == "dont-use-os-path-2"
    assert readable_name("禁止", ["rule"]) == "rule-2"


@pytest.mark.parametrize(
    "text", ['{"kind": "line", "forbid": "\\\\d"}', "[{ kind = 'line', forbid = '\\d' }]", "kind='line', forbid='\\d'"]
)
def test_a_check_is_given_as_json_or_toml(text):
    assert [check.stated() for check in parse_checks([text, ""])] == [{"kind": "line", "forbid": ["\\d"]}]


@pytest.mark.parametrize(
    ("text", "problem"),
    [("{ kind = line }", "neither JSON nor"), ("kind='line', forbids='x'", "Did you mean 'forbid'")],
)
def test_a_bad_check_names_the_cause(text, problem):
    with pytest.raises(Invalid, match=f"--check .*{problem}"):
        parse_checks([text])
