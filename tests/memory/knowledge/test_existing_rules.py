import json
import tomllib

from tests.support.hooks import HookSession
from tests.support.knowledge import rule, tell

CORRECTION = "dude stop using os.path, pathlib only. third time I'm saying this"


def waiting(project):
    return project.owner.proposal_list()["proposals"][::-1]


def rules(project):
    return {each["title"]: each for each in project.owner.rule_list()["rules"]}


def review(number, body, path):
    return {"body": body, "path": path, "user": {"login": "dana"}, "pull_request_url": f"o/r/pulls/{number}"}


def test_instruction_files_become_scoped_proposals_once(project):
    shared = "- Never log tokens\n- Use tabs for indentation\n"
    project.write({"AGENTS.md": shared, "CLAUDE.md": shared, "GEMINI.md": shared, "db/AGENTS.md": "- Name every index"})
    assert "Would propose: 3." in project.cli("rules", "import", "--dry-run").stdout
    assert waiting(project) == []
    assert "knowledge_ingest" in project.cli("rules", "import").stdout
    assert "db/AGENTS.md:1 db Name every index" in " ".join(project.cli("rules", "proposals").stdout.split())
    project.owner.proposal_settle(id=waiting(project)[1]["id"], confirm=False)
    project.cli("rules", "confirm", "--all")
    confirmed = {
        title: (each["level"], each["repeat_count"], each.get("paths")) for title, each in rules(project).items()
    }
    assert confirmed == {"Never log tokens": ("must", 1, None), "Name every index": ("should", 1, ["db"])}

    project.write({"jobs/AGENTS.md": "- Name every index"})
    again = json.loads(project.cli("rules", "import", "--json").stdout)
    assert ([each["paths"] for each in again["proposals"]], again["known"]) == ([["db", "jobs"]], 2)
    project.cli("rules", "confirm", "--from", "db")
    widened = rules(project)["Name every index"]
    assert (sorted(widened["paths"]), widened["repeat_count"]) == (["db", "jobs"], 1)


def test_a_recurring_review_remark_is_proposed_once_with_its_quotes(project):
    comments = [
        review(1, "Please use the logger instead of print.", "app/a.py"),
        review(2, "We should use the logger here, not print.", "app/jobs/b.py"),
        review(3, "Rename this variable to total.", "app/a.py"),
    ]
    project.write({"reviews.json": json.dumps(comments)})
    project.cli("rules", "import", "reviews.json")
    (proposal,) = waiting(project)
    assert (proposal["title"], proposal["paths"]) == ("Use the logger instead of print", ["app/**/*.py"])
    assert "dana in #2: We should use the logger here, not print." in proposal["quote"]
    project.owner.proposal_settle(id=proposal["id"], confirm=False)
    texts = {"#0": "Use the logger, not print.", "#2": comments[1]["body"]}
    later = project.owner.proposal_import(comments=[{"pull_request": n, "text": text} for n, text in texts.items()])
    assert (later["proposals"], later["known"]) == ([], 1)


def test_a_typed_correction_is_proposed_when_its_turn_ends_and_counts_for_the_rule_that_it_repeats(project, dev):
    id = rule(dev, "Never use os.path; use pathlib")
    session = HookSession(project)
    session.say(CORRECTION, "Sorry.")
    session.fire("Stop")
    session.settle()
    (proposal,) = waiting(project)
    assert (proposal["title"], proposal["repeats"]) == ("Use pathlib, not os.path", id)
    assert f"Counted for {id}" in project.cli("rules", "confirm", proposal["id"]).stdout
    assert dev.knowledge_propose(session="fork", turns=[{"by_user": True, "text": CORRECTION}])["ids"] == []
    assert [each["repeat_count"] for each in rules(project).values()] == [2]


def test_a_correction_that_the_agent_recorded_is_not_counted_twice(project, dev):
    turn = {"id": "1", "speaker": "user", "text": CORRECTION, "time": "2025-01-01"}
    dev.transcript_ingest(session="s1", turns=[turn])
    tell(dev, "Prefer pathlib to os.path")
    assert dev.knowledge_propose(session="s1", turns=[{"by_user": True, "text": CORRECTION}])["ids"] == []


def verdict(project, *options):
    gated = json.loads(project.cli("gate", "--json", *options, status=1).stdout)
    return gated["waived"], [(each["id"], each["rule_id"], each["gate"]) for each in gated["findings"]]


def test_exported_rules_apply_without_duplicates_and_gate_alike_offline(project):
    check = "{ kind = 'together', needs = ['migrations'] }"
    project.cli(
        "rules", "add", "Models need a migration", "--level", "ci-gate", "--path", "models.py", "--check", check
    )
    prints = project.owner.rule_add(title="No print", level="ci-gate", forbid=r"print\(")["id"]
    edit = {"path": "a.py", "new_text": "print(1)\n"}
    (finding,) = project.agent("dev").knowledge_check(edits=[edit])["findings"]
    project.owner.rule_waive(id=prints, findings=[finding["id"]], reason="A script")
    project.owner.rule_waive(id=prints, paths=["tools"], reason="Scripts")
    before = rules(project)

    assert f"{prints} is waived in tools" in project.cli("rules", "export").stdout
    file = project.root / "teamgraph.toml"
    exported = file.read_text()
    assert tomllib.loads(exported)["rules"]["no-print"]["waived"] == [finding["id"]]
    assert "Rules: 2. Gates: models-need-migration, no-print." in project.cli("apply").stdout
    project.cli("rules", "export")
    assert file.read_text() == exported
    assert {each["id"] for each in rules(project).values()} == {each["id"] for each in before.values()}
    assert "It needs a change to `migrations` too." in project.cli("rules", "show", "models-need-migration").stdout

    project.commit({})
    project.git("switch", "-qc", "feature")
    project.commit({"a.py": "print(1)\nprint(2)\n", "models.py": "x = 1\n"})
    waived, findings = verdict(project, "--offline")
    assert (waived, len(findings)) == (1, 2)
    online_waived, online_findings = verdict(project)
    assert (online_waived, sorted(online_findings)) == (waived, sorted(findings))


def test_a_rule_is_proven_before_it_is_written_to_the_file_or_applied(project):
    file = project.root / "teamgraph.toml"
    before = file.read_text()
    refused = project.cli("rules", "add", "No print", "--forbid", "print(", "--to-file", status=1)
    assert (f"{file}: rules.no-print.forbid" in refused.stderr, file.read_text()) == (True, before)
    assert "would have blocked" in project.cli("rules", "add", "No print", "--forbid", "print", "--name", "p").stdout
    file.write_text(file.read_text().replace('"print"', '"print("'))
    assert f"{file}: rules.p.forbid" in project.cli("apply", status=1).stderr


def test_a_person_merges_a_paraphrase(project, dev):
    first, second = rule(dev, "Use the logger, never print"), rule(dev, "No print calls on the server")
    assert "Its count is 2." in project.cli("rules", "merge", second, first).stdout
    assert [each["id"] for each in rules(project).values()] == [first]
