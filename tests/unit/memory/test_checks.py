import unicodedata
from itertools import product

import pytest

from teamgraph_contracts.operations.enforcement import Check, Gate
from teamgraph_core.errors import Invalid, TooLarge
from teamgraph_memory.knowledge.enforcement.gate import MergeCheck, check_edit
from teamgraph_memory.knowledge.reports.violations import trace

NO_PRINT = {"paths": ["src", "!src/cli"], "forbid": r"^\s*print\("}


def places(checked):
    return [(each.path, each.line, each.kind, each.gate) for each in checked.findings]


def adding(text):
    return {"edits": [{"path": "src/a.py", "new_text": text}]}


def gate(team, **change):
    request = Gate(**change)
    check = MergeCheck(team.knowledge, team.project, request)
    return team.write(check.record, check.decide())


@pytest.mark.parametrize(
    ("paths", "forbid", "require", "fix"),
    [
        ([], "foo(?!bar)", "", "no lookaround"),
        ([], "foo|", "", "matches every line"),
        ([], "", r"a\nb", "one line at a time"),
        (["src\\*.js"], "", "", "forward slashes"),
        (["!tests"], "", "", "only exclude"),
    ],
)
def test_a_check_that_cannot_work_is_refused(team, paths, forbid, require, fix):
    with pytest.raises(Invalid, match=fix):
        team.tell("Unworkable", paths=paths, forbid=forbid, require=require)


@pytest.mark.parametrize(("rule_form", "change_form"), list(product(["NFC", "NFD"], repeat=2)))
def test_a_check_holds_in_either_unicode_form(team, rule_form, change_form):
    asked, written = (unicodedata.normalize(form, "café") for form in (rule_form, change_form))
    paths = [f"{asked}/*.{{py,js}}"]
    for kind in ("forbid", "require"):
        team.add_rule(f"Menus {kind}", paths=paths, **{kind: f"{asked}$"})
    edit = {"path": f"{written}/menu.js", "new_text": f"// {written}", "first_line": 3}

    found = check_edit(team.knowledge, team.project, "", Check(edits=[edit])).findings

    assert [(each.kind, each.line) for each in found] == [("forbidden", 3)]


def test_a_pattern_that_would_backtrack_for_ever_is_answered(team):
    team.add_rule("No runs", forbid="(a+)+$")
    checked = check_edit(team.knowledge, team.project, "", Check(**adding("a" * 500_000 + "!\naa")))
    assert places(checked) == [("src/a.py", 2, "forbidden", False)]


def test_a_gate_without_a_check_needs_a_reason_which_is_recorded(team):
    id = team.add_rule("Screens have an empty state", times=3, paths=["ui"])
    checked = team.add_rule("Log, do not print", times=3, **NO_PRINT)
    assert not gate(team, files=["docs/a.md"]).blocked
    for text in ("", f"Addresses: {id}", f"Addresses: {id} <reason>", f"<!--\nAddresses: {id} like so\n-->"):
        assert places(gate(team, files=["ui/a.png"], text=text)) == [("ui/a.png", 1, "unaddressed", True)]
    for text in (
        f"Add a list\n\nAddresses: {id} shows a hint\n  when empty",
        f"- **Addresses:** `{id}`: shows a hint when empty\r\n",
    ):
        assert not gate(team, files=["ui/a.png"], text=text).blocked
    traced = trace(team.knowledge, id)
    assert [each.reason for each in traced.history[1:]] == ["shows a hint when empty"]
    assert traced.violation_count == 2
    assert gate(team, **adding("print(1)"), text=f"Addresses: {checked} I need it").blocked


def test_what_could_not_be_read_does_not_pass_a_gate(team):
    team.add_rule("Log, do not print", times=3, **NO_PRINT)
    assert not gate(team, files=[], unread=["package-lock.json"]).blocked
    with pytest.raises(TooLarge, match=r"src/huge\.py"):
        gate(team, files=[], unread=["src/huge.py"])
    with pytest.raises(Invalid, match="Give the change"):
        gate(team)
