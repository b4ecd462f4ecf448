"""Lands a finished run: tries its change on the base's tip, then moves the base or opens a pull request.

It may be killed at any point and called again. Git, not the broker, says whether the base has a change.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from teamgraph_cli.gate.reports import COULD_NOT_CHECK
from teamgraph_cli.runs import cleanup, merging, preparing
from teamgraph_cli.runs.context import JobContext, Progress, silent
from teamgraph_cli.runs.fast_forward import fast_forward, list_paths, require_clear_way, unfiltered_paths
from teamgraph_cli.runs.forges import ForgeName
from teamgraph_cli.runs.jobs import do_due_jobs, run_lock
from teamgraph_cli.runs.landing_queue import landing_turn
from teamgraph_cli.runs.landing_state import LandingState
from teamgraph_cli.runs.merging import Change, Merge
from teamgraph_cli.runs.pull_request_text import request_text, request_title
from teamgraph_cli.runs.pull_requests import Remote
from teamgraph_cli.runs.repository import git, is_ancestor, make_commit, resolve
from teamgraph_cli.runs.trials import Trial
from teamgraph_cli.runs.verification import verify
from teamgraph_cli.runs.worktrees import ignored
from teamgraph_cli.runs.worktrees.archive import read_documents
from teamgraph_cli.runs.worktrees.records import run_key
from teamgraph_contracts.evidence import GATE, Evidence, describe
from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.shipping import RUN_LANDING, RunLanding
from teamgraph_contracts.operations.workflow import MAX_CHANGED_FILES, CheckoutContent, Run
from teamgraph_core.errors import Conflict, Forbidden, Invalid, TeamgraphError, Unavailable
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.fingerprints import fingerprint_checkout

_USUAL_COMMANDS = ("test", "lint")
_MAX_ATTEMPTS = 10


class Landing(Model):
    outcome: Literal["landed", "pull_request", "conflict", "failed"]
    summary: str
    """What happened, for a person."""
    run: Run
    commit: str | None = None
    url: str | None = None
    conflicts: list[str] = []
    evidence: list[Evidence] = []


def land(
    checkout: Checkout,
    run_id: int,
    *,
    pull_request: bool = False,
    forge: ForgeName | None = None,
    sandbox: bool = True,
    tell: Progress = silent,
) -> Landing:
    """Land a run, or with `pull_request` offer it. A conflict or a failure returns the run to its implementer.

    Raises a TeamgraphError, and leaves the run as it is, if it is not ready or a person's work is in the way.
    """
    context = JobContext.open(checkout, sandbox=sandbox, progress=tell)
    if context.checkout.git_folder is None:
        raise Invalid(f"{context.checkout.root} is not in a git repository.")
    merging.require_merge_tree(context.checkout.root)
    # Before its turn, so that the queue does not wait for a run's own tests.
    with run_lock(context.checkout, run_id, tell):
        do_due_jobs(context, run_id)
    with landing_turn(context.checkout, tell) as journal, run_lock(context.checkout, run_id, tell):
        lander = _Lander.of(context, context.show(run_id))
        if lander.run.landed:
            return lander.clean_up(f"Run {run_id} has landed already, as commit {lander.run.landed[:12]}.")
        try:
            return lander.offer(forge) if pull_request else lander.merge(journal)
        except (Conflict, Invalid) as error:
            raise type(error)(f"Run {run_id} did not land, and stays ready. {error.message}") from error


def commands_to_run(run: Run, commands: dict[str, str]) -> list[str]:
    """Return the entries of `[commands]` that the run's steps name, or else the usual ones, and then the gate."""
    named = [name for step in run.steps or [] for name in step.runs or [] if name in commands]
    return [*dict.fromkeys(named or [name for name in _USUAL_COMMANDS if name in commands]), GATE]


