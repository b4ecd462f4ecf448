"""Projects, and the policy in force in each."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field

from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.names import Name, Title
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.globs import check_globs


class ProjectSummary(Model):
    id: str
    name: str
    git_url: str | None = None
    """The remote's URL, without credentials."""
    path: str | None = None
    """A checkout on the machine that runs the services."""


class Project(ProjectSummary):
    roots: list[str] = []
    """The root commits of its git history, which tell a clone from a repository with a copied id."""
    policy: Policy = Policy()
    applied: datetime | None = None
    applied_by: str | None = None
    declared_rules: list[str] | None = None
    """The names of the `[rules]` that memory was last given. They outlast the policy's if memory was down."""

    @property
    def products(self) -> list[str]:
        """Return the products that the policy names, or else the project's own name."""
        return self.policy.project.products or [self.name]


class AppliedPolicy(Project):
    notices: list[str] | None = None
    """What became of the rules under `[rules]`."""


class Projects(Model):
    projects: list[ProjectSummary]


class ProjectRegister(Request):
    id: Name
    name: Title
    git_url: str | None = Field(None, max_length=1000)
    path: str | None = Field(None, max_length=4096)
    """Ignored unless an owner sends it, since the services read the files there."""
    roots: list[Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")]] = Field([], max_length=50)
    """The commits without a parent. They are added to those that are known."""
    move: bool = False
    """Whether to replace the path and git URL of a known project. Only an owner can."""


class PolicyApply(Request):
    # A rule against keys proves itself on an example with one. The broker redacts the policy after that.
    verbatim = frozenset({"policy"})

    policy: Annotated[Policy, AfterValidator(check_globs)]


class RulesSync(PolicyApply):
    person: str
    """The address of the person who applies the policy."""


class RulesSynced(Model):
    notices: list[str]


PROJECT_REGISTER = Operation(
    name="project_register",
    service="broker",
    description="Make a repository known. For a known one, it fills in what was missing and follows a move.",
    request=ProjectRegister,
    reply=Project,
    access=Access.PERSON,
    needs_project=False,
    writes=True,
)

POLICY_APPLY = Operation(
    name="policy_apply",
    service="broker",
    description="Put the content of teamgraph.toml into force.",
    request=PolicyApply,
    reply=AppliedPolicy,
    access=Access.PERSON,
    writes=True,
    timeout_s=60,
)

RULES_SYNC = Operation(
    name="rules_sync",
    service="memory",
    description="Prove a policy's rules and put them in force, in place of those that the project declared before.",
    request=RulesSync,
    reply=RulesSynced,
    access=Access.SERVICE,
    writes=True,
    timeout_s=45,
)

PROJECT_GET = Operation(
    name="project_get",
    service="gateway",
    description="This project, and the policy in force with every default filled in.",
    request=NoArguments,
    reply=Project,
    access=Access.CI,
)

PROJECT_LIST = Operation(
    name="project_list",
    service="gateway",
    description="Every project of the deployment.",
    request=NoArguments,
    reply=Projects,
    access=Access.PERSON,
    needs_project=False,
)
