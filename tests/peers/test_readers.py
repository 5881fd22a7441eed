"""What we store reads the same in khal and in Python's icalendar, and what khal stores reads the same here."""

import sys
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import icalendar
import pytest
import recurring_ical_events

BERLIN = ZoneInfo("Europe/Berlin")
ODD_TITLE = '会議 Büro 🎉 "a";b,c\\d'


def listed(home):
    return home.call("list_events", start_date="2026-03-01", days=31)["events"]


def ours(home):
    return sorted((event["title"], event["start"][:16], event["end"][:16]) for event in listed(home))


@pytest.fixture
def filled(home):
    """Every kind of event, and every kind of edit, across both clock changes of March."""

    def on(day, title):
        return next(e["id"] for e in listed(home) if e["start"].startswith(f"2026-03-{day}") and e["title"] == title)

    new_york = {"time_zone": "America/New_York"}
    home.call("create_event", title=ODD_TITLE, start="2026-03-03T15:00", reminders=[15], notes="a\nb" * 60)
    home.call("create_event", title="Trip", start="2026-03-27", end="2026-03-30")
    home.call("create_event", title="Night", start="2026-03-28T22:00", end="2026-03-29T06:00")
    home.call("create_event", title="Rent", start="2026-01-31", recurrence="FREQ=MONTHLY;BYMONTHDAY=-1;UNTIL=20260331")
    home.call("create_event", title="Sync", start="2026-03-02T09:00", recurrence="FREQ=WEEKLY;COUNT=5", **new_york)
    home.call("create_event", title="Walk", start="2026-03-20T07:00", recurrence="FREQ=DAILY;UNTIL=20260330")
    home.call("delete_event", id=on("09", "Sync"), scope="this")
    home.call("update_event", id=on("16", "Sync"), scope="this", title="Moved", start="2026-03-17T11:00")
    home.call("update_event", id=on("02", "Sync"), scope="all", start="2026-03-02T16:00")
    home.call("update_event", id=on("27", "Walk"), scope="following", title="Run", start="2026-03-27T06:00")
    assert len(ours(home)) == 19
    return home


def khal(home, *arguments):
    config = home.path / "khal.conf"
    config.write_text(
        f"[calendars]\n[[personal]]\npath = {home.calendar}\n[sqlite]\npath = {home.path}/khal.db\n"
        "[locale]\nlocal_timezone = Europe/Berlin\ndefault_timezone = Europe/Berlin\ntimeformat = %H:%M\n"
        "dateformat = %Y-%m-%d\nlongdateformat = %Y-%m-%d\n"
        "datetimeformat = %Y-%m-%dT%H:%M\nlongdatetimeformat = %Y-%m-%dT%H:%M\n"
    )
    done = home.run(Path(sys.executable).with_name("khal"), "--config", config, *arguments)
    assert done.stderr == ""
    return done.stdout


def test_khal_lists_the_same(filled):
    layout = ["--day-format", "", "--format", "{title}|{start-long}|{end-long}"]
    rows = khal(filled, "list", *layout, "2026-03-01", "31d").splitlines()
    # khal repeats a long event under each of its days.
    assert sorted({tuple(row.split("|")) for row in rows}) == ours(filled)


def test_we_list_what_khal_stores(home):
    home.calendar.mkdir(parents=True)
    repeat = ["--repeat", "weekly", "--until", "2026-03-10"]
    khal(home, "new", "-a", "personal", "--alarms", "15m", *repeat, "2026-03-02T09:00", "1h", "America/New_York", "A")
    assert ours(home) == [("A", "2026-03-02T15:00", "2026-03-02T16:00"), ("A", "2026-03-09T14:00", "2026-03-09T15:00")]
    assert home.call("get_event", id=listed(home)[0]["id"])["event"]["reminders"] == [15]


def row(event):
    if not isinstance(event.start, datetime):
        return (event["SUMMARY"], event.start.isoformat(), (event.end - timedelta(days=1)).isoformat())
    return (event["SUMMARY"], *(time.astimezone(BERLIN).isoformat()[:16] for time in (event.start, event.end)))


@pytest.mark.parametrize("only_by_vtimezone", [False, True])
def test_icalendar_reads_the_same(filled, only_by_vtimezone):
    events = []
    for path in filled.calendar.glob("*.ics"):
        text = path.read_bytes()
        if only_by_vtimezone:
            text = text.replace(b"America/New_York", b"West").replace(b"Europe/Berlin", b"East")
        calendar = icalendar.Calendar.from_ical(text)
        assert not calendar.get_missing_tzids() and not any(component.errors for component in calendar.walk())
        events += recurring_ical_events.of(calendar).between(date(2026, 3, 1), date(2026, 4, 1))
    assert sorted(map(row, events)) == ours(filled)
    detailed = next(event for event in events if event["SUMMARY"] == ODD_TITLE)
    assert detailed["DESCRIPTION"] == "a\nb" * 60
    assert [alarm["TRIGGER"].dt for alarm in detailed.walk("VALARM")] == [timedelta(minutes=-15)]
