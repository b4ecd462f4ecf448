"""The text of a step's request, and of where a run stands."""

import hashlib

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.workflow import evidence
from teamgraph_broker.workflow.records import EVENTS, RunRecord
from teamgraph_contracts.evidence import describe_in_full
from teamgraph_contracts.operations.workflow import RunEvent
from teamgraph_contracts.policy.workflow import COMMIT_ASK, PERSON

_MAX_NOTES_LISTED = 5
_MAX_PATHS_LISTED = 40
_MAX_WARNINGS_LISTED = 20
_BOOKKEEPING = ("assigned", "prepared", "claimed", "verified", "skipped", "blocked", "committed", "pull_request")
_SUMMARY_ASK = (
    "Do not commit: Teamgraph commits the approved change on the run's branch. "
    "Complete this step with a summary, which becomes the commit's message and the journal entry."
)


def request(tx: Transaction, run: RunRecord, role: str, to: str) -> str:
    step, files = run.step, run.files_of(run.step.reads)
    lines = [f"{run.label}, step {run.position + 1} of {len(run.steps)}: {step.name}.", *_ask(run), _workplace(run)]
    if files:
        lines.append(f"Read: {', '.join(files)}")
    if run.paths:
        lines.append(f"The change is limited to: {', '.join(run.paths)}")
    if run.changed and (step.binds or step.commits):
        rest = f", and more: workflow(id={run.id})" if len(run.changed) > _MAX_PATHS_LISTED else ""
        lines.append(f"Changed since {(run.base or '')[:12]}: {', '.join(run.changed[:_MAX_PATHS_LISTED])}{rest}")
    events = _relevant_events(tx, run)
    lines += map(_format_event, [*(brief for brief in _brief(tx, run) if brief not in events), *events])
    lines += [*_evidence_lines(tx, run), *_rule_lines(run, to), _how_to_complete(run, role)]
    return "\n".join(filter(None, lines))


def rule_id(rule: str) -> str:
    """Return a short id for a rule's line, which changes if the rule is reworded."""
    return hashlib.sha256(rule.encode()).hexdigest()[:12]


def state(run: RunRecord) -> str:
    if run.status == "blocked":
        return f"It is blocked until {run.person} decides: {run.problem}."
    if run.job:
        return f"It waits for Teamgraph to {job(run)}, which `teamgraph run advance {run.id}` does."
    if not run.is_open:
        return f"It is {run.status}."
    return f"It is at {run.step.name}, waiting for {', '.join(run.waiting_for)}."


def job(run: RunRecord) -> str:
    """Return what is due, as the words that follow "Teamgraph has to"."""
    if run.job == "verify":
        return f"run {', '.join(run.to_verify)}"
    if run.job == "prepare":
        return "make its worktree"
    return f"commit {'the approved change' if run.job == 'commit' else 'its work'} on {run.branch}"


def _ask(run: RunRecord) -> list[str]:
    if run.branch and run.step.commits:
        return [_SUMMARY_ASK] if run.step.ask == COMMIT_ASK else [run.step.ask, _SUMMARY_ASK]
    return [run.step.ask]


def _workplace(run: RunRecord) -> str:
    if not run.worktree or not run.ports:
        return ""
    return (
        f"Work in the worktree {run.worktree} (branch {run.branch}), and nowhere else; paths are relative to it. "
        f"Its ports are {run.ports[0]} to {run.ports[1]}."
    )


def _evidence_lines(tx: Transaction, run: RunRecord) -> list[str]:
    lines = []
    if run.step.on_reject or run.step.commits:
        if found := evidence.current(tx, run):
            lines.append("Evidence, from Teamgraph's own run on this content:")
            lines += [f"- {describe_in_full(each)}" for each in found]
        if warnings := evidence.current_warnings(tx, run):
            lines += ["Look closely at:", *(f"- {warning}" for warning in warnings[:_MAX_WARNINGS_LISTED])]
            if len(warnings) > _MAX_WARNINGS_LISTED:
                lines.append(f"- and more: workflow(id={run.id})")
    if run.step.runs and not run.step.on_reject:
        lines.append(f"The step is complete only once Teamgraph has run {', '.join(run.step.runs)}, and they pass.")
    return lines


