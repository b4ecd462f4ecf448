"""Decides at a stop which changed files, and which findings in them, a session answers for."""

import os

from teamgraph_core.permissions.roles import CHANGES
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook import own_work
from teamgraph_hook.guard import snapshot as policy
from teamgraph_hook.guard.endpoints import Finding, is_in_code
from teamgraph_hook.own_work import TreeRecord
from teamgraph_hook.records import SessionRecord
from teamgraph_hook.session import Session
from teamgraph_hook.state import SessionState
from teamgraph_hook.working_tree import modified_since


def own_paths(
    session: Session, state: SessionState, checkout: Checkout, tree: TreeRecord, stamps: dict[str, str]
) -> set[str]:
    """Return the uncommitted files that the session has changed since they were last checked."""
    began, before = state.get("work_began", 0), tree.get("stamps", {})
    changed = {path for path in stamps if stamps[path] != before.get(path) and modified_since(checkout, path, began)}
    own = _named_in(own_work.written_since(state, began), checkout, changed)
    if checkout.folder in state.get("ran_in", []) and (unnamed := changed - own):
        unnamed -= _named_in(_written_by_others(session, began), checkout, unnamed)
        own |= _open_to_role(session, unnamed)
    return own | {path for path in tree.get("unchecked", []) if path in stamps}


def is_own(finding: Finding, checkout: Checkout, tree: TreeRecord, paths: set[str]) -> bool:
    """Return whether a finding comes from the session's work on these paths. A failed command may come from any."""
    path = finding["path"]
    if path not in paths:
        return not path or finding.get("check") == "run"
    if not is_in_code(finding) or not (before := tree.get("lines", {}).get(path)):
        return True
    now = own_work.line_checksums(os.path.join(checkout.folder, path))
    line = now[finding["line"] - 1 : finding["line"]]
    return not line or now.count(line[0]) > before.count(line[0])


def _named_in(written: set[str], checkout: Checkout, paths: set[str]) -> set[str]:
    root = os.path.realpath(checkout.folder)
    return {path for path in paths if os.path.join(root, path) in written}


def _written_by_others(session: Session, since: float) -> set[str]:
    others = SessionRecord.all_in(session.record.folder, active_since=since)
    states = [record.load() for record in others if record.session != session.record.session]
    return {path for state in states for path in own_work.written_since(state, since)}


def _open_to_role(session: Session, paths: set[str]) -> set[str]:
    """Leave out the files that the agent's role may not change. In a sandbox, nothing else shows a teammate's work."""
    saved = policy.Snapshot.load(session.home.folder)
    if not saved or not saved.matrix.has_roles:
        return paths
    caller = policy.load_caller(saved.root, policy.current_credential())
    role = saved.matrix.role_of(caller.get("name") or session.agent, caller.get("role"))
    return {path for path in paths if any(role.may(verb, path) for verb in CHANGES)}
