"""Questions to the code graph."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.operation import Operation

Question = Literal["overview", "definition", "callers", "callees", "dependents", "impact", "history"]


class CodeExplore(Request):
    target: Annotated[str, Field(max_length=1500)] = ""
    question: Question = "overview"
    limit: Annotated[int, Field(ge=1, le=200)] = 20

    @model_validator(mode="after")
    def _has_subject(self) -> Self:
        if self.question != "overview" and not self.target.strip():
            raise ValueError(f"target: name the file or symbol whose {self.question} you want")
        return self


class CodeLocation(Model):
    """A symbol or, without a name, a file."""

    path: str
    name: str | None = None
    line: int | None = None
    """The line of the call for a caller, and otherwise of the definition."""
    guess: bool | None = None
    """Matched by name alone, because the code does not state the receiver's type."""
    distance: int | None = None
    """In `impact`, how many calls or imports lie between it and the target."""


class DefinitionSite(CodeLocation):
    kind: str
    end_line: int | None = None
    signature: str | None = None
    code: str | None = None


class Citing(Model):
    id: str
    kind: str
    text: str
    author: str | None = None
    stale: str | None = None
    """What became of the code that it cites, if that has changed or gone."""


class PastCommit(Model):
    id: str
    """With this, `memory_get` returns the whole message."""
    hash: str
    date: str
    author: str
    title: str
    pull_request: int | None = None
    reverts: str | None = None
    reverted_by: str | None = None


class Contributor(Model):
    name: str
    commits: int
    latest: str
    """The date of their latest commit to the target."""


class CoChange(Model):
    """What changed in `together` of a file's last `of` commits."""

    path: str
    new_file: bool | None = None
    """The path is a folder, and those commits each added a file to it."""
    together: int
    of: int


class Explored(Model):
    definitions: list[DefinitionSite] | None = None
    members: list[CodeLocation] | None = None
    callers: list[CodeLocation] | None = None
    callees: list[CodeLocation] | None = None
    unresolved_calls: int | None = None
    """The target's calls that lead to a library, or to something that the code does not state."""
    bases: list[CodeLocation] | None = None
    subclasses: list[CodeLocation] | None = None
    dependencies: list[str] | None = None
    dependents: list[str] | None = None
    impact: list[CodeLocation] | None = None
    tests: list[str] | None = None
    """The test files among all that a change would touch."""
    docs: list[CodeLocation] | None = None
    mentions: list[CodeLocation] | None = None
    """The code that a document, concept or decision record names."""
    cited_by: list[Citing] | None = None
    edited_with: dict[str, int] | None = None
    """By path, the number of sessions that edited both."""
    history: list[PastCommit] | None = None
    """Newest first. `limit` leaves out upkeep first and then older commits, but never the oldest."""
    authors: list[Contributor] | None = None
    """Who knows the target best, by their commits and how recent those are."""
    changes_with: list[CoChange] | None = None
    most_used: dict[str, int] | None = None
    """By path, the number of reads and edits."""
    most_imported: dict[str, int] | None = None
    omitted: dict[str, int] | None = None
    """By list, how many entries `limit` left out."""
    notices: list[str] | None = None


CODE_EXPLORE = Operation(
    name="code_explore",
    service="memory",
    description=(
        "Ask the code graph about a path or symbol (Cart.total, cart.py#tax). "
        "impact: what a change would touch. history: commits, authors. No target: most-used files."
    ),
    request=CodeExplore,
    reply=Explored,
    toolset="code",
)
