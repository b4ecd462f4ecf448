import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from teamgraph_cli.runs.preparing import require_worktree, restore_if_deleted, set_up
from teamgraph_core.workspace.setup_files import BEGIN, END, INSTRUCTIONS
from tests.support.repositories import Repo
from tests.support.worktrees import STARTED, Jobs

BLOCK = f"{BEGIN}\n{INSTRUCTIONS}{END}\n"


def test_a_run_begins_at_the_tip_and_leaves_the_persons_work_alone(repo):
    repo.write({"src/cart.py": "TOTAL = 'unfinished'\n", "notes.txt": "Mine\n"})
    repo.git("add", "src")
    before = repo.git("status", "--porcelain")

    report = (jobs := Jobs(repo)).prepare()

    assert report.worktree == str(repo.root.parent / "shop.worktrees" / "run-1")
    assert (report.base_branch, report.content.base, report.content.files) == ("main", repo.git("rev-parse", "@"), {})
    assert jobs.worktree.git("status", "--porcelain", "--branch") == "## teamgraph/run-1-round-the-tax"
    assert (jobs.worktree.root / "handoff/neo").is_dir()
    assert "locked Teamgraph run 1-" in repo.git("worktree", "list", "--porcelain")
    assert repo.git("status", "--porcelain") == before
    assert jobs.prepare() == report


def test_the_base_is_the_tracked_branch_and_else_the_one_checked_out(repo):
    repo.git("switch", "-qc", "topic")
    repo.commit({"topic.txt": ""})
    tracked = Jobs(repo, id=1)
    tracked.reports.tracked_branch = "main"

    assert tracked.prepare().base_branch == "main"
    assert not (tracked.worktree.root / "topic.txt").exists()
    assert Jobs(repo, {"project": {"branch": "main"}}, id=2).prepare().base_branch == "main"
    assert Jobs(repo, id=3).prepare().base_branch == "topic"


def test_what_keeps_a_worktree_from_being_made_is_named(repo, tmp_path):
    empty, plain = Repo(tmp_path / "empty"), Repo(tmp_path / "plain")
    for each in (empty, plain):
        each.write({"a.txt": ""})
    empty.git("init", "-q")

    assert "has no commit" in Jobs(empty).prepare().problem
    assert "no git repository" in Jobs(plain).prepare().problem
    assert "project.branch is trunk" in Jobs(repo, {"project": {"branch": "trunk"}}).prepare().problem
    for folder in (".", ".git/runs", "README.md/runs"):
        assert "workflow.worktree_folder" in Jobs(repo, {"workflow": {"worktree_folder": folder}}).prepare().problem
    assert Jobs(repo).prepare().worktree.endswith("shop.worktrees/run-1")
    repo.git("switch", "-q", "--detach")
    assert "on no branch" in Jobs(repo, id=2).prepare().problem


def test_a_folder_or_branch_is_never_that_of_another_run(repo):
    first = Jobs(repo).prepared({"src/cart.py": "TOTAL = 1\n"})
    after_reset = Jobs(repo, started=STARTED + timedelta(days=1)).prepared()
    repo.git("branch", f"{first.run.branch}-3")
    repo.git("update-ref", f"refs/remotes/origin/{first.run.branch}-4", "HEAD")
    first.worktree.root.with_name("run-1-5").mkdir()
    other_project = Jobs(repo, project="other").prepared()

    assert [each.worktree.root.name for each in (after_reset, other_project)] == ["run-1-2", "run-1-6"]
    assert other_project.run.branch == f"{first.run.branch}-6"
    assert (list(first.content().files), after_reset.content().files) == (["src/cart.py"], {})


def test_a_branch_called_teamgraph_does_not_stand_in_the_way(repo):
    repo.git("branch", "teamgraph")

    assert Jobs(repo).prepared().run.branch == "teamgraph-run-1-round-the-tax"


def test_a_worktree_inside_the_checkout_stays_out_of_its_status(repo):
    jobs = Jobs(repo, {"workflow": {"worktree_folder": "work [1]"}}).prepared()

    assert jobs.worktree.root == repo.root / "work [1]" / "run-1"
    assert repo.git("status", "--porcelain") == ""


