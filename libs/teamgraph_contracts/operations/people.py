"""People, their logins, and the tokens issued under those logins."""

from datetime import datetime

from pydantic import Field

from teamgraph_contracts.models import Empty, Model, NoArguments, Request
from teamgraph_contracts.names import AgentName, Name
from teamgraph_contracts.operation import Access, Operation


class PersonLogin(Model):
    id: str
    agent_prefix: str
    created: datetime


class Person(Model):
    name: str
    owner: bool = False
    invited: datetime
    logins: list[PersonLogin] = []

    @property
    def address(self) -> str:
        return f"@{self.name}"

    def has_login(self, login_id: str) -> bool:
        return any(login.id == login_id for login in self.logins)


class People(Model):
    people: list[Person]


class PersonName(Request):
    name: Name


class OwnerBootstrap(PersonName):
    agent_prefix: Name | None = None
    """The prefix for the names of this login's unnamed agents. It defaults to the person's name."""


class PersonInvite(PersonName):
    owner: bool = False


class Invitation(Model):
    invitation: str
    expires: datetime


class LoginCreate(Request):
    verbatim = frozenset({"invitation"})

    invitation: str = Field(max_length=200)


class NewLogin(Model):
    token: str
    person: str
    agent_prefix: str
    owner: bool


class TokenCreate(Request):
    agent: AgentName
    role: Name | None = None


class NewToken(Model):
    token: str
    id: str


class CiTokenCreate(Request):
    name: Name = "ci"


class TokenSummary(Model):
    id: str
    kind: str
    name: str
    person: str
    project: str | None = None
    created: datetime


class Tokens(Model):
    tokens: list[TokenSummary]


class TokenRevoke(Request):
    id: str = Field(min_length=1, max_length=64)


OWNER_BOOTSTRAP = Operation(
    name="owner_bootstrap",
    service="broker",
    description="Make a person an owner and log them in. Holding the bus's credentials is the proof.",
    request=OwnerBootstrap,
    reply=NewLogin,
    access=Access.SERVICE,
    needs_project=False,
)

PERSON_INVITE = Operation(
    name="person_invite",
    service="broker",
    description="An invitation, good for one login within seven days. A member can invite only their own next machine.",
    request=PersonInvite,
    reply=Invitation,
    access=Access.PERSON,
    needs_project=False,
)

PERSON_LIST = Operation(
    name="person_list",
    service="broker",
    description="Everyone in the deployment, with their logins.",
    request=NoArguments,
    reply=People,
    access=Access.PERSON,
    needs_project=False,
)

PERSON_REMOVE = Operation(
    name="person_remove",
    service="broker",
    description="Remove a person. Their logins, and every token minted under those, end at once.",
    request=PersonName,
    reply=Empty,
    access=Access.OWNER,
    needs_project=False,
    writes=True,
)

LOGIN_CREATE = Operation(
    name="login_create",
    service="broker",
    description="Exchange an invitation for a login. The gateway offers it as POST /login, which needs no token.",
    request=LoginCreate,
    reply=NewLogin,
    access=Access.SERVICE,
    needs_project=False,
)

TOKEN_CREATE = Operation(
    name="token_create",
    service="broker",
    description="A token for an agent in this project. The agent joins the roster.",
    request=TokenCreate,
    reply=NewToken,
    access=Access.PERSON,
)

CI_TOKEN_CREATE = Operation(
    name="ci_token_create",
    service="broker",
    description="A token that can check gates and index in every project, and do nothing else.",
    request=CiTokenCreate,
    reply=NewToken,
    access=Access.OWNER,
    needs_project=False,
)

TOKEN_LIST = Operation(
    name="token_list",
    service="broker",
    description="Your logins and tokens. An owner sees everyone's.",
    request=NoArguments,
    reply=Tokens,
    access=Access.PERSON,
    needs_project=False,
)

TOKEN_REVOKE = Operation(
    name="token_revoke",
    service="broker",
    description="End one token. Ending a login ends every token minted under it.",
    request=TokenRevoke,
    reply=Empty,
    access=Access.PERSON,
    needs_project=False,
    writes=True,
)
