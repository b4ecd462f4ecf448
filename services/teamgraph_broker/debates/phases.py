"""Moves a debate to its next phase when everyone has answered or the deadline has passed."""

from datetime import timedelta

from teamgraph_broker.debates.records import ARGUMENTS, DEBATES, DebateRecord, critiques, positions
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_contracts.operations.debates import Argument, Phase

_NEXT_PHASE: dict[Phase, Phase] = {"proposing": "critiquing", "critiquing": "revising"}


def begin(tx: Transaction, debate: DebateRecord, phase: Phase) -> DebateRecord:
    """Start a phase, and send a request to everyone who takes part in it."""
    arguments = tx.all(ARGUMENTS.of(debate.id))
    deadline = tx.timestamp + timedelta(seconds=round(debate.minutes * 60) + 1)
    debate = withdraw(tx, debate, *debate.asked).replace(phase=phase, deadline=deadline)
    asked = {
        name: inboxes.post(tx, inboxes.DEBATE, name, _request_text(debate, arguments, name), kind="request").id
        for name in _speakers(debate, arguments, phase)
    }
    return DEBATES.save(tx, debate.replace(asked=asked))


def withdraw(tx: Transaction, debate: DebateRecord, *names: str) -> DebateRecord:
    """Withdraw the requests to these teammates, and return the debate unsaved."""
    for name in names:
        inboxes.withdraw(tx, debate.asked[name])
    return debate.replace(asked={name: id for name, id in debate.asked.items() if name not in names})


def advance(tx: Transaction, debate: DebateRecord) -> DebateRecord:
    """Start the next phase. That is judging once nobody disagrees, nobody revises, or the rounds are used up."""
    arguments = tx.all(ARGUMENTS.of(debate.id))
    revised = any(argument.kind == "revision" and argument.round == debate.round for argument in arguments)
    if debate.phase == "revising" and revised and debate.round < debate.rounds:
        return begin(tx, debate.replace(round=debate.round + 1), "critiquing")
    phase = _NEXT_PHASE.get(debate.phase, "judging")
    return begin(tx, debate, phase if _speakers(debate, arguments, phase) else "judging")


def enforce_deadlines(tx: Transaction) -> None:
    for debate in tx.all(DEBATES.open):
        if debate.deadline is None or debate.deadline > tx.now:
            continue
        if debate.phase != "judging":
            advance(tx, debate)
            continue
        # Only the judge may decide, so a missed deadline can only bring in a person.
        DEBATES.save(tx, debate.replace(deadline=None))
        news = f"Debate {debate.id} ({debate.topic}) has no verdict from {debate.judge}."
        advice = f"`teamgraph debate appoint {debate.id} NAME` names another judge."
        inboxes.post(tx, inboxes.DEBATE, debate.person, f"{news} {advice}")


def uncritiqued(debate: DebateRecord, arguments: list[Argument], critic: str) -> list[str]:
    """Return the participants whose positions the critic has yet to critique in this round."""
    done = {critique.target for critique in critiques(arguments, debate.round) if critique.author == critic}
    return [author for author in positions(arguments) if author != critic and author not in done]


def _speakers(debate: DebateRecord, arguments: list[Argument], phase: Phase) -> list[str]:
    if phase == "critiquing":
        return [name for name in debate.participants if uncritiqued(debate, arguments, name)]
    if phase == "revising":
        opposed = {critique.target for critique in critiques(arguments, debate.round) if not critique.agree}
        return [name for name in debate.participants if name in opposed]
    return debate.participants if phase == "proposing" else [debate.judge]


def _request_text(debate: DebateRecord, arguments: list[Argument], name: str) -> str:
    id = debate.id
    lines = [f"Debate {id}, round {debate.round} of {debate.rounds}, judged by {debate.judge}: {debate.topic}"]
    call = f"debate(id={id}, action="
    stated = {author: f"- {author}: {position.text}" for author, position in positions(arguments).items()}
    if debate.phase == "proposing":
        lines.append(f'Give your position and reasons with {call}"propose", text=...). Nobody sees it before all have.')
    elif debate.phase == "critiquing":
        lines += [line for author, line in stated.items() if author != name]
        lines.append(f'Critique each with {call}"critique", target=NAME, agree=true or false, text=reasons).')
    elif debate.phase == "revising":
        mine = (critique for critique in critiques(arguments, debate.round) if critique.target == name)
        lines += [f"- Critique {c.id}, {c.author} {'agrees' if c.agree else 'disagrees'}: {c.text}" for c in mine]
        lines.append(f'If one convinces you, call {call}"revise", cites=ITS ID, text=your new position).')
    elif name.startswith("@"):
        lines.append(f"`teamgraph debate show {id}` has the arguments; decide with `teamgraph debate verdict {id}`.")
    else:
        how = f'Decide with {call}"verdict", text=decision and reasons, target=whose position won, if any).'
        lines += [*(stated.values() or ["Nobody proposed."]), f"debate(id={id}) shows the critiques. {how}"]
    if debate.phase != "judging":
        lines.append(f'Or {call}"pass"). It goes on without you at {debate.deadline:%H:%M} UTC.')
    return "\n".join(lines)
