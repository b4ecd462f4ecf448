import pytest

from teamgraph_core.errors import Conflict, Forbidden
from tests.support.reported_runs import WORKTREES, ReportedRun
from tests.support.teamwork import take_texts


def test_the_broker_checks_a_persons_reports_against_the_worktree_and_takes_none_from_an_agent(deployment):
    project = deployment.project(WORKTREES, {"src/tax.py": "RATE = 0.19\n"})
    run, owner = ReportedRun(project), project.owner
    assert "teamgraph run advance 1" in take_texts(owner)
    owner.run_prepared(**run.make_worktree())
    project.write({"src/mine.py": "The person's own work"})
    assert run.implement()["job"] == "verify"
    assert run.show()["changed"] == ["src/tax.py"]
    for agent in (run.agents["dev"], run.agents["neo"]):
        with pytest.raises(Forbidden, match="Only a person"):
            agent.run_verified(**run.results())

    stale = run.results()
    (run.worktree / "src/tax.py").write_text("RATE = (\n")
    assert "src/tax.py changed" in owner.run_verified(**stale)["note"]
    run.implement("RATE = (\n")
    token = "ghp_" + "a1B2" * 9
    assert "SyntaxError" in owner.run_verified(**run.results(f"SyntaxError near {token}"))["note"]
    assert token not in str(run.show())
    run.implement("RATE = 0.21\n")
    owner.run_verified(**run.results())
    run.complete("rev", "review", "approved")
    assert run.complete("neo", "commit", note="Raise the rate. 142 passed.")["job"] == "commit"

    untrue = run.content()
    with pytest.raises(Conflict, match="commit differs"):
        owner.run_committed(id=run.id, content=untrue | {"committed": untrue["files"]})
    assert owner.run_committed(**run.make_commit())["runs"][0]["ready_to_land"]
    (entry,) = owner.memory_search(query="Raise the rate", kinds=["note"])["hits"]
    text = owner.memory_get(id=entry["id"])["text"]
    assert "test (`pytest -q`) passed" in text and "142 passed" not in text

    run.agents["dev"].usage_report(session="monday", tokens={"input": 5, "output": 7})
    counted = {agent["name"]: agent.get("tokens") for agent in owner.team_status()["agents"]}
    assert counted["dev"] == run.show()["tokens"] == {"input": 5, "cached": 0, "output": 7}
    assert "tokens" not in str(run.agents["dev"].team_status())
