from teamgraph_broker.context import Broker
from teamgraph_broker.loans import rules
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import loans as api
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(api.LOAN_TAKE)
async def take(broker: Broker, call: Call, request: api.LoanTake) -> api.Loan:
    caller = call.caller
    declared = (await broker.directory.policy(caller.project)).agents
    is_online = await broker.heartbeats.is_online(caller.project, request.lender)
    return await broker.log(caller.project).write(call, rules.take, caller, request, declared, is_online)


@routes.handle(api.LOAN_RELEASE)
async def release(broker: Broker, call: Call, request: api.LoanRelease) -> api.Loans:
    await _expire_loans(broker, call.caller.project)
    return await broker.log(call.caller.project).write(call, rules.release, call.caller, request.lender)


@routes.handle(api.LOAN_LIST)
async def list_loans(broker: Broker, call: Call, request: NoArguments) -> api.Loans:
    """The guard calls this whenever an orchestrator writes outside its own paths."""
    await _expire_loans(broker, call.caller.project)
    return api.Loans(loans=await broker.log(call.caller.project).read(rules.visible_to, call.caller))


async def _expire_loans(broker: Broker, project: str) -> None:
    loans = await broker.log(project).read(rules.active)
    heartbeats = await broker.heartbeats.latest(project, [loan.lender for loan in loans])
    last_seen = {name: heartbeat.at for name, heartbeat in heartbeats.items()}
    await broker.log(project).update(api.LOAN_LIST.name, rules.expire, loans, last_seen)
