"""Registers a feature's handlers. A service collects `routes` from each feature's `handlers` module."""

import importlib
import importlib.util
import pkgutil
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operation import Event, Operation, PayloadT, ReplyT, RequestT
from teamgraph_contracts.operations.status import Report

ContextT = TypeVar("ContextT")


@dataclass(frozen=True)
class Call:
    operation: Operation[Any, Any]
    caller: Caller
    key: str
    """The idempotency key, shared by the retries of one write. Derive new ids from it."""


Handler = Callable[[ContextT, Call, RequestT], Awaitable[ReplyT]]
Listener = Callable[[ContextT, PayloadT], Awaitable[None]]
Job = Callable[[ContextT], Awaitable[None]]
Reporter = Callable[[ContextT], Awaitable[Report]]


class Routes(Generic[ContextT]):
    def __init__(self) -> None:
        self.handlers: dict[str, tuple[Operation[Any, Any], Handler[ContextT, Any, Any]]] = {}
        self.listeners: list[tuple[Event[Any], Listener[ContextT, Any]]] = []
        self.jobs: list[Job[ContextT]] = []
        self.reporters: list[Reporter[ContextT]] = []

    def handle(
        self, operation: Operation[RequestT, ReplyT]
    ) -> Callable[[Handler[ContextT, RequestT, ReplyT]], Handler[ContextT, RequestT, ReplyT]]:
        def register(handler: Handler[ContextT, RequestT, ReplyT]) -> Handler[ContextT, RequestT, ReplyT]:
            self.handlers[operation.name] = (operation, handler)
            return handler

        return register

    def on(self, event: Event[PayloadT]) -> Callable[[Listener[ContextT, PayloadT]], Listener[ContextT, PayloadT]]:
        """Register a listener, which every replica calls for the event."""

        def register(listener: Listener[ContextT, PayloadT]) -> Listener[ContextT, PayloadT]:
            self.listeners.append((event, listener))
            return listener

        return register

    def background(self, job: Job[ContextT]) -> Job[ContextT]:
        """Register a job, which runs on every replica until the service stops, and is restarted if it fails."""
        self.jobs.append(job)
        return job

    def report(self, reporter: Reporter[ContextT]) -> Reporter[ContextT]:
        """Register a reporter, whose report shows in `status`, readiness and metrics."""
        self.reporters.append(reporter)
        return reporter


def combined(parts: Iterable[Routes[ContextT]]) -> Routes[ContextT]:
    whole: Routes[ContextT] = Routes()
    for part in parts:
        whole.handlers |= part.handlers
        whole.listeners += part.listeners
        whole.jobs += part.jobs
        whole.reporters += part.reporters
    return whole


def find_routes(package: str) -> Routes[Any]:
    """Return the combined routes of a service's features."""
    features = pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}.")
    modules = (f"{feature.name}.handlers" for feature in features if feature.ispkg)
    return combined(importlib.import_module(name).routes for name in modules if importlib.util.find_spec(name))
