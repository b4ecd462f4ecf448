"""Sends, moves and withdraws the requests for a run's steps."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence.roster import ROSTER, TeamState
from teamgraph_broker.workflow import assignment, wording
from teamgraph_broker.workflow.records import RUNS, Completion, RunRecord, StepRequest, save
from teamgraph_contracts.policy.workflow import PERSON


def send(tx: Transaction, run: RunRecord, team: TeamState) -> RunRecord:
    """Send the current step's request to one agent of each of its roles."""
    asks = {role: _send_to(tx, run, role, assignment.choose_recipient(tx, run, role, team)) for role in run.step.roles}
    return save(tx, run.replace(asks=asks, status="running", problem=None))


def withdraw(tx: Transaction, run: RunRecord, *roles: str) -> RunRecord:
    """Withdraw the requests to these roles, and return the run unsaved."""
    for role in roles:
        inboxes.withdraw(tx, run.asks[role].message)
    return run.replace(asks={role: request for role, request in run.asks.items() if role not in roles})


def answer(tx: Transaction, run: RunRecord, completion: Completion) -> RunRecord:
    """Close the requests that a completion answers, and return the run unsaved."""
    actor, answered = completion.actor, {role: run.asks[role] for role in completion.roles if role in run.asks}
    for role, request in answered.items():
        if completion.stands_in:
            news = f"{run.label}: {actor} did {run.step.name} in your place. Stop working on it."
            inboxes.post(tx, inboxes.WORKFLOW, request.to, news)
        elif role != PERSON:
            run = run.replace(agents=run.agents | {role: actor})
        if request.to == actor and request.rules:
            run = run.replace(told=run.told | {actor: sorted({*run.told.get(actor, []), *request.rules})})
    return withdraw(tx, run, *answered)


def move(tx: Transaction, run: RunRecord, role: str, to: str) -> RunRecord:
    inboxes.withdraw(tx, run.asks[role].message)
    return save(tx, run.replace(asks=run.asks | {role: _send_to(tx, run, role, to)}))


def redirect(tx: Transaction, team: TeamState) -> None:
    """Pass a request on to an online agent of its role, if its own agent is gone, or is busy and has not begun it."""
    pending = [(ask.message, run.id, role) for run in tx.all(RUNS.open) for role, ask in run.asks.items()]
    free = assignment.free_agents(tx, team)
    # The newest go first, so that an agent with two requests keeps the one that it got first.
    for _, id, role in sorted(pending, reverse=True):
        run = RUNS.find(tx, id)
        if role == PERSON or role in run.assigned:
            continue
        holder = run.asks[role].to
        is_absent = holder in team.expired or not tx.has(ROSTER, holder)
        if not is_absent and not (role in free.values() and _is_queued(tx, run, role)):
            continue
        other = assignment.choose_recipient(tx, run, role, team)
        if other != holder and other in (team.online if is_absent else free):
            move(tx, run, role, other)
            free.pop(other, None)
            if not is_absent:
                # Mail counts as unread until it is acknowledged, so the agent may have seen the request.
                inboxes.post(tx, inboxes.WORKFLOW, holder, f"{run.label} went to {other}, who is free. Leave it alone.")


def _is_queued(tx: Transaction, run: RunRecord, role: str) -> bool:
    """Return whether a request lies untouched with an agent that is at work on another run."""
    request = run.asks[role]
    if not run.verifies or role in run.agents or not tx.has(inboxes.UNREAD.of(request.to), request.message):
        return False
    return request.to in assignment.busy_agents(assignment.other_runs(tx, run))


def _send_to(tx: Transaction, run: RunRecord, role: str, to: str) -> StepRequest:
    file = next(iter(run.files_of(run.step.reads)), None)
    message = inboxes.post(tx, inboxes.WORKFLOW, to, wording.request(tx, run, role, to), kind="request", file=file)
    return StepRequest(
        to=to, message=message.id, sent=tx.now, rules=[wording.rule_id(each) for each in run.rules or []]
    )
