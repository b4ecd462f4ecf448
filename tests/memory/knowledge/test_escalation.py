import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from teamgraph_core.errors import Forbidden, Invalid, NotFound
from tests.support.indexing import index
from tests.support.knowledge import product, rule, tell
from tests.support.waiting import eventually


def standing(api, id):
    traced = api.knowledge_trace(rule_id=id)["rule"]
    return traced["repeat_count"], traced["severity"], traced["enforcement"]


def test_a_second_mention_makes_a_must_and_a_third_a_gate(dev):
    id = rule(dev, "Consistent 8px spacing grid", severity="nice-to-have")
    assert standing(dev, id) == (1, "nice-to-have", "automated")
    again = tell(dev, "consistent 8 px spacing-grid!", severity="nice-to-have", type="platform")
    assert (again["rules_created"], again["rules_repeated"], again["rule_ids"]) == (0, 1, [id])
    assert again["repeat_details"] == [{"rule_id": id, "title": "Consistent 8px spacing grid", "repeat_count": 2}]
    assert standing(dev, id) == (2, "must", "automated")
    tell(dev, "CONSISTENT 8PX SPACING GRID")
    assert standing(dev, id) == (3, "must", "ci-gate")


def test_violations_escalate_a_business_rule_on_time(dev):
    id = dev.knowledge_rule(title="Refunds need a ticket", domain="billing")["id"]
    replies = [dev.knowledge_violations(action="record", rule_id=id, detected_by="review") for _ in range(3)]
    assert [(each["new_repeat_count"], each["escalated_to"]) for each in replies] == [
        (2, "severity:must"),
        (3, "ci-gate"),
        (4, None),
    ]
    listed = dev.knowledge_violations(action="query", scope="repo")
    assert [each["id"] for each in listed["violations"]] == [each["violation_id"] for each in reversed(replies)]
    assert (listed["total"], listed["violations"][0]["repo"]) == (3, "shop")
    assert dev.knowledge_violations(action="query", scope="repo", repo="elsewhere")["total"] == 0


def test_counts_are_exact_across_replicas_and_unmoved_by_retries(deployment, dev):
    rules = [{"title": "Amounts are whole cents", "type": "business"}] * 2
    said = {"source": "Dana", "role": "founder", "feedback": "Whole cents!", "rules": rules}
    deployment.start("memory", name="second-memory", settings={"TEAMGRAPH_EMBEDDER": "none"})
    try:
        with ThreadPoolExecutor(12) as pool:
            replies = list(pool.map(lambda n: dev.client.call("knowledge_ingest", said, key=f"k{n // 3}"), range(36)))
    finally:
        deployment.stop("second-memory")
    assert all(reply == replies[place - place % 3] for place, reply in enumerate(replies))
    assert sum(reply["rules_created"] for reply in replies[::3]) == 1
    counts = [each["repeat_count"] for reply in replies[::3] for each in reply["repeat_details"]]
    assert sorted(counts) == list(range(2, 13))
    traced = dev.knowledge_trace(rule_id=replies[0]["rule_ids"][0])
    assert (traced["rule"]["repeat_count"], len(traced["origin"]), traced["violation_count"]) == (12, 12, 11)


def test_an_agent_cannot_weaken_a_gate(dev):
    id = rule(dev, "Every screen has an empty state", times=3)
    tell(dev, "Every screen has an empty state", paths=["nowhere"], forbid="never-there", severity="nice-to-have")
    traced = dev.knowledge_trace(rule_id=id)["rule"]
    assert (traced["paths"], traced["forbid"], traced["severity"]) == (None, None, "must")
    for act in (dev.rule_retire, dev.rule_deescalate, dev.violation_resolve, dev.rule_edit, dev.rule_waive):
        with pytest.raises(Forbidden, match="Only a person"):
            act(id=id, reason="It is in my way")
    with pytest.raises(Invalid, match="only a person can end"):
        dev.knowledge_decide(title="No more empty states", reasoning="Slow", supersedes=id)


