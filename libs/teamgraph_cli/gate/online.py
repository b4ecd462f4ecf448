"""Takes the rules from the deployment, which also decides and records."""

import contextlib
from collections.abc import Sequence
from functools import cached_property
from typing import Self

from teamgraph_checks.change import changed_paths
from teamgraph_cli.connection import Connection
from teamgraph_cli.gate.ask_diff import diff_for_model
from teamgraph_cli.gate.work import Evaluation, Work
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.enforcement import (
    KNOWLEDGE_ENFORCED,
    KNOWLEDGE_GATE,
    Breach,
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
        diff, unread = ("", []) if is_draft else diff_for_model(self.enforced.rules, evaluation.change)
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