def test_settings_come_along_and_are_no_part_of_the_change(repo):
    repo.commit({"teamgraph.toml": "version = 1\n", "AGENTS.md": "Be brief.\n", ".gitignore": ".claude\n"})
    settings = {"teamgraph.toml": "# newer\n", ".mcp.json": "{}", ".claude/settings.json": "{}", "GEMINI.md": BLOCK}
    repo.write(settings | {"AGENTS.md": f"Be brief.\nHalf a thought\n{BLOCK}", "brief.md": "Round it.\n"})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")

    jobs = Jobs(repo, start_file="brief.md").prepared()

    folder = jobs.worktree.root
    assert {name: (folder / name).read_text() for name in settings} == settings
    assert (folder / "brief.md").read_text() == "Round it.\n"
    assert (folder / "CLAUDE.md").read_text() == f"Be brief.\n\n{BLOCK}"
    assert (folder / "CLAUDE.md").resolve() == folder / "AGENTS.md"
    assert jobs.content().files == {}
    jobs.worktree.write({"GEMINI.md": "An agent's edit\n"})
    set_up(jobs.context, jobs.run, jobs.run.base)
    assert list(jobs.content().files) == ["GEMINI.md"]


def test_a_missing_start_file_blocks_the_run_and_what_a_person_writes_meanwhile_is_kept(repo):
    jobs = Jobs(repo, start_file="brief.md")
    report = jobs.prepare()
    Repo(Path(report.worktree)).write({"mine.txt": ""})

    assert "brief.md, which was given at the start" in report.problem
    assert repo.git("diff", "--name-only", "main", jobs.shelve().commit) == "mine.txt"


def test_set_up_has_the_runs_ports_and_what_it_writes_is_no_change(repo):
    line = 'echo "$TEAMGRAPH_RUN $PORT $TEAMGRAPH_PORT_LAST" > deps.lock; echo more >> README.md'
    jobs = Jobs(repo, {"commands": {"setup": line}}, ports=(20000, 20009))

    report = jobs.prepare()

    assert (report.setup.outcome, report.setup.line, report.content.files) == ("passed", line, {})
    assert (jobs.worktree.root / "deps.lock").read_text() == "1 20000 20009\n"


def test_a_later_set_up_cannot_change_other_files_unseen(repo):
    repo.commit({"setup.sh": "date +%N > deps.lock\n"})
    jobs = Jobs(repo, {"commands": {"setup": "sh setup.sh"}}).prepared()
    jobs.worktree.write({"setup.sh": "echo new > deps.lock; echo > src/cart.py\n"})

    set_up(jobs.context, jobs.run, jobs.run.base)

    assert sorted(jobs.content().files) == ["setup.sh", "src/cart.py"]


def test_a_failed_set_up_is_tried_again_on_the_commit_that_mends_it(repo):
    jobs = Jobs(repo, {"commands": {"setup": "cat needed.txt"}})
    failed = jobs.prepare()
    mended = repo.commit({"needed.txt": ""})

    assert (failed.setup.outcome, failed.content) == ("failed", None)
    assert "needed.txt" in failed.setup.tail
    assert (jobs.prepare().content.base, jobs.run.worktree) == (mended, failed.worktree)


def test_what_a_person_mended_in_the_worktree_survives_the_next_try(repo):
    jobs = Jobs(repo, {"commands": {"setup": "cat needed.txt"}})
    Repo(Path(jobs.prepare().worktree)).write({"needed.txt": ""})
    repo.commit({"other.txt": ""})

    assert list(jobs.prepare().content.files) == ["needed.txt"]


def test_set_up_may_not_link_to_the_checkouts_packages(repo):
    repo.write({"node_modules/left-pad/index.js": ""})

    report = Jobs(repo, {"commands": {"setup": f"ln -s {repo.root}/node_modules ."}}).prepare()

    assert "is a link to the checkout's node_modules" in report.problem


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_worktree_that_was_deleted_is_made_again_from_its_branch(repo, is_pruned):
    jobs = Jobs(repo).prepared()
    jobs.worktree.commit({"src/tax.py": "RATE = 2\n"})
    if is_pruned:
        repo.git("worktree", "remove", "-f", "-f", jobs.run.worktree)
    else:
        shutil.rmtree(jobs.run.worktree)
    jobs.worktree.write({"written-later.py": "Mine\n"})

    restore_if_deleted(jobs.context, jobs.run)

    assert list(jobs.content().files) == ["src/tax.py"]
    assert (jobs.worktree.root.with_name("run-1.rescued-1") / "written-later.py").read_text() == "Mine\n"


def test_a_reopened_run_is_made_again_on_its_new_base(repo):
    jobs = Jobs(repo).prepared({"src/tax.py": "RATE = 2\n"})
    jobs.approve().commit()
    jobs.run = jobs.run.replace(base=repo.commit({"other.txt": "Landed first\n"}))
    shutil.rmtree(jobs.run.worktree)

    require_worktree(jobs.context, jobs.run)

    assert list(jobs.content().files) == ["src/tax.py"]
    assert repo.git("rev-parse", jobs.run.branch) == jobs.run.commit
