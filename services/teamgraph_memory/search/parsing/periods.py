"""Finds the period of time that a question is about."""

import calendar
import re
from datetime import UTC, date, datetime, timedelta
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
        rf"(?i)\b(?:(?P<day>{_DAY})\w* (?:of )?)?(?P<month>{'|'.join(_MONTHS)})\b"
        rf"(?: (?P<later_day>{_DAY})\w*)?(?:,? ?{_YEAR})?",
        rf"\b{_YEAR}",
    )
]
_VERBS = ("may", "march")
_AMBIGUOUS_MONTHS = (*_VERBS, "april", "june", "august")
_BEFORE_A_MONTH = re.compile(
    r"(?i)\b(?:in|during|since|until|till|from|before|after|around|between|through(?:out)?|last|this|early|late|mid"
    r"|(?:start|beginning|middle|end|month|week) of)[ -]$"
)
_END_OF_PHRASE = re.compile(
    r"\s*(?:$|[^\w\s'’]|(?:about|regarding|on|for|with|to|and|or|when|that|last|this|we|did|was|were)\b)"
)
_ORDINAL = re.compile(r"\d(?:st|nd|rd|th)\b")
_DAYS_BACK = {"today": (0, 0), "yesterday": (1, 1), "this week": (6, 0), "last week": (14, 2), "last month": (60, 7)}
_DAY_S = 86_400
# People talk about a day for some time after it, and announce it only shortly before.
_DECAY_AFTER_S, _DECAY_BEFORE_S = 7 * _DAY_S, 2 * _DAY_S


class Period(NamedTuple):
    start_s: float
    end_s: float


def periods_in(text: str, now: datetime) -> list[Period]:
    """Return the period of the first date in a text. A date without a year gives one in each recent year."""
    for pattern in _DATES:
        for found in pattern.finditer(text):
            if _is_date(found) and (periods := _periods_of(found.groupdict(), now)):
                return periods
    today = now.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    return [
        Period(today - first * _DAY_S, today - (last - 1) * _DAY_S)
        for phrase, (first, last) in _DAYS_BACK.items()
        if phrase in text.casefold()
    ]


def closeness(times_s: Floats, periods: list[Period]) -> Floats:
    """Return 1 for each time inside a period, and a value that decays with the distance for one outside."""
    close = np.zeros(len(times_s))
    for start_s, end_s in periods:
        distance = np.maximum((start_s - times_s) / _DECAY_BEFORE_S, (times_s - end_s) / _DECAY_AFTER_S)
        close = np.maximum(close, np.exp(-distance.clip(0, 50)))
    return close


def _is_date(found: re.Match[str]) -> bool:
    """Tell a month from the same word as a verb ("May I"), a name ("ask June") or an adjective ("august body")."""
    month = found.groupdict().get("month") or ""
    if month.casefold() not in _AMBIGUOUS_MONTHS or found["year"] or _ORDINAL.search(found[0]):
        return True
    before, after = found.string[max(0, found.start() - 20) : found.start()], found.string[found.end() :]
    ends_phrase = bool(_END_OF_PHRASE.match(after))
    if found["day"] or found["later_day"]:
        # "step 3 may fail" and "May 2 agents share it?" have a number, but no day.
        could_be_verb = month in _VERBS or (month.casefold() in _VERBS and not found["day"] and not before.strip())
        return not could_be_verb or ends_phrase or before.casefold().endswith(" on ")
    # In "this may fail", "from June's branch" and "from August Meyer" the preposition is not enough.
    is_name = bool(re.match(r"['’]s\b| [A-Z][a-z]", after))
    return bool(_BEFORE_A_MONTH.search(before)) and not is_name and (ends_phrase or month[0].isupper())


def _periods_of(written: dict[str, str | None], now: datetime) -> list[Period]:
    day, month = int(written.get("day") or written.get("later_day") or 0), 0
    if month_text := written.get("month"):
        month = int(month_text) if month_text.isdigit() else _MONTHS.index(month_text.casefold()) + 1
    periods = []
    for year in [int(written["year"])] if written["year"] else range(now.year - 9, now.year + 1):
        days = calendar.monthrange(year, month)[1] if month else date(year, 12, 31).timetuple().tm_yday
        if day <= days:
            start = datetime(year, month or 1, day or 1, tzinfo=UTC)
            periods.append(Period(start.timestamp(), (start + timedelta(days=1 if day else days)).timestamp()))
    return periods
