"""A service's Prometheus metrics, and the log line of each request."""

import logging
from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

log = logging.getLogger(__name__)


class Metrics:
    def __init__(self, service: str) -> None:
        self._service = service
        self._registry = CollectorRegistry()
        self._gauges: dict[str, Gauge] = {}
        ProcessCollector(registry=self._registry)
        self._requests = Counter(
            "teamgraph_requests", "Requests answered.", ("service", "operation", "outcome"), registry=self._registry
        )
        self._seconds = Histogram(
            "teamgraph_request_seconds", "Time to answer.", ("service", "operation"), registry=self._registry
        )

    def record(self, operation: str, outcome: str, seconds: float) -> None:
        self._requests.labels(self._service, operation, outcome).inc()
        self._seconds.labels(self._service, operation).observe(seconds)
        log.info(operation, extra={"outcome": outcome, "ms": round(seconds * 1000, 1)})

    def render(self, figures: Mapping[str, float]) -> bytes:
        for name, value in figures.items():
            if name not in self._gauges:
                description = name.replace("_", " ").capitalize()
                self._gauges[name] = Gauge(f"teamgraph_{name}", description, ("service",), registry=self._registry)
            self._gauges[name].labels(self._service).set(value)
        return generate_latest(self._registry)
