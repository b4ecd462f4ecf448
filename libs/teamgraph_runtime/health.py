"""Liveness, readiness and metrics: on the bus for `status`, and over HTTP for orchestrators and Prometheus."""

import asyncio
import contextlib
import logging
import os
import secrets
from collections.abc import Awaitable, Callable, Sequence
from http import HTTPStatus
from typing import NamedTuple

from teamgraph_contracts.operations.status import Report, ServiceStatus
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.redaction import redact
from teamgraph_runtime.metrics import Metrics

log = logging.getLogger(__name__)

STATUS_SUBJECT = "tg.roll_call"
HEALTH_PATHS = ("/healthz", "/readyz", "/metrics")
REPORT_TIMEOUT_S = 2.0


class HttpResponse(NamedTuple):
    status: int
    content_type: str
    body: bytes


class Health:
    def __init__(self, service: str) -> None:
        self.service = service
        self.instance = secrets.token_hex(4)
        self.metrics = Metrics(service)
        self.not_serving = "waiting for the bus"
        """Why the service takes no requests, or empty while it does."""
        self.reporters: Sequence[Callable[[], Awaitable[Report]]] = ()

    async def status(self) -> ServiceStatus:
        if self.not_serving:
            reports = [Report(problems=[self.not_serving])]
        else:
            reports = await asyncio.gather(*map(_run_reporter, self.reporters))
        problems = list(dict.fromkeys(redact(problem) for report in reports for problem in report.problems))
        return ServiceStatus(
            service=self.service,
            instance=self.instance,
            pid=os.getpid(),
            ready=not problems,
            problems=problems,
            notices=[redact(notice) for report in reports for notice in report.notices],
            figures={name: value for report in reports for name, value in report.figures.items()},
        )

    async def page(self, path: str) -> HttpResponse:
        if path == "/healthz":
            return HttpResponse(200, "application/json", b'{"alive":true}')
        if path not in HEALTH_PATHS:
            return HttpResponse(404, "text/plain", f"Try {', '.join(HEALTH_PATHS)}.".encode())
        status = await self.status()
        if path == "/readyz":
            summary = status.model_dump_json(include={"service", "ready", "problems"}).encode()
            return HttpResponse(200 if status.ready else 503, "application/json", summary)
        metrics = self.metrics.render({**status.figures, "ready": 1 if status.ready else 0})
        return HttpResponse(200, "text/plain; version=0.0.4", metrics)

    async def answer_http(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Answer one HTTP request. Three fixed pages do not justify a web framework in every service's memory."""
        with (
            contextlib.closing(writer),
            contextlib.suppress(OSError, EOFError, IndexError, asyncio.LimitOverrunError),
        ):
            head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 5)
            status, content_type, body = await self.page(head.split()[1].decode("latin-1").partition("?")[0])
            writer.write(
                f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nContent-Type: {content_type}\r\n"
                f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode()
                + body
            )
            await writer.drain()


async def _run_reporter(reporter: Callable[[], Awaitable[Report]]) -> Report:
    try:
        return await asyncio.wait_for(reporter(), REPORT_TIMEOUT_S)
    except TeamgraphError as error:
        return Report(problems=[error.message])
    except TimeoutError:
        return Report(problems=[f"a self-check took more than {REPORT_TIMEOUT_S:g} s"])
    except Exception:
        log.exception("a self-check failed")
        return Report(problems=["a self-check failed; see the log"])
