"""Relays each request to the gateway, which is stateless and speaks every revision, and the answer back.

One bridge runs for every agent, so it loads neither pydantic nor the MCP SDK.
"""

import contextlib
import functools
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn, cast

from tenacity import RetryCallState, Retrying, retry_if_exception_type, retry_if_result, wait_fixed

from teamgraph_cli.bridge import wire
from teamgraph_cli.bridge.agent import BridgedAgent
from teamgraph_cli.bridge.wire import Message
from teamgraph_cli.runs import outcomes
from teamgraph_core.client.autostart import LocalStack, ensure_running
from teamgraph_core.client.credentials import server_url
from teamgraph_core.client.http import Unreachable
from teamgraph_core.client.runs import WORKFLOW, Runs, with_content
from teamgraph_core.errors import DeadlineExceeded, TeamgraphError, Unavailable, error_from_wire
from teamgraph_core.local.processes import client_process, is_alive
from teamgraph_core.workspace.checkout import find_checkout

RETRY_FOR_S = 40.0
_RETRY_PAUSE_S = 0.25
_CALL_TIMEOUT_S = 600.0
_DRAIN_S = 2.0
_PARENT_POLL_S = 0.5


class Relay:
    def __init__(self, agent: BridgedAgent) -> None:
        self._agent = agent
        self._revision = ""
        self._pending: dict[str, threading.Thread] = {}
        self._writing = threading.RLock()

    def read_requests(self) -> None:
        """Serve until the client closes our input. Each request has a thread, so a wait holds up nothing else."""
        for line in filter(bytes.strip, sys.stdin.buffer):
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                self._write(wire.protocol_error(None, wire.PARSE_ERROR, "Each line must be one JSON-RPC message."))
            else:
                self._accept(message)
        deadline = time.monotonic() + _DRAIN_S
        for thread in list(self._pending.values()):
            thread.join(max(0, deadline - time.monotonic()))
        self._writing.acquire(timeout=_DRAIN_S)

    def _accept(self, message: Any) -> None:
        if not isinstance(message, dict) or not isinstance(message.get("method"), str):
            self._write(wire.protocol_error(None, wire.INVALID_REQUEST, "Expected one JSON-RPC request."))
        elif "id" in message:
            thread = threading.Thread(target=self._serve, args=[message], daemon=True)
            self._pending[repr(message["id"])] = thread
            thread.start()
        elif message["method"] == "notifications/cancelled" and isinstance(message.get("params"), dict):
            self._pending.pop(repr(message["params"].get("requestId")), None)

    def _serve(self, request: Message) -> None:
        self._agent.session = wire.session_of(request) or self._agent.session
        try:
            response = self._exchange_with_retries(wire.with_idempotency_key(request, os.urandom(12).hex()))
        except (TeamgraphError, OSError) as error:
            response = wire.failure(request, str(error))
        if request["method"] == "initialize":
            self._revision = response.get("result", {}).get("protocolVersion", "")
        # Once a client has its answer it may use the id again, so the id is given up first.
        with self._writing:
            if self._pending.pop(repr(request["id"]), None):
                self._write(response | {"id": request["id"]})

    def _exchange_with_retries(self, request: Message) -> Message:
        """Retry while anything behind us restarts, unless the client has cancelled the request."""
        deadline = time.monotonic() + RETRY_FOR_S
        retrying = Retrying(
            retry=retry_if_exception_type((Unavailable, DeadlineExceeded)) | retry_if_result(wire.is_transient_failure),
            stop=lambda _: time.monotonic() >= deadline or repr(request["id"]) not in self._pending,
            wait=wait_fixed(_RETRY_PAUSE_S),
            before_sleep=_restart_stack,
            retry_error_callback=_last_outcome,
        )
        # Every attempt has the same idempotency key, so it must have the same fingerprints too.
        completed = functools.cache(lambda: self._with_fingerprints(request))
        response: Message = retrying(lambda: self._exchange(completed()))
        return self._with_outcome(request, response)

    def _with_fingerprints(self, request: Message) -> Message:
        # A workflow's approvals are bound to the checkout's files, which only this side can see.
        if (arguments := wire.arguments_of(request, WORKFLOW.name)) is None:
            return request
        described = with_content(self._agent.client(), self._agent.checkout, arguments)
        return request | {"params": request["params"] | {"arguments": described}}

    def _with_outcome(self, request: Message, response: Message) -> Message:
        # The broker runs no code, so an action that waits for a job has its result only once this side has done it.
        if (arguments := wire.arguments_of(request, WORKFLOW.name)) is None or wire.is_transient_failure(response):
            return response
        reply = cast(Runs, wire.reply_in(response))
        if not (reply and outcomes.is_action(arguments)):
            outcomes.resume(self._agent.client(), self._agent.checkout, arguments.get("id"))
        elif reply["runs"][0].get("job"):
            outcome = outcomes.wait_for(self._agent.client(), self._agent.checkout, reply["runs"][0])
            return wire.with_reply(response, outcome.reply_or_raise())
        return response

    def _exchange(self, request: Message) -> Message:
        client = self._agent.client()
        headers = wire.headers_for(request, "" if request["method"] == "initialize" else self._revision)
        status, body = client.send("POST", "/mcp", json.dumps(request).encode(), headers, _CALL_TIMEOUT_S)
        if responses := [message for message in wire.messages_in(body) if "method" not in message]:
            return responses[-1]
        with contextlib.suppress(ValueError, KeyError, TypeError):
            raise error_from_wire(**json.loads(body)["error"])
        if status < 300 or status >= 500:
            raise Unreachable(f"Teamgraph at {client.url} broke off its answer (HTTP {status}).")
        raise TeamgraphError(f"{client.url} refused the request (HTTP {status}): {body[:200].decode(errors='replace')}")

    def _write(self, message: Message) -> None:
        with self._writing, contextlib.suppress(OSError):
            sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
            sys.stdout.buffer.flush()


def _last_outcome(attempt: RetryCallState) -> Any:
    return attempt.outcome.result() if attempt.outcome else None


def _restart_stack(attempt: RetryCallState) -> None:
    if not (attempt.outcome and isinstance(attempt.outcome.exception(), Unreachable)):
        return
    url, stack = server_url(), LocalStack()
    if stack.url == url and stack.stopped_by_user:
        raise Unavailable("Teamgraph was stopped with `teamgraph down`. A person can run `teamgraph up --detach`.")
    ensure_running(url, RETRY_FOR_S)


def _await_client_exit() -> None:
    """Return when the client is dead. Its other children may keep our input open, so that is no sign."""
    parent, client = os.getppid(), client_process().key
    while os.getppid() == parent and is_alive(client):
        time.sleep(_PARENT_POLL_S)


def main() -> NoReturn:
    agent, finished = BridgedAgent(find_checkout()), threading.Event()

    def run_then_finish(job: Callable[[], object]) -> None:
        try:
            job()
        finally:
            finished.set()

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    for job in (Relay(agent).read_requests, agent.send_heartbeats, _await_client_exit):
        threading.Thread(target=run_then_finish, args=[job], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        finished.wait()
    # Clients follow one signal with another, which must not cut the log-off short.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    agent.log_off()
    # A thread is still reading our input, which would hold up the interpreter's own shutdown.
    os._exit(0)
