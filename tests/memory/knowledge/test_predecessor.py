"""team-knowledge-graph's own queries on our graph, and its graph in ours."""

import json

import pytest

from tests.support.knowledge import own_knowledge, product, tell

# Both forms: what its code writes, and what its sample data holds. Every node is marked, to be removed again.
OLD_GRAPH = """
CREATE (app:Product {name: 'old-app'}), (api:Product {name: 'old-api'}), (db:Product {name: 'old-db'}),
  (app)-[:RELATES_TO {relationship: 'consumes', detail: 'SSE'}]->(api), (api)-[:DEPENDS_ON {detail: 'SQL'}]->(db),
  (repo:Repo {url: 'ci:hunter2x9@example.com/acme/app', name: 'app'}), (ai:Technology {name: 'ai', version: '6'}),
  (d1:Decision {id: 'dec-001', title: 'Poll for replies', reasoning: 'Simple', date: '2026-01-01'}),
  (d2:Decision {id: 'dec-002', title: 'Stream replies', reasoning: 'Quick', date: date('2026-02-01')}),
  (d2)-[:SUPERSEDES]->(d1), (d2)-[:USES]->(ai), (d2)-[:DISCOVERED_IN]->(repo),
  (d2)-[:TOUCHES]->(file:File {path: 'src/chat.ts'}),
  (c:Constraint {id: 'const-001', title: 'No maxSteps', severity: 'breaking', date: '2026-01-05'}),
  (c)-[:GOVERNS]->(ai), (r:Rule {id: 'rule-001', title: 'Credits expire', domain: 'billing'}), (r)-[:GOVERNS]->(db),
  (g:DesignRule {id: 'mo1x-grid', title: 'Replies have a copy button', severity: 'must', enforcement: 'ci-gate',
    repeat_count: 3, platforms: ['web'], source_name: 'Dana', source_role: 'founder', date: '2026-03-01'}),
  (g)-[:APPLIES_TO]->(app),
  (f1:Feedback {id: 'f1', source: 'Dana', role: 'founder', feedback: 'No copy!', date: '2026-03-01'}),
  (f2:Feedback {id: 'f2', source_name: 'Lee', source_role: 'csm', raw_text: 'Still none', date: '2026-03-09'}),
  (f1)-[:GENERATED]->(g), (f2)-[:GENERATED]->(g),
  (v1:Violation {id: 'v1', detected_by: 'repeated-feedback', date: '2026-03-09'}), (v1)-[:VIOLATES]->(g),
  (v2:Violation {id: 'v2', rule_id: 'nope', date: '2026-03-10'}), (bad:Decision {id: 'dec-003'})
FOREACH (n IN [app, api, db, repo, ai, d1, d2, file, c, r, g, f1, f2, v1, v2, bad] | SET n.of_import_test = true)
"""


@pytest.fixture
def old_graph(neo4j_server):
    neo4j_server.query(OLD_GRAPH)
    yield neo4j_server.env
    neo4j_server.query("MATCH (n {of_import_test: true}) DETACH DELETE n")


