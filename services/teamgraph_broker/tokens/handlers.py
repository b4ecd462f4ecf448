from datetime import UTC, datetime

from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.presence.roster import ROSTER, Member
from teamgraph_broker.tokens.issuing import ID_LENGTH, issue_token
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Empty, NoArguments, suggest
from teamgraph_contracts.operations import people as api
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Forbidden, Invalid, NotFound
from teamgraph_runtime.directory import Grant
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(api.TOKEN_CREATE)
async def create_token(broker: Broker, call: Call, request: api.TokenCreate) -> api.NewToken:
    caller, now = call.caller, datetime.now(UTC)
    policy = await broker.directory.policy(caller.project)
    role = _require_role(policy, request)
    people = await broker.directory.people.items()

    def add_to_roster(tx: Transaction) -> None:
        known = tx.get(ROSTER, request.agent) or Member(name=request.agent, role=role)
        is_declared = request.agent in policy.agents
        # Otherwise any member could read a colleague's mail and private lane by borrowing the agent's name.
        if not is_declared and known.person in people and known.person != caller.person:
            raise Forbidden(
                f"{request.agent} is {known.person}'s agent. Choose another name, or declare it in the policy."
            )
        person = None if is_declared else caller.person
        tx.put(ROSTER, request.agent, known.replace(role=role, requested_role=request.role, person=person))

    await broker.log(caller.project).update(api.TOKEN_CREATE.name, add_to_roster)
    grant = Grant(kind="agent", person=caller.person, login=caller.login, name=request.agent, created=now)
    return await issue_token(
        broker.directory, grant.replace(project=caller.project, role=request.role, checkout=caller.checkout)
    )


@routes.handle(api.CI_TOKEN_CREATE)
async def create_ci_token(broker: Broker, call: Call, request: api.CiTokenCreate) -> api.NewToken:
    caller = call.caller
    grant = Grant(kind="ci", person=caller.person, login=caller.login, name=request.name, created=datetime.now(UTC))
    return await issue_token(broker.directory, grant)


@routes.handle(api.TOKEN_LIST)
async def list_tokens(broker: Broker, call: Call, request: NoArguments) -> api.Tokens:
    tokens = [
        api.TokenSummary(
            id=key[:ID_LENGTH],
            kind=grant.kind,
            name=grant.name or grant.person,
            person=grant.person,
            project=grant.project or None,
            created=grant.created,
        )
        for key, grant in (await _visible_grants(broker, call.caller)).items()
    ]
    return api.Tokens(tokens=tokens)


@routes.handle(api.TOKEN_REVOKE)
async def revoke(broker: Broker, call: Call, request: api.TokenRevoke) -> Empty:
    grants = await _visible_grants(broker, call.caller)
    key = next((key for key in grants if key[:ID_LENGTH] == request.id), None)
    if key is None:
        raise NotFound(f"You have no token with the id {request.id!r}. `teamgraph tokens list` shows the ids.")
    if grants[key].kind == "login":
        await _end_login(broker, grants[key])
    await broker.directory.grants.delete(key)
    return Empty()


def _require_role(policy: Policy, request: api.TokenCreate) -> str:
    role, roles = policy.role_of(request.agent, request.role), policy.all_roles
    if request.role and request.role not in roles:
        raise Invalid(
            f"There is no role {request.role!r}.{suggest(request.role, roles)} Roles in force: {', '.join(roles)}. "
            "Declare others in teamgraph.toml, then run `teamgraph apply`."
        )
    if request.role and request.role != role:
        raise Invalid(f"The policy gives {request.agent} the role {role}. Change it in teamgraph.toml, not here.")
    return role


async def _visible_grants(broker: Broker, caller: Caller) -> dict[str, Grant]:
    grants = await broker.directory.grants.items()
    return {key: grant for key, grant in grants.items() if caller.owner or grant.person == caller.person}


async def _end_login(broker: Broker, login: Grant) -> None:
    def without_login(person: api.Person | None) -> api.Person:
        if person is None:
            raise NotFound(f"{login.person} was removed, so this login has ended already.")
        return person.replace(logins=[other for other in person.logins if other.id != login.login])

    await broker.directory.people.change(login.person, without_login)
    await broker.directory.delete_grants(lambda grant: grant.login == login.login)
