"""Who may borrow whose paths, and when a loan ends."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence.roster import member
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.loans import Loan, LoanTake
from teamgraph_core.errors import Conflict, Forbidden, Invalid, NotFound

LOANS = Table("loans", Loan)
_LOANS_KEPT = 1000


def take(
    transaction: Transaction, caller: Caller, request: LoanTake, declared: Collection[str], online: Collection[str]
) -> Loan:
    if caller.kind != "agent" or caller.name == request.lender:
        raise Invalid("Only an orchestrator borrows, and from another agent. A person may change any file as it is.")
    lender = member(transaction, request.lender)
    # Any session that a person once opened is on the roster, offline, and may write everything.
    if lender.name not in declared:
        raise Forbidden(f"Only an agent that teamgraph.toml declares lends its paths: {', '.join(declared)}.")
    if lender.name in online:
        raise Conflict(f"{lender.name} is online, so its paths are not lent. Ask it with message_send.")
    loan = Loan(
        id=transaction.next_id(LOANS.name),
        borrower=caller.name,
        lender=lender.name,
        role=lender.role,
        reason=request.reason,
        since=transaction.now,
        until=transaction.now + timedelta(minutes=request.minutes),
    )
    transaction.put(LOANS, loan.id, loan)
    transaction.delete(LOANS, loan.id - _LOANS_KEPT)
    told = f"{caller.name} borrowed the paths of {lender.name} for up to {request.minutes:g} minutes: {loan.reason}"
    for recipient in (lender.name, f"@{caller.person}"):
        inboxes.post(transaction, caller.name, recipient, told)
    return loan


def release(transaction: Transaction, caller: Caller, lender: str) -> list[Loan]:
    held = [loan for loan in visible_to(transaction, caller) if loan.lender == lender and not loan.ended]
    if not held:
        raise NotFound(f"No loan from {lender} is in force.")
    released = [loan.replace(ended="released", until=transaction.now) for loan in held]
    for loan in released:
        transaction.put(LOANS, loan.id, loan)
    return released


def lapse(transaction: Transaction, loans: Iterable[Loan], last_seen: Mapping[str, datetime]) -> None:
    """End those of the loans whose time is up, or whose lender has been seen since they began."""
    for loan in (loan for loan in loans if transaction.get(LOANS, loan.id) == loan):
        seen = last_seen.get(loan.lender)
        if seen and loan.since < seen < loan.until:
            transaction.put(LOANS, loan.id, loan.replace(ended="lender_returned", until=seen))
        elif loan.until <= transaction.now:
            transaction.put(LOANS, loan.id, loan.replace(ended="expired"))


def in_force(transaction: Transaction) -> list[Loan]:
    return [loan for loan in transaction.all(LOANS) if not loan.ended]


def visible_to(transaction: Transaction, caller: Caller) -> list[Loan]:
    return [loan for loan in transaction.all(LOANS) if caller.kind != "agent" or loan.borrower == caller.name]
