import pytest

from teamgraph_contracts.operations.enforcement import Gate
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.rules import DeEscalate, RuleAction, RuleEdit, Waive
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_memory.knowledge.enforcement.administration import deescalate, edit, retire, waive
from teamgraph_memory.knowledge.enforcement.declarations import sync
from teamgraph_memory.knowledge.enforcement.gate import MergeCheck, enforced_rules
from teamgraph_memory.knowledge.model.records import Rule
from teamgraph_memory.knowledge.model.scope import Origin

BLOG = Project(id="blog-1", name="blog")
LOGGING = {"title": "Log, do not print", "level": "should", "checks": [{"kind": "line", "forbid": "print"}]}


def apply(team, project=None, **rules):
    project = (project or team.project).replace(policy=Policy.parse({"rules": rules}))
    return team.write(sync, Origin(project, [team.project, BLOG]), by="@owner")


def in_force(team, project=None):
    return [(rule.id, rule.name, rule.gate) for rule in enforced_rules(team.knowledge, project or team.project)]


def run_gate(team, branch):
    request = Gate(edits=[{"path": "a.py", "new_text": f"print({branch!r})"}], branch=branch)
    check = MergeCheck(team.knowledge, team.project, request)
    return team.write(check.record, check.decide())


def test_a_rule_follows_the_file_and_keeps_its_id(team):
    apply(team, logging=LOGGING)
    ((id, _, _),) = in_force(team)
    before = team.knowledge
    assert apply(team, logging=LOGGING) == []
    assert team.knowledge is before
    apply(team, logging=LOGGING | {"title": "No printing", "level": "ci-gate"})
    assert in_force(team) == [(id, "logging", True)]
    apply(team, quiet=LOGGING | {"title": "No printing"})
    assert (in_force(team), in_force(team, BLOG)) == ([(id, "quiet", False)], [])
    assert apply(team) == [f"rules.quiet is gone, so {id} is retired."]
    assert in_force(team) == []
    apply(team, logging=LOGGING)
    assert in_force(team) == [(id, "logging", False)]


def test_it_keeps_its_level_and_is_changed_only_in_the_file(team):
    apply(team, logging=LOGGING)
    assert [run_gate(team, branch).new_gates for branch in "abc"] == [[], [], []]
    said = team.tell(LOGGING["title"], scope="global", forbid="other")
    rule = team.rule(said.rule_ids[0])
    assert (rule.repeat_count, rule.level, rule.forbid, rule.is_global) == (5, "should", "", False)
    assert "Change [rules.logging] there" in said.notices[0]
    for act, request in ((edit, RuleEdit), (deescalate, DeEscalate), (retire, RuleAction)):
        with pytest.raises(Conflict, match=r"\[rules.logging\] in the teamgraph.toml of shop"):
            team.write(act, request(id="logging", reason="So", **{"gate": True} if act is edit else {}), by="@owner")
    team.write(waive, team.project, Waive(id="logging", branch="a", reason="So"), by="@owner")
    assert (team.rule(rule.id).repeat_count, team.rule(rule.id).level) == (4, "should")


def test_a_finding_that_the_file_waives_is_taken_back(team):
    apply(team, logging=LOGGING)
    (finding,) = run_gate(team, "a").findings
    assert "count 2 to 1" in apply(team, logging=LOGGING | {"waived": [finding.id]})[0]
    assert run_gate(team, "a").waived == 1


@pytest.mark.parametrize("by", ["id", "title"])
def test_a_stored_rule_is_adopted_with_its_history(team, by):
    id = team.add_rule(LOGGING["title"], times=3)
    (notice,) = apply(team, logging=LOGGING | ({"id": id, "title": "Quiet"} if by == "id" else {}))
    assert (in_force(team), team.rule(id).repeat_count) == ([(id, "logging", False)], 3)
    assert (f'Add `id = "{id}"`' in notice) == (by == "title")


def test_an_id_from_another_deployment_is_kept_and_another_repositorys_is_refused(team):
    apply(team, logging=LOGGING | {"id": "rule-exported"})
    assert in_force(team) == [("rule-exported", "logging", False)]
    for id, problem in (("rule-exported", "does not hold in blog"), ("knowledge-head", "not that of a rule")):
        with pytest.raises(Invalid, match=f"rules.copy.id: .*{problem}"):
            apply(team, BLOG, copy=LOGGING | {"id": id})


def test_a_file_cannot_weaken_a_shared_rule_for_other_repositories(team):
    id = team.add_rule(LOGGING["title"], times=3, scope="global", forbid="print")
    stored = team.rule(id)
    apply(team, logging=LOGGING | {"id": id, "paths": ["src"]})
    assert (in_force(team), in_force(team, BLOG)) == ([(id, "logging", False)], [(id, "", True)])
    apply(team)
    assert in_force(team) == in_force(team, BLOG) == [(id, "", True)]
    assert team.rule(id) == stored


def test_another_repositorys_file_does_not_take_a_mention_here(team):
    apply(team, BLOG, logging=LOGGING)
    assert team.tell(LOGGING["title"]).rules_created == 1
    assert [rule.repeat_count for rule in team.knowledge.all(Rule)] == [1, 1]
