"""What GitHub Actions and GitLab CI tell a job about its pull request."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from teamgraph_core.errors import Invalid


class PullRequest(NamedTuple):
    """Each field is empty outside such a job."""

    base: str
    branch: str
    text: str


def from_environment() -> PullRequest:
    target = _variable("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    return PullRequest(
        base=f"origin/{target}" if target else "",
        branch=_variable("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH"),
        text=_variable("CI_MERGE_REQUEST_DESCRIPTION") or _github_text(),
    )


def _github_text() -> str:
    if not (event := _variable("GITHUB_EVENT_PATH")):
        return ""
    try:
        return str((json.loads(Path(event).read_bytes()).get("pull_request") or {}).get("body") or "")
    except (OSError, ValueError, AttributeError) as error:
        raise Invalid(f"GITHUB_EVENT_PATH names {event}, which cannot be read as an event: {error}") from error


def _variable(*names: str) -> str:
    """Return the value of the first of these environment variables that is set."""
    return next(filter(None, map(os.environ.get, names)), "")