def test_a_repository_without_products_has_its_violations_under_its_own_name(deployment, project):
    name = product("till")
    dev = deployment.project(name=name).agent("dev")
    id = rule(dev, "Receipts show the tax", times=2)
    dev.knowledge_violations(action="record", rule_id=id, repo="", product="", platform="")
    assert dev.knowledge_violations(action="query", scope="product", product=name, rule_id="")["total"] == 2


def test_a_paraphrase_counts_only_once_it_is_confirmed(dev):
    id = rule(dev, "AI responses must have a copy button")
    wording = {"title": "Every AI response needs a button to copy it", "type": "design"}
    offered = tell(dev, wording["title"])
    assert [each["repeat_of"] for each in offered["likely_repeats"]] == [id]
    assert standing(dev, id)[0] == 1
    said = {"source": "Dana", "role": "founder", "feedback": "As before", "amends": offered["feedback_id"]}
    for _ in range(2):
        assert dev.knowledge_ingest(**said, rules=[wording | {"repeat_of": id}])["rule_ids"] == [id]
    traced = dev.knowledge_trace(rule_id=id)
    assert (traced["rule"]["repeat_count"], len(traced["origin"])) == (2, 2)
    assert [each["id"] for each in dev.knowledge_guard(description="AI response view")["rules"]] == [id]
    assert tell(dev, wording["title"])["repeat_details"][0]["repeat_count"] == 3


def test_a_paraphrase_in_other_words_is_found_by_meaning(dev):
    id = rule(dev, "Ask the user to confirm before deleting anything")
    eventually(lambda: "notices" not in dev.knowledge_query(query="deleting"))
    offered = tell(dev, "Removing an item needs a confirmation prompt")
    assert [each["repeat_of"] for each in offered["likely_repeats"]] == [id]


def test_ingest_invites_rules_and_a_check_and_previews_its_hits(project, dev):
    project.commit({"web/a.js": "let a = 1\n\nconsole.log(a)\n", "web/b.js": "let b\n", "cli/c.js": "console.log(1)\n"})
    index(project)
    said = {"source": "Dana", "role": "founder", "feedback": "The console is full of noise"}
    bare = dev.knowledge_ingest(**said)
    assert (bare["needs_decomposition"], bare["rule_ids"]) == (True, [])
    said["amends"], given = bare["feedback_id"], {"title": "No console noise", "type": "design"}
    assert "No check yet" in dev.knowledge_ingest(**said, rules=json.dumps([given]))["notices"][0]
    coarse = dev.knowledge_ingest(**said, rules=[given | {"paths": ["*.js"], "forbid": "l"}])
    assert coarse["previews"][0]["files_hit"] == 3
    refined = given | {"paths": ["web"], "forbid": r"console\.log"}
    assert "keeps its check" in project.agent("other").knowledge_ingest(**said, rules=[refined])["notices"][0]
    checked = dev.knowledge_ingest(**said, rules=[refined])
    (id,) = checked["rule_ids"]
    examples = ["web/a.js:3: console.log(a)"]
    (preview,) = checked["previews"]
    assert [each["places"] for each in preview.pop("backtest")["blocked"]] == [["web/a.js:3"]]
    assert preview.pop("history") == "It would have blocked 1 of the last 2 changes on main."
    assert preview == {"rule_id": id, "files_selected": 2, "files_hit": 1, "examples": examples}
    assert standing(dev, id)[0] == len(dev.knowledge_trace(rule_id=id)["origin"]) == 1


def test_a_wrong_id_is_an_error_and_stores_nothing(dev):
    with pytest.raises(NotFound, match="no rule with the id 'nope'"):
        dev.knowledge_violations(action="record", rule_id="nope")
    with pytest.raises(NotFound):
        dev.knowledge_trace(rule_id="nope")
    with pytest.raises(NotFound):
        dev.knowledge_decide(title="Use Redis", reasoning="Fast", supersedes="nope")
    assert dev.knowledge_violations(action="query", scope="repo")["total"] == 0
    assert dev.knowledge_health()["counts"]["decisions"] == 0


def test_a_check_that_cannot_work_is_refused(dev):
    with pytest.raises(Invalid, match="no lookaround"):
        tell(dev, "Unworkable", forbid="foo(?!bar)")
