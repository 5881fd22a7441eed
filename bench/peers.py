"""The programs that we are measured beside. Each one's answer is read into the same form."""

import http.client
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from ephemeral_port_reserve import reserve  # type: ignore[import-untyped]

from .data import END, FIRST, ZONE, Event, Occurrence, write_folder
from .measure import ROOT, Command, Session, environment

CALDAV_MCP = [ROOT / ".cache/bench/node_modules/.bin/caldav-mcp"]
CAL_SCHEDULER = [ROOT / ".cache/bench/venv/bin/cal-scheduler"]
RECURRING_ICAL_EVENTS = """
import sys, icalendar, recurring_ical_events
calendar = icalendar.Calendar.from_ical(open(sys.argv[1], "rb").read())
for event in recurring_ical_events.of(calendar).between((2027, 3, 1), (2027, 4, 1)):
    print(f"{event.start:%Y-%m-%dT%H:%M}|{event['SUMMARY']}")
"""
NAMESPACES = 'xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav" xmlns:s="http://calendarserver.org/ns/"'


def from_lines(output: bytes) -> list[Occurrence]:
    return sorted(
        (start, title) for start, _, title in (line.partition("|") for line in output.decode().splitlines()) if title
    )


def khal(home: Path, folder: Path) -> Command:
    locale = "timeformat = %H:%M\ndateformat = %Y-%m-%d\nlongdateformat = %Y-%m-%d\n"
    locale += "datetimeformat = %Y-%m-%dT%H:%M\nlongdatetimeformat = %Y-%m-%dT%H:%M"
    (home / "khal").write_text(f"[calendars]\n[[bench]]\npath = {folder}\n[locale]\n{locale}\n")
    program = Path(sys.executable).with_name("khal")
    return [program, "-c", home / "khal", "list", "--format", "{start-long}|{title}", "2027-03-01", "31d"]


def ask_cal_scheduler(session: Session) -> bytes:
    return session.call("list_events", calendar="bench", start=f"{FIRST:%Y-%m-%d}", end=f"{END:%Y-%m-%d}")


def from_cal_scheduler(reply: bytes) -> list[Occurrence]:
    listed = json.loads(json.loads(reply)["result"]["content"][0]["text"])["events"]
    return sorted(
        (f"{datetime.fromisoformat(e['start']).astimezone(ZONE):%Y-%m-%dT%H:%M}", e["summary"]) for e in listed
    )


class Radicale:
    def __init__(self, port: int, home: Path) -> None:
        self.port, url = port, f"http://127.0.0.1:{port}/"
        source = f"name = 'dav'\ntype = 'caldav'\nurl = '{url}'\nusername = 'me'\npassword_env = 'CALDAV_PASSWORD'"
        (home / "config.toml").write_text(f"[[source]]\n{source}\n")
        login = {"CALDAV_BASE_URL": url, "CALDAV_USERNAME": "me", "CALDAV_PASSWORD": "x", "CAL_DEFAULT_TZ": ZONE.key}
        self.env = environment(home, FASTMCP_CHECK_FOR_UPDATES="off", OTEL_SDK_DISABLED="true", **login)

    def send(self, method: str, depth: str, body: str) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, "/me/bench/", body, {"Depth": depth, "Authorization": "Basic bWU6eA=="})
        response = connection.getresponse()
        assert response.read() and response.status == 207
        connection.close()

    def ctag(self) -> None:
        self.send("PROPFIND", "0", f"<propfind {NAMESPACES}><prop><s:getctag/></prop></propfind>")

    def report(self) -> None:
        start, end = (f"{at.astimezone(UTC):%Y%m%dT%H%M%SZ}" for at in (FIRST, END))
        events = f'<c:comp-filter name="VEVENT"><c:time-range start="{start}" end="{end}"/></c:comp-filter>'
        query = f'<prop><getetag/><c:calendar-data/></prop><c:filter><c:comp-filter name="VCALENDAR">{events}</c:comp-filter></c:filter>'
        self.send("REPORT", "1", f"<c:calendar-query {NAMESPACES}>{query}</c:calendar-query>")


@contextmanager
def radicale(home: Path, events: list[Event]) -> Iterator[Radicale]:
    folder = write_folder(home / "radicale/collection-root/me/bench", events)
    (folder / ".Radicale.props").write_text(json.dumps({"tag": "VCALENDAR", "D:displayname": "bench"}))
    server = Radicale(reserve(), home)
    options = ["--config", "", "--server-hosts", f"127.0.0.1:{server.port}", "--auth-type", "none"]
    options += ["--server-timeout", "600", "--storage-filesystem-folder", str(home / "radicale")]
    with subprocess.Popen([sys.executable, "-m", "radicale", *options], stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                try:
                    # This also fills Radicale's own cache.
                    server.report()
                    break
                except ConnectionRefusedError:
                    assert process.poll() is None, "Radicale did not start"
                    time.sleep(0.1)
            yield server
        finally:
            process.kill()


class StandIn:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self.input, self.output = process.stdin, process.stdout
        self.greeting = self.output.readline().strip()

    def ask(self, *request: object) -> str:
        print(json.dumps(request), file=self.input, flush=True)
        return self.output.readline()


@contextmanager
def stand_in(module: str, *arguments: str) -> Iterator[StandIn]:
    """Runs one of the tests' servers until it says that it is ready."""
    command, pipe = [sys.executable, "-m", f"stand_ins.{module}", *arguments], subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT / "tests", stdin=pipe, stdout=pipe, text=True) as process:
        yield StandIn(process)
