from datetime import UTC, datetime, timedelta

from teamgraph_broker.context import Broker
from teamgraph_broker.people.handover import hand_over
from teamgraph_broker.tokens.issuing import issue_token, log_in
from teamgraph_contracts.models import Empty, NoArguments, suggest
from teamgraph_contracts.operation import Access
from teamgraph_contracts.operations import people as api
from teamgraph_core.errors import Conflict, Forbidden, NotFound, Unauthenticated
from teamgraph_runtime.directory import Grant, token_hash
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()

_INVITATION_LIFETIME = timedelta(days=7)


@routes.handle(api.OWNER_BOOTSTRAP)
async def bootstrap(broker: Broker, call: Call, request: api.OwnerBootstrap) -> api.NewLogin:
    await _add_person(broker, request.name, owner=True)
    return await log_in(broker.directory, request.name, request.agent_prefix or request.name)


@routes.handle(api.PERSON_INVITE)
async def invite(broker: Broker, call: Call, request: api.PersonInvite) -> api.Invitation:
    caller, now = call.caller, datetime.now(UTC)
    if caller.access is Access.PERSON and (request.owner or request.name != caller.person):
        raise Forbidden(f"Only an owner invites others. For another machine of yours, invite {caller.person}.")
    await _add_person(broker, request.name, owner=request.owner)
    expires = now + _INVITATION_LIFETIME
    grant = Grant(kind="invitation", person=request.name, created=now, expires=expires)
    return api.Invitation(invitation=(await issue_token(broker.directory, grant)).token, expires=expires)


@routes.handle(api.LOGIN_CREATE)
async def accept(broker: Broker, call: Call, request: api.LoginCreate) -> api.NewLogin:
    grants, key, now = broker.directory.grants, token_hash(request.invitation.strip()), datetime.now(UTC)
    grant, revision = await grants.entry(key)
    is_open = grant is not None and grant.kind == "invitation" and grant.expires is not None and grant.expires > now
    # Expiring it at the revision just read lets only one of several racing logins through.
    if not (grant and is_open and await grants.put(key, grant.replace(expires=now), revision=revision)):
        raise Unauthenticated("This invitation is unknown, used or expired. Ask an owner for a new one.")
    login = await log_in(broker.directory, grant.person, grant.person)
    await grants.delete(key)
    return login


@routes.handle(api.PERSON_LIST)
async def list_people(broker: Broker, call: Call, request: NoArguments) -> api.People:
    return api.People(people=sorted((await broker.directory.people.items()).values(), key=lambda person: person.name))


@routes.handle(api.PERSON_REMOVE)
async def remove(broker: Broker, call: Call, request: api.PersonName) -> Empty:
    people = await broker.directory.people.items()
    if request.name not in people:
        raise NotFound(f"There is no person {request.name!r}.{suggest(request.name, people)}")
    owners = [person.address for name, person in people.items() if person.owner and name != request.name]
    if not owners:
        raise Conflict(f"{request.name} is the only owner. Invite another owner first.")
    await broker.directory.people.delete(request.name)
    await broker.directory.delete_grants(lambda grant: grant.person == request.name)
    successor = call.caller.name if call.caller.name in owners else owners[0]
    for project in await broker.directory.projects.items():
        await broker.log(project).update(call.operation.name, hand_over, people[request.name].address, successor)
    return Empty()


async def _add_person(broker: Broker, name: str, *, owner: bool) -> None:
    new = api.Person(name=name, owner=owner, invited=datetime.now(UTC))
    await broker.directory.people.change(
        name, lambda known: known.replace(owner=known.owner or owner) if known else new
    )
