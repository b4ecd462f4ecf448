import pytest

from teamgraph_core.errors import Conflict, NotFound
from tests.support.indexing import index
from tests.support.knowledge import product, rule, tell


def ids(entries):
    return [entry["id"] for entry in entries]


def repository(deployment, *products, platforms=(), name="shop"):
    return deployment.project(f"[project]\nproducts = {list(products)}\nplatforms = {list(platforms)}", name=name)


def test_all_thirteen_tools_answer_over_mcp_with_their_keys(dev):
    chat, api = product("chat"), product("api")
    id = rule(dev, "Answers are the same on every platform", products=[chat], times=2)
    said = {"source": "Dana", "role": "csm", "feedback": "It is slow"}
    calls = {
        "decide": ({"title": "Stream answers", "reasoning": "Feels faster", "products": chat}, "id stored"),
        "constraint": ({"title": "No SSE on the edge", "severity": "breaking"}, "id stored"),
        "rule": ({"title": "A chat costs one credit", "domain": "billing"}, "id stored"),
        "relate": ({"from": chat, "to": api, "relationship": "consumes"}, "stored"),
        "query": ({"query": "answers", "limit": "5"}, "results"),
        "ingest": (said, "feedback_id rules_created rules_repeated rule_ids repeat_details needs_decomposition"),
        "guard": ({"description": "New answer view"}, "rules repeated_warnings total"),
        "review": ({"description": "New answer view"}, "applicable_rules total_applicable ci_gates"),
        "violations": ({"action": "record", "rule_id": id}, "violation_id new_repeat_count escalated_to"),
        "trace": ({"rule_id": id}, "rule origin violation_count violations products"),
        "impact": ({"change": "Reword", "product": api}, "directly_affected connected_products rules_at_risk"),
        "lint": ({}, "issues fixed healthy"),
        "health": ({}, "repo scope counts recent compliance top_violations founder_repeat_feedback"),
    }
    assert {tool.name for tool in dev.tools() if "knowledge" in tool.name} == {f"knowledge_{name}" for name in calls}
    for name, (arguments, keys) in calls.items():
        result = dev.tool(f"knowledge_{name}", **arguments)
        assert not result.is_error, result.content[0].text
        assert result.structured_content.keys() >= set(keys.split())
    assert "'decision', 'constraint'" in dev.tool("knowledge_query", query="x", type="decison").content[0].text


def test_query_finds_every_kind_in_every_repository_and_marks_the_past(deployment, dev):
    pay = product("pay")
    old = dev.knowledge_decide(title="Invoices are PDFs", reasoning="Auditors", products=[pay])["id"]
    details = {"technologies": ["@pdf/kit@2.1", "@pdf/fonts"], "files": ["src/invoice.ts"], "supersedes": old}
    new = dev.knowledge_decide(title="Invoices are web pages", reasoning="Cheaper", **details)["id"]
    design = rule(dev, "Invoices show the logo")
    other = deployment.project(name="other").agent("dev")
    found = {each["id"]: each for each in other.knowledge_query(query="invoices")["results"]}
    # What other tests have retired is history too, and may follow.
    assert set(list(found)[:2]) == {new, design}
    assert (found[old]["status"], found[old]["superseded_by"]) == ("superseded", new)
    assert found[new]["related"] == ["@pdf/kit@2.1", "@pdf/fonts@unknown", "src/invoice.ts"]
    assert (found[new]["detail"], found[new]["author"], found[design]["type"]) == ("Cheaper", "dev", "DesignRule")
    rules = other.knowledge_query(query="invoices", type="rule")["results"]
    assert ids(each for each in rules if each.get("status") != "retired") == [design]
    assert ids(other.knowledge_query(query="invoices", product=pay.upper())["results"]) == [old]
    assert old in ids(other.knowledge_query(query='"audito')["results"])
    assert set(ids(other.memory_search(query="invoices")["hits"])) == {new, design}
    with pytest.raises(NotFound, match=f"Did you mean '{pay}'"):
        other.knowledge_query(query="invoices", product=pay[1:])
    with pytest.raises(Conflict, match=new):
        dev.knowledge_decide(title="Invoices are faxed", reasoning="Why not", supersedes=old)


def test_guard_filters_by_product_platform_and_pattern(deployment, dev):
    chat, pay = product("chat"), product("pay")
    everywhere = rule(dev, "Keep to the grid", scope="global", severity="should", patterns=["layout"])
    voice = rule(dev, "Show a waveform", products=[chat], platforms=["android"], patterns=["voice"], times=2)
    ios = rule(dev, "Respect the notch", products=[chat], platforms=["ios"])
    upload = rule(dev, "Cap sizes at 5 MB", products=[chat], platforms=["all"], patterns=["upload"])
    rule(dev, "Mask card numbers", products=[pay])
    own = dev.knowledge_rule(title="Trials last a fortnight", domain="billing")["id"]

    def guard(api=dev, description="Some work", **filters):
        return api.knowledge_guard(description=description, **filters)

    guarded = guard(products=[chat], platforms=["Android"], patterns=["voice"])
    assert ids(guarded["rules"])[0] == voice
    assert set(ids(guarded["rules"])) == {voice, everywhere, own}
    assert (ids(guarded["repeated_warnings"]), guarded["total"]) == ([voice], 3)
    assert upload in ids(guard(description="Uploading photos", products=[chat], patterns=["voice"])["rules"])
    on_ios = repository(deployment, chat, platforms=["ios"]).agent("dev")
    assert ids(guard(on_ios, "Draw around the notch")["rules"]) == [ios, everywhere]
    assert f"Did you mean '{chat}'" in guard(products=[chat[1:]])["notices"][0]


