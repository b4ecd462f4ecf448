import tomllib

import pytest

from teamgraph_core.errors import Invalid, Unavailable
from tests.support.deployment import Deployment
from tests.support.indexing import index
from tests.support.knowledge import tell

NO_EVAL = {"kind": "code", "language": "python", "forbid": ["eval($$$)"], "bad": "eval(x)", "good": "# eval(x)"}
POLICY = """
[commands]
test = "pytest -q"

[rules.uv]
title = "Use uv, not pip"
level = "ci-gate"
checks = [{ kind = "command", forbid = "pip install", instead = "uv add" }, { kind = "run", command = "test" }]
"""


def test_agents_are_shown_a_rules_checks(project, dev):
    checks = [NO_EVAL, {"kind": "command", "forbid": ["pip"], "instead": "uv"}]
    project.owner.rule_add(title="Tools are safe", level="nice-to-have", checks=checks)
    assert project.owner.rule_list(whole=True)["rules"][0]["checks"] == checks
    code, command = dev.knowledge_guard(description="Add safe tools")["rules"][0]["checks"]
    assert (code["forbid"], "bad" in code, command) == (NO_EVAL["forbid"], False, checks[1])
    (section,) = dev.knowledge_briefing()["sections"]
    assert section["heading"] == "Commands and files to avoid:"
    assert "forbids python code `eval($$$)`, forbids running `pip` (use `uv`)" in section["entries"][0]


def test_recording_a_check_previews_the_code_and_the_history_that_the_caller_may_read(project):
    project.apply('[roles.web]\npaths.read = ["**", "!private"]')
    project.commit({"app/a.py": "# eval(x)\n\nprint(eval(y))\n"}, "Evaluate input")
    project.commit({"private/b.py": "eval(z)\n"}, "Evaluate secrets")
    index(project)
    (preview,) = tell(project.agent("web"), "No eval", checks=[NO_EVAL])["previews"]
    assert preview["examples"] == ["app/a.py:3: print(eval(y))"]
    assert [each["subject"] for each in preview["backtest"]["blocked"]] == ["Evaluate input"]
    edited = project.owner.rule_edit(id=preview["rule_id"], reason="So", paths=["*.py"])["preview"]
    assert edited["history"] == "It would have blocked 2 of the last 3 changes on main."
    for caller, unmatched in ((project.agent("dev"), ["private/c.py"]), (project.agent("web"), [])):
        (preview,) = tell(caller, "Keep it private", paths=["private/c.py"], forbid="share")["previews"]
        assert preview["backtest"]["unmatched_globs"] == unmatched

    project.owner.project_register(id=project.id, name="shop", move=True)
    added = project.owner.rule_add(title="No exec", forbid=["exec", "compile"])
    assert f"`teamgraph rules test {added['id']}`" in added["preview"]["history"]


def test_applying_a_policy_puts_its_rules_in_force_or_changes_nothing(project, dev):
    project.apply(POLICY)
    enforced = project.as_token(project.owner.ci_token_create(name="ci")["token"]).knowledge_enforced()
    assert ([each["name"] for each in enforced["rules"]], enforced["commands"]) == (["uv"], {"test": "pytest -q"})
    assert dev.knowledge_trace(rule_id="uv")["rule"]["author"] == "@owner"
    assert dev.knowledge_check(commands=[["pip", "install", "x"]])["blocked"]
    policy = project.owner.project_get()
    for broken, place in (
        (
            f'{POLICY}[rules.x]\ntitle = "X"\nchecks = [{{ kind = "line", forbid = "(" }}]',
            r"rules\.x\.checks\.0\.forbid",
        ),
        (POLICY.replace("pytest -q", "mysql -pqp83lm27" + "xc45vb69 shop"), r"commands\.test: .*secret"),
    ):
        with pytest.raises(Invalid, match=place):
            project.apply(broken)
    assert (project.owner.project_get(), dev.knowledge_enforced()) == (policy, enforced)
    project.apply("")
    assert dev.knowledge_enforced()["rules"] == []


def test_only_a_policy_without_rules_applies_while_memory_is_down(tmp_path):
    with Deployment(tmp_path, "gateway", "broker", "memory", settings={"TEAMGRAPH_EMBEDDER": "none"}) as deployment:
        project = deployment.project(POLICY)
        deployment.stop("memory")
        with pytest.raises(Unavailable):
            project.owner.policy_apply(policy=tomllib.loads(POLICY))
        assert (
            "Apply again to retire the rules that were removed: uv"
            in project.owner.policy_apply(policy={})["notices"][0]
        )
        deployment.start("memory")
        assert "is retired" in project.owner.policy_apply(policy={})["notices"][0]
