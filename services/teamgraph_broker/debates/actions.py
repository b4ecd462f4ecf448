"""The actions of a debate's opener, participants and judge."""

from typing import Any

from teamgraph_broker.debates import phases
from teamgraph_broker.debates.records import ARGUMENTS, DEBATES, DebateRecord, critiques, dissent, positions
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.outbox.delivery import enqueue
from teamgraph_broker.presence.roster import find_member
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations import enforcement
from teamgraph_contracts.operations.debates import Argument, DebateCall, Phase, Verdict
from teamgraph_core.errors import Conflict, Forbidden, Invalid
from teamgraph_core.excerpts import one_line, shortened

_HEADLINE_CHARACTERS = 200


def act(tx: Transaction, caller: Caller, request: DebateCall) -> DebateRecord:
    """Carry out any action but `show`."""
    if request.action == "open":
        return _open(tx, caller, request)
    if request.id is None:
        raise Invalid(f"id: say which debate to {request.action} in. With no arguments, debate lists them.")
    return _ACTIONS[request.action](tx, caller, _find_open(tx, request.id), request)


def appoint(tx: Transaction, id: int, judge: str) -> DebateRecord:
    debate = _find_open(tx, id).replace(judge=judge)
    return phases.begin(tx, debate, "judging") if debate.phase == "judging" else DEBATES.save(tx, debate)


def outbox_key(id: int) -> str:
    return f"debate-{id}"


def _open(tx: Transaction, caller: Caller, request: DebateCall) -> DebateRecord:
    participants = [find_member(tx, name).name for name in dict.fromkeys(request.participants)]
    if len(participants) < 2:
        raise Invalid("participants: name at least two agents. team_status lists them.")
    debate = DebateRecord(
        id=DEBATES.new_id(tx),
        updated=tx.now,
        topic=_require_text(request, "the question"),
        opener=caller.name,
        person=f"@{caller.person}",
        participants=participants,
        judge=request.judge or caller.name,
        rounds=request.rounds,
        minutes=request.minutes,
    )
    return phases.begin(tx, debate, "proposing")


def _propose(tx: Transaction, caller: Caller, debate: DebateRecord, request: DebateCall) -> DebateRecord:
    _require_turn(caller, debate, "proposing")
    _add_argument(tx, caller, debate, kind="proposal", text=_require_text(request, "your position"))
    return _finish_turn(tx, caller, debate)


def _critique(tx: Transaction, caller: Caller, debate: DebateRecord, request: DebateCall) -> DebateRecord:
    _require_turn(caller, debate, "critiquing")
    left = phases.uncritiqued(debate, tx.all(ARGUMENTS.of(debate.id)), caller.name)
    if request.target not in left:
        raise Invalid(f"target: name whose position this is about. Yours to critique in this round: {', '.join(left)}.")
    if request.agree is None:
        raise Invalid("agree: say true or false.")
    text = _require_text(request, "your reasons")
    _add_argument(tx, caller, debate, kind="critique", text=text, target=request.target, agree=request.agree)
    return _finish_turn(tx, caller, debate) if len(left) == 1 else DEBATES.save(tx, debate)


def _revise(tx: Transaction, caller: Caller, debate: DebateRecord, request: DebateCall) -> DebateRecord:
    _require_turn(caller, debate, "revising")
    this_round = critiques(tx.all(ARGUMENTS.of(debate.id)), debate.round)
    received = [critique.id for critique in this_round if critique.target == caller.name]
    if request.cites not in received:
        raise Invalid(f"cites: give the critique that convinced you: {' or '.join(map(str, received))}. Or pass.")
    text = _require_text(request, "your new position")
    _add_argument(tx, caller, debate, kind="revision", text=text, cites=request.cites)
    return _finish_turn(tx, caller, debate)


def _pass(tx: Transaction, caller: Caller, debate: DebateRecord, request: DebateCall) -> DebateRecord:
    if debate.phase == "judging":
        raise Conflict(f"Debate {debate.id} waits only for the verdict of {debate.judge}, who cannot pass.")
    _require_turn(caller, debate, debate.phase)
    return _finish_turn(tx, caller, debate)


