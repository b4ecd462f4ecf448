"""Takes the rules from the deployment, which also decides and records."""

import contextlib
import difflib
import json
from collections.abc import Sequence
from functools import cached_property
from typing import Self

from teamgraph_checks.change import Change, FileChange, changed_paths
from teamgraph_checks.scope import Scope
from teamgraph_cli.connection import Connection
from teamgraph_cli.gate.work import Evaluation, Work
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.enforcement import (
    KNOWLEDGE_ENFORCED,
    KNOWLEDGE_GATE,
    MAX_DIFF_CHARS,
    Breach,
    EnforcedRule,
    EnforcedRules,
    Gate,
    Gated,
)
from teamgraph_core.client import membership
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout, parse_toml
from teamgraph_runtime.decoding import decode

_LOOKUP_TIMEOUT_S = 30


class OnlineJudge:
    def __init__(self, connection: Connection, work: Work) -> None:
        self._work = work
        self._connection = connection
        self.notices: list[str] = []
        self.problem = ""

    @classmethod
    def for_project_of_base(cls, checkout: Checkout, work: Work) -> Self:
        judge = cls(Connection(checkout), work)
        judge._keep_to_project_of_base()
        return judge

    @cached_property
    def enforced(self) -> EnforcedRules:
        return self._connection.call(KNOWLEDGE_ENFORCED, NoArguments())

    def decide(self, evaluation: Evaluation, breaches: Sequence[Breach], text: str, branch: str) -> Gated:
        is_draft = self._work.stage == "draft"
        diff, unread = ("", []) if is_draft else _diff_for_model(self.enforced.rules, evaluation.change)
        request = Gate(
            files=changed_paths(evaluation.change),
            breaches=list(breaches),
            diff=diff,
            unread=unread,
            draft=is_draft,
        )
        commits = [commit.id for commit in self._work.commits if commit.id]
        return self._connection.call(KNOWLEDGE_GATE, request.replace(text=text, branch=branch, commits=commits))

    def _keep_to_project_of_base(self) -> None:
        """A change that alters or removes the project's id must not get another project's rules by it."""
        client, checkout = self._connection.client, self._connection.checkout
        stated = _stated_id(self._work)
        if stated in ("", client.project):
            return
        probe = client.unchecked()
        probe.project = stated
        # A repository that was made from a template rightly replaces the template's id.
        with contextlib.suppress(membership.CopiedId):
            if membership.verify(probe, checkout, _LOOKUP_TIMEOUT_S):
                client.project = stated
                client.skip_project_check()
                self.notices.append(
                    f"{POLICY_FILE} names another project than on {self._work.base_name}, whose rules hold."
                )


def _stated_id(work: Work) -> str:
    content = work.repository.blob(f"{work.base_tip}:{POLICY_FILE}") or b""
    try:
        section = parse_toml(decode(content), POLICY_FILE).get("project")
    except Invalid:
        return ""
    return str(section.get("id", "")) if isinstance(section, dict) else ""


def _diff_for_model(rules: Sequence[EnforcedRule], change: Change) -> tuple[str, list[str]]:
    """Return the diff of the files that an `ask` check covers, and those of them that do not fit in one request."""
    scopes = [Scope.of(change, rule, check) for rule in rules for check in rule.checks if check.kind == "ask"]
    # A file that moves under a question is new to it, and that version has the most to show.
    files = sorted((file for scope in scopes for file in scope.files), key=lambda file: file.status == "added")
    diffs = {path: _unified_diff(file) for path, file in {file.path: file for file in files}.items()}
    room, unread = MAX_DIFF_CHARS, []
    for path in sorted(diffs, key=lambda path: len(diffs[path])):
        room -= len(json.dumps(diffs[path]))
        if room < 0:
            unread.append(path)
    return "".join(diff for path, diff in diffs.items() if path not in unread), unread


def _unified_diff(file: FileChange) -> str:
    """Return a diff with context, also for text that git calls binary."""
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (file.old_text(), file.new_text()))
    source = "/dev/null" if file.status == "added" else _quoted(f"a/{file.old_path or file.path}")
    target = "/dev/null" if file.status == "deleted" else _quoted(f"b/{file.path}")
    return "".join(f"{line}\n" for line in difflib.unified_diff(old, new, source, target, lineterm=""))


def _quoted(path: str) -> str:
    """Quote a path as git does."""
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in path.encode()
    )
    return path if escaped == path else f'"{escaped}"'
