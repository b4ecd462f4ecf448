import pytest

from tests.support.hooks import HookSession
from tests.support.indexing import checkout_api, found, indexed
from tests.support.knowledge import own_knowledge, rule

SHOP = {
    "src/tax.py": "def vat(amount):\n    return amount * 0.2\n",
    "src/cart.py": "from src.tax import vat\n\n\ndef total(amount):\n    return amount + vat(amount)\n",
}


@pytest.fixture(autouse=True)
def no_other_knowledge(deployment):
    with own_knowledge(deployment):
        yield


def test_a_prompt_gets_the_best_hits_once_and_again_after_compaction(project):
    project.agent("rev").memory_save(text="Invoices round half-even, because the auditors insist.")
    session = HookSession(project)
    told = session.prompt("How do invoices round?")
    assert "by rev" in told and "age" in told and "the auditors insist" in told
    assert session.prompt("So how do invoices round?") == ""
    assert HookSession(project).prompt("Thanks, go on") == ""
    session.fire("PreCompact")
    assert "the auditors insist" in session.prompt("How do invoices round?")


def test_the_clients_own_instructions_and_settings_are_not_recalled(deployment):
    said = "Deploys go through the heron pipeline."
    project = indexed(deployment, dict.fromkeys(["CLAUDE.md", ".codex/config.toml", "docs/deploys.md"], f"# {said}\n"))
    told = HookSession(project).prompt("Which pipeline do deploys go through?")
    assert "docs/deploys.md" in told
    assert "CLAUDE.md" not in told and ".codex" not in told


def test_a_huge_prompt_and_huge_notes_stay_within_the_budget(project):
    for number in range(6):
        project.owner.memory_save(text=f"Part {number}. " + "Invoice rounding: the auditors wrote at length. " * 300)
    session = HookSession(project, TEAMGRAPH_CONTEXT_TOKENS="300")
    # So many shared words are relevant whether or not the vectors have arrived.
    told = session.prompt("Invoice rounding: what the auditors wrote at length? \ud83d " + "rounding " * 50_000)
    assert "Invoice rounding" in told and len(told) < 4 * 300 + 300


def test_a_file_brings_its_rules_notes_users_and_past_conversations_once(deployment):
    project = indexed(deployment, SHOP)
    project.owner.memory_save(text="The rate in src/tax.py is fixed by law.")
    rule(project.owner, "Use Decimal for money", paths=["src/**"])
    earlier = HookSession(project, agent="rev")
    earlier.used("Edit", file_path="src/tax.py")
    earlier.say("Check the rate", "It was right after all.")
    earlier.fire("Stop")
    earlier.settle()

    session = HookSession(project)
    told = session.used("Read", file_path=str(project.root / "src/tax.py"))
    expected = ["Use Decimal for money", "fixed by law", "It was right after all.", "used by src/cart.py"]
    assert sorted(expected, key=told.index) == expected
    assert session.used("Read", file_path="src/tax.py") == ""
    assert session.used("Read", file_path="../elsewhere.py") == ""
    assert "fixed by law" in HookSession(project).used("Bash", command="cd . && sed -n '1,9p' 'src/tax.py' | wc")


def test_the_index_follows_the_start_an_edit_and_a_command_and_activity_is_counted(deployment):
    project = deployment.project(files=SHOP)
    session, here = HookSession(project), checkout_api(project)
    session.fire("SessionStart")
    session.settle()
    assert found(here, "def vat") == ["src/tax.py"]

    project.write({"src/refund.py": "def issue_refund(): ...\n"})
    session.used("Write", file_path="src/refund.py")
    session.settle()
    assert found(here, "issue_refund") == ["src/refund.py"]

    session.used("Read", file_path="src/refund.py")
    project.write({"src/made.py": "def made_by_script(): ...\n"})
    session.used("Bash", command="python generate.py")
    session.settle()
    assert found(here, "made_by_script") == ["src/made.py"]

    project.write({"src/made.py": None})
    session.fire("Stop")
    session.settle()
    assert found(here, "made_by_script") == []
    assert project.agent("dev").code_explore()["most_used"] == {"src/refund.py": 2}
