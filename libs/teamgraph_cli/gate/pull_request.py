"""What GitHub Actions and GitLab CI tell a job about its pull request."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from teamgraph_core.errors import Invalid
from teamgraph_core.text import decode


class PullRequest(NamedTuple):
    """Each is empty outside such a job."""

    base: str
    branch: str
    text: str


def from_environment() -> PullRequest:
    target = _first("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    return PullRequest(
        base=target and f"origin/{target}",
        branch=_first("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH"),
        text=_first("CI_MERGE_REQUEST_DESCRIPTION") or _github_text(),
    )


def _github_text() -> str:
    if not (event := _first("GITHUB_EVENT_PATH")):
        return ""
    try:
        return str((json.loads(decode(Path(event).read_bytes())).get("pull_request") or {}).get("body") or "")
    except (OSError, ValueError, AttributeError) as error:
        raise Invalid(f"GITHUB_EVENT_PATH names {event}, which cannot be read as an event: {error}") from error


def _first(*names: str) -> str:
    return next(filter(None, map(os.environ.get, names)), "")
