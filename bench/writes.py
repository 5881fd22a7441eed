"""Imports, batches and large edits."""

import base64
import http.client
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from . import data, measure, peers
from .data import SMALL
from .measure import OURS, at_most, environment, medians, run, seconds, serving, settle


def call(env: dict[str, str], path: Path, tool: str, **arguments: object) -> Any:
    return json.loads(run([OURS, "--source", path, "call", tool, json.dumps(arguments)], env))


def folder_import(home: Path) -> None:
    events = data.events(SMALL)
    file, files = data.write_file(home / "all.ics", events), data.write_folder(home / "files", events)

    # Nothing is removed in between, since ext4 is slow to reuse what has just been freed.
    def imported(file: Path = file) -> float:
        target = Path(tempfile.mkdtemp(dir=home))
        os.sync()
        taken = seconds(lambda: run([OURS, "import", file], environment(target), stderr=subprocess.DEVNULL))
        assert len(list(target.glob("calendars/Personal/*.ics"))) == SMALL
        return taken

    def copied() -> float:
        target = tempfile.mkdtemp(dir=home)
        os.sync()
        command: measure.Command = ["sh", "-c", 'cp -r "$0" "$1" && sync -f "$1"', files, target]
        return seconds(lambda: run(command, environment(home)))

    ours, theirs = medians(5, imported, copied)
    at_most("import of 5,000 events into a folder", ours, "copying the files and syncing once", theirs, 4)

    # Each is compared with the same events as iCalendar, so those of the table are exported again.
    table, exported, archive = home / "all.csv", home / "table.ics", home / "all.zip"
    days = [date(2026, 1, 1) + timedelta(days=number // 8) for number in range(SMALL)]
    rows = [f"Shift {n},{day},{9 + n % 8}:00,{10 + n % 8}:00,Room {n % 30}" for n, day in enumerate(days)]
    table.write_text("\n".join(["Subject,Start Date,Start Time,End Time,Location", *rows]))
    own = environment(Path(tempfile.mkdtemp(dir=home)))
    run([OURS, "import", table], own, stderr=subprocess.DEVNULL)
    run([OURS, "export", exported], own)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.write(file, file.name)
    for name, other, plain in (("table of 5,000 rows", table, exported), ("zip of 5,000 events", archive, file)):
        ours, theirs = medians(5, partial(imported, other), partial(imported, plain))
        at_most(f"import of a {name}", ours, "the same events as .ics", theirs, 1.5)


def batch_in(home: Path, path: Path, where: str) -> None:
    with serving([OURS, "--source", path], environment(home)) as session:
        found = session.call("search_events", query="dentist", limit=1000)
        ids, places = [each["id"] for each in measure.data(found)["events"] if "repeats" not in each], iter(range(99))

        def changed(count: int) -> float:
            place = f"Hall {next(places)}"
            changes = [{"id": each, "location": place} for each in ids[:count]]
            assert len(changes) == count
            settle()
            return seconds(lambda: session.call("change_events", changes=changes))

        many, one = medians(5, partial(changed, 200), partial(changed, 1))
    at_most(f"200 changes in one batch, {where}", many, "one change", one, 10)


def batch(home: Path) -> None:
    batch_in(home, data.write_folder(home / "bench", data.events(SMALL)), "among 5,000 files")
    for count in (2_000, SMALL):
        (home / str(count)).mkdir()
        data.write_file(home / str(count) / "all.ics", data.events(count))
        batch_in(home, home / str(count), f"in one file of {count:,} events")


def subtasks(home: Path) -> None:
    def moved(count: int) -> float:
        path = Path(tempfile.mkdtemp(dir=home))
        for name in ("From", "To"):
            (path / name).mkdir()
        for number in range(count + 1):
            more = "RELATED-TO:0\nSUMMARY:Step" if number else "SUMMARY:Parent"
            task = f"BEGIN:VTODO\nUID:{number}\nDTSTAMP:20260101T000000Z\n{more}\nEND:VTODO\n"
            (path / "From" / f"{number}.ics").write_text(f"{data.HEAD}{task}END:VCALENDAR\n", newline="\r\n")
        settle()
        with serving([OURS, "--source", path], environment(Path(tempfile.mkdtemp(dir=home)))) as session:
            (parent,) = measure.data(session.call("list_tasks", query="parent"))["tasks"]
            taken = seconds(lambda: session.call("change_tasks", changes=[{"id": parent["id"], "calendar": "To"}]))
        assert len(list(path.glob("To/*.ics"))) == count + 1
        return taken

    large, small = medians(3, partial(moved, 10_000), partial(moved, 1_000))
    at_most("moving a task with 10,000 subtasks", large, "1,000", small, 12)


def rule(home: Path) -> None:
    """Each round imports the events into a new folder, and then renames them all."""
    starts = (f"{date(2031, 1, 1) + timedelta(number // 8):%Y%m%d}T{9 + number % 8:02}0000Z" for number in range(SMALL))
    entry = "BEGIN:VEVENT\nUID:{0}\nSUMMARY:[Old] Call {0}\nDTSTART:{1}\nDURATION:PT1H\nEND:VEVENT\n"
    file, homes = home / "old.ics", []
    file.write_text(f"{data.HEAD}{''.join(entry.format(*each) for each in enumerate(starts))}END:VCALENDAR\n")
    change = {"where": {"query": "[Old]"}, "set": {"replace": {"field": "title", "from": "[Old] "}}}

    def imported() -> float:
        homes.append(environment(Path(tempfile.mkdtemp(dir=home))))
        os.sync()
        return seconds(lambda: run([OURS, "import", file], homes[-1], stderr=subprocess.DEVNULL))

    def renamed() -> float:
        settle()
        with serving([OURS], homes.pop()) as session:
            assert measure.data(session.call("change_events", preview=True, **change))["count"] == SMALL
            os.sync()
            return seconds(lambda: session.call("change_events", count=SMALL, **change))

    theirs, ours = medians(5, imported, renamed)
    at_most("a rule over 5,000 matches", ours, "importing as many events", theirs, 2)


def cyrus_import(home: Path) -> None:
    events = data.events(300)
    file, files = data.write_file(home / "300.ics", events), data.write_folder(home / "300", events)

    def on_a_new_server(is_ours: bool) -> float:
        with peers.stand_in("serve_cyrus") as cyrus:
            url, user, password = (json.loads(cyrus.greeting)[key] for key in ("direct_url", "user", "password"))
            own = Path(tempfile.mkdtemp(dir=home))
            source = f"name = 'dav'\ntype = 'caldav'\nurl = '{url}'\nusername = '{user}'\npassword_env = 'PASSWORD'"
            (own / "config.toml").write_text(f"[[source]]\n{source}\n")
            login = base64.b64encode(f"{user}:{password}".encode()).decode()

            def put_all() -> None:
                connection = http.client.HTTPConnection(urlsplit(url).netloc)
                headers = {"Authorization": f"Basic {login}", "Content-Type": "text/calendar", "If-None-Match": "*"}
                for each in files.iterdir():
                    connection.request(
                        "PUT", f"/dav/calendars/user/{user}/Default/{each.name}", each.read_bytes(), headers
                    )
                    response = connection.getresponse()
                    response.read()
                    assert response.status == 201

            def import_all() -> None:
                assert b"300 added" in run(
                    [OURS, "import", file, "--calendar", "First"], environment(own, PASSWORD=password)
                )

            return seconds(import_all if is_ours else put_all)

    ours, bare = medians(3, partial(on_a_new_server, True), partial(on_a_new_server, False))
    at_most("import of 300 events into Cyrus", ours, "the bare PUTs, also on one connection", bare, 1.3)


def new_rule(home: Path) -> None:
    def edited(count: int) -> float:
        days = (f"{date(2026, 1, 1) + timedelta(offset):%Y%m%d}" for offset in range(count))
        entry = "BEGIN:VEVENT\nUID:a\nSUMMARY:Daily\nDTSTART;TZID=Europe/Berlin:{}\nDURATION:PT1H\n{}\nEND:VEVENT\n"
        overrides = (entry.format(f"{day}T100000", f"RECURRENCE-ID;TZID=Europe/Berlin:{day}T090000") for day in days)
        path, env = Path(tempfile.mkdtemp(dir=home)), environment(home)
        series = entry.format("20260101T090000", "RRULE:FREQ=DAILY") + "".join(overrides)
        (path / "a.ics").write_text(f"{data.HEAD}{series}END:VCALENDAR\n", newline="\r\n")
        (event,) = call(env, path, "list_events", start_date="2026-01-02")["events"]
        change = {"id": event["id"], "scope": "all", "recurrence": f"FREQ=DAILY;COUNT={count}"}
        taken = seconds(lambda: call(env, path, "update_event", **change))
        assert (path / "a.ics").read_text().count("RECURRENCE-ID") == count
        shutil.rmtree(path)
        return taken

    large, small = medians(5, partial(edited, 16_000), partial(edited, 1_000))
    at_most("a new rule with COUNT, 16,000 edited occurrences", large, "1,000", small, 20)


def undo(home: Path) -> None:
    """The worst case: the newest 1,000 changes are to events that have since been made private."""
    path, env = data.write_folder(home / "bench", data.events(SMALL)), environment(home)
    with serving([OURS, "--source", path], env) as session:
        for number in range(1_005):
            session.call("create_event", title=f"{'Secret' if number >= 5 else 'Open'} {number}", start="2031-01-01")
    for file in path.iterdir():
        if "SUMMARY:Secret" in (text := file.read_text()):
            file.write_text(text.replace("SUMMARY:", "CLASS:PRIVATE\nSUMMARY:"), newline="\r\n")
    (home / "config.toml").write_text("private_events = 'busy'")

    settle()
    listed = partial(call, env, path, "list_events", start_date="2027-03-01", days=31)
    ours, listing = medians(
        5,
        measure.timed(partial(run, [OURS, "--source", path, "undo"], env, stderr=subprocess.DEVNULL)),
        measure.timed(listed),
    )
    assert len(list(path.iterdir())) == SMALL + 1_000
    at_most("bare `undo` past 1,000 private changes, among 5,000 files", ours, "a list", listing, 2)


def writes(home: Path) -> None:
    for work in (folder_import, batch, subtasks, rule, cyrus_import, new_rule, undo):
        work(Path(tempfile.mkdtemp(dir=home)))
