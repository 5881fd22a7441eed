"""Graph's zones and recurrence patterns."""

import calendar
import itertools
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from tzlocal.windows_tz import win_tz

DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
INDEXES = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1}


def wall(time):
    return datetime.fromisoformat(time["dateTime"][:19])


def in_utc(time):
    return wall(time).replace(tzinfo=ZoneInfo(win_tz[time["timeZone"]])).astimezone(UTC)


def days_of(recurrence):
    """Every day on which the series is due, in order."""
    pattern, limits = recurrence["pattern"], recurrence["range"]
    first = date.fromisoformat(limits["startDate"])
    periods = itertools.count(0, pattern["interval"])
    days = (day for period in periods for day in days_in_period(pattern, first, period) if day >= first)
    if limits["type"] == "endDate":
        return itertools.takewhile(lambda day: day <= date.fromisoformat(limits["endDate"]), days)
    return itertools.islice(days, limits["numberOfOccurrences"] if limits["type"] == "numbered" else None)


def days_in_period(pattern, first, period):
    def fits(day):
        return DAYS[day.weekday()] in pattern["daysOfWeek"]

    if pattern["type"] == "daily":
        return [first + timedelta(period)]
    if pattern["type"] == "weekly":
        week = first - timedelta((first.weekday() - DAYS.index(pattern.get("firstDayOfWeek", "sunday"))) % 7)
        return [day for day in (week + timedelta(7 * period + offset) for offset in range(7)) if fits(day)]
    year, month = divmod(first.year * 12 + first.month - 1 + period, 12)
    year, month = (first.year + period, pattern["month"]) if "Yearly" in pattern["type"] else (year, month + 1)
    days = [date(year, month, 1 + offset) for offset in range(calendar.monthrange(year, month)[1])]
    if pattern["type"].startswith("absolute"):
        return [days[min(pattern["dayOfMonth"], len(days)) - 1]]
    return [[day for day in days if fits(day)][INDEXES[pattern.get("index", "first")]]]
