"""The stretch of time that a question is about."""

import calendar
import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np

from teamgraph_memory.index.arrays import Floats

_MONTHS = re.findall(r"\w+", "january february march april may june july august september october november december")
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?=(?:st|nd|rd|th)?\b)"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"\b{_YEAR}-(?P<month>0[1-9]|1[0-2])(?:-(?P<day>[0-3]\d))?",
        # "may" and "march" are verbs too, so a month in lower case needs a number beside it.
        rf"(?i)\b(?:(?P<day>{_DAY})\w* (?:of )?)?(?P<month>{'|'.join(_MONTHS)})\b"
        rf"(?: (?P<later_day>{_DAY})\w*)?(?:,? ?{_YEAR})?",
        rf"\b{_YEAR}",
    )
]
_DAYS_BACK = {"today": (0, 0), "yesterday": (1, 1), "this week": (6, 0), "last week": (14, 2), "last month": (60, 7)}
_DAY_S = 86_400
# People tell of a day for some time after it, and announce it only shortly before.
_FADE_AFTER_S, _FADE_BEFORE_S = 7 * _DAY_S, 2 * _DAY_S


class Period(NamedTuple):
    start_s: float
    end_s: float


def periods_in(text: str, now: datetime) -> list[Period]:
    """For the first date in a text. One without a year stands for that date in each recent year."""
    for pattern in _DATES:
        for found in pattern.finditer(text):
            if found[0] not in ("may", "march") and (periods := _dated(found.groupdict(), now)):
                return periods
    today = now.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    return [
        Period(today - first * _DAY_S, today - (last - 1) * _DAY_S)
        for phrase, (first, last) in _DAYS_BACK.items()
        if phrase in text.casefold()
    ]


def closeness(times_s: Floats, periods: list[Period]) -> Floats:
    """1 inside a period, and fading outside."""
    close = np.zeros(len(times_s))
    for start_s, end_s in periods:
        distance = np.maximum((start_s - times_s) / _FADE_BEFORE_S, (times_s - end_s) / _FADE_AFTER_S)
        close = np.maximum(close, np.exp(-distance.clip(0, 50)))
    return close


def _dated(written: dict[str, str | None], now: datetime) -> list[Period]:
    month_text, day = written.get("month"), int(written.get("day") or written.get("later_day") or 0)
    month = (
        0 if not month_text else int(month_text) if month_text.isdigit() else _MONTHS.index(month_text.casefold()) + 1
    )
    periods = []
    for year in [int(written["year"])] if written["year"] else range(now.year - 9, now.year + 1):
        days = calendar.monthrange(year, month)[1] if month else 365 + calendar.isleap(year)
        if day <= days:
            start = datetime(year, month or 1, day or 1, tzinfo=UTC)
            periods.append(Period(start.timestamp(), (start + timedelta(days=1 if day else days)).timestamp()))
    return periods
