"""The operations on loans. The guard asks for the list whenever an orchestrator leaves its own paths."""

from teamgraph_broker.context import Broker
from teamgraph_broker.loans import lending
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.loans import LOAN_LIST, LOAN_RELEASE, LOAN_TAKE, Loan, LoanRelease, Loans, LoanTake
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(LOAN_TAKE)
async def take(broker: Broker, call: Call, request: LoanTake) -> Loan:
    caller = call.caller
    declared = (await broker.directory.policy(caller.project)).agents
    online = await broker.sightings.online(caller.project, [request.lender])
    return await broker.log(caller.project).write(
        call, lambda transaction: lending.take(transaction, caller, request, declared, online)
    )


@routes.handle(LOAN_RELEASE)
async def release(broker: Broker, call: Call, request: LoanRelease) -> Loans:
    await _end_those_over(broker, call.caller.project)
    return await broker.log(call.caller.project).write(
        call, lambda transaction: Loans(loans=lending.release(transaction, call.caller, request.lender))
    )


@routes.handle(LOAN_LIST)
async def list_loans(broker: Broker, call: Call, request: NoArguments) -> Loans:
    await _end_those_over(broker, call.caller.project)
    return await broker.log(call.caller.project).read(
        lambda transaction: Loans(loans=lending.visible_to(transaction, call.caller))
    )


async def _end_those_over(broker: Broker, project: str) -> None:
    log = broker.log(project)
    loans = await log.read(lending.in_force)
    sightings = await broker.sightings.of(project, [loan.lender for loan in loans])
    last_seen = {name: seen.at for name, seen in sightings.items() if seen}
    await log.update(LOAN_LIST.name, lambda transaction: lending.lapse(transaction, loans, last_seen))
