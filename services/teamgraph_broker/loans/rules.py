"""Who may borrow whose paths, and when a loan ends."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence.roster import find_member
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.loans import Loan, Loans, LoanTake
from teamgraph_core.errors import Conflict, Forbidden, Invalid, NotFound

LOANS = Table("loans", Loan)
_MAX_LOANS = 1000


def take(tx: Transaction, caller: Caller, request: LoanTake, declared: Collection[str], lender_online: bool) -> Loan:
    if caller.kind != "agent" or caller.name == request.lender:
        raise Invalid("Only an orchestrator borrows, and from another agent. A person may change any file as it is.")
    lender = find_member(tx, request.lender)
    # Any session that a person once opened is on the roster, offline, and may write everything.
    if lender.name not in declared:
        raise Forbidden(f"Only an agent that teamgraph.toml declares lends its paths: {', '.join(declared)}.")
    if lender_online:
        raise Conflict(f"{lender.name} is online, so its paths are not lent. Ask it with message_send.")
    loan = Loan(
        id=tx.next_id(LOANS.name),
        borrower=caller.name,
        lender=lender.name,
        role=lender.role,
        reason=request.reason,
        since=tx.now,
        until=tx.now + timedelta(minutes=request.minutes),
    )
    tx.put(LOANS, loan.id, loan)
    tx.delete(LOANS, loan.id - _MAX_LOANS)
    news = f"{caller.name} borrowed the paths of {lender.name} for up to {request.minutes:g} minutes: {loan.reason}"
    for recipient in (lender.name, f"@{caller.person}"):
        inboxes.post(tx, caller.name, recipient, news)
    return loan


def release(tx: Transaction, caller: Caller, lender: str) -> Loans:
    held = [loan for loan in visible_to(tx, caller) if loan.lender == lender and not loan.ended]
    if not held:
        raise NotFound(f"No loan from {lender} is in force.")
    released = [loan.replace(ended="released", until=tx.now) for loan in held]
    for loan in released:
        tx.put(LOANS, loan.id, loan)
    return Loans(loans=released)


def expire(tx: Transaction, loans: Iterable[Loan], last_seen: Mapping[str, datetime]) -> None:
    """End each of these loans whose time is up, or whose lender has been seen since it began."""
    for loan in loans:
        if tx.get(LOANS, loan.id) != loan:
            continue
        seen = last_seen.get(loan.lender)
        if seen and loan.since < seen < loan.until:
            tx.put(LOANS, loan.id, loan.replace(ended="lender_returned", until=seen))
        elif loan.until <= tx.now:
            tx.put(LOANS, loan.id, loan.replace(ended="expired"))


def active(tx: Transaction) -> list[Loan]:
    return [loan for loan in tx.all(LOANS) if not loan.ended]


def visible_to(tx: Transaction, caller: Caller) -> list[Loan]:
    return [loan for loan in tx.all(LOANS) if caller.kind != "agent" or loan.borrower == caller.name]
