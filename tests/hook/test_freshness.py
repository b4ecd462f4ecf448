"""Hooks speak of the checkout as it is now, and of the worktree that holds each path."""

from tests.support.forwarding import forwarding
from tests.support.hooks import HookSession
from tests.support.indexing import checkout_api, found, index, indexed
from tests.support.knowledge import own_knowledge

TAX = "def compute_vat(amount):\n    return amount * 0.2\n"
REFUND = "def issue_refund(order):\n    return order.total\n"


def add_worktree(project, path, *start):
    project.git("worktree", "add", "-q", path, *start)
    return (project.root / path).resolve()


def test_a_change_by_anyone_is_picked_up_by_the_next_prompt(deployment):
    project = deployment.project(files={"src/tax.py": TAX})
    session = HookSession(project)
    session.fire("SessionStart")
    session.settle()

    project.write({"src/tax.py": "\n" * 10 + TAX})
    assert "src/tax.py:11-12" in session.prompt("Where is compute_vat defined?")

    project.git("checkout", "-qb", "other")
    project.commit({"src/tax.py": None, "src/levy.py": TAX})
    told = session.prompt("Where is compute_vat defined?")
    assert "src/levy.py" in told and "src/tax.py" not in told


def test_while_the_index_lags_nothing_is_said_that_the_checkout_belies(deployment, tmp_path):
    files = {"src/tax.py": TAX, "src/refund.py": REFUND, "src/cart.py": "def cart_total(items):\n    return 0\n"}
    project = indexed(deployment, files)
    question = "Where are compute_vat, issue_refund and cart_total defined?"
    with own_knowledge(deployment), forwarding(deployment.url, fails=lambda path, _: "index_manifest" in path) as url:
        project.git("checkout", "-qb", "other")
        project.commit({"src/new.py": "def brand_new(): ...\n"})
        index(project)
        project.owner.knowledge_decide(title="Keep it small", reasoning="Less", files=["src/new.py"])
        side = add_worktree(project, "../" + project.root.name + "-side")
        (side / "src/tax.py").unlink()
        (side / "src/refund.py").write_text("\n" * 10 + REFUND)

        settings = {
            "TEAMGRAPH_URL": url,
            "TEAMGRAPH_HOME": str(tmp_path),
            "TEAMGRAPH_TOKEN": project.agent("dev").token,
        }
        session = HookSession(project, agent=None, **settings)
        session.cwd = side
        briefing, told = session.context("SessionStart"), session.prompt(question)
        session.settle()
    assert "Keep it small" in briefing and "is gone" not in briefing
    assert "src/cart.py" in told and "src/tax.py" not in told and "src/refund.py" not in told


def test_the_first_briefing_in_a_new_worktree_says_what_is_gone_and_nothing_else(deployment):
    project = indexed(deployment, {"src/tax.py": TAX})
    with own_knowledge(deployment):
        project.git("checkout", "-qb", "other")
        project.commit({"src/refund.py": REFUND})
        index(project)
        project.owner.knowledge_decide(title="Keep it small", reasoning="Less", files=["src/refund.py", "src/tax.py"])
        session = HookSession(project)
        session.cwd = add_worktree(project, ".claude/worktrees/new")
        (session.cwd / "src/tax.py").unlink()
        told = session.context("SessionStart")
    assert "src/tax.py is gone" in told and "src/refund.py is gone" not in told


def test_a_session_that_moves_into_a_worktree_stays_itself_and_works_there(deployment):
    project = indexed(deployment, {"src/tax.py": TAX})
    project.owner.memory_save(text="The rate in src/tax.py is fixed by law.")
    project.owner.memory_save(text="Invoices round half-even.")
    session = HookSession(project, CLAUDE_PROJECT_DIR=str(project.root))
    assert "half-even" in session.prompt("How do invoices round?")
    inner, side = (
        add_worktree(project, ".claude/worktrees/inner"),
        add_worktree(project, f"../{project.root.name}-side"),
    )

    session.cwd = inner
    project.agent("lead").message_send(to="dev", text="Are you there?")
    told = session.prompt("How do invoices round?")
    assert "Are you there?" in told and "half-even" not in told
    assert "fixed by law" in session.used("Read", file_path=str(inner / "src/tax.py"))
    (inner / "src/refund.py").write_text(REFUND)
    session.used("Write", file_path=str(inner / "src/refund.py"))
    (side / "made.py").write_text("def made_by_script(): ...\n")
    session.used("Bash", command=f"cd {side} && python generate.py")
    session.say("Add refunds", "Refunds are in.")
    session.fire("Stop")
    session.settle()

    views = [checkout_api(project, root) for root in (project.root, inner, side)]
    assert [found(view, "issue_refund") for view in views] == [[], ["src/refund.py"], []]
    assert [found(view, "made_by_script") for view in views] == [[], [], ["made.py"]]
    assert views[1].code_explore()["most_used"].keys() == {"src/tax.py", "src/refund.py"}
    assert {hit["branch"] for hit in views[0].memory_search(query="", kinds=["conversation"])["hits"]} == {"inner"}
    assert "[code src/refund.py:1-2]" in session.prompt("Where is issue_refund defined?")


def test_a_read_of_a_file_that_changed_behind_the_agents_back_is_answered_from_a_newer_index(deployment):
    project = deployment.project(files={"src/tax.py": TAX, "src/cart.py": "from src.tax import compute_vat\n"})
    session = HookSession(project)
    session.fire("SessionStart")
    session.settle()
    project.owner.memory_save(text="The rate in src/tax.py is fixed by law.")

    project.write({"src/tax.py": TAX.replace("0.2", "0.3"), "src/cart.py": None, "src/bill.py": "import src.tax\n"})
    told = session.used("Read", file_path="src/tax.py")
    assert "src/tax.py changed" in told and "used by src/bill.py" in told and "src/cart.py" not in told
