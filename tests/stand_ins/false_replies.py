"""Accounts whose replies can be replaced by false ones, and whose own state can be read and put back."""

import json
import re
import shutil
import threading
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cache
from typing import NamedTuple
from urllib.parse import quote, unquote

import icalendar
import recurring_ical_events

from .google import Google
from .google_reading import unstored_instances
from .graph import Graph
from .graph_time import occurrences
from .relay import ME, Relay
from .web import Request, Response

LOGIN_PAGE = b"<!DOCTYPE html><html><head><title>Sign in</title></head><body><form></form></body></html>"
MARCH = datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 4, 1, tzinfo=UTC)
BYSTANDER = "bystander"


def login_page(account, request):
    return Response(200, LOGIN_PAGE, {"content-type": "text/html; charset=utf-8"})


FALSE_REPLIES = {
    "a redirect to a login page": lambda account, request: Response(302, headers={"location": f"{account.url}/login"}),
    "a login page": login_page,
    "an empty 200": lambda account, request: Response(200),
    "a 404": lambda account, request: Response(404),
    "another item": lambda account, request: account.another_item(request),
}


@dataclass(frozen=True)
class Lie:
    # Counted from the call's first writing request, which is 0. The reads before it are -1, -2 and so on.
    position: int
    reply: str
    # Whether all later replies are false too.
    lasts: bool
    # Whether the server still gets the requests whose replies are replaced.
    arrives: bool

    def __str__(self):
        span = "and all later ones" if self.lasts else "alone"
        variant = "the server gets the request" if self.arrives else "the server never gets the request"
        return f"reply {self.position:+} {span} is {self.reply}, and {variant}"


class Item(NamedTuple):
    """An occurrence, a task or a calendar. The key is its day in March, or for a calendar its first name."""

    key: int | str
    calendar: str
    title: str
    notes: str = ""
    is_accepted: bool = False


def is_write(request):
    if request.path.endswith("batch") or "/batch/" in request.path:
        return bool(re.search(rb'(^|\n|"method": ?")(POST|PUT|PATCH|DELETE)\b', request.body))
    return request.method not in ("GET", "HEAD", "OPTIONS", "PROPFIND", "REPORT") and request.path != "/token"


class Lying:
    """`stored` gives each thing that the server holds as its exact form and its items."""

    def __init__(self, *arguments):
        self.turn = threading.Lock()
        self.tell(None)
        super().__init__(*arguments)

    def tell(self, lie, reads_first=0):
        """`reads_first` is how many requests an undisturbed call makes before it writes."""
        self.lie, self.position, self.has_lied, self.has_written = lie, -reads_first, False, False
        self.seen, self.transcript = [], []

    def answer(self, request):
        if request.path == "/login":
            return login_page(self, request)
        with self.turn:
            is_false = self.takes_turn(request)
            response = super().answer(request) if not is_false or self.lie.arrives else None
            outcome = response.status if response else "held back"
            self.seen.append(request)
            self.transcript.append(f"{request.method} {unquote(request.path)}: {outcome}{', replaced' * is_false}")
            return FALSE_REPLIES[self.lie.reply](self, request) if is_false else response

    def takes_turn(self, request):
        # Reads run side by side and may vary in number, which must not shift the positions of the writes.
        if is_write(request) and not self.has_written:
            self.has_written, self.position = True, 0
        position, self.position = self.position, self.position + 1
        if not self.lie or self.has_lied:
            return self.has_lied and self.lie.lasts
        self.has_lied = position == self.lie.position and (position >= 0) == self.has_written
        return self.has_lied


def files_in(folder):
    """Without Radicale's caches and lock, which it keeps right by itself."""
    paths = (path for path in folder.rglob("*") if not re.search(r"\.Radicale\.(cache|lock|tmp)", str(path)))
    return {path: None if path.is_dir() else path.read_bytes() for path in paths}


def put_back(folder, files):
    found = files_in(folder)
    for path in sorted(found.keys() - files.keys(), reverse=True):
        shutil.rmtree(path) if found[path] is None else path.unlink()
    for path, content in sorted(files.items()):
        if content is None:
            path.mkdir(exist_ok=True)
        elif found.get(path) != content:
            path.write_bytes(content)


@cache
def items_in(document, calendar):
    parsed = icalendar.Calendar.from_ical(document)
    parts = [(each, "DTSTART") for each in recurring_ical_events.of(parsed).between(*MARCH)]
    parts += [(each, "DUE") for each in parsed.walk("VTODO")]
    return [
        Item(
            part[when].dt.day,
            calendar,
            str(part.get("SUMMARY", "")),
            str(part.get("DESCRIPTION", "")),
            any(ME in each and each.params.get("PARTSTAT") == "ACCEPTED" for each in part.attendees),
        )
        for part, when in parts
    ]