def test_import_brings_the_whole_graph_and_is_safe_to_repeat(deployment, project, dev, old_graph):
    def run(*options, password=old_graph["NEO4J_PASSWORD"], status=0):
        source = (old_graph["NEO4J_URI"], "--user", old_graph["NEO4J_USER"])
        return project.cli("import", *source, *options, input=f"{password}\n", status=status)

    assert "Check --user and the password" in run(password="wrong", status=1).stderr
    imported = json.loads(run("--json").stdout)
    labels = {"Product": 3, "Decision": 2, "Constraint": 1, "Rule": 1, "DesignRule": 1, "Feedback": 2, "Violation": 1}
    assert imported["added"] == labels
    assert imported["skipped"] == ["Decision dec-003: title: field required", "Violation v2: it belongs to no rule"]
    assert tell(dev, "replies have a COPY button")["repeat_details"][0]["repeat_count"] == 4
    assert "Added nothing. Already here: 11." in run().stdout

    traced = dev.knowledge_trace(rule_id="mo1x-grid")
    assert {"No copy!", "Still none"} < {each["raw_text"] for each in traced["origin"]}
    assert (traced["rule"]["repeat_count"], traced["violation_count"], traced["products"]) == (4, 2, ["old-app"])
    found = {each["id"]: each for each in dev.knowledge_query(query="replies", type="decision")["results"]}
    assert (found["dec-001"]["superseded_by"], found["dec-002"]["related"]) == ("dec-002", ["ai@6", "src/chat.ts"])
    impact = dev.knowledge_impact(change="Credits", product="old-app")
    assert [each["relationship"] for each in impact["connected_products"]] == ["consumes", "DEPENDS_ON"]
    assert [each["id"] for each in impact["rules_at_risk"]] == ["mo1x-grid", "rule-001"]
    app = deployment.project(name="old-app")
    app.owner.project_register(id=app.id, name="old-app", git_url="git@example.com:acme/app.git", move=True)
    assert app.owner.knowledge_at_paths(paths=["src/chat.ts"])["ids"] == ["dec-002"]
    assert app.owner.knowledge_briefing()["ids"] == ["mo1x-grid", "const-001", "dec-002"]


def test_its_documented_queries_return_the_right_rows_on_our_graph(neo4j_deployment, neo4j_server):
    chat, api = product("chat"), product("api")
    with own_knowledge(neo4j_deployment):
        dev = neo4j_deployment.project().agent("dev")
        id = tell(dev, "Quokkas get a badge", products=[chat], platforms=["web"], times=2)["rule_ids"][0]
        dev.knowledge_constraint(title="No burrows", detail="Quokkas dig", severity="breaking", technologies=["zoo@2"])
        dev.knowledge_decide(title="Feed at noon", reasoning="Quokkas sleep late")
        dev.knowledge_relate(**{"from": chat}, to=api, relationship="consumes")

    def rows(cypher):
        return [tuple(row.values()) for row in neo4j_server.query(cypher)]

    today = rows("RETURN toString(date({timezone: 'UTC'}))")[0][0]
    assert ("Quokkas get a badge", 2, "Dana", today) in rows(
        """MATCH (n) WHERE (n:DesignRule OR n:PlatformRule OR n:Rule) AND COALESCE(n.repeat_count, 1) >= 2
        RETURN n.title, n.repeat_count, n.source_name, n.last_violated"""
    )
    assert ("No burrows", "Quokkas dig", "zoo@2") in rows(
        """MATCH (c:Constraint {severity: 'breaking'}) OPTIONAL MATCH (c)-[:APPLIES_TO]->(t:Technology)
        RETURN c.title, c.detail, t.name + '@' + t.version"""
    )
    assert rows(
        f"MATCH (d:DesignRule)-[:APPLIES_TO]->(:Product {{name: '{chat}'}}) RETURN d.severity, d.scope, d.platforms"
    ) == [("must", "product", ["web"])]
    assert (chat, "consumes", api) in rows("MATCH (a:Product)-[r]->(b:Product) RETURN a.name, r.relationship, b.name")
    assert rows(
        f"""MATCH (p:Person)-[:GAVE]->(f:Feedback)-[:GENERATED]->(r {{id: '{id}'}})
        RETURN p.name, f.source_name, f.source_role, f.raw_text, f.date"""
    ) == 2 * [("Dana", "Dana", "founder", "Please: Quokkas get a badge", today)]
    assert sorted(
        rows("CALL db.index.fulltext.queryNodes('knowledge_search', 'quokkas') YIELD node RETURN labels(node)[0]")
    ) == [("Constraint",), ("Decision",), ("DesignRule",)]


def test_import_within_one_database_names_the_constraints_in_its_way(neo4j_deployment, neo4j_server):
    uri, user, password = neo4j_server.env.values()
    neo4j_server.query("CREATE CONSTRAINT feedback_id FOR (n:Feedback) REQUIRE n.id IS UNIQUE")
    try:
        refused = neo4j_deployment.project().cli("import", uri, "--user", user, input=password, status=1)
    finally:
        neo4j_server.query("DROP CONSTRAINT feedback_id")
    assert "DROP CONSTRAINT each of: feedback_id." in refused.stderr
