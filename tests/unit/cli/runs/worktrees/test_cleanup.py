import itertools
import shutil

import pytest

from teamgraph_cli.runs.worktrees.archive import read_documents
from teamgraph_cli.runs.worktrees.records import all_records
from teamgraph_cli.runs.worktrees.sizes import measure
from tests.support.repositories import Repo
from tests.support.worktrees import FILES, Jobs, is_killed

WORK = {"src/tax.py": "RATE = 2\n", "handoff/neo/spec.md": "The spec\n"}


def is_gone(jobs):
    has_one_worktree = len(jobs.repo.git("worktree", "list").splitlines()) == 1
    return has_one_worktree and not jobs.worktree.root.exists() and not all_records(jobs.context.checkout)


def test_a_cancelled_run_leaves_all_its_work_on_its_branch(repo):
    repo.commit({".gitignore": "handoff\nbuild\n"})
    repo.write({"teamgraph.toml": ""})
    jobs = Jobs(repo, paths=["src"], documents=["handoff/neo/spec.md"]).prepared()
    own = jobs.worktree.commit({"teamgraph.toml": None, "src/cart.py": "TOTAL = 1\n"})
    jobs.worktree.git("switch", "-q", "--detach", "main")
    jobs.worktree.write(WORK | {"README.md": None, "target/out.o": "", "build/module/x": "", ".mcp.json": "{}"})
    (jobs.worktree.root / "build/module").chmod(0o555)

    report = jobs.shelve()

    assert jobs.on_branch() == ["A .mcp.json", "D README.md", "A handoff/neo/spec.md", "A src/tax.py"]
    assert own in repo.git("rev-list", report.commit)
    assert is_gone(jobs) and "code_drop_overlay" in jobs.reports.last
    assert read_documents(jobs.context, jobs.run) == {"handoff/neo/spec.md": "The spec\n"}
    assert jobs.shelve() == report


def test_a_run_with_no_change_leaves_nothing(repo):
    repo.write({"teamgraph.toml": "", "handoff/neo/brief.md": "Round it.\n"})
    jobs = Jobs(repo, start_file="handoff/neo/brief.md").prepared({"build/out.o": ""})

    assert jobs.shelve().commit is None
    assert is_gone(jobs)
    assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_cancelling_before_prepare_touches_no_branch_of_that_name(repo):
    jobs = Jobs(repo)
    repo.git("branch", jobs.run.branch)

    assert jobs.shelve().commit is None
    assert repo.git("branch", "--list", jobs.run.branch)


def test_shelving_a_deleted_worktree_keeps_its_commits(repo):
    jobs = Jobs(repo).prepared()
    on_branch = jobs.worktree.commit(WORK)
    jobs.worktree.git("switch", "-q", "--detach")
    detached = jobs.worktree.commit({"more.py": ""})
    shutil.rmtree(jobs.run.worktree)

    assert jobs.shelve().commit == on_branch
    assert is_gone(jobs) and repo.git("for-each-ref", "--contains", detached)


@pytest.mark.parametrize("is_worktree", [False, True])
def test_what_has_taken_the_folders_place_is_not_deleted(repo, is_worktree):
    jobs = Jobs(repo).prepared()
    repo.git("worktree", "remove", "-f", "-f", jobs.run.worktree)
    if is_worktree:
        repo.git("worktree", "add", "-q", "-b", "mine", jobs.run.worktree)
    jobs.worktree.write({"mine.txt": ""})

    assert (jobs.shelve().kept is None) == is_worktree
    assert (jobs.worktree.root / "mine.txt").exists()
    assert (jobs.run.worktree in repo.git("worktree", "list")) == is_worktree


def test_a_renamed_checkout_keeps_its_worktrees_and_a_copy_has_none(repo):
    run = Jobs(repo).prepared(WORK).run
    copy = Jobs(Repo(shutil.copytree(repo.root, repo.root.with_name("copy"))))
    assert all_records(copy.context.checkout) == []

    renamed = Jobs(Repo(repo.root.rename(repo.root.with_name("store"))), **run.model_dump())

    assert renamed.shelve().kept is None
    assert "A src/tax.py" in renamed.on_branch()


def test_a_worktree_with_a_repository_in_it_stays(repo):
    jobs = Jobs(repo).prepared(WORK)
    Repo(jobs.worktree.root / "vendor", {"lib.py": ""})

    assert "of its own: vendor" in jobs.shelve().kept
    assert "A src/tax.py" in jobs.on_branch() and (jobs.worktree.root / "vendor/lib.py").exists()