class LyingCalDav(Lying, Relay):
    kind = "caldav"
    task_lists_named = ("First", "Second")

    def __init__(self, radicale, folder):
        self.folder = folder / "data" / "collection-root" / radicale.home.strip("/")
        self.first_replies, self.is_as_saved = {}, False
        super().__init__(radicale)

    def serve(self, request):
        """Radicale takes most of the time, so it is asked each question about the saved state only once."""
        self.is_as_saved &= not is_write(request)
        if not self.is_as_saved:
            return super().serve(request)
        key = request.method, request.target, request.body, str(sorted(request.headers.items()))
        if key not in self.first_replies:
            self.first_replies[key] = super().serve(request)
        return self.first_replies[key]

    def save(self):
        self.first_replies.clear()
        return files_in(self.folder)

    def restore(self, saved):
        with self.turn:
            put_back(self.folder, saved)
            self.is_as_saved = True

    def stored(self):
        for path, content in files_in(self.folder).items():
            calendar = path.parent.name.title() if path.parent.name in ("first", "second") else "new"
            if path.name == ".Radicale.props" and path.parent != self.folder:
                yield content, [Item(calendar, calendar, json.loads(content).get("D:displayname", ""))]
            elif content and not path.name.startswith("."):
                yield content, items_in(content, calendar)

    def another_item(self, request):
        """Never a list that merely lacks an item, since no client could tell that from the truth."""
        first = f"{self.server.home}first/"
        path = f"{first}{BYSTANDER}.ics"
        if b"calendar-multiget" in request.body and BYSTANDER.encode() not in request.body:
            body = re.sub(rb"(<(?:\w+:)?href[^>]*>)[^<]+", rb"\g<1>" + path.encode(), request.body)
            return Relay.serve(self, replace(request, target=first, body=body, headers=sized(request, body)))
        if request.method == "PROPFIND" and re.fullmatch(f"{self.server.home}[^/]+/", request.path):
            other = f"{self.server.home}second/" if request.path == first else first
            return Relay.serve(self, replace(request, target=other))
        return self.server.send("GET", path)


def sized(request, body):
    return request.headers | {"content-length": str(len(body))}


class LyingProvider(Lying):
    ragged_pages = False
    STATE = ("calendars", "events", "task_lists", "tasks", "refresh_tokens")

    def __init__(self):
        super().__init__()
        self.add_task_list("Chores")
        self.task_lists_named = (self.default_task_list_name, "Chores")
        self.places = {
            id: name for ids in (self.calendars, self.tasks) for id, name in zip(ids, ("First", "Second"), strict=True)
        }
        self.bystanders = {}

    def save(self):
        return deepcopy({name: getattr(self, name) for name in self.STATE})

    def restore(self, saved):
        vars(self).update(deepcopy(saved))
        self.forget_requests()

    def stored(self):
        for id, calendar in self.calendars.items():
            place = self.places.get(id, "new")
            yield repr(calendar), [Item(place, place, calendar.get("summary") or calendar["name"])]
            for event in self.events[id].values():
                yield repr(event), [Item(day, place, *rest) for day, *rest in self.occurrences(id, event)]
        for id, tasks in self.tasks.items():
            for task in tasks.values():
                due = task.get("due") or task.get("dueDateTime", {}).get("dateTime")
                notes = task.get("notes") or task.get("body", {}).get("content", "")
                item = Item(day_of(due) if due else 0, self.places.get(id, "new"), task["title"], notes.strip())
                # Google renumbers a task's siblings by itself.
                yield repr(task | {"position": None}), [] if task.get("deleted") else [item]

    def another_item(self, request):
        """The bystander of the kind that was asked for, as the provider would show it."""
        calendar = next(iter(self.calendars))
        path = f"{self.calendars_path}/{quote(calendar, safe='')}"
        if "/tasks" in request.path or "/todo/" in request.path:
            path = f"{self.task_lists_path}/{quote(self.default_task_list)}/tasks/{quote(self.bystanders['task'])}"
        elif "/calendarList" in request.path:
            path = f"/api/users/me/calendarList/{quote(calendar)}"
        elif not re.search("/calendars(/[^/]+)?$", request.path):
            path += f"/events/{quote(self.bystanders['event'])}"
        headers = {"authorization": "Bearer other-app", "prefer": request.headers.get("prefer", "")}
        return self.serve_or_refuse(Request("GET", path, headers))


def day_of(text):
    return int(text[8:10])


class LyingGoogle(LyingProvider, Google):
    kind = "google"

    def occurrences(self, calendar, event):
        if event["status"] == "cancelled":
            return
        for each in unstored_instances(self.events[calendar], event, *MARCH) if "recurrence" in event else [event]:
            is_accepted = any(
                guest["email"] == ME and guest["responseStatus"] == "accepted" for guest in each.get("attendees", [])
            )
            if each["status"] != "cancelled":
                start = each["start"].get("dateTime") or each["start"]["date"]
                yield day_of(start), each.get("summary", ""), each.get("description", ""), is_accepted


class LyingGraph(LyingProvider, Graph):
    kind = "microsoft"

    def occurrences(self, calendar, event):
        for each in occurrences(event, date(2026, 3, 31)):
            is_accepted = each["responseStatus"]["response"] == "accepted"
            yield day_of(each["start"]["dateTime"]), each["subject"], each["body"]["content"].strip(), is_accepted
