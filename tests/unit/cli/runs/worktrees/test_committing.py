import os
import subprocess

import pytest

from teamgraph_cli.runs.messages import commit_message
from teamgraph_core.workspace.git import GitFailed
from tests.support.worktrees import Jobs, event, write_hook


def test_the_branch_gets_exactly_the_approved_content(repo):
    repo.write({"teamgraph.toml": "version = 1\n"})
    files = {"README.md": None, "src/cart.py": None, "run.sh": "", "handoff/neo/spec.md": "", "target/out.o": ""}
    jobs = Jobs(repo).prepared(files)
    folder = jobs.worktree.root
    jobs.worktree.write({"README.md/a *\n.txt": "", os.fsdecode(b"caf\xe9"): ""})
    (folder / "src").rmdir()
    (folder / "src").symlink_to("./README.md/")
    (folder / "run.sh").chmod(0o755)

    report = jobs.approve().commit()

    assert report.content.committed == jobs.run.changes(report.content.files)
    assert len(report.content.committed) == 6
    assert repo.git("rev-parse", f"{jobs.run.branch}^@") == jobs.run.base
    assert jobs.worktree.git("status", "--porcelain") == "?? handoff/\n?? target/\n?? teamgraph.toml"
    assert jobs.commit() == report


@pytest.mark.parametrize("switch", [(), ("--detach",), ("-c", "mine")])
def test_an_agents_own_commits_become_one_and_stay_reachable(repo, switch):
    jobs = Jobs(repo).prepared()
    jobs.worktree.commit({"src/tax.py": "RATE = 1\n", "handoff/neo/spec.md": "", "draft.py": ""})
    if switch:
        jobs.worktree.git("switch", "-q", *switch)
    own = jobs.worktree.commit({"src/tax.py": "RATE = 2\n", "draft.py": None})

    jobs.approve().commit()

    assert jobs.on_branch() == ["A src/tax.py"]
    assert repo.git("rev-list", "--count", f"main..{jobs.run.branch}") == "1"
    assert jobs.worktree.git("branch", "--show-current") == jobs.run.branch
    assert repo.git("for-each-ref", "--contains", own, "refs/teamgraph")


def test_files_outside_the_runs_paths_are_neither_committed_nor_lost(repo):
    jobs = Jobs(repo, paths=["src"]).prepared({"src/tax.py": "", "README.md": "More\n"}).land()

    assert jobs.on_branch() == ["A src/tax.py"]
    assert "did not land, in README.md" in jobs.remove_landed()
    assert (jobs.worktree.root / "README.md").read_text() == "More\n"


def test_nothing_is_committed_without_a_change_or_after_a_later_edit(repo):
    jobs = Jobs(repo).prepared().approve()
    assert jobs.commit().content.head == jobs.run.base

    jobs.worktree.write({"src/tax.py": "Not approved\n"})
    assert jobs.commit().content.head == jobs.run.base


def test_hooks_see_the_staged_change_and_may_add_to_the_message(repo):
    write_hook(repo, "pre-commit", 'test "$(git diff --cached --name-only)" = src/tax.py')
    write_hook(repo, "commit-msg", 'echo "Change-Id: I1" >> "$1"')
    jobs = Jobs(repo).prepared({"src/tax.py": "", "handoff/neo/spec.md": ""})

    assert jobs.approve().commit().failure is None
    assert repo.git("log", "-1", "--format=%(trailers:key=Change-Id)", jobs.run.branch) == "Change-Id: I1"


def test_a_hooks_refusal_is_reported_and_the_last_commit_stays(repo):
    jobs = Jobs(repo).prepared({"src/tax.py": "RATE = 1\n"})
    first = jobs.approve().commit().content.head
    write_hook(repo, "commit-msg", "echo Not conventional; exit 3")
    jobs.worktree.write({"src/tax.py": "RATE = 2\n"})

    failure = jobs.approve().commit().failure

    assert (failure.command, failure.exit_code) == ("git hooks", 3)
    assert "Not conventional" in failure.tail and "Subject:" in failure.tail
    assert repo.git("rev-parse", jobs.run.branch) == first


