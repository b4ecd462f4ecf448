import pytest

from teamgraph_core.errors import Forbidden, Invalid
from tests.support.knowledge import rule

NO_PRINT = {"paths": ["src", "!src/cli"], "forbid": r"^\s*print\("}


def places(checked):
    return [(each["path"], each["line"], each["kind"], each["gate"]) for each in checked["findings"]]


def adding(text, path="src/a.py"):
    return {"edits": [{"path": path, "new_text": text}]}


def test_a_proposed_edit_is_judged_by_the_lines_it_adds(dev):
    id = rule(dev, "Log, do not print", times=3, **NO_PRINT)
    rule(dev, "Files carry the licence", times=3, require="^# SPDX")
    edit = {"path": "src/a.py", "old_text": "print(1)\r\n", "new_text": "print(1)\nx = 1\n  print(2)", "first_line": 40}
    checked = dev.knowledge_check(edits=[edit, {"path": "src/cli/b.py", "new_text": "# SPDX\nprint(3)"}])
    assert places(checked) == [("src/a.py", 42, "forbidden", True), ("src/a.py", 41, "missing", False)]
    assert checked["blocked"]
    assert f'"Log, do not print" ({id}, asked for by Dana, raised 3 times)' in checked["findings"][0]["message"]
    assert dev.knowledge_trace(rule_id=id)["rule"]["repeat_count"] == 3


def test_a_diff_is_read_as_git_prints_it(project, dev):
    rule(dev, "No work is left undone", forbid="TODO")
    project.commit({'plan b/é "x".txt': "a\nTODO old\nb\nc\n", "gone.txt": "TODO\n"})
    project.commit({'plan b/é "x".txt': "a\nTODO old\n++ b/other\n@@ TODO\nb\nc", "gone.txt": None})
    diff = project.git("show", "HEAD")
    for saved in (diff, "\ufeff" + diff.replace("\n", "\r\n")):
        assert places(dev.knowledge_check(diff=saved)) == [('plan b/é "x".txt', 4, "forbidden", False)]
    for broken, fix in ((diff[: diff.index("+@@")], "whole diff"), ("TODO: a list", "no unified diff")):
        with pytest.raises(Invalid, match=fix):
            dev.knowledge_check(diff=broken)


def test_a_rule_against_keys_sees_the_key_and_keeps_none(dev):
    id = rule(dev, "No tokens in code", times=3, forbid="ghp_[A-Za-z0-9]{36}")
    gated = dev.knowledge_gate(**adding(f"key = 'ghp_{'a1' * 18}'"))
    assert gated["blocked"]
    assert "a1a1" not in str([gated, dev.knowledge_trace(rule_id=id)])


def test_a_warning_counts_once_for_each_change_until_it_is_a_gate(dev):
    id = rule(dev, "Log, do not print", severity="should", **NO_PRINT)

    def run(text, branch, *commits):
        gated = dev.knowledge_gate(**adding(text), branch=branch, commits=commits)
        return gated["blocked"], gated["violations_recorded"], gated["new_gates"]

    assert dev.knowledge_gate(**adding("print(1)"), draft=True)["violations_recorded"] == 0
    assert run("print(1)\nprint(2)", "one", "c1") == (False, 1, [])
    assert run("print(3)", "one", "amended") == (False, 0, [])
    assert run("print(4)", "", "c1", "c2") == (False, 0, [])
    assert run("\n\nprint(1)", "main", "squashed") == (False, 0, [])
    assert run("print(1)", "two", "c3") == (False, 1, [id])
    assert run("print(1)", "two", "c3") == (True, 0, [])


def test_a_waiver_covers_only_what_it_names(deployment, project, dev):
    id = rule(dev, "Log, do not print", times=3, scope="global", **NO_PRINT)
    finding = dev.knowledge_check(**adding("print(1)"))["findings"][0]["id"]
    project.owner.rule_waive(id=id, findings=[finding], reason="It is a sample")
    waiver = project.owner.rule_waive(id=id, paths=["src/demo"], branch="demo", reason="A show")["summary"].split()[-1]
    assert dev.knowledge_gate(**adding("\n  print(1)"))["waived"] == 1
    assert dev.knowledge_trace(rule_id=id)["violation_count"] == 2
    assert dev.knowledge_check(**adding("print(2)"))["blocked"]
    assert deployment.project().owner.knowledge_check(**adding("print(1)"))["blocked"]
    demo = adding("print(2)", "src/demo/a.py")
    assert [dev.knowledge_gate(**demo, branch=name)["blocked"] for name in ("demo", "other")] == [False, True]
    project.owner.rule_retire(id=waiver.rstrip("."), reason="The show is over")
    assert dev.knowledge_gate(**demo, branch="demo")["blocked"]


def test_a_ci_token_can_only_check(project, dev):
    id = rule(dev, "Log, do not print", times=3, **NO_PRINT)
    ci = project.as_token(project.owner.ci_token_create(name="ci")["token"])
    assert ci.knowledge_gate(**adding("print(1)"))["blocked"]
    for refused in (lambda: ci.knowledge_trace(rule_id=id), lambda: ci.rule_waive(id=id, branch="x", reason="So")):
        with pytest.raises(Forbidden):
            refused()


def test_the_reason_given_for_a_gate_without_a_check_joins_its_history(dev):
    id = rule(dev, "Screens have an empty state", times=3)
    assert dev.knowledge_gate(files=["ui/a.png"])["blocked"]
    assert not dev.knowledge_gate(files=["ui/a.png"], text=f"Addresses: {id} shows a hint")["blocked"]
    assert dev.knowledge_trace(rule_id=id)["history"][-1]["reason"] == "shows a hint"
