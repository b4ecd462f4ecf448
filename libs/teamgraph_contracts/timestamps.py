"""Timestamps in requests: ISO 8601, read as UTC unless they carry an offset."""

from datetime import UTC, date, datetime, time
from typing import Annotated

from pydantic import AfterValidator


def _to_utc(value: str, time_of_day: time) -> str:
    value = value.strip()
    try:
        try:
            parsed = datetime.combine(date.fromisoformat(value), time_of_day)
        except ValueError:
            parsed = datetime.fromisoformat(value)
        return (parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)).isoformat()
    except (ValueError, OverflowError):
        raise ValueError(f"{value[:40]!r} is not ISO 8601: write 2025-03-31 or 2025-03-31T14:00:00Z") from None


Timestamp = Annotated[str, AfterValidator(lambda value: _to_utc(value, time.min))]
"""A date alone means the start of that day."""
EndTimestamp = Annotated[str, AfterValidator(lambda value: _to_utc(value, time.max))]
"""A date alone means the end of that day."""
