"""One run of the gate: finds the work, gets the rules, runs their checks here, and has a verdict made."""

import contextlib
from dataclasses import dataclass

from teamgraph_checks.change import changed_paths
from teamgraph_checks.git.repository import Repository
from teamgraph_checks.git.snapshots import scratch_copy
from teamgraph_checks.run_checks import run_breaches
from teamgraph_cli.gate import pull_request
from teamgraph_cli.gate.base import find_base
from teamgraph_cli.gate.offline import OfflineJudge
from teamgraph_cli.gate.online import OnlineJudge
from teamgraph_cli.gate.reports import Report, plural
from teamgraph_cli.gate.work import Work, committed, uncommitted
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_core.workspace.git import commit_index


@dataclass(frozen=True, kw_only=True)
class Options:
    base: str | None = None
    staged: bool = False
    uncommitted: bool = False
    offline: bool = False
    run_budget_s: float | None = None
    text: str | None = None
    """The pull request's text, in place of what the job's environment says."""
    warn_only: bool = False


def check(options: Options) -> Report:
    """Check the enclosing checkout. Raises a TeamgraphError if nothing could be checked."""
    checkout = find_checkout()
    if checkout.git_folder is None:
        raise Invalid(f"{checkout.root} is not in a git repository.")
    if options.staged and options.uncommitted:
        raise Invalid("Give --staged or --uncommitted, not both.")
    is_draft = options.staged or options.uncommitted
    if is_draft and options.base:
        raise Invalid(f"{'--staged' if options.staged else '--uncommitted'} compares with HEAD, so it takes no --base.")
    pull = pull_request.from_environment()
    with contextlib.ExitStack() as stack:
        # Inside a commit hook, the index to read is the one that is being committed.
        repository = stack.enter_context(Repository(checkout.root, commit_index(checkout.root, checkout.git_folder)))
        if is_draft:
            work = uncommitted(stack.enter_context(scratch_copy(repository)), staged_only=options.staged)
        else:
            work = committed(repository, find_base(repository, options.base, pull))
        return _check_work(checkout, work, pull, options)


def _check_work(checkout: Checkout, work: Work, pull: pull_request.PullRequest, options: Options) -> Report:
    judge = OfflineJudge(work) if options.offline else OnlineJudge.for_project_of_base(checkout, work)
    evaluation = work.evaluate(judge.enforced.rules)
    changed, breaches = changed_paths(evaluation.change), evaluation.breaches
    # Before any command runs, since one may write files.
    checked = _describe(work, len(changed), options)
    if options.run_budget_s != 0:
        branch = pull.branch or checkout.branch
        breaches += run_breaches(judge.enforced, changed, checkout.root, branch=branch, budget_s=options.run_budget_s)
    elif any(check.kind == "run" for rule in judge.enforced.rules for check in rule.checks):
        checked += " (`run` checks were left out)"
    description = pull.text if options.text is None else options.text
    text = "\n".join([*(commit.message for commit in work.commits), description]) if work.stage == "merge" else ""
    verdict = judge.decide(evaluation, breaches, text, pull.branch)
    names = {rule.id: rule.name for rule in judge.enforced.rules} if options.offline else {}
    return Report(verdict, checked, evaluation.unread, options.warn_only, judge.notices, judge.problem, names)


def _describe(work: Work, paths: int, options: Options) -> str:
    if work.stage == "draft":
        checked = f"{plural(paths, 'path')} {'staged' if options.staged else 'not committed'}"
        return f"{checked}, apart from what is taken over from another commit" if work.parents[1:] else checked
    checked = f"{plural(paths, 'path')} changed since {work.base_name}"
    if not work.commits:
        checked = f"nothing to check, as {work.base_name} already has every commit here. --base REF names another base"
    if work.repository.query("status", "--porcelain", "--untracked-files=no"):
        checked += " (uncommitted changes were not checked)"
    return checked
