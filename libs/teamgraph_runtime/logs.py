"""Logs redacted JSON lines to stderr, each with the id that follows its request across services."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

from teamgraph_core.redaction import redact_values

request_id: ContextVar[str] = ContextVar("request_id", default="")
service_name: ContextVar[str] = ContextVar("service_name", default="")

_STANDARD_FIELDS = {*logging.makeLogRecord({}).__dict__, "message", "color_message"}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, str | float] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": service_name.get(),
            "request_id": request_id.get(),
            "message": record.getMessage(),
            "exception": self.formatException(record.exc_info) if record.exc_info else "",
        }
        for name in record.__dict__.keys() - _STANDARD_FIELDS:
            value = record.__dict__[name]
            line[name] = value if isinstance(value, int | float) else str(value)
        return json.dumps(redact_values({name: value for name, value in line.items() if value != ""}))


def configure(level: str) -> None:
    """Log Teamgraph's packages at `level`, and libraries from warnings up."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    handler.addFilter(lambda record: record.name.startswith("teamgraph") or record.levelno >= logging.WARNING)
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