def test_without_filters_the_description_and_files_decide(dev):
    money = rule(dev, "Round invoice totals half-even")
    migrations = rule(dev, "Add a rollback", paths=["db/**"], times=3)
    avatars = rule(dev, "Avatars are circles")

    def review(description, *files):
        return dev.knowledge_review(description=description, files_changed=files)

    reviewed = review("Change how invoices are rounded", "src/billing.py")
    assert (ids(reviewed["applicable_rules"]), reviewed["ci_gates"], reviewed["left_out"]) == ([money], [], 1)
    reviewed = review("Tidy up", "db/0042.sql", "ui/AvatarList.tsx")
    assert (ids(reviewed["applicable_rules"]), ids(reviewed["ci_gates"])) == ([migrations, avatars], [migrations])


def test_no_budget_drops_a_gate(dev):
    def many(word, count):
        rules = [{"title": f"{word} {chr(0x4E00 + n)}", "type": "design"} for n in range(count)]
        return dev.knowledge_ingest(source="Dana", role="founder", feedback="A list", rules=rules)["rule_ids"]

    gates, _, _ = (many("Gate", 35) for _ in range(3))
    many("Checkout page", 35)
    reviewed = dev.knowledge_review(description="Checkout page")
    assert (set(ids(reviewed["ci_gates"])), reviewed["left_out"]) == (set(gates), 5)
    briefing = dev.knowledge_briefing(budget=100)
    assert (set(briefing["ids"]), briefing["omitted"]) == (set(gates), 35)


def test_the_briefing_is_ordered_bounded_and_for_this_repository(deployment, dev):
    chat = product("chat")
    here, sibling = (repository(deployment, chat).agent("dev") for _ in range(2))
    breaking = here.knowledge_constraint(title="No JSON columns", severity="breaking", technologies=["mysql@5.6"])["id"]
    business = sibling.knowledge_rule(title="Chats cost a credit", domain="billing")["id"]
    decision = here.knowledge_decide(title="Poll, for now", reasoning="Simple.\nGates: none")["id"]
    must, repeated, gate = (
        rule(sibling, title, times=n) for n, title in enumerate(["Be kind", "Use icons", "Test"], 1)
    )
    sibling.knowledge_decide(title="Only for the sibling", reasoning="It names no product")
    rule(dev, "Only for an unrelated repository of the same name")
    briefing = here.knowledge_briefing()
    assert (briefing["ids"], briefing["omitted"]) == ([gate, repeated, must, breaking, decision, business], 0)
    assert briefing["sections"][4]["entries"] == [
        f"- Poll, for now: Simple. Gates: none [{decision}, by dev, age under a minute]"
    ]
    rules = [{"title": f"Screen {n} has a title", "type": "design"} for n in range(40)]
    here.knowledge_ingest(source="Dana", role="founder", feedback="A list", rules=rules)
    briefing = here.knowledge_briefing(budget=300)
    text = "\n".join(line for section in briefing["sections"] for line in (section["heading"], *section["entries"]))
    assert len(text) <= 1200
    assert {gate, repeated, breaking} <= set(briefing["ids"])
    assert f"({46 - len(briefing['ids'])} more left out" in text


def test_knowledge_that_cites_code_says_when_the_code_changed(deployment, project, dev):
    project.commit({"limits.py": "MAX = 5\n", "db/1.sql": "select 1;\n"})
    index(project)
    id = dev.knowledge_decide(title="Five uploads at once", reasoning="Memory", files=["limits.py"])["id"]
    on_sql = rule(dev, "Name every index", paths=["db"])
    assert dev.knowledge_at_paths(paths=["limits.py"])["ids"] == [id]
    assert dev.knowledge_at_paths(paths=["limits.py", "db/2.sql"], exclude=[id])["ids"] == [on_sql]
    assert "stale" not in dev.knowledge_query(query="uploads")["results"][0]
    project.commit({"limits.py": "MAX = 50\n"})
    index(project)
    for reader in (dev, dev, deployment.project().agent("dev")):
        assert reader.knowledge_query(query="uploads")["results"][0]["stale"] == "limits.py changed"
    assert dev.memory_search(query="uploads", kinds=["decision"])["hits"][0]["stale"] == "limits.py changed"
    assert "since then limits.py changed" in str(dev.knowledge_briefing())
    assert [each["type"] for each in dev.knowledge_lint()["issues"] if each["nodeId"] == id] == ["stale"]
    project.owner.proposal_settle(id=id, confirm=True)
    assert "stale" not in dev.knowledge_query(query="uploads")["results"][0]


