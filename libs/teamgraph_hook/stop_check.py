"""At a stop, tells the agent once what its uncommitted work breaks."""

import os
from functools import partial

from teamgraph_core.context_block import indent, render
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.redaction import redact
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_hook import attribution, own_work, working_tree
from teamgraph_hook.events import Reply
from teamgraph_hook.guard.endpoints import KNOWLEDGE_CHECK, Check, Finding
from teamgraph_hook.known_checks import KnownChecks
from teamgraph_hook.own_work import TreeRecord
from teamgraph_hook.session import Session
from teamgraph_hook.settings import HOOK_TIMEOUT_S, context_tokens, deadline_s
from teamgraph_hook.state import SessionState
from teamgraph_hook.tasks import Task
from teamgraph_hook.worktrees import by_worktree

_KINDS_AT_STOP = {"line", "code", "import", "together", "frozen", "run"}
_LIMIT_S = HOOK_TIMEOUT_S - 4
"""Leaves time for starting Python on a busy machine, and for the reply."""
_REPLY_S = 1.5
_CHARS_PER_TOKEN = 4
_MAX_MESSAGE_CHARS = 2500
"""Enough for the end of a failed command's output."""
_MAX_NOTICE_CHARS = 400
_MAX_PLACES = 5
_HEADING = (
    "Your uncommitted work breaks rules of the team. Put that right, or tell your person why not. "
    "`teamgraph gate --uncommitted` checks again."
)


