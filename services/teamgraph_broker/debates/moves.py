"""What the opener, the participants and the judge may do."""

from typing import Any

from teamgraph_broker.debates import phases
from teamgraph_broker.debates.records import ARGUMENTS, DEBATES, Floor, arguments_of, critiques, dissent, positions
from teamgraph_broker.log.register import moment
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.outbox.parcels import send_later
from teamgraph_broker.presence.roster import member
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations import enforcement
from teamgraph_contracts.operations.debates import Argument, DebateCall, Phase, Verdict
from teamgraph_core.errors import Conflict, Forbidden, Invalid
from teamgraph_core.excerpts import one_line, shortened

_HEADLINE_CHARACTERS = 200


def open_debate(transaction: Transaction, caller: Caller, request: DebateCall) -> Floor:
    participants = [member(transaction, name).name for name in dict.fromkeys(request.participants)]
    if len(participants) < 2:
        raise Invalid("participants: name at least two agents. team_status lists them.")
    floor = Floor(
        id=DEBATES.new_id(transaction),
        updated=transaction.now,
        topic=_text(request, "the question"),
        opener=caller.name,
        person=f"@{caller.person}",
        participants=participants,
        judge=request.judge or caller.name,
        rounds=request.rounds,
        minutes=request.minutes,
    )
    return phases.begin(transaction, floor, "proposing")


def propose(transaction: Transaction, caller: Caller, floor: Floor, request: DebateCall) -> Floor:
    _require_turn(caller, floor, "proposing")
    _add(transaction, floor, kind="proposal", author=caller.name, text=_text(request, "your position"))
    return _finish_turn(transaction, floor, caller.name)


def critique(transaction: Transaction, caller: Caller, floor: Floor, request: DebateCall) -> Floor:
    _require_turn(caller, floor, "critiquing")
    left = phases.uncritiqued(floor, arguments_of(transaction, floor), caller.name)
    if request.target not in left:
        raise Invalid(f"target: name whose position this is about. Yours to critique in this round: {', '.join(left)}.")
    if request.agree is None:
        raise Invalid("agree: say true or false.")
    text = _text(request, "your reasons")
    _add(transaction, floor, kind="critique", author=caller.name, text=text, target=request.target, agree=request.agree)
    return _finish_turn(transaction, floor, caller.name) if len(left) == 1 else DEBATES.save(transaction, floor)


def revise(transaction: Transaction, caller: Caller, floor: Floor, request: DebateCall) -> Floor:
    _require_turn(caller, floor, "revising")
    received = [
        each.id for each in critiques(arguments_of(transaction, floor), floor.round) if each.target == caller.name
    ]
    if request.cites not in received:
        raise Invalid(f"cites: give the critique that convinced you: {' or '.join(map(str, received))}. Or pass.")
    text = _text(request, "your new position")
    _add(transaction, floor, kind="revision", author=caller.name, text=text, cites=request.cites)
    return _finish_turn(transaction, floor, caller.name)


def pass_turn(transaction: Transaction, caller: Caller, floor: Floor, request: DebateCall) -> Floor:
    if floor.phase == "judging":
        raise Conflict(f"Debate {floor.id} waits only for the verdict of {floor.judge}, who cannot pass.")
    _require_turn(caller, floor, floor.phase)
    return _finish_turn(transaction, floor, caller.name)


