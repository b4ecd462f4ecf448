"""What GitHub Actions and GitLab CI tell a job about its pull request."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from teamgraph_core.errors import Invalid


class PullRequest(NamedTuple):
    """Each field is empty outside such a job."""

    target: str = ""
    """The name of the branch that it is for."""
    branch: str = ""
    text: str = ""
    head: str = ""
    """Its last commit. The job may run on a trial merge of that into the target."""
    start: str = ""
    """The commit of the target at which its changes begin, if the host says so."""
    seen_target: str = ""
    """A commit that the target had at some time."""


def from_environment() -> PullRequest:
    """Return the job's pull request. Raises Invalid."""
    event = _github_event()
    github_target = _variable("GITHUB_BASE_REF") or _at(event, "merge_group", "base_ref").removeprefix("refs/heads/")
    # The first of these is set only for a merged result, which also holds the target's commits up to there.
    gitlab_start = _variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA")
    return PullRequest(
        target=github_target or _variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") or _target_of_branch_pipeline(),
        branch=_variable("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH"),
        text=_variable("CI_MERGE_REQUEST_DESCRIPTION") or _at(event, "pull_request", "body"),
        head=_variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or _at(event, "pull_request", "head", "sha"),
        start=gitlab_start or _at(event, "merge_group", "base_sha"),
        seen_target=_at(event, "pull_request", "base", "sha"),
    )


def _target_of_branch_pipeline() -> str:
    """Return the default branch if GitLab runs the job for a push to another, since it then names no request."""
    default = _variable("CI_DEFAULT_BRANCH")
    return default if _variable("CI_COMMIT_BRANCH") not in ("", default) else ""


def _github_event() -> Any:
    if not (file := _variable("GITHUB_EVENT_PATH")):
        return {}
    try:
        event = json.loads(Path(file).read_bytes())
    except (OSError, ValueError) as error:
        raise Invalid(f"GITHUB_EVENT_PATH names {file}, which cannot be read as an event: {error}") from error
    if not isinstance(event, dict):
        raise Invalid(f"GITHUB_EVENT_PATH names {file}, which cannot be read as an event: it holds no JSON object")
    return event


def _at(value: Any, *keys: str) -> str:
    """Return the text that these keys lead to in nested objects, or an empty string."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return str(value or "")


def _variable(*names: str) -> str:
    """Return the value of the first of these environment variables that is set."""
    return next(filter(None, map(os.environ.get, names)), "")
