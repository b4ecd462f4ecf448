import asyncio
import contextlib

from nats.aio.client import Client

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.catalog import service_names
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.projects import PROJECT_GET, PROJECT_LIST, Project, Projects
from teamgraph_contracts.operations.status import STATUS, WHOAMI, ServiceStatus, Status
from teamgraph_gateway.context import Gateway
from teamgraph_gateway.openapi import release
from teamgraph_runtime.health import REPORT_TIMEOUT_S, STATUS_SUBJECT
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Gateway]()

# Nobody knows how many replicas there are, so once every service has answered, the rest get this long.
_GRACE_S = 0.15
_REPEAT_S = 0.25


@routes.handle(STATUS)
async def status(gateway: Gateway, call: Call, request: NoArguments) -> Status:
    connection = gateway.runtime.bus.connection
    answers = await _collect_statuses(connection)
    server = connection.connected_server_version
    return Status(
        ready={answer.service for answer in answers if answer.ready} >= set(service_names()),
        version=release(),
        bus_version=f"{server.major}.{server.minor}.{server.patch}",
        services=sorted(answers, key=lambda answer: answer.service),
        missing=sorted(set(service_names()) - {answer.service for answer in answers}),
    )


@routes.handle(WHOAMI)
async def whoami(gateway: Gateway, call: Call, request: NoArguments) -> Caller:
    return call.caller


@routes.handle(PROJECT_GET)
async def get_project(gateway: Gateway, call: Call, request: NoArguments) -> Project:
    return await gateway.runtime.directory.project(call.caller.project)


@routes.handle(PROJECT_LIST)
async def list_projects(gateway: Gateway, call: Call, request: NoArguments) -> Projects:
    projects = await gateway.runtime.directory.projects.items()
    return Projects(projects=sorted(projects.values(), key=lambda project: project.name))


async def _collect_statuses(connection: Client) -> list[ServiceStatus]:
    answers: dict[str, ServiceStatus] = {}
    missing: set[str] = set(service_names())
    inbox = await connection.subscribe(connection.new_inbox())
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(REPORT_TIMEOUT_S + 0.5):
            # A service that is just starting may have missed the request, so it is repeated.
            while missing:
                await connection.publish(STATUS_SUBJECT, reply=inbox.subject)
                with contextlib.suppress(TimeoutError):
                    while True:
                        message = await inbox.next_msg(timeout=_REPEAT_S if missing else _GRACE_S)
                        answer = ServiceStatus.model_validate_json(message.data)
                        answers[answer.instance] = answer
                        missing.discard(answer.service)
    await inbox.unsubscribe()
    return list(answers.values())