def test_what_a_hook_reformats_is_not_committed(repo):
    write_hook(repo, "pre-commit", "echo formatted > src/tax.py; git add src/tax.py")
    jobs = Jobs(repo).prepared({"src/tax.py": ""})

    content = jobs.approve().commit().content

    assert content.head == jobs.run.base
    assert jobs.run.content_id(content) != jobs.run.content


def test_git_itself_runs_no_hook_or_filter(repo, tmp_path):
    touch = f"touch {tmp_path}/ran"
    for name in ("post-checkout", "post-commit", "reference-transaction", "post-index-change"):
        write_hook(repo, name, touch)
    for direction in ("clean", "smudge"):
        repo.git("config", f"filter.own.{direction}", f"{touch}; cat")
    jobs = Jobs(repo).prepared({".gitattributes": "*.py filter=own\n", "src/cart.py": "TOTAL = 1\n"})

    assert jobs.approve().commit().failure is None
    assert not (tmp_path / "ran").exists()

    repo.git("config", "filter.own.required", "true")
    assert "src/cart.py needs git's filter own" in jobs.commit().failure.tail


def test_a_repository_that_an_agent_made_is_not_committed(repo):
    jobs = Jobs(repo).prepared()
    jobs.worktree.git("clone", "-q", repo.root, "vendor")

    assert "vendor is a repository of its own" in jobs.approve().commit().failure.tail


def test_without_an_identity_teamgraph_is_the_author(repo, monkeypatch):
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}")
    repo.git("config", "user.useConfigOnly", "true")
    jobs = Jobs(repo).prepared({"src/tax.py": ""})

    jobs.approve().commit()

    assert repo.git("log", "-1", "--format=%an <%ce>", jobs.run.branch) == "Teamgraph <teamgraph@localhost>"


def test_the_commit_is_signed_as_the_person_has_it_or_says_why_not(repo, tmp_path):
    for key, value in {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": tmp_path / "key"}.items():
        repo.git("config", key, value)
    jobs = Jobs(repo).prepared({"src/tax.py": ""}).approve()
    with pytest.raises(GitFailed, match="could not be signed"):
        jobs.commit()

    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    jobs.commit()

    assert "BEGIN SSH SIGNATURE" in repo.git("cat-file", "commit", jobs.run.branch)


def test_a_killed_gits_locks_do_not_stop_the_commit(repo):
    jobs = Jobs(repo).prepared({"src/tax.py": ""})
    for name in ("worktrees/run-1/index.lock", "worktrees/run-1/HEAD.lock", f"refs/heads/{jobs.run.branch}.lock"):
        repo.write({f".git/{name}": ""})
        os.utime(repo.root / ".git" / name, (0, 0))
    repo.write({".git/index.lock": "The person's"})

    jobs.approve().commit()

    assert jobs.on_branch() == ["A src/tax.py"]
    assert (repo.root / ".git/index.lock").exists()


def test_the_message_has_the_title_the_summary_and_every_trailer(repo):
    summary = f"Rounds half to even. Addresses: money uses Decimal\r\n- {'word ' * 15}\nTeamgraph-Run: 9-forged"
    history = [event("Addresses: audit-log nothing is written"), event("Addresses: RULE reason", "failed")]
    run = Jobs(repo, title="Round the tax.", summary=summary, history=[*history, event(summary)]).run

    *lines, own = commit_message(run, "shop").splitlines()

    assert lines == [
        *("Round the tax", ""),
        *("Rounds half to even.", f"-{' word' * 14}", "  word", ""),
        *("Addresses: audit-log nothing is written", "Addresses: money uses Decimal"),
    ]
    assert own.startswith("Teamgraph-Run: 1-") and own not in commit_message(run, "other")


def test_a_note_can_give_the_subject_and_a_long_title_goes_into_the_body(repo):
    note = "Subject: feat: round the tax"
    named = Jobs(repo, summary=note, history=[event("Subject: first try"), event(note)]).run
    long = Jobs(repo, title="Round " * 15).run

    assert commit_message(named, "shop").startswith("feat: round the tax\n\nTeamgraph-Run")
    subject, body, _ = commit_message(long, "shop").split("\n\n")
    assert (subject.split(), body.split()) == (["Round"] * 12, ["Round"] * 15)
