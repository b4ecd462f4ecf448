"""The background process, which either empties one agent's spool or waits for its mail."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from teamgraph_core.client.autostart import ensure_running
from teamgraph_core.client.credentials import connect, project_id, server_url
from teamgraph_core.client.endpoints import INDEX_PLAN, NoArguments
from teamgraph_core.client.http import Endpoint, Unreachable
from teamgraph_core.errors import (
    Busy,
    Conflict,
    DeadlineExceeded,
    Forbidden,
    Invalid,
    NotFound,
    TeamgraphError,
    TooLarge,
    Unauthenticated,
    Unavailable,
)
from teamgraph_core.local.locks import locked
from teamgraph_core.local.processes import is_alive
from teamgraph_core.local.state_files import remove_state
from teamgraph_core.redaction import redact
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook.capture.conversation import capture_new_turns, request_proposals, require_turns
from teamgraph_hook.capture.spool import Job, JobKind, Spool
from teamgraph_hook.capture.usage import count_tokens
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.endpoints import ACTIVITY_RECORD, Activity, Empty
from teamgraph_hook.indexing import index_changes, index_history
from teamgraph_hook.records import SessionRecord, note_problem, sessions_folder
from teamgraph_hook.session import identity_of
from teamgraph_hook.wake import wait_and_wake
from teamgraph_hook.worktrees import worktree_of

_PERMANENT_ERRORS = (Invalid, Forbidden, NotFound, Conflict, TooLarge)
_OUTAGE_ERRORS = (Unavailable, Busy, Unauthenticated)
_ATTEMPTS = 3
_RETRY_PAUSE_S = 0.2
_PROBE_S = 5
_TRANSCRIPT_LAG_S = 0.5
_CLIENT_EXIT_S = 3.0
_KEEP_RECORDS_S = 30 * 24 * 3600
_AFTER_CAPTURE: dict[JobKind, Callable[[SessionRecord], None]] = {"transcript": require_turns, "end": request_proposals}

AGENT_LOGOFF = Endpoint("agent_logoff", NoArguments, Empty)


class Worker:
    def __init__(self, client_key: str) -> None:
        self._checkout = find_checkout()
        self._sessions = sessions_folder(server_url(), project_id(self._checkout))
        self._identity = identity_of(os.environ["TEAMGRAPH_AGENT"])
        self._spool = Spool(self._sessions, self._identity)
        self._client_key = client_key
        self._session_ended = False

    def run(self) -> None:
        """Work until the spool is empty or the deployment is down. The next hook then starts another worker."""
        with contextlib.suppress(TimeoutError, TeamgraphError):
            # A hook that saw the lock held relies on this second look, after the lock is released.
            while self._spool.count():
                with locked(self._spool.lock, wait_s=0.2):
                    self._read_transcripts()
                    ensure_running(server_url())
                    self._deliver(dict(self._spool.jobs("turns")))
                    # Activity counts only for indexed files, so it follows the index jobs that came before it.
                    activity = dict(self._spool.jobs("activity"))
                    self._index()
                    self._deliver(activity)
            self._log_off_if_client_exited()

    def _read_transcripts(self) -> None:
        for file, job in self._spool.jobs("usage"):
            _wait_for_transcript(job)
            record = SessionRecord(self._sessions, job["session"])
            with self._noting_problem(record):
                count_tokens(record, until=job["time"])
            remove_state(file)
        for file, job in self._spool.jobs("start"):
            self._recover_sessions(job["session"])
            self._spool.restore()
            self._spool.add("index", {**job, "paths": [], "everything": True})
            remove_state(file)
        for kind, last_step in _AFTER_CAPTURE.items():
            for file, job in self._spool.jobs(kind):
                _wait_for_transcript(job)
                self._capture(SessionRecord(self._sessions, job["session"]), then=last_step)
                if kind == "end":
                    self._report_end(job)
                remove_state(file)

    def _report_end(self, job: Job) -> None:
        """Tell memory that the session is over, after its last turns, so that another agent may take its work up."""
        self._session_ended = True
        with contextlib.suppress(Busy):
            ended = Activity(session=job["session"], lane=None, ended=True)
            self._spool.add_call("activity", ACTIVITY_RECORD, ended, job["root"])

    def _recover_sessions(self, starting: str) -> None:
        """Capture what this agent's crashed sessions left, and remove the records of old ones."""
        for record in SessionRecord.all_in(self._sessions):
            state = record.load()
            is_old = time.time() - state.get("seen", 0) > _KEEP_RECORDS_S
            if is_old and not Path(state.get("transcript", "")).is_file():
                record.remove()
            elif state.get("identity") == self._identity and record.session != starting:
                self._capture(record, then=request_proposals)

    def _capture(self, record: SessionRecord, then: Callable[[SessionRecord], None]) -> None:
        with self._noting_problem(record):
            count_tokens(record)
        with self._noting_problem(record):
            capture_new_turns(record)
            then(record)

    @contextlib.contextmanager
    def _noting_problem(self, record: SessionRecord) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # One transcript must not hold up the rest. It is read again at its next turn.
            note_problem(self._sessions, redact(f"The transcript of session {record.session} was not read: {error}"))

    def _deliver(self, jobs: dict[str, Job]) -> None:
        for file, job in jobs.items():
            self._attempt(job.get("operation", "A record"), partial(self._send, job, Path(file).stem), [file])

    def _send(self, job: Job, key: str) -> None:
        # A worktree may have been removed since.
        checkout = worktree_of(job.get("root") or self._checkout.folder, self._checkout) or self._checkout
        connect(checkout).call(job["operation"], job["arguments"], key=key)

    def _index(self) -> None:
        jobs = dict(self._spool.jobs("index"))
        for root in {job["root"] for job in jobs.values()}:
            own = {file: job for file, job in jobs.items() if job["root"] == root}
            self._attempt("Indexing", partial(index_changes, self._sessions, root, list(own.values())), list(own))
            # This follows the removal of the jobs, for which a prompt may be waiting.
            self._attempt("Reading commits", partial(index_history, root), [])

    def _attempt(self, what: str, work: Callable[[], None], files: list[str]) -> None:
        """Do the work of some jobs, and take them out of the queue. Raises a TeamgraphError during an outage."""
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                work()
                break
            except _PERMANENT_ERRORS as error:
                note_problem(self._sessions, f"{what} was refused, and dropped: {error.message}")
                break
            except (Unreachable, DeadlineExceeded) as error:
                # This raises too, unless the deployment is well and only these jobs fail.
                connect(self._checkout).request(INDEX_PLAN, NoArguments(), timeout_s=_PROBE_S)
                failure: Exception = error
            except _OUTAGE_ERRORS:
                raise
            except Exception as error:
                failure = error
            if not attempts_left:
                note_problem(self._sessions, redact(f"{what} failed {_ATTEMPTS} times, and was set aside: {failure}"))
                for file in files:
                    self._spool.set_aside(file)
                return
            time.sleep(_RETRY_PAUSE_S)
        for file in files:
            remove_state(file)

    def _log_off_if_client_exited(self) -> None:
        """Log the agent off, because the worker's own calls are signs of life that would keep it online."""
        deadline = time.monotonic() + (_CLIENT_EXIT_S if self._session_ended else 0)
        while is_alive(self._client_key):
            if time.monotonic() >= deadline:
                return
            time.sleep(0.1)
        connect(self._checkout).request(AGENT_LOGOFF, NoArguments(), timeout_s=_PROBE_S)


def _wait_for_transcript(job: Job) -> None:
    """Clients write a turn's last words a moment after they run its hook."""
    time.sleep(max(0, min(_TRANSCRIPT_LAG_S, job["time"] + _TRANSCRIPT_LAG_S - time.time())))


def main(role: str, client: str, session: str, client_key: str) -> None:
    if role == "work":
        Worker(client_key).run()
    else:
        checkout = find_checkout()
        record = SessionRecord(sessions_folder(server_url(), project_id(checkout)), session)
        wait_and_wake(adapter_for(client), record, checkout, "", client_key)


if __name__ == "__main__":
    main(*sys.argv[1:])