def _decide(tx: Transaction, caller: Caller, debate: DebateRecord, request: DebateCall) -> DebateRecord:
    if caller.name != debate.judge:
        command = f"teamgraph debate appoint {debate.id} {caller.name}"
        advice = f" `{command}` makes that you." if caller.kind == "person" else ""
        raise Forbidden(f"Only {debate.judge}, the judge, can decide debate {debate.id}.{advice}")
    _require_phase(debate, "judging")
    arguments = tx.all(ARGUMENTS.of(debate.id))
    stated = positions(arguments)
    if request.target is not None and request.target not in stated:
        raise Invalid(f"target: those with a position are {', '.join(stated) or 'none'}. Leave it out to choose none.")
    text = _require_text(request, "the decision and its reasons")
    against = dissent(arguments, request.target)
    verdict = Verdict(text=text, chosen=request.target, dissent=against, time=tx.timestamp)
    won = f"\n\nThe position of {request.target}, which won: {stated[request.target].text}" if request.target else ""
    decision = enforcement.Verdict(
        debate=str(debate.id),
        title=f"{_headline(debate.topic)} {_headline(text)}",
        reasoning=f"{text}\n\nThe question: {debate.topic}{won}",
        decided_by=caller.name,
        dissent=[enforcement.Dissent(agent=argument.author, position=argument.text) for argument in against],
    )
    enqueue(tx, outbox_key(debate.id), enforcement.KNOWLEDGE_VERDICT, decision)
    return _close(tx, caller, debate.replace(phase="decided", verdict=verdict), f"is decided: {text}")


def _cancel(tx: Transaction, caller: Caller, debate: DebateRecord, request: DebateCall) -> DebateRecord:
    if caller.kind == "agent" and caller.name not in (debate.opener, debate.judge):
        raise Forbidden(f"Only its opener, its judge or a person can cancel debate {debate.id}.")
    reason = f": {request.text}" if request.text else "."
    return _close(tx, caller, debate.replace(phase="cancelled"), f"is cancelled{reason}")


_ACTIONS = {
    "propose": _propose,
    "critique": _critique,
    "revise": _revise,
    "pass": _pass,
    "verdict": _decide,
    "cancel": _cancel,
}


def _find_open(tx: Transaction, id: int) -> DebateRecord:
    debate = DEBATES.find(tx, id)
    if not tx.has(DEBATES.open, id):
        raise Conflict(f"Debate {id} is {debate.phase} already. Open a new one to take the question up again.")
    return debate


def _require_phase(debate: DebateRecord, phase: Phase) -> None:
    if debate.phase != phase:
        raise Conflict(f"Debate {debate.id} is {debate.phase}, not {phase}. It waits for {', '.join(debate.asked)}.")


def _require_turn(caller: Caller, debate: DebateRecord, phase: Phase) -> None:
    if caller.name not in debate.participants:
        raise Forbidden(f"The participants of debate {debate.id} are {', '.join(debate.participants)}.")
    _require_phase(debate, phase)
    if caller.name not in debate.asked:
        waiting_for = ", ".join(debate.asked)
        raise Conflict(f"Debate {debate.id} needs no more from you in this phase. It waits for {waiting_for}.")


def _require_text(request: DebateCall, meaning: str) -> str:
    if request.text is None:
        raise Invalid(f"text: required to {request.action}. Give {meaning}.")
    return request.text


def _headline(text: str) -> str:
    line = shortened(one_line(text), _HEADLINE_CHARACTERS)
    return line if line.endswith((".", "?", "!", "…")) else f"{line}."


def _add_argument(tx: Transaction, caller: Caller, debate: DebateRecord, **fields: Any) -> None:
    id = tx.count(ARGUMENTS.of(debate.id)) + 1
    tx.put(ARGUMENTS.of(debate.id), id, Argument(id=id, round=debate.round, author=caller.name, **fields))


def _finish_turn(tx: Transaction, caller: Caller, debate: DebateRecord) -> DebateRecord:
    debate = phases.withdraw(tx, debate, caller.name)
    return DEBATES.save(tx, debate) if debate.asked else phases.advance(tx, debate)


def _close(tx: Transaction, caller: Caller, debate: DebateRecord, news: str) -> DebateRecord:
    for name in dict.fromkeys([debate.opener, *debate.participants]):
        if name != caller.name:
            inboxes.post(tx, caller.name, name, f"Debate {debate.id} ({debate.topic}) {news}")
    return DEBATES.save(tx, phases.withdraw(tx, debate, *debate.asked).replace(deadline=None), closed=True)
