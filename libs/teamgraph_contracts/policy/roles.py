"""Roles, and the agents that play them."""

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, model_validator

from teamgraph_contracts.models import Request
from teamgraph_contracts.names import Name, RepoPath
from teamgraph_contracts.operation import Toolset
from teamgraph_core.permissions.roles import CHANGES


def _validate_glob(value: str) -> str:
    plain = value.removeprefix("!")
    names = set(plain.split("/")) - {"", "."}
    if "\\" in plain:
        raise ValueError(f"{value[:80]!r} is not a glob inside the repository: use forward slashes, not backslashes")
    if not names or ".." in names or plain.startswith("~") or not plain.isprintable():
        raise ValueError(f"{value[:80]!r} is not a glob inside the repository, such as 'src', '*.md' or '**' for all")
    return value


Glob = Annotated[str, Field(max_length=1024), AfterValidator(_validate_glob)]


class PathGrants(Request):
    """Globs, relative to the repository. The last match decides, and one that starts with `!` takes paths away.

    The defaults hold for an empty table. Once it has any key, a left-out `create`, `modify` or `delete` grants nothing.
    """

    read: list[Glob] = ["**"]
    create: list[Glob] = ["**"]
    modify: list[Glob] = ["**"]
    delete: list[Glob] = ["**"]

    @model_validator(mode="before")
    @classmethod
    def _grant_only_what_is_listed(cls, given: Any) -> Any:
        # A role that lists what it may modify must not be free to delete everything because it left that out.
        if not isinstance(given, dict) or not given:
            return given
        return {verb: [] for verb in CHANGES} | given


class LaneGrants(Request):
    """An agent always has its private lane. Left unset, the rest follows from the project's `isolated`."""

    read: list[str] | None = None
    write: list[str] | None = None
    default: str | None = None
    """Where a save goes when the call names no lane."""


class Role(Request):
    description: str = ""
    instructions: str = Field("", max_length=4000)
    """Given to the agent whenever its session starts."""
    orchestrator: bool = False
    """It runs git, and may borrow the paths of an agent that is offline."""
    toolsets: list[Toolset] = list(get_args(Toolset))
    paths: PathGrants = PathGrants()
    handoff: RepoPath | None = None
    """The folder for its proposals and reports, which it may write whatever `paths` says."""
    scratch: list[RepoPath] = []
    """Folders for build output, which it may write too. In the sandbox, each agent has them to itself."""
    lanes: LaneGrants = LaneGrants()


class Agent(Request):
    role: Name | None = None
    """Unset, it is the role of the agent's own name if there is one, and otherwise `member`."""
    client: Literal["claude", "codex", "gemini", "cursor"] | None = None
    client_arguments: list[str] = []
    """Added to the client's command line by `teamgraph team`."""
    skills: list[str] = []