def decide(transaction: Transaction, caller: Caller, floor: Floor, request: DebateCall) -> Floor:
    if caller.name != floor.judge:
        advice = f" `teamgraph debate appoint {floor.id} {caller.name}` makes that you." * (caller.kind == "person")
        raise Forbidden(f"Only {floor.judge}, the judge, can decide debate {floor.id}.{advice}")
    _require_phase(floor, "judging")
    arguments = arguments_of(transaction, floor)
    stated = positions(arguments)
    if request.target is not None and request.target not in stated:
        raise Invalid(f"target: those with a position are {', '.join(stated) or 'none'}. Leave it out to choose none.")
    text = _text(request, "the decision and its reasons")
    against = dissent(arguments, request.target)
    verdict = Verdict(text=text, chosen=request.target, dissent=against, time=moment(transaction))
    won = f"\n\nThe position of {request.target}, which won: {stated[request.target].text}" if request.target else ""
    decision = enforcement.Verdict(
        debate=str(floor.id),
        title=f"{_headline(floor.topic)} {_headline(text)}",
        reasoning=f"{text}\n\nThe question: {floor.topic}{won}",
        decided_by=caller.name,
        dissent=[enforcement.Dissent(agent=each.author, position=each.text) for each in against],
    )
    send_later(transaction, parcel_name(floor.id), enforcement.KNOWLEDGE_VERDICT, decision)
    return _close(transaction, caller, floor.replace(phase="decided", verdict=verdict), f"is decided: {text}")


def cancel(transaction: Transaction, caller: Caller, floor: Floor, request: DebateCall) -> Floor:
    if caller.kind == "agent" and caller.name not in (floor.opener, floor.judge):
        raise Forbidden(f"Only its opener, its judge or a person can cancel debate {floor.id}.")
    reason = f": {request.text}" if request.text else "."
    return _close(transaction, caller, floor.replace(phase="cancelled"), f"is cancelled{reason}")


def appoint(transaction: Transaction, floor: Floor, judge: str) -> Floor:
    floor = floor.replace(judge=judge)
    return phases.begin(transaction, floor, "judging") if floor.phase == "judging" else DEBATES.save(transaction, floor)


def running(transaction: Transaction, id: int) -> Floor:
    """Raises NotFound or Conflict."""
    floor = DEBATES.find(transaction, id)
    if not transaction.has(DEBATES.open, id):
        raise Conflict(f"Debate {id} is {floor.phase} already. Open a new one to take the question up again.")
    return floor


def parcel_name(id: int) -> str:
    return f"debate-{id}"


def _require_phase(floor: Floor, phase: Phase) -> None:
    if floor.phase != phase:
        raise Conflict(f"Debate {floor.id} is {floor.phase}, not {phase}. It waits for {', '.join(floor.asked)}.")


def _require_turn(caller: Caller, floor: Floor, phase: Phase) -> None:
    if caller.name not in floor.participants:
        raise Forbidden(f"The participants of debate {floor.id} are {', '.join(floor.participants)}.")
    _require_phase(floor, phase)
    if caller.name not in floor.asked:
        raise Conflict(
            f"Debate {floor.id} needs no more from you in this phase. It waits for {', '.join(floor.asked)}."
        )


def _text(request: DebateCall, meaning: str) -> str:
    if request.text is None:
        raise Invalid(f"text: required to {request.action}. Give {meaning}.")
    return request.text


def _headline(text: str) -> str:
    line = shortened(one_line(text), _HEADLINE_CHARACTERS)
    return line if line.endswith((".", "?", "!", "…")) else f"{line}."


def _add(transaction: Transaction, floor: Floor, **argument: Any) -> None:
    id = transaction.count(ARGUMENTS.of(floor.id)) + 1
    transaction.put(ARGUMENTS.of(floor.id), id, Argument(id=id, round=floor.round, **argument))


def _finish_turn(transaction: Transaction, floor: Floor, name: str) -> Floor:
    floor = phases.dismiss(transaction, floor, name)
    return DEBATES.save(transaction, floor) if floor.asked else phases.advance(transaction, floor)


def _close(transaction: Transaction, caller: Caller, floor: Floor, news: str) -> Floor:
    for name in dict.fromkeys([floor.opener, *floor.participants]):
        if name != caller.name:
            inboxes.post(transaction, caller.name, name, f"Debate {floor.id} ({floor.topic}) {news}")
    floor = phases.dismiss(transaction, floor, *floor.asked).replace(deadline=None)
    return DEBATES.save(transaction, floor, closed=True)
