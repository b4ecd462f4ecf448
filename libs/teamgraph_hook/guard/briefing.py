"""What a session is told about its permissions when it starts."""

import os
from typing import Any

from teamgraph_core.permissions.roles import VERBS
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.guard.sandbox import SANDBOX_SOCKET
from teamgraph_hook.guard.snapshot import Snapshot, remember_caller


def permissions(checkout: Checkout, project: dict[str, Any], caller: dict[str, Any]) -> list[str]:
    """From the replies of `project_get` and `whoami`, which the guard's snapshot is renewed from as well."""
    snapshot = Snapshot.save(checkout, project)
    remember_caller(snapshot, caller)
    matrix = snapshot.matrix
    if not matrix.has_roles:
        return []
    role = matrix.role_of(caller["name"], caller["role"])
    verbs_by_paths: dict[str, list[str]] = {}
    for verb in VERBS:
        verbs_by_paths.setdefault(role.summary(verb), []).append(verb)
    lines = [" ".join(f"You may {', '.join(verbs)}: {paths}." for paths, verbs in verbs_by_paths.items())]
    if role.handoff:
        lines.append(f"Write proposals and reports in {role.handoff}/, and send their paths as a message's file.")
    if role.orchestrator:
        lines.append("While an agent is offline you can get its paths: `teamgraph team borrow AGENT --reason WHY`.")
    if os.path.exists(SANDBOX_SOCKET):
        lines.append("You run in a sandbox. If a file of yours is read-only, pipe it to `teamgraph team put PATH`.")
        lines += ["Commit with `teamgraph team commit -m MESSAGE [PATH]...`."] * role.orchestrator
    return lines
