"""Long answers, many calls at once, and many calendars."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from operator import methodcaller
from pathlib import Path

from . import data, measure
from .data import LARGE, SMALL
from .measure import (
    OURS,
    Session,
    at_most,
    environment,
    from_spawn,
    medians,
    row,
    serving,
    settle,
    timed,
)


def first_page(session: Session) -> bytes:
    return session.call("list_events", start_date="2027-03-01", days=31)


def all_pages(session: Session, expected: int) -> None:
    count, cursor = 0, None
    while count == 0 or cursor:
        page = measure.data(session.call("list_events", start_date="2027-03-01", days=31, cursor=cursor))
        count, cursor = count + len(page["events"]), page.get("next_cursor")
    assert count == expected


def year(session: Session) -> bytes:
    return session.call("summarize_time", start_date="2027-01-01", end_date="2027-12-31")


def long_answers(home: Path) -> None:
    calendars, env = [data.events(count) for count in (LARGE, SMALL)], environment(home)
    paths = [data.write_folder(home / str(len(events)), events) for events in calendars]
    settle()
    with ExitStack() as stack:
        sessions = [stack.enter_context(serving([OURS, "--source", path], env)) for path in paths]
        asks = [partial(all_pages, session, len(data.month(events))) for session, events in zip(sessions, calendars)]
        large, small = medians(7, *map(timed, asks))
        at_most("all pages of the month, 50,000 files", large, "5,000", small, 12)
        total, page = medians(7, timed(partial(year, sessions[0])), timed(partial(first_page, sessions[0])))
    at_most("`summarize_time` over a year, 50,000 files", total, "the month's first page", page, 1.5)

    def anew(ask: Callable[[Session], object]) -> float:
        return from_spawn([OURS, "--source", paths[0]], env, ask)[0]

    total, page = medians(7, partial(anew, year), partial(anew, first_page))
    at_most("the same, new process", total, "the month's first page", page, 1.5)


def first_calls(home: Path) -> None:
    path = data.write_file(home / "large.ics", data.events(78_000))
    settle()

    def at_once(count: int, session: Session) -> None:
        for number in range(count):
            arguments = {"start_date": f"2027-{number + 1:02}-01", "days": 7}
            session.send(
                id=f"call {number}", method="tools/call", params={"name": "list_events", "arguments": arguments}
            )
        assert all(b'"structuredContent"' in session.output.readline() for _ in range(count))

    many, one = (
        from_spawn([OURS, "--source", path], environment(home), partial(at_once, count))[1] for count in (12, 1)
    )
    work = f"12 first calls at once on a {path.stat().st_size / 1e6:.0f} MB file"
    row(
        work, f"{many:.0f} MB", f"one: {one:.0f} MB", f"{many / one:.2f}× the memory", "at most 1.5×", many <= 1.5 * one
    )


def finished_tasks(home: Path) -> None:
    path = home / "tasks"
    path.mkdir()
    for number in range(10_050):
        state = "DUE;VALUE=DATE:20270301" if number < 50 else "STATUS:COMPLETED\nCOMPLETED:20260101T000000Z"
        task = f"BEGIN:VTODO\nUID:{number}\nDTSTAMP:20260101T000000Z\nSUMMARY:Task {number}\n{state}\nEND:VTODO\n"
        (path / f"{number}.ics").write_text(f"{data.HEAD}{task}END:VCALENDAR\n", newline="\r\n")
    settle()

    def listed(session: Session) -> None:
        assert measure.data(session.call("list_tasks"))["total"] == 50

    ours, reading = medians(
        11,
        lambda: from_spawn([OURS, "--source", path], environment(home), listed)[0],
        timed(lambda: [file.read_bytes() for file in path.iterdir()]),
    )
    at_most("50 open tasks among 10,000 finished, new process", ours, "reading the files", reading, 1)


def many_calendars(home: Path) -> None:
    events, path = data.events(LARGE), home / "many"
    for number in range(300):
        data.write_folder(path / f"Calendar {number}", events[number::300])
    settle()
    years = {"start_date": "2026-01-01", "end_date": "2028-12-31"}
    calls: list[Callable[[Session], object]] = [
        partial(all_pages, expected=len(data.month(events))),
        methodcaller("call", "list_calendars"),
        methodcaller("call", "search_events", query="dentist"),
        methodcaller("call", "search_events", duplicates=True, **years),
        methodcaller("call", "search_events", expand=True),
        methodcaller("call", "search_events", overlaps=True),
        methodcaller("call", "search_events", starts_from="09:00"),
        methodcaller("call", "summarize_time", group_by="person", **years),
        methodcaller("call", "summarize_time", group_by="event", **years),
        methodcaller("call", "find_people", query="ann"),
        methodcaller("call", "find_free_time", start_date="2027-03-01", days=180, every="week", duration_minutes=30),
        methodcaller("call", "change_events", where={"query": "dentist"}, set={"location": "Annex"}, preview=True),
        methodcaller("call", "create_event", title="New", start="2027-03-02T10:00", calendar="Calendar 1"),
    ]
    peak = max(from_spawn([OURS, "--source", path], environment(home), call)[1] for call in calls)
    measure.memory(f"50,000 events in 300 calendars, the most in {len(calls)} kinds of call", peak, "", 200)


def reads(home: Path) -> None:
    for work in (long_answers, first_calls, finished_tasks, many_calendars):
        work(Path(tempfile.mkdtemp(dir=home)))