def test_checked_out_submodules_come_from_the_checkout_and_keep_their_work(repo, tmp_path):
    library = Repo(tmp_path / "library", {"lib.py": "ONE = 1\n"})
    for path in ("vendor/lib", "unused"):
        repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, path)
    Repo(repo.root / "vendor/lib").commit({"lib.py": "NEVER_PUSHED = 1\n"})
    repo.commit({})
    repo.git("submodule", "deinit", "-f", "unused")
    shutil.rmtree(library.root)
    settings = repo.git("config", "--local", "--list")

    jobs, idle = Jobs(repo).prepared(), Jobs(repo, id=2).prepared()

    submodule = Repo(jobs.worktree.root / "vendor/lib")
    assert (submodule.root / "lib.py").read_text() == "NEVER_PUSHED = 1\n"
    assert not any((jobs.worktree.root / "unused").iterdir()) and jobs.content().files == {}
    assert repo.git("config", "--local", "--list") == settings
    submodule.write({"lib.py": "TWO = 2\n"})
    assert "vendor/lib" in jobs.shelve().kept
    submodule.commit({})
    assert "vendor/lib" in jobs.shelve().kept
    assert (idle.shelve().kept, idle.worktree.root.exists()) == (None, False)


def test_a_landed_worktree_goes_and_its_documents_stay(repo, tmp_path):
    jobs = Jobs(repo, documents=["handoff/neo/spec.md", "handoff/neo/link.md"]).prepared(WORK | {"build/out.o": ""})
    (tmp_path / "private").write_text("Not for a pull request")
    (jobs.worktree.root / "handoff/neo/link.md").symlink_to(tmp_path / "private")
    jobs.land()
    before = read_documents(jobs.context, jobs.run)

    assert jobs.remove_landed() is None
    repo.git("gc", "--quiet", "--prune=now")

    assert is_gone(jobs) and repo.git("branch") == "* main"
    assert read_documents(jobs.context, jobs.run) == before == {"handoff/neo/spec.md": "The spec\n"}


def test_a_landed_worktree_stays_while_it_has_more(repo):
    jobs = Jobs(repo).prepared(WORK).land()
    jobs.worktree.write({"src/tax.py": "RATE = 3\n"})
    assert "changes that did not land, in src/tax.py" in jobs.remove_landed()

    jobs.worktree.commit({})
    assert "commits that did not land" in jobs.remove_landed()
    assert "run_shelved" not in jobs.reports.last


def test_a_folder_is_measured_only_for_as_long_as_allowed(repo):
    repo.write({"node_modules/big": b"x" * 1_000_000})

    assert measure(repo.root / "node_modules", 60) >= (1_000_000, True)
    assert measure(repo.root, 0) == (0, False)


def killed_at_each_write(tmp_path, set_up, job):
    """Yield a run whose job was killed and then repeated, for each point at which it can be killed."""
    for write in itertools.count():
        repo = Repo(tmp_path.resolve() / str(write) / "shop", FILES)
        repo.write({"teamgraph.toml": ""})
        jobs = set_up(Jobs(repo, {"commands": {"setup": "touch deps.lock"}}))
        if not is_killed(getattr(jobs, job), write):
            assert write > 3
            return
        getattr(jobs, job)()
        yield jobs


def test_prepare_may_be_killed_anywhere(tmp_path):
    for jobs in killed_at_each_write(tmp_path, lambda jobs: jobs, "prepare"):
        assert (jobs.worktree.root.name, jobs.content().files) == ("run-1", {})
        assert len(jobs.repo.git("worktree", "list").splitlines()) == len(jobs.repo.git("branch").splitlines()) == 2


def test_commit_may_be_killed_anywhere(tmp_path):
    for jobs in killed_at_each_write(tmp_path, lambda jobs: jobs.prepared(WORK).approve(), "commit"):
        assert jobs.on_branch() == ["A src/tax.py"]
        assert jobs.worktree.git("rev-parse", "HEAD^@") == jobs.run.base


def test_shelve_may_be_killed_anywhere(tmp_path):
    for jobs in killed_at_each_write(tmp_path, lambda jobs: jobs.prepared(WORK), "shelve"):
        assert jobs.on_branch() == ["A handoff/neo/spec.md", "A src/tax.py"]
        assert is_gone(jobs)
