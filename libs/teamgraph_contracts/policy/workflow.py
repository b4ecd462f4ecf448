"""Workflows, as `teamgraph.toml` declares them, and the two that come with Teamgraph."""

from collections.abc import Collection
from typing import Self

from pydantic import Field, model_validator

from teamgraph_contracts.models import Request, suggest
from teamgraph_contracts.names import Name

PERSON = "person"
"""Among a step's roles, this stands for a person instead of an agent."""


class Step(Request):
    name: Name
    roles: list[Name] = Field(min_length=1, max_length=10)
    """Each of them completes the step, in any order."""
    ask: str = Field("", max_length=2000)
    """What the step's request says."""
    writes_file: bool = False
    """It is completed with a `file`, for later steps to read."""
    reads: list[Name] = []
    """Earlier steps whose files the request names. An approval holds only while those files stay the same."""
    on_reject: Name | None = None
    """Where a rejection leads. A step that has this is a verdict: it is approved or rejected."""
    rounds: int = Field(3, ge=1, le=20)
    """This many rejections, outdated approvals or failed commands hand the run to a person."""
    binds: list[str] = []
    """Globs. If one of these files changes after the step, the step has to be done again."""
    commits: bool = False
    """The commit is made during this step, which is the last."""
    runs: list[Name] = Field([], max_length=20)
    """Entries of `[commands]`. The step is completed or approved only once Teamgraph has run them and they passed."""


_DOCS = ["docs", "Docs", "doc", "documentation", "*.md", "*.rst", "*.adoc"]
CODE = ["**", *(f"!{glob}" for glob in _DOCS)]
COMMIT_ASK = "Commit the approved change. Then complete this step with a summary, which becomes the journal entry."

BUILT_IN: dict[str, list[dict[str, object]]] = {
    "standard": [
        {
            "name": "proposal",
            "roles": ["neo"],
            "writes_file": True,
            "ask": "Write a proposal: what to change, and why.",
        },
        {
            "name": "validation",
            "roles": ["doc", "dev"],
            "reads": ["proposal"],
            "on_reject": "feedback",
            "ask": "Check the proposal against the code, the docs and the team's decisions.",
        },
        {
            "name": "feedback",
            "roles": ["neo"],
            "reads": ["proposal", "validation"],
            "ask": "Work the feedback into the proposal. If it was rejected, or you change it, it is validated again.",
        },
        {
            "name": "spec",
            "roles": ["neo"],
            "reads": ["proposal"],
            "writes_file": True,
            "ask": "Write the task spec: how the change is to be made and tested.",
        },
        {
            "name": "feasibility",
            "roles": ["dev"],
            "reads": ["spec"],
            "on_reject": "spec",
            "ask": "Check that the spec can be built as written.",
        },
        {"name": "implementation", "roles": ["dev"], "reads": ["spec"], "ask": "Implement the spec."},
        {
            "name": "review",
            "roles": ["rev"],
            "reads": ["spec", "implementation"],
            "on_reject": "implementation",
            "binds": CODE,
            "ask": "Review the change against the spec.",
        },
        {
            "name": "tests",
            "roles": ["val"],
            "reads": ["spec"],
            "on_reject": "spec",
            "binds": CODE,
            "ask": "Run the tests. Approved is GO; rejected is NO GO.",
        },
        {"name": "docs", "roles": ["doc"], "reads": ["spec"], "binds": _DOCS, "ask": "Bring the docs up to date."},
        {"name": "commit", "roles": ["neo"], "commits": True, "ask": COMMIT_ASK},
    ],
    "small": [
        {"name": "implementation", "roles": ["dev"], "ask": "Make the change."},
        {
            "name": "review",
            "roles": ["rev"],
            "reads": ["implementation"],
            "on_reject": "implementation",
            "binds": ["**"],
            "ask": "Review the change.",
        },
        {"name": "commit", "roles": ["neo"], "commits": True, "ask": COMMIT_ASK},
    ],
}
_BUILT_IN_COMMANDS = ("test", "lint")
# Evidence is kept for its content, so the later of these steps run nothing unless a file has changed.
_VERIFIED_STEPS = ("implementation", "review", "tests", "docs")


class WorkflowSection(Request):
    default: Name = "standard"
    allowed: list[Name] | None = None
    """The workflows that an agent may start. Unset, all of them. A person may start any."""
    required_for_commit: bool = False
    """Refuse a commit unless a run has reached its commit step with exactly that content."""
    worktrees: bool = False
    """Give each run a branch and a worktree of its own."""
    worktree_folder: str | None = Field(None, max_length=1024)
    """Where worktrees are made, relative to the checkout. Unset, it is `../NAME.worktrees`."""
    steps: dict[Name, list[Step]] = {}
    """Workflows of your own, by name. One named `standard` or `small` replaces ours."""

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for name in (self.default, *(self.allowed or [])):
            if name not in self.names:
                raise ValueError(f"no workflow {name!r}.{suggest(name, self.names)} Workflows: {', '.join(self.names)}")
        for name, steps in self.steps.items():
            if problem := _find_problem(steps):
                raise ValueError(f"steps.{name}: {problem}")
        return self

    @property
    def names(self) -> list[str]:
        return list(BUILT_IN | self.steps)

    def steps_of(self, name: str, commands: Collection[str] = ()) -> list[Step]:
        """Return a workflow's steps. Those of a built-in one run `test` and `lint`, where `commands` has them."""
        if name in self.steps:
            return self.steps[name]
        runs = [command for command in _BUILT_IN_COMMANDS if command in commands]
        steps = map(Step.model_validate, BUILT_IN[name])
        return [step.replace(runs=runs) if step.name in _VERIFIED_STEPS else step for step in steps]


def _find_problem(steps: list[Step]) -> str | None:
    names = [step.name for step in steps]
    if not 1 <= len(steps) <= 30 or len(set(names)) < len(names):
        return "a workflow has 1 to 30 steps, each with a name of its own"
    for position, step in enumerate(steps):
        earlier, targets = names[:position], names[: position + 2]
        if len(set(step.roles)) < len(step.roles):
            return f"{step.name} names a role twice"
        for read in step.reads:
            if read not in earlier:
                return f"{step.name} reads {read!r}, which is no earlier step.{suggest(read, earlier)}"
        if step.on_reject and (step.on_reject not in targets or step.on_reject == step.name):
            return f"on_reject of {step.name} must name an earlier step or the next.{suggest(step.on_reject, names)}"
        if step.commits and (step is not steps[-1] or step.on_reject or len(step.roles) > 1):
            return f"{step.name} commits, so it must be the last step, with one role and no on_reject"
        if position > 0 and step.commits and steps[position - 1].on_reject == step.name:
            return f"a rejection cannot lead to {step.name}, which commits"
    return None
