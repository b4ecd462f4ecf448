"""Taking, ending and listing loans. The guard asks for the list whenever an orchestrator leaves its own paths."""

from datetime import timedelta

from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.mail.inboxes import post
from teamgraph_broker.presence.roster import member
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.loans import LOAN_LIST, LOAN_RELEASE, LOAN_TAKE, Loan, LoanRelease, Loans, LoanTake
from teamgraph_core.errors import Conflict, Forbidden, Invalid, NotFound
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()

LOANS = Table("loans", Loan)
_LOANS_KEPT = 1000


@routes.handle(LOAN_TAKE)
async def take(broker: Broker, call: Call, request: LoanTake) -> Loan:
    caller = call.caller
    if caller.kind != "agent" or caller.name == request.lender:
        raise Invalid("Only an orchestrator borrows, and from another agent. A person may change any file as it is.")
    declared = (await broker.directory.policy(caller.project)).agents
    is_online = bool(await broker.sightings.online(caller.project, [request.lender]))

    def rule(transaction: Transaction) -> Loan:
        lender = member(transaction, request.lender)
        # Any session that a person once opened is on the roster, offline, and may write everything.
        if lender.name not in declared:
            raise Forbidden(f"Only an agent that teamgraph.toml declares lends its paths: {', '.join(declared)}.")
        if is_online:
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
            post(transaction, caller.name, recipient, told)
        return loan

    return await broker.log(caller.project).write(call, rule)


@routes.handle(LOAN_RELEASE)
async def release(broker: Broker, call: Call, request: LoanRelease) -> Loans:
    await _end_those_over(broker, call.caller.project)

    def rule(transaction: Transaction) -> Loans:
        held = [loan for loan in _of(transaction, call.caller) if loan.lender == request.lender and not loan.ended]
        if not held:
            raise NotFound(f"No loan from {request.lender} is in force.")
        released = [loan.replace(ended="released", until=transaction.now) for loan in held]
        for loan in released:
            transaction.put(LOANS, loan.id, loan)
        return Loans(loans=released)

    return await broker.log(call.caller.project).write(call, rule)


@routes.handle(LOAN_LIST)
async def list_loans(broker: Broker, call: Call, request: NoArguments) -> Loans:
    await _end_those_over(broker, call.caller.project)
    return await broker.log(call.caller.project).read(lambda transaction: Loans(loans=_of(transaction, call.caller)))


def _of(transaction: Transaction, caller: Caller) -> list[Loan]:
    return [loan for loan in transaction.all(LOANS) if caller.kind != "agent" or loan.borrower == caller.name]


async def _end_those_over(broker: Broker, project: str) -> None:
    log = broker.log(project)
    in_force = await log.read(lambda transaction: [loan for loan in transaction.all(LOANS) if not loan.ended])
    sightings = await broker.sightings.of(project, [loan.lender for loan in in_force])

    def rule(transaction: Transaction) -> None:
        for loan in (loan for loan in in_force if transaction.get(LOANS, loan.id) == loan):
            seen = sightings[loan.lender]
            if seen and loan.since < seen.at < loan.until:
                transaction.put(LOANS, loan.id, loan.replace(ended="lender_returned", until=seen.at))
            elif loan.until <= transaction.now:
                transaction.put(LOANS, loan.id, loan.replace(ended="expired"))

    await log.update(LOAN_LIST.name, rule)
