"""The operations on reservations."""

from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.reservations import leases
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.reservations import (
    FILE_RESERVE,
    RESERVATION_CHECK,
    RESERVATION_LIST,
    FileReserve,
    ReservationCheck,
    Reservations,
    ReservedPaths,
)
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(FILE_RESERVE)
async def reserve(broker: Broker, call: Call, request: FileReserve) -> Reservations:
    def rule(transaction: Transaction) -> Reservations:
        if request.release:
            return leases.release(transaction, call.caller, request.paths)
        if request.paths:
            return leases.reserve(transaction, call.caller.name, request)
        return Reservations(reservations=leases.in_force(transaction))

    return await broker.log(call.caller.project).write(call, rule)


@routes.handle(RESERVATION_CHECK)
async def check(broker: Broker, call: Call, request: ReservationCheck) -> ReservedPaths:
    return await broker.log(call.caller.project).read(
        lambda transaction: leases.check(transaction, call.caller.name, request.paths)
    )


@routes.handle(RESERVATION_LIST)
async def list_reservations(broker: Broker, call: Call, request: NoArguments) -> Reservations:
    return Reservations(reservations=await broker.log(call.caller.project).read(leases.in_force))
