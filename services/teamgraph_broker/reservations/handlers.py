from teamgraph_broker.context import Broker
from teamgraph_broker.reservations import rules
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import reservations as api
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(api.FILE_RESERVE)
async def reserve(broker: Broker, call: Call, request: api.FileReserve) -> api.Reservations:
    log = broker.log(call.caller.project)
    if request.release:
        return await log.write(call, rules.release, call.caller, request.paths)
    if request.paths:
        return await log.write(call, rules.reserve, call.caller.name, request)
    return api.Reservations(reservations=await log.read(rules.active))


@routes.handle(api.RESERVATION_CHECK)
async def check(broker: Broker, call: Call, request: api.ReservationCheck) -> api.ReservedPaths:
    return await broker.log(call.caller.project).read(rules.check, call.caller.name, request.paths)


@routes.handle(api.RESERVATION_LIST)
async def list_reservations(broker: Broker, call: Call, request: NoArguments) -> api.Reservations:
    return api.Reservations(reservations=await broker.log(call.caller.project).read(rules.active))
