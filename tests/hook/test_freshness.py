"""Hooks speak of the checkout as it is now, and of the worktree that holds each path."""

import pytest

from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook import disk
from teamgraph_hook.shell_reads import viewed_paths
from teamgraph_hook.worktrees import by_worktree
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


def test_paths_belong_to_the_innermost_worktree_of_the_project(project, tmp_path):
    inner = add_worktree(project, ".claude/worktrees/inner")
    project.git("init", "-q", str(inner / "vendor"))
    project.git("init", "-q", str(tmp_path))
    paths = [project.root / "a.py", inner / "new/b.py", inner / "vendor/c.py", tmp_path / "d.py"]
    main = find_checkout(project.root)
    expected = {main: ["a.py"], find_checkout(inner): ["new/b.py", "vendor/c.py"]}
    assert by_worktree(map(str, paths), main) == by_worktree(map(str, paths), find_checkout(inner)) == expected


@pytest.mark.parametrize("cwd", [".", "src"])
def test_a_viewed_file_is_found_after_cd_whether_or_not_the_client_followed_it(tmp_path, cwd):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/tax.py").touch()
    assert viewed_paths("cd src && cat tax.py nothing.py", str(tmp_path / cwd)) == [str(tmp_path / "src/tax.py")]


def test_snapshots_tell_each_kind_of_change(project):
    project.commit({"a b.py": "1", "c.py": "1", ".gitignore": "*.log"})
    checkout = find_checkout(project.root)
    before = disk.snapshot(checkout)
    for files in ({"a b.py": "2"}, {"a b.py": "33"}, {"a b.py": "1"}, {"c.py": None, "new/é.py": "1"}):
        project.write(files | {"ignored.log": str(files)})
        assert disk.changed_between(before, before := disk.snapshot(checkout)) == sorted(files)
    assert disk.changed_between(before, disk.snapshot(checkout)) == []
    project.commit({})
    assert disk.changed_between(before, disk.snapshot(checkout)) is None


def test_a_file_is_held_when_git_converts_its_line_ends(project):
    project.commit({".gitattributes": "*.py text eol=crlf", "a.py": b"one\r\ntwo\r\n"})
    checkout, blob = find_checkout(project.root), project.git("rev-parse", "HEAD:a.py").strip()
    assert disk.holds(checkout, "a.py", blob)
    project.write({"a.py": b"two\r\n"})
    assert not disk.holds(checkout, "a.py", blob) and not disk.holds(checkout, "b.py", None)
