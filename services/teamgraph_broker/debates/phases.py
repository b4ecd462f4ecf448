"""How a debate moves on: when everyone has spoken, or when the time is up."""

from datetime import timedelta

from teamgraph_broker.debates.records import DEBATES, Floor, arguments_of, critiques, positions
from teamgraph_broker.log.register import moment
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_contracts.operations.debates import Argument, Phase


def begin(transaction: Transaction, floor: Floor, phase: Phase) -> Floor:
    """Ask those who have a part in the phase."""
    arguments = arguments_of(transaction, floor)
    deadline = moment(transaction) + timedelta(seconds=round(floor.minutes * 60) + 1)
    floor = dismiss(transaction, floor, *floor.asked).replace(phase=phase, deadline=deadline)
    asked = {
        name: inboxes.post(transaction, inboxes.DEBATE, name, _request(floor, arguments, name), kind="request").id
        for name in _speakers(floor, arguments, phase)
    }
    return DEBATES.save(transaction, floor.replace(asked=asked))


def dismiss(transaction: Transaction, floor: Floor, *names: str) -> Floor:
    """The debate without its requests to these people. The caller saves it."""
    for name in names:
        inboxes.withdraw(transaction, floor.asked[name])
    return floor.replace(asked={name: id for name, id in floor.asked.items() if name not in names})


def advance(transaction: Transaction, floor: Floor) -> Floor:
    """The judge is called once nobody disagrees, nobody revises, or the rounds are used up."""
    arguments = arguments_of(transaction, floor)
    revised = any(each.kind == "revision" and each.round == floor.round for each in arguments)
    if floor.phase == "revising" and revised and floor.round < floor.rounds:
        return begin(transaction, floor.replace(round=floor.round + 1), "critiquing")
    following: dict[Phase, Phase] = {"proposing": "critiquing", "critiquing": "revising"}
    phase = following.get(floor.phase, "judging")
    return begin(transaction, floor, phase if _speakers(floor, arguments, phase) else "judging")


def keep_time(transaction: Transaction) -> None:
    for floor in transaction.all(DEBATES.open):
        if floor.deadline is None or floor.deadline > transaction.now:
            continue
        if floor.phase != "judging":
            advance(transaction, floor)
            continue
        # Nobody but the judge may decide, so all that time can do is to bring in a person.
        DEBATES.save(transaction, floor.replace(deadline=None))
        inboxes.post(
            transaction,
            inboxes.DEBATE,
            floor.person,
            f"Debate {floor.id} ({floor.topic}) has no verdict from {floor.judge}. "
            f"`teamgraph debate appoint {floor.id} NAME` names another judge.",
        )


def uncritiqued(floor: Floor, arguments: list[Argument], critic: str) -> list[str]:
    done = {each.target for each in critiques(arguments, floor.round) if each.author == critic}
    return [author for author in positions(arguments) if author != critic and author not in done]


def _speakers(floor: Floor, arguments: list[Argument], phase: Phase) -> list[str]:
    if phase == "critiquing":
        return [name for name in floor.participants if uncritiqued(floor, arguments, name)]
    if phase == "revising":
        opposed = {each.target for each in critiques(arguments, floor.round) if not each.agree}
        return [name for name in floor.participants if name in opposed]
    return floor.participants if phase == "proposing" else [floor.judge]


def _request(floor: Floor, arguments: list[Argument], name: str) -> str:
    lines = [f"Debate {floor.id}, round {floor.round} of {floor.rounds}, judged by {floor.judge}: {floor.topic}"]
    call = f"debate(id={floor.id}, action="
    others = [f"- {each.author}: {each.text}" for each in positions(arguments).values() if each.author != name]
    if floor.phase == "proposing":
        lines.append(f'Give your position and reasons with {call}"propose", text=...). Nobody sees it before all have.')
    elif floor.phase == "critiquing":
        lines += [*others, f'Critique each with {call}"critique", target=NAME, agree=true or false, text=reasons).']
    elif floor.phase == "revising":
        mine = (each for each in critiques(arguments, floor.round) if each.target == name)
        lines += [f"- Critique {c.id}, {c.author} {'agrees' if c.agree else 'disagrees'}: {c.text}" for c in mine]
        lines.append(f'If one convinces you, call {call}"revise", cites=ITS ID, text=your new position).')
    elif name.startswith("@"):
        how = (
            f"`teamgraph debate show {floor.id}` has the arguments; decide with `teamgraph debate verdict {floor.id}`."
        )
        return "\n".join([*lines, how])
    else:
        stated = [f"- {each.author}: {each.text}" for each in positions(arguments).values()] or ["Nobody proposed."]
        how = f'Decide with {call}"verdict", text=decision and reasons, target=whose position won, if any).'
        return "\n".join([*lines, *stated, f"debate(id={floor.id}) shows the critiques. {how}"])
    return "\n".join([*lines, f'Or {call}"pass"). It goes on without you at {floor.deadline:%H:%M} UTC.'])