class StopCheck:
    """It starts at once, so that git and the deployment are asked while the hook waits for mail."""

    def __init__(self, session: Session, state: SessionState) -> None:
        self._session = session
        self._state = state
        self._limit = session.deadline - deadline_s() + _LIMIT_S
        self._trees = own_work.load_trees(session)
        self._notices: list[str] = []
        self._ran_in = state.get("ran_in", [])
        self._git_deadline = session.deadline - session.time_left_s / 2
        if not state.get("watched") and not session.event.continued:
            state["ran_in"] = [*state.get("ran_in", []), session.checkout.folder]
        self._snapshots = {each: Task(partial(working_tree.snapshot, each)) for each in self._checkouts()}
        # A turn that goes on because of a stop is never held up again, so its work waits for the next turn's stop.
        asks = self._snapshots and not session.event.continued
        self._kinds_call = session.start_call(KNOWLEDGE_CHECK, Check(files=[]), must_be_valid=True) if asks else None

    def changed_by_programs(self) -> dict[Checkout, list[str]]:
        """Return the session's changed files that no tool for editing has reported. Call it before `reply`."""
        session, state, changed = self._session, self._state, {}
        for checkout, task in self._snapshots.items():
            if checkout.folder in self._ran_in and task.wait(self._git_deadline) and "stamps" in task.result():
                before = TreeRecord(stamps=self._trees.get(checkout.folder, {}).get("stamps", {}))
                paths = attribution.own_paths(session, state, checkout, before, task.result()["stamps"])
                if unnamed := paths.difference(state.get("edited", [])):
                    changed[checkout] = sorted(unnamed)
        return changed

    def reply(self) -> Reply:
        """Return why the turn should go on, if it should, and a notice of what could not be checked."""
        session, kinds, findings = self._session, self._kinds_in_force(), list[Finding]()
        if kinds is None or kinds & _KINDS_AT_STOP:
            if kinds:
                session.deadline = self._limit + _REPLY_S
            for checkout in self._snapshots:
                findings += self._look_at(checkout, may_check=bool(kinds))
        else:
            for tree in self._trees.values():
                tree["unchecked"] = []
        with session.record.change() as state:
            own_work.begin_anew(state)
        if self._snapshots:
            own_work.save_trees(session, self._trees)
        return Reply(refusal=reminder(findings), notice=redact("\n".join(self._notices)))

    def _checkouts(self) -> list[Checkout]:
        state = self._state
        roots = [*state.get("ran_in", []), *(root for root, tree in self._trees.items() if tree.get("unchecked"))]
        written = by_worktree(own_work.written_since(state, state.get("work_began", 0)), self._session.home)
        checkouts = dict.fromkeys([*(find_checkout(root) for root in roots if os.path.isdir(root)), *written])
        return [checkout for checkout in checkouts if checkout.git_folder]

    def _kinds_in_force(self) -> set[str] | None:
        """Return None if the deployment was not asked, or did not answer."""
        if not self._kinds_call or not (checked := self._session.reply(self._kinds_call)):
            return None
        KnownChecks(self._session.record.folder).remember(checked.get("kinds", []))
        return set(checked.get("kinds", []))

    def _look_at(self, checkout: Checkout, *, may_check: bool) -> list[Finding]:
        """Return the new findings in the session's work there. Work that is not checked is kept for the next stop."""
        session, task = self._session, self._snapshots[checkout]
        if not task.wait(min(session.deadline, self._limit)) or "stamps" not in (snapshot := task.result()):
            return []
        tree = self._trees.setdefault(checkout.folder, {})
        paths = attribution.own_paths(session, self._state, checkout, tree, snapshot["stamps"])
        tree["unchecked"] = sorted(paths)
        # The files of others keep their old stamps, so that the next prompt notes their lines.
        tree["stamps"] = tree.get("stamps", {}) | {path: snapshot["stamps"][path] for path in paths}
        if paths and may_check:
            return self._check(checkout, tree, paths)
        if paths and session.failures and _KINDS_AT_STOP.intersection(KnownChecks(session.record.folder).kinds):
            self._notify_of(session.failures[0])
        return []

    def _check(self, checkout: Checkout, tree: TreeRecord, paths: set[str]) -> list[Finding]:
        from teamgraph_hook.gate_process import uncommitted_findings  # Late, because most stops check nothing.

        tree["unchecked"] = []  # Were it kept after a failure, every later stop would wait for the same one.
        try:
            findings = uncommitted_findings(self._session, checkout.folder, self._limit)
        except TeamgraphError as error:
            self._notify_of(error)
            return []
        # A finding that was put right is new if it comes back.
        undecided = {each["rule_id"] for each in findings if each["kind"] == "unchecked"}
        present = set(map(_key, findings))
        told = {key: rule for key, rule in tree.get("told", {}).items() if key in present or rule in undecided}
        own = [each for each in findings if attribution.is_own(each, checkout, tree, paths)]
        for finding in (each for each in own if each["kind"] == "unchecked"):
            self._notify(f"unchecked {finding['rule_id']}", f"Teamgraph left this to the gate: {finding['message']}")
        new = [each for each in own if each["kind"] != "unchecked" and _key(each) not in told]
        tree["told"] = told | {_key(each): each["rule_id"] for each in new}
        folder = "" if checkout == self._session.checkout else checkout.folder
        return [Finding(**{**each, "path": each["path"] and os.path.join(folder, each["path"])}) for each in new]

    def _notify_of(self, failure: TeamgraphError) -> None:
        self._notify("unchecked work", f"Teamgraph did not check this turn's work against the rules. {failure.message}")

    def _notify(self, kind: str, notice: str) -> None:
        if self._session.record.claim_notice(kind):
            self._notices.append(shortened(one_line(notice), _MAX_NOTICE_CHARS))


def _key(finding: Finding) -> str:
    # The ids of these change with every further edit, though nothing new is wrong.
    if (check := finding.get("check")) in ("run", "together", "frozen"):
        return f"{finding['rule_id']} {check} {finding['path']}"
    return finding["id"]


def reminder(findings: list[Finding]) -> str:
    """Word the findings within the budget of a hook, gates first. Those with one message share an entry."""
    places: dict[tuple[bool, str], list[str]] = {}
    for finding in sorted(findings, key=lambda each: not each["gate"]):
        place = one_line(f"{finding['path']}:{finding['line']}") if finding["path"] else ""
        places.setdefault((finding["gate"], finding["message"]), []).append(place)
    entries, room = list[tuple[str, str]](), context_tokens() * _CHARS_PER_TOKEN - len(_HEADING)
    for (is_gate, message), found in places.items():
        more = [f"and {len(found) - _MAX_PLACES} more"] if len(found) > _MAX_PLACES else []
        label = ", ".join(filter(None, ["gate" if is_gate else "warning", *found[:_MAX_PLACES], *more]))
        text = shortened(f"- [{label}] {indent(message)}", _MAX_MESSAGE_CHARS)
        if entries and len(text) > room:
            break
        entries.append((_HEADING, shortened(text, room)))
        room -= len(text)
    return render(entries, len(places) - len(entries))
