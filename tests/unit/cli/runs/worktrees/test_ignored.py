from teamgraph_cli.runs.worktrees import ignored
from teamgraph_cli.runs.worktrees.records import archive_ref, run_key
from tests.support.worktrees import Jobs

IGNORED = {".gitignore": "lib/\nbuild/\nnode_modules\n.cache\n*.log\n*.local.json\ngenerated/\nhandoff\n"}
SOURCES = {"src/lib/tax.py": "RATE = 2\n", "src/new/build/steps.py": "", "rates.local.json": "{}"}


def test_only_sources_that_neither_set_up_nor_a_tool_made_are_listed(repo):
    repo.commit(IGNORED | {"web/package.json": "{}", ".worktreeinclude": "mine.local.json\n"})
    repo.write({"mine.local.json": "{}"})
    jobs = Jobs(repo, {"commands": {"setup": "mkdir generated && touch generated/api.py"}})
    others = ["build/out.js", "web/node_modules/a/index.js", ".cache/data.json", "run.log", "handoff/neo/plan.json"]
    jobs.prepared(SOURCES | dict.fromkeys(others, ""))

    assert ignored.ignored_sources(jobs.worktree.root, jobs.run.left_out) == sorted(SOURCES)


def test_a_cancelled_run_keeps_them_off_its_branch_even_if_a_killed_landing_had_hidden_them(repo):
    repo.commit(IGNORED)
    jobs = Jobs(repo).prepared(SOURCES | {"src/cart.py": "TOTAL = 1\n"})
    landing = ignored.hidden(jobs.worktree.root, ["src/lib/tax.py"])
    landing.__enter__()
    assert not (jobs.worktree.root / "src/lib/tax.py").exists()

    jobs.shelve()

    assert jobs.on_branch() == ["M src/cart.py"]
    assert repo.git("show", f"{archive_ref(run_key('shop', jobs.run))}:src/lib/tax.py") == "RATE = 2"
