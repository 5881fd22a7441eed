"""Calendars made from a seed: three years of events, one in twenty a weekly series."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

SEED = 1
SMALL, LARGE = 5_000, 50_000
ZONE = ZoneInfo("Europe/Berlin")
FIRST, END = datetime(2027, 3, 1, tzinfo=ZONE), datetime(2027, 4, 1, tzinfo=ZONE)
WORDS = ["Review", "Planning", "Dentist", "Lunch", "Call", "Workshop", "Training", "Interview"]
HEAD = """BEGIN:VCALENDAR
VERSION:2.0
PRODID:bench
BEGIN:VTIMEZONE
TZID:Europe/Berlin
BEGIN:STANDARD
DTSTART:19961027T030000
RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:19810329T020000
RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
END:DAYLIGHT
END:VTIMEZONE
"""

Occurrence = tuple[str, str]
"""A local start to the minute, and a title."""


@dataclass
class Event:
    uid: str
    title: str
    start: datetime
    is_weekly: bool

    def component(self) -> str:
        start, end = (f"{at:%Y%m%dT%H%M%S}" for at in (self.start, self.start + timedelta(minutes=45)))
        lines = ["BEGIN:VEVENT", f"UID:{self.uid}", "DTSTAMP:20260101T000000Z", f"SUMMARY:{self.title}"]
        lines += [f"DTSTART;TZID={ZONE.key}:{start}", f"DTEND;TZID={ZONE.key}:{end}", f"LOCATION:Room {self.start.day}"]
        lines += ["DESCRIPTION:Bring the figures from last time\\, and the open questions."]
        return "\n".join([*lines, *["RRULE:FREQ=WEEKLY"] * self.is_weekly, "END:VEVENT\n"])


def events(count: int) -> list[Event]:
    rng = random.Random(SEED)

    def start() -> datetime:
        return datetime(2026, 1, 1, 8, tzinfo=ZONE) + timedelta(rng.randrange(1096), minutes=15 * rng.randrange(40))

    return [Event(f"event-{n}", f"{rng.choice(WORDS)} {n}", start(), n % 20 == 0) for n in range(count)]


def month(all_events: list[Event]) -> list[Occurrence]:
    """The right answer, worked out without any calendar library."""
    starts = ((e.start + timedelta(weeks=n), e.title) for e in all_events for n in range(70 if e.is_weekly else 1))
    return sorted((f"{start:%Y-%m-%dT%H:%M}", title) for start, title in starts if FIRST <= start < END)


def listed(listing: Any) -> list[Occurrence]:
    """What a result of ours has."""
    assert "warnings" not in listing and "next_cursor" not in listing
    return sorted((event["start"][:16], event["title"]) for event in listing["events"])


def document(all_events: list[Event]) -> str:
    return (HEAD + "".join(event.component() for event in all_events) + "END:VCALENDAR\n").replace("\n", "\r\n")


def write_file(path: Path, all_events: list[Event]) -> Path:
    path.write_text(document(all_events), newline="")
    return path


def write_folder(path: Path, all_events: list[Event]) -> Path:
    path.mkdir(parents=True)
    for event in all_events:
        write_file(path / f"{event.uid}.ics", [event])
    return path