@dataclass(frozen=True)
class _Lander:
    context: JobContext
    run: Run
    change: Change
    """As it was approved."""
    branch: str
    base_branch: str
    state: LandingState

    @classmethod
    def of(cls, context: JobContext, run: Run) -> "_Lander":
        if run.status != "finished":
            stage = f"is at {run.step}" if run.status == "running" else f"is {run.status}"
            raise Conflict(f"Run {run.id} {stage}, and only a finished run can land.")
        if not (run.base and run.commit and run.base_branch and (run.branch or run.landed)):
            advice = "Runs get one with `worktrees = true` under [workflow]."
            raise Conflict(f"Run {run.id} worked in the checkout itself, so it has no branch to land. {advice}")
        state = LandingState.read(context.checkout, run_key(context.connection.client.project, run), run.commit)
        return cls(context, run, Change(run.base, run.commit), run.branch or "", run.base_branch, state)

    @property
    def _root(self) -> Path:
        return self.context.checkout.root

    def merge(self, journal: Path) -> Landing:
        """Fast-forward the base to the change, once that has passed on the base's tip."""
        if self.run.pull_request and (merged := self._find_on_remote()):
            return merged
        for _ in range(_MAX_ATTEMPTS):
            if not (tip := resolve(self._root, f"refs/heads/{self.base_branch}")):
                raise Conflict(f"The branch {self.base_branch}, which it began from, is gone. Make it again.")
            if found := self._find_in(tip, self.base_branch):
                return found
            self._require_no_open_request()
            trial, merge = self._open_trial(), merging.apply_change(self._root, self.change, tip)
            if not merge.conflicts:
                require_clear_way(self._root, self.base_branch, tip, merge.tree)
            if setback := self._try(trial, tip, merge):
                return self._send_back(trial, tip, setback, self.base_branch)
            commit = self._update_branch(trial, tip, merge.tree)
            if fast_forward(self._root, self.base_branch, tip, commit, journal, f"teamgraph: land run {self.run.id}"):
                news = f"Run {self.run.id} landed on {self.base_branch} as commit {commit[:12]}."
                if paths := unfiltered_paths(self._root, tip, commit):
                    news += f" Git's filters were not run on {list_paths(paths)}. Delete and restore them to run those."
                return self._report_landed(commit, news, self.state.notes.evidence)
            self.context.progress(f"{self.base_branch} has moved meanwhile. Starting again from its tip.")
        raise Conflict(f"{self.base_branch} moved during each of {_MAX_ATTEMPTS} attempts.")

    def offer(self, forge_name: ForgeName | None) -> Landing:
        """Push the change on top of the remote's base, so that no unpushed commit of the person's goes with it."""
        local = resolve(self._root, f"refs/heads/{self.base_branch}")
        if local and (found := self._find_in(local, self.base_branch)):
            return found
        remote = Remote.of(self._root, self.base_branch)
        tip = remote.fetch_base()
        if found := self._find_in(tip, remote.base_name):
            return found
        forge = remote.forge(forge_name)
        url = forge.find(self.branch, remote.base_branch)
        trial, merge = self._open_trial(), merging.apply_change(self._root, self.change, tip)
        if setback := self._try(trial, tip, merge):
            is_local = local is not None and is_ancestor(self._root, self.change.parent, local)
            if is_ancestor(self._root, self.change.parent, tip) or not is_local:
                return self._send_back(trial, tip, setback, remote.base_name)
            self._leave_trial(trial)
            raise Conflict(
                f"It builds on commits that {remote.base_name} lacks, and does not pass without them. "
                f"Push {self.base_branch} first. {_explain(setback)}"
            )
        commit, evidence = self._update_branch(trial, tip, merge.tree), self.state.notes.evidence
        documents = read_documents(self.context, self.run)
        title, text = request_title(self._message()), request_text(self.run, documents, evidence)
        remote.push(self.branch, commit, self.state)
        if url:
            forge.update(url, title, text)
        news = f"Run {self.run.id} is pushed, and its pull request is {'updated' if url else 'open'}:"
        url = url or forge.create(self.branch, remote.base_branch, title, text)
        report = RunLanding(id=self.run.id, outcome="pull_request", commit=commit, url=url, evidence=evidence)
        return self._report(report, f"{news} {url}")

    def clean_up(self, news: str) -> Landing:
        """Remove the worktree and the branch of a run that the broker knows to have landed."""
        run = self.context.show(self.run.id)
        evidence = self.state.notes.evidence if run.landed in (self.change.commit, *self.state.notes.updates) else []
        # The base may have a squashed copy of what the branch holds: the approved change on a later base.
        held = resolve(self._root, f"refs/heads/{self.branch}")
        kept = cleanup.remove_landed(
            self.context, run.replace(commit=held) if held in self.state.notes.updates else run
        )
        if not kept:
            self.state.forget()
        summary = f"{news} {kept}" if kept else news
        return Landing(
            outcome="landed", summary=summary, run=self.context.show(run.id), commit=run.landed, evidence=evidence
        )

    def _find_on_remote(self) -> Landing | None:
        """Look whether the pull request was merged, since landing here as well would make the change twice."""
        try:
            remote = Remote.of(self._root, self.base_branch)
            tip = remote.fetch_base()
        except TeamgraphError as error:
            self.context.progress(f"Could not see whether {self.run.pull_request} is merged. {error.message}")
            return None
        return self._find_in(tip, remote.base_name)

    def _require_no_open_request(self) -> None:
        """Refuse while the pull request may still be merged, which would make the change a second time."""
        if not (url := self.run.pull_request):
            return
        remote = Remote.of(self._root, self.base_branch)
        if remote.forge("gitlab" if "/merge_requests/" in url else "github").find(self.branch, remote.base_branch):
            raise Conflict(f"Its pull request is open: {url}. Merge it and run this again, or close it to land here.")

    def _find_in(self, tip: str, name: str) -> Landing | None:
        """If that branch has the change, by an interrupted landing or by hand, finish the landing."""
        if not resolve(self._root, f"{self.change.commit}^{{commit}}"):
            raise Conflict(f"This repository lacks its commit {self.change.commit[:12]}. Land it where it was made.")
        updates = [each for each in reversed(self.state.notes.updates) if each != self.change.commit]
        forms = [*(Change(f"{each}^", each) for each in updates if resolve(self._root, f"{each}^")), self.change]
        if not (commit := next(filter(None, (merging.find_change(self._root, form, tip) for form in forms)), None)):
            return None
        if self.state.notes.trial_tree and resolve(self._root, f"refs/heads/{self.branch}"):
            folder = preparing.require_worktree(self.context, self.run)
            self._leave_trial(Trial(self.context, self.run, folder, self.state))
        evidence = self.state.notes.evidence if commit in self.state.notes.updates[-1:] else []
        news = f"Run {self.run.id} has landed: {name} has its change, since commit {commit[:12]}."
        again = merging.apply_change(self._root, self.change, tip)
        if not again.conflicts and again.tree != merging.tree_of(self._root, tip):
            news += " A later commit took some of it out again, and that stands."
        return self._report_landed(commit, news, evidence)

    def _open_trial(self) -> Trial:
        """Check that the branch and the worktree hold what was approved, and nothing else."""
        approved, held = self.change.commit, resolve(self._root, f"refs/heads/{self.branch}")
        if held is None:
            git(self._root, "update-ref", f"refs/heads/{self.branch}", approved, "")
        elif held not in (approved, *self.state.notes.updates):
            raise Conflict(
                f"Its branch {self.branch} is at {held[:12]}, and what was approved is {approved[:12]}. Keep the rest "
                f"with `git branch NAME {held[:12]}`, then run `git reset --keep {approved[:12]}` in its worktree."
            )
        folder = preparing.require_worktree(self.context, self.run)
        ignored.put_back(folder)
        trial = Trial(self.context, self.run, folder, self.state)
        trial.require_untouched()
        return trial

    def _try(self, trial: Trial, tip: str, merge: Merge) -> RunLanding | None:
        """Put the result into the worktree and check it. Return what is wrong with it, if anything is."""
        run, notes = self.run.replace(base=tip), self.state.notes
        failed = RunLanding(id=run.id, outcome="failed")
        leftover = merging.leftover_markers(self._root, self.change, notes.conflicted)
        self._note_conflicts(tip, merge)
        trial.begin(tip, merge.tree)
        setup = None
        if self.state.notes.needs_setup:
            setup = preparing.set_up(self.context, run, tip)
            self.state.note(needs_setup=setup is not None and setup.outcome != "passed")
        conflicts = dict.fromkeys(leftover, "it still holds conflict markers") | merge.conflicts
        if conflicts:
            lines = [f"{list_paths([path])}: {what}" for path, what in conflicts.items()]
            return failed.replace(outcome="conflict", conflicts=lines[:MAX_CHANGED_FILES])
        if setup and setup.outcome != "passed":
            return failed.replace(evidence=[setup])
        if altered := trial.differing(merge.tree):
            return failed.replace(problem=f"Set-up changed {list_paths(altered)}, and that has to be reviewed.")
        run = run.replace(evidence=[*(run.evidence or []), *notes.evidence])
        # The base will not get what git ignores, so the change has to pass without it.
        unseen = ignored.ignored_sources(trial.folder, run.left_out or [])
        with ignored.hidden(trial.folder, unseen):
            commands = commands_to_run(run, self.context.policy.commands)
            found = verify(self.context, run, commands, message=self._message())
        if found.failure and found.failure.command == GATE and found.failure.exit_code == COULD_NOT_CHECK:
            raise Unavailable(f"The gate could not check run {run.id}, which stays ready. {found.failure.tail}")
        if found.failure:
            problem = f"It was checked without {list_paths(unseen)}, which git ignores and so no commit holds."
            return failed.replace(evidence=found.evidence, problem=problem if unseen else None)
        if altered := trial.differing(merge.tree):
            raise Conflict(f"{list_paths(altered)} changed in its worktree during the checks.")
        if not self.context.show(run.id).ready_to_land:
            raise Forbidden(f"Run {run.id} was cancelled during the checks, so it did not land.")
        self.state.note(evidence=found.evidence)
        return None

    def _note_conflicts(self, tip: str, merge: Merge) -> None:
        sides = (tip, self.change.commit)
        found = {path: sum(merging.count_markers(self._root, side, path) for side in sides) for path in merge.conflicts}
        self.state.note(conflicted=found | self.state.notes.conflicted)

    def _update_branch(self, trial: Trial, tip: str, tree: str) -> str:
        """Make the branch one commit of the tree on the tip, and return that commit."""
        updates, previous = self.state.notes.updates, git(self._root, "rev-parse", f"refs/heads/{self.branch}")
        if tip == self.change.parent:
            commit = self.change.commit
        elif git(self._root, "rev-parse", f"{previous}^", f"{previous}^{{tree}}").split() == [tip, tree]:
            commit = previous
        else:
            commit = make_commit(self._root, tree, [tip], self._message())
        if previous not in (self.change.commit, *updates):
            raise Conflict(f"Its branch {self.branch} was moved during the checks.")
        self.state.note(updates=[*(each for each in updates if each != commit), commit])
        trial.end(commit, previous)
        return commit

    def _leave_trial(self, trial: Trial) -> None:
        held = git(self._root, "rev-parse", f"refs/heads/{self.branch}")
        trial.begin(held, merging.tree_of(self._root, held))
        trial.end(held, held)

    def _send_back(self, trial: Trial, tip: str, setback: RunLanding, base_name: str) -> Landing:
        content = CheckoutContent.parse(fingerprint_checkout(trial.folder, tip, self.run.documents or []))
        news = f"Run {self.run.id} did not land on {base_name}, and is back with its implementer. {_explain(setback)}"
        return self._report(setback.replace(content=content), news)

    def _report_landed(self, commit: str, news: str, evidence: list[Evidence]) -> Landing:
        self._report(RunLanding(id=self.run.id, outcome="landed", commit=commit, evidence=evidence), news)
        return self.clean_up(news)

    def _report(self, report: RunLanding, news: str) -> Landing:
        self.context.connection.call(RUN_LANDING, report)
        fields = {name: getattr(report, name) for name in ("outcome", "commit", "url", "conflicts", "evidence")}
        return Landing(summary=news, run=self.context.show(self.run.id), **fields)

    def _message(self) -> str:
        return git(self._root, "cat-file", "commit", self.change.commit).partition("\n\n")[2]


def _explain(setback: RunLanding) -> str:
    if setback.conflicts:
        return "\n  ".join(["It conflicts:", *setback.conflicts])
    failures = [f"{describe(each)}:\n{each.tail}" for each in setback.evidence[-1:]]
    return "\n".join(filter(None, [*failures, setback.problem]))
