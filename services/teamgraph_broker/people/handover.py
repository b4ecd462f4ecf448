"""Passes a removed person's work in a project to a successor, so that nothing goes on waiting for them."""

from teamgraph_broker.board import claims, offers
from teamgraph_broker.board.records import TASKS, save
from teamgraph_broker.debates import actions
from teamgraph_broker.debates.records import DEBATES
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.reservations.rules import RESERVATIONS
from teamgraph_broker.workflow import records as runs
from teamgraph_contracts.caller import is_service
from teamgraph_contracts.policy.workflow import PERSON


def hand_over(tx: Transaction, removed: str, successor: str) -> None:
    """Both people are given by address, such as `@alice`."""
    _hand_over_runs(tx, removed, successor)
    _hand_over_debates(tx, removed, successor)
    _hand_over_tasks(tx, removed, successor)
    for reservation in tx.all(RESERVATIONS):
        if reservation.holder == removed:
            tx.delete(RESERVATIONS, reservation.path)
    for request in inboxes.close_inbox(tx, removed):
        if request.sender != removed and not is_service(request.sender):
            news = f"{removed} was removed, so request {request.id} gets no response. Ask {successor} instead."
            inboxes.post(tx, successor, request.sender, news)


def _hand_over_runs(tx: Transaction, removed: str, successor: str) -> None:
    for run in runs.active_runs(tx):
        if run.person != removed:
            continue
        if PERSON in run.asks:
            request = inboxes.find(tx, run.asks[PERSON].message)
            resent = inboxes.post(tx, request.sender, successor, request.text, kind="request", file=request.file)
            run = run.replace(asks=run.asks | {PERSON: runs.StepRequest(to=successor, message=resent.id)})
        runs.save(tx, run.replace(person=successor, owner=successor if run.owner == removed else run.owner))


def _hand_over_debates(tx: Transaction, removed: str, successor: str) -> None:
    for debate in tx.all(DEBATES.open):
        if debate.person == removed:
            opener = successor if debate.opener == removed else debate.opener
            DEBATES.save(tx, debate.replace(person=successor, opener=opener))
        if debate.judge == removed:
            actions.appoint(tx, debate.id, successor)


def _hand_over_tasks(tx: Transaction, removed: str, successor: str) -> None:
    for task in tx.all(TASKS.open):
        if task.creator == removed:
            task = save(tx, task.replace(creator=successor))
        if task.assignee == removed:
            released = claims.release(tx, successor, offers.withdraw(tx, task))
            save(tx, released, successor, f"put back, because {removed} was removed")
