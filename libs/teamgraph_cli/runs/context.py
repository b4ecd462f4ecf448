"""What every job works with: the person's connection, the checkout, and the policy in force."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from teamgraph_cli.background_jobs import job_checkout
from teamgraph_cli.connection import Connection
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.projects import PROJECT_GET
from teamgraph_contracts.operations.workflow import RUN_LIST, WORKFLOW, Run, RunList, WorkflowCall
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Forbidden, Unauthenticated
from teamgraph_core.workspace.checkout import Checkout

Progress = Callable[[str], None]

_NEEDS_PERSON = (
    "Teamgraph runs a run's commands under a person's login, and this machine has none. A person must log in where "
    "the checkout is (`teamgraph login URL`) and run `teamgraph run advance ID` there."
)


def silent(line: str) -> None:
    """Show no progress."""


@dataclass(frozen=True)
class JobContext:
    connection: Connection
    policy: Policy
    """The one that a person applied. An agent can edit the `teamgraph.toml` of a worktree."""
    sandbox: bool = True
    progress: Progress = silent

    @classmethod
    def open(cls, checkout: Checkout, *, sandbox: bool = True, progress: Progress = silent) -> Self:
        """Connect as the person. Raises Forbidden, saying who must do the job, if there is only an agent's token."""
        try:
            connection = Connection(job_checkout(checkout), as_person=True)
            # TEAMGRAPH_TOKEN may be an agent's, and that must show before any work is done.
            connection.call(RUN_LIST, RunList(limit=1))
        except (Unauthenticated, Forbidden) as error:
            raise Forbidden(f"{_NEEDS_PERSON} ({error.message})") from error
        return cls(connection, connection.call(PROJECT_GET, NoArguments()).policy, sandbox, progress)

    @property
    def checkout(self) -> Checkout:
        return self.connection.checkout

    def show(self, run_id: int) -> Run:
        return self.connection.call(WORKFLOW, WorkflowCall(id=run_id)).runs[0]
