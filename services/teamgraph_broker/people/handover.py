"""What a removed person leaves behind in a project. Nothing may go on waiting for them."""

from teamgraph_broker.board import claims, offers
from teamgraph_broker.board.tasks import TASKS, record, save
from teamgraph_broker.debates import moves
from teamgraph_broker.debates.records import DEBATES
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.reservations.leases import RESERVATIONS
from teamgraph_broker.workflow.runs import RUNS, Ask
from teamgraph_contracts.caller import is_service
from teamgraph_contracts.policy.workflow import PERSON


def hand_over(transaction: Transaction, leaver: str, heir: str) -> None:
    """Both are addresses, such as `@alice`."""
    _pass_on_runs(transaction, leaver, heir)
    _pass_on_debates(transaction, leaver, heir)
    _put_back_tasks(transaction, leaver, heir)
    for reservation in transaction.all(RESERVATIONS):
        if reservation.holder == leaver:
            transaction.delete(RESERVATIONS, reservation.path)
    for request in inboxes.close_inbox(transaction, leaver):
        if request.sender != leaver and not is_service(request.sender):
            news = f"{leaver} was removed, so request {request.id} gets no response. Ask {heir} instead."
            inboxes.post(transaction, heir, request.sender, news)


def _pass_on_runs(transaction: Transaction, leaver: str, heir: str) -> None:
    for run in transaction.all(RUNS.open):
        if run.person != leaver:
            continue
        if asked := run.asks.get(PERSON):
            request, _ = inboxes.find(transaction, asked.message)
            again = inboxes.post(transaction, request.sender, heir, request.text, kind="request", file=request.file)
            run = run.replace(asks=run.asks | {PERSON: Ask(to=heir, message=again.id)})
        RUNS.save(transaction, run.replace(person=heir, owner=heir if run.owner == leaver else run.owner))


def _pass_on_debates(transaction: Transaction, leaver: str, heir: str) -> None:
    for floor in transaction.all(DEBATES.open):
        if floor.person == leaver:
            opener = heir if floor.opener == leaver else floor.opener
            floor = DEBATES.save(transaction, floor.replace(person=heir, opener=opener))
        if floor.judge == leaver:
            moves.appoint(transaction, floor, heir)


def _put_back_tasks(transaction: Transaction, leaver: str, heir: str) -> None:
    for card in transaction.all(TASKS.open):
        if card.creator == leaver:
            card = save(transaction, card.replace(creator=heir))
        if card.assignee == leaver:
            free = claims.release(transaction, heir, offers.retract(transaction, card))
            record(transaction, free, heir, f"put back, because {leaver} was removed")
