"""The globs of a policy."""

from collections.abc import Iterator

from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Invalid
from teamgraph_core.paths import require_usable_globs


def globs_by_key(policy: Policy) -> Iterator[tuple[str, list[str]]]:
    """Yield each list of globs with its key in `teamgraph.toml`."""
    yield "project.exclude", policy.project.exclude
    for name, role in policy.roles.items():
        for verb, globs in role.paths:
            yield f"roles.{name}.paths.{verb}", globs
    for name, expert in policy.experts.items():
        yield f"experts.{name}.paths", expert.paths
    for name, steps in policy.workflow.steps.items():
        for step in steps:
            yield f"workflow.steps.{name}.{step.name}.binds", step.binds
    for name, rule in policy.rules.items():
        yield f"rules.{name}.paths", rule.paths
        for index, check in enumerate(rule.checks):
            for key, globs in (("paths", check.paths), ("needs", check.needs), ("unless", check.unless)):
                yield f"rules.{name}.checks.{index}.{key}", globs


def check_globs(policy: Policy) -> Policy:
    """Raise ValueError for a glob that cannot work.

    This is no validator of `Policy` itself, because a stored policy that holds such a glob must still load.
    """
    for key, globs in globs_by_key(policy):
        try:
            require_usable_globs(key, globs)
        except Invalid as error:
            raise ValueError(error.message) from None
    return policy
