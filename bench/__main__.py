"""Prints the table of docs/performance.md. A wrong answer from any program stops it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import data, measure, peers
from .accounts import accounts
from .data import LARGE, SMALL
from .measure import (
    OURS,
    ROOT,
    Session,
    at_most,
    environment,
    faster,
    from_spawn,
    medians,
    memory,
    run,
    seconds,
    serving,
    settle,
    timed,
)
from .planning import planning
from .reads import all_pages, reads
from .soak import soak
from .writes import writes

AGENDA = ["agenda", "2027-03-01", "--days", "31", "--json"]


def ask_month(session: Session) -> bytes:
    return session.call("list_events", start_date="2027-03-01", days=31, limit=1000)


def start(home: Path) -> None:
    with peers.radicale(home, data.events(1)) as server:
        commands = [[OURS], [OURS.with_name("examples") / "echo"], peers.CALDAV_MCP, peers.CAL_SCHEDULER]

        def measured(command: measure.Command, which: int) -> Callable[[], float]:
            return lambda: from_spawn(command, server.env, lambda session: session.request("tools/list"))[which]

        ours, echo = medians(101, *(measured(command, 0) for command in commands[:2]))
        theirs = medians(5, *(measured(command, 0) for command in commands[2:]))
        sizes = [measured(command, 1)() for command in commands]
    name, fastest = min(zip(["caldav-mcp", "cal-scheduler-mcp"], theirs), key=lambda peer: peer[1])
    faster("spawn to `tools/list`", ours, name, fastest, 75)
    at_most("the same", ours, "a one-tool rmcp server", echo, 2.26)
    memory("its memory", sizes[0], f"caldav-mcp: {sizes[2]:.0f} MB", 15)


def folder(home: Path) -> None:
    events, env = data.events(SMALL), environment(home)
    path = data.write_folder(home / "bench", events)
    settle()
    ours, khal = partial(run, [OURS, "--source", path, *AGENDA], env), partial(run, peers.khal(home, path), env)
    assert data.listed(json.loads(ours())) == peers.from_lines(khal()) == data.month(events)
    own, theirs = medians(15, timed(ours), timed(khal))
    faster(
        f"the month ({len(data.month(events))} occurrences) from the folder, new process", own, "warm khal", theirs, 15
    )
    paged = partial(all_pages, expected=len(data.month(events)))
    own, reading = medians(
        15,
        lambda: from_spawn([OURS, "--source", path], env, paged)[0],
        timed(lambda: [file.read_bytes() for file in path.iterdir()]),
    )
    at_most("the same through MCP, all pages", own, "reading the files", reading, 1)
    with serving([OURS, "--source", path], env) as session:
        assert data.listed(measure.data(ask_month(session))) == data.month(events)
        again, bare = medians(
            51, timed(lambda: ask_month(session)), timed(lambda: [entry.stat() for entry in os.scandir(path)])
        )
    at_most("the month again, freshness checked", again, "listing and stat", bare, 1.5)


def radicale(home: Path) -> None:
    events = data.events(SMALL)
    with peers.radicale(home, events) as server:
        first, report = medians(11, lambda: from_spawn([OURS], server.env, ask_month)[0], timed(server.report))
        at_most("the month from Radicale, new process", first, "the bare REPORT", report, 1.2)
        with serving(peers.CAL_SCHEDULER, server.env) as session:
            assert peers.from_cal_scheduler(peers.ask_cal_scheduler(session)) == data.month(events)
            faster(
                "the same",
                first,
                "cal-scheduler-mcp, running",
                medians(3, timed(lambda: peers.ask_cal_scheduler(session)))[0],
                None,
            )
        with serving([OURS], server.env) as session:
            assert (
                data.listed(measure.data(ask_month(session)))
                == data.listed(measure.data(ask_month(session)))
                == data.month(events)
            )
            again, ctag = medians(11, timed(lambda: ask_month(session)), timed(server.ctag))
        at_most("the month from Radicale again", again, "the bare ctag request", ctag, 1.2)


def file(home: Path) -> None:
    events, env = data.events(LARGE), environment(home)
    path = data.write_file(home / "bench.ics", events)
    settle()
    ours, answers = partial(run, [OURS, "--source", path, *AGENDA], env), list[bytes]()
    theirs = seconds(lambda: answers.append(run([sys.executable, "-c", peers.RECURRING_ICAL_EVENTS, path], env)))
    assert data.listed(json.loads(ours())) == peers.from_lines(answers[0]) == data.month(events)
    faster(
        "the month from one 50,000-event file, new process",
        medians(15, timed(ours))[0],
        "recurring-ical-events",
        theirs,
        None,
    )


def scale(home: Path) -> None:
    env, peaks = environment(home), list[float]()
    folders = [data.write_folder(home / str(count), data.events(count)) for count in (LARGE, SMALL)]
    files = [data.write_file(home / f"{count}.ics", data.events(count)) for count in (LARGE, SMALL)]
    settle()

    def answered(path: Path, ask: Callable[[Session], object]) -> float:
        taken, peak = from_spawn([OURS, "--source", path], env, ask)
        peaks.append(peak)
        return taken

    def imported(path: Path) -> float:
        target, quiet, began = Path(tempfile.mkdtemp(dir=home)), subprocess.DEVNULL, time.perf_counter()
        with subprocess.Popen([OURS, "import", path], env=environment(target), stdout=quiet, stderr=quiet) as process:
            while process.poll() is None:
                peaks.append(measure.megabytes(process.pid))
                time.sleep(0.01)
        taken = time.perf_counter() - began
        assert process.returncode == 0 and len(list(target.glob("calendars/Personal/*.ics"))) == int(path.stem)
        shutil.rmtree(target)
        os.sync()
        return taken

    works: dict[str, Callable[[Session], object]] = {
        "list": lambda session: session.call("list_events", start_date="2027-03-01", days=31),
        "search": lambda session: session.call("search_events", query="dentist"),
        "free time": lambda session: session.call("find_free_time", start_date="2027-03-01", duration_minutes=30),
        "create": lambda session: session.call(
            "create_event", title="New", start="2027-03-02T10:00", allow_duplicate=True
        ),
    }
    for name, ask in works.items():
        large, small = medians(7, *(partial(answered, path, ask) for path in folders))
        at_most(f"{name}, 50,000 files, new process", large, "5,000", small, 12)
    large, small = medians(3, *(partial(imported, path) for path in files))
    at_most("import of 50,000 events", large, "5,000", small, 12)
    memory("the most memory in those five", max(peaks), "", 150)


def build(_: Path) -> None:
    target = ROOT / ".cache/bench/target"
    shutil.rmtree(target, ignore_errors=True)

    def built(profile: str) -> float:
        command: measure.Command = [
            "cargo",
            "build",
            "--quiet",
            "--locked",
            "--profile",
            profile,
            "--target-dir",
            target,
        ]
        return seconds(lambda: subprocess.run(command, cwd=ROOT, check=True))

    at_most("the build of `install.sh`, from clean", built("quick"), "a release build", built("release"), 0.5)


PARTS = {
    part.__name__: part
    for part in (start, folder, radicale, file, scale, reads, writes, planning, accounts, soak, build)
}

if unknown := set(sys.argv[1:]) - PARTS.keys():
    sys.exit(f"there is no part called {', '.join(unknown)}. The parts are {', '.join(PARTS)}")
print("| Work | Ours | Beside | Result | Target |\n|---|---|---|---|---|")
for chosen in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as temporary:
        PARTS[chosen](Path(temporary))