def _rule_lines(run: RunRecord, to: str) -> list[str]:
    if run.rules is None:
        return ["Memory did not answer, so the team's rules are not listed here. Ask knowledge_guard."]
    new = [rule for rule in run.rules if rule_id(rule) not in run.told.get(to, [])]
    if not new:
        return []
    heading = "Rules that apply:" if new == run.rules else "Rules that apply, beside those that you were told:"
    return [heading, *(f"- {rule}" for rule in new)]


def _brief(tx: Transaction, run: RunRecord) -> list[RunEvent]:
    """Return the run's start if it says what is wanted, and no proposal or spec says that to the current step."""
    if not run.verifies or run.step.commits or run.files_of(run.step.reads):
        return []
    return [event for event in tx.all(EVENTS.of(run.id)) if event.what == "started" and (event.note or event.file)]


def _relevant_events(tx: Transaction, run: RunRecord) -> list[RunEvent]:
    """Return each agent's last note on each step, if it sent the run back, is the latest, or is on a step to read."""
    history = tx.all(EVENTS.of(run.id))
    inherited = _reads_of_skipped_step(run, history)
    reads = [*run.step.reads, *inherited]
    events = [event for event in history if event.what not in _BOOKKEEPING]
    passed = {event.step: index for index, event in enumerate(events) if event.what in ("done", "approved")}
    latest = {_source(event): index for index, event in enumerate(events)}
    relevant = []
    for index in sorted(latest.values()):
        event = events[index]
        if event.what == "failed":
            is_relevant = index > max(passed.values(), default=-1)
        elif event.what in ("outdated", "unblocked") and index > passed.get(event.step, -1):
            is_relevant = True
        else:
            is_relevant = event.what in ("rejected", "reopened") or event.step in reads or event is events[-1]
        is_report = event.what == "rejected" or (event.what == "approved" and event.step in inherited)
        if is_relevant and (event.note or (event.file and is_report)):
            relevant.append(event)
    return relevant[-_MAX_NOTES_LISTED:]


def _reads_of_skipped_step(run: RunRecord, history: list[RunEvent]) -> list[str]:
    """Return what the step before would have read, if it was skipped. Those notes and reports would reach nobody."""
    previous = run.steps[run.position - 1]
    outcomes = [event.what for event in history if event.step == previous.name]
    return previous.reads if run.position > 0 and outcomes[-1:] == ["skipped"] else []


def _source(event: RunEvent) -> tuple[str, str]:
    """Return the key under which a later event replaces an earlier one."""
    return ("", event.what) if event.what in ("failed", "reopened") else (event.step, event.actor)


def _format_event(event: RunEvent) -> str:
    text = " ".join(filter(None, [event.note, f"({event.file})" if event.file else None]))
    by = "" if event.actor == inboxes.WORKFLOW else f" by {event.actor}"
    subject = "The run was" if event.what in ("started", "reopened") else event.step.capitalize()
    return f"{subject} {event.what}{by}: {text}"


def _how_to_complete(run: RunRecord, role: str) -> str:
    step = run.step
    if role == PERSON:
        outcome = " --approve" if step.on_reject else ""
        file = " --file PATH" if step.writes_file else ""
        rejection = ", or the same with `--reject --note WHY`" if step.on_reject else ""
        return f"Then run `teamgraph run complete {run.id} {step.name}{outcome}{file}`{rejection}."
    outcome = ', outcome="approved" or "rejected"' if step.on_reject else ""
    file = ", file=what you wrote, in your hand-off folder" if step.writes_file else ""
    return f'Then call workflow(action="complete", id={run.id}, step="{step.name}"{outcome}{file}, note=...).'