def test_impact_follows_relations_over_several_hops(project, dev):
    db, api, web, kiosk = map(product, ["db", "api", "web", "kiosk"])
    for source, target in ((api, db), (web, api), (kiosk, web), (web, kiosk)):
        dev.knowledge_relate(**{"from": source}, to=target, relationship="calls", detail="HTTP")
    assert dev.knowledge_relate(**{"from": api}, to=db, relationship="reads")["replaced"] == "calls"
    near = rule(dev, "Version every endpoint", products=[api])
    far = rule(dev, "Timestamps are local", products=[kiosk])
    rule(dev, "Buttons are large", products=[kiosk])
    rule(dev, "Timestamps have seconds", products=[web], platforms=["ios"])
    impact = dev.knowledge_impact(change="Store timestamps in UTC", product=db, platform="web")
    assert [(each["name"], each["hops"], each["via"]) for each in impact["connected_products"]] == [
        (api, 1, db),
        (web, 2, api),
        (kiosk, 3, web),
    ]
    assert ids(impact["rules_at_risk"]) == [far, near]
    assert len(dev.knowledge_impact(change="Anything", product=db, hops=1)["connected_products"]) == 1
    mapped = project.owner.product_map()
    assert {"from": api, "to": db, "relationship": "reads", "detail": ""} in mapped["relations"]
    assert {"name": kiosk, "rules": 2, "gates": 0} in mapped["products"]


def test_lint_finds_each_kind_of_problem_and_fixes_only_the_stale(deployment, project, dev):
    old = [
        {"label": label, "props": {"id": product("old"), "title": title, "date": "2020-01-01"}}
        for label, title in (("Decision", "Host in the basement"), ("Rule", "Fax receipts"))
    ]
    project.owner.knowledge_import(records=old)
    decision, old_rule = (each["props"]["id"] for each in old)
    rule(dev, "Enable caching for search results")
    rule(deployment.project().agent("dev"), "Never enable caching for search results")
    assert dev.knowledge_lint()["healthy"]
    opposite = rule(dev, "Disable caching for search results")
    twin = [dev.knowledge_decide(title=title, reasoning="So")["id"] for title in ("Use Postgres", "We use postgres")][1]
    unsure = dev.knowledge_constraint(title="Safari drops cookies", severity="info", confidence="ambiguous")["id"]
    orphan = rule(dev, "Crowns are round")
    project.owner.rule_edit(id=orphan, products=[product("watch")], reason="It is for the watch")
    linted = dev.knowledge_lint(fix=True)
    assert {each["nodeId"]: each["type"] for each in linted["issues"] if "feedback" not in each["nodeId"]} == {
        opposite: "contradiction",
        twin: "duplicate",
        unsure: "ambiguous",
        orphan: "orphan",
        decision: "stale",
        old_rule: "stale",
    }
    assert (linted["healthy"], linted["fixed"]) == (False, 1)
    assert {decision, old_rule} & set(dev.knowledge_briefing()["ids"]) == {old_rule}


def test_still_recurring_falls_to_zero_and_rises_again(project, dev):
    id = rule(dev, "Spinners stop", role="client")
    tell(dev, "Spinners stop", times=2)
    rule(dev, "Errors say what to do")
    health = dev.knowledge_health()
    assert health["founder_repeat_feedback"] == {"total": 2, "still_recurring": 1}
    assert health["compliance"] == {"total_rules": 2, "violated_this_month": 1}
    assert (health["top_violations"][0]["violation_count"], health["recent"][0]["title"]) == (
        2,
        "Errors say what to do",
    )
    first = dev.knowledge_trace(rule_id=id)["violations"][-1]["id"]
    for resolved, recurring in ((first, 1), (id, 0)):
        project.owner.violation_resolve(id=resolved, reason="Fixed")
        assert dev.knowledge_health(scope="global")["founder_repeat_feedback"]["still_recurring"] == recurring
    tell(dev, "Spinners stop")
    assert dev.knowledge_health()["founder_repeat_feedback"]["still_recurring"] == 1
    today = project.owner.violation_history(days=2)["days"]
    assert (sum(day["violations"] for day in today), sum(day["resolved"] for day in today)) == (3, 2)


def test_a_verdict_becomes_a_decision_with_its_dissent(deployment, project, dev):
    verdict = {"debate": "7", "title": "Queue the exports", "reasoning": "They time out", "decided_by": "lead"}
    deployment.call_as_service("knowledge_verdict", project.id, **verdict, dissent=[{"agent": "qa", "position": "No"}])
    found = dev.knowledge_query(query="queue exports", type="decision")["results"][0]
    assert found["author"] == "lead"
    assert found["detail"] == "They time out\nDecided by lead in debate 7.\nDissent from qa: No"


def test_a_decision_is_found_at_its_file_in_either_unicode_form(dev):
    dev.knowledge_decide(title="Menus are static", reasoning="They rarely change.", files=["cafe\u0301/menu.py"])

    assert len(dev.knowledge_at_paths(paths=["caf\u00e9/menu.py"])["ids"]) == 1
