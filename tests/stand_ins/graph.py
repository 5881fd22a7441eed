"""Microsoft Graph's calendars. Every request and reply is checked against the published types."""

import html
import itertools
import re
import secrets
from copy import deepcopy
from datetime import UTC, date, datetime, time, timedelta
from urllib.parse import unquote, urlencode
from zoneinfo import ZoneInfo

from tzlocal.windows_tz import win_tz

from .descriptions import graph_faults, graph_members
from .graph_time import days_of, in_utc, wall
from .oauth import Provider, page
from .web import Refusal, Response, as_json

ME = {"emailAddress": {"name": "Me", "address": "me@example.org"}}
BLANK = {
    "subject": "", "body": {"contentType": "text", "content": ""}, "location": {"displayName": ""}, "attendees": [],
    "categories": [], "showAs": "busy", "sensitivity": "normal", "importance": "normal", "isAllDay": False,
    "isReminderOn": True, "reminderMinutesBeforeStart": 15, "recurrence": None, "onlineMeeting": None,
    "organizer": ME, "isOrganizer": True, "responseStatus": {"response": "organizer"}, "isCancelled": False,
    "hasAttachments": False, "responseRequested": True,
}  # fmt: skip
READ_ONLY = {"id", "type", "iCalUId", "onlineMeeting", "isOrganizer", "organizer", "responseStatus", "hasAttachments"}
REPLIES = {"accept": "accepted", "tentativelyAccept": "tentativelyAccepted", "decline": "declined"}
JOIN_URL = "https://teams.example.org/join/1"


class Graph(Provider):
    """A stored event has its `exceptions`: by day, the members that differ, or None if that day's is deleted."""

    rotates = True
    full_scope = "Calendars.ReadWrite offline_access"

    def __init__(self):
        self.calendars, self.events, self.versions = {}, {}, itertools.count(1)
        self.add_calendar("AAMk/first+=", "First")["isDefaultCalendar"] = True
        self.add_calendar("AAMk/second+=", "Second")
        super().__init__()

    def add_calendar(self, id, name):
        self.events[id], self.calendars[id] = {}, {"id": id, "name": name, "canEdit": True, "hexColor": "#ff8800"}
        return self.calendars[id]

    def refusal(self, status, code, message="refused"):
        return Refusal(as_json(status, {"error": {"code": code, "message": message}}))

    def check(self, value, kind):
        for fault in graph_faults(value, kind, kind):
            self.require(False, fault)
        return value

    def api(self, request, scopes):
        if not scopes & (
            {"Calendars.ReadWrite", "Calendars.Read"} if request.method == "GET" else {"Calendars.ReadWrite"}
        ):
            raise self.refusal(403, "ErrorAccessDenied")
        self.require(
            request.query.keys() <= {"$select", "$expand", "$top", "$skiptoken", "startDateTime", "endDateTime"},
            "query",
        )
        match request.method, [unquote(segment) for segment in request.path.removeprefix("/api/me/").split("/")]:
            case "GET", ["calendars"]:
                return self.paged(request, [self.check(each, "Calendar") for each in self.calendars.values()])
            case "POST", ["calendars"]:
                return as_json(
                    201, self.add_calendar(secrets.token_hex(8), self.check(request.json, "Calendar")["name"])
                )
            case _, ["calendars", id, *_] if id not in self.calendars:
                raise self.refusal(404, "ErrorItemNotFound")
            case "DELETE", ["calendars", id]:
                del self.calendars[id]
                return Response(204)
            case _, ["calendars", id, *rest]:
                self.require(
                    'IdType="ImmutableId"' in request.headers.get("prefer", "") or self.is_other(request), "ids"
                )
                return self.in_calendar(request, self.events[id], rest)
        self.require(False, f"no such path: {request.path}")

    def is_other(self, request):
        return "other-app" in request.headers["authorization"]

    def in_calendar(self, request, events, path):
        match request.method, path:
            case "GET", ["calendarView"]:
                return self.view(request, events.values())
            case "GET", ["events"]:
                return self.paged(request, [self.shown(request, event) for event in events.values()])
            case "POST", ["events"]:
                return as_json(201, self.shown(request, self.create(request, events)))
        self.require(path[0] == "events" and path[1].startswith("AAMk"), "ErrorInvalidIdMalformed")
        series, _, day = path[1].partition("~")
        master, day = events.get(series), day and date.fromisoformat(day)
        event = master and (next((e for e in occurrences(master, day) if e["id"] == path[1]), None) if day else master)
        if event is None:
            raise self.refusal(404, "ErrorItemNotFound")
        if request.method in ("PATCH", "DELETE"):
            self.require("if-match" in request.headers or self.is_other(request), "If-Match")
            if request.headers.get("if-match", event["@odata.etag"]) != event["@odata.etag"]:
                raise self.refusal(412, "ErrorIrresolvableConflict")
        match request.method, path[2:]:
            case "GET", []:
                return as_json(200, self.shown(request, event))
            case "GET", ["instances"]:
                return self.view(request, [master])
            case "PATCH", []:
                return as_json(200, self.shown(request, self.update(request, master, day, event)))
            case "DELETE", []:
                self.notify(event, event)
                self.remove(events, master, day)
                return Response(204)
            case "POST", [action] if action in REPLIES:
                self.require(not event["isOrganizer"] and request.json.keys() <= {"comment", "sendResponse"}, action)
                self.mail += [event["organizer"]["emailAddress"]["address"]] * request.json["sendResponse"]
                self.store(master, day, {"responseStatus": {"response": REPLIES[action]}})
                if action == "decline":
                    self.remove(events, master, day)
                return Response(202)
        self.require(False, f"no such path: {request.path}")

    def paged(self, request, items):
        size = int(request.query.get("$top", 10))
        self.require(size <= 1000, "$top")
        items, token = page(items, request.query.get("$skiptoken"), size)
        link = f"{self.url}{request.path}?{urlencode(request.query | {'$skiptoken': token})}"
        return as_json(200, {"value": items} | ({"@odata.nextLink": link} if token else {}))

    def view(self, request, events):
        start, end = (
            datetime.fromisoformat(request.query[name].replace("Z", "+00:00"))
            for name in ("startDateTime", "endDateTime")
        )
        self.require(end - start <= timedelta(1825), "a view of over 1825 days")
        found = [each for event in events for each in occurrences(event, end.date() + timedelta(2))]
        return self.paged(
            request, [self.shown(request, e) for e in found if in_utc(e["start"]) < end and in_utc(e["end"]) >= start]
        )

    def shown(self, request, event):
        selected = request.query.get("$select", "").split(",") if "$select" in request.query else None
        self.require(set(selected or []) <= graph_members("Event").keys(), f"$select={selected}")
        shown = {name: value for name, value in event.items() if name != "exceptions"}
        shown["originalStartTimeZone"] = event["start"]["timeZone"]
        for name in ("start", "end"):
            at = wall(event[name]) if event["isAllDay"] else in_utc(event[name])
            shown[name] = {"dateTime": f"{at:%Y-%m-%dT%H:%M:%S}.0000000", "timeZone": "UTC"}
        shown["body"] = body(event["body"], 'body-content-type="text"' in request.headers.get("prefer", ""))
        if event["type"] == "seriesMaster" and selected:
            exceptions = event["exceptions"]
            shown["cancelledOccurrences"] = [
                f"OID.{event['id']}.{day}" for day in exceptions if exceptions[day] is None
            ]
            if request.query.get("$expand") == "exceptionOccurrences":
                edited = [e for e in occurrences(event, date.min) if e["type"] == "exception"]
                shown["exceptionOccurrences"] = [self.shown(request, each) for each in edited]
        kept = [*selected, "id", "@odata.etag"] if selected else shown.keys() - {"originalStart"}
        return self.check({name: value for name, value in shown.items() if name in kept}, "Event")

    def fields(self, request):
        given = self.check(request.json, "Event")
        self.require(self.is_other(request) or not given.keys() & READ_ONLY, "a read-only member")
        for attendee in given.get("attendees", []):
            attendee.setdefault("status", {"response": "none"})
        return given

    def validate(self, event):
        start, end = event["start"], event["end"]
        self.require(start["timeZone"] in win_tz and end["timeZone"] in win_tz, "an unknown zone")
        self.require(in_utc(start) <= in_utc(end), "the end is before the start")
        if event["isAllDay"]:
            self.require(
                wall(start).time() == wall(end).time() == time() and start["timeZone"] == end["timeZone"], "midnights"
            )
        if event["recurrence"]:
            self.require(
                next(days_of(event["recurrence"])) == wall(start).date(), "the series begins on the start's day"
            )

    def create(self, request, events):
        given, id = self.fields(request), f"AAMk{secrets.token_hex(8)}="
        if earlier := [e for e in events.values() if e.get("transactionId", id) == given.get("transactionId")]:
            return earlier[0]
        uid = "040000008200E00074C5B7101A82E008" + "00" * 20 + "10000000" + secrets.token_hex(16).upper()
        event = deepcopy(BLANK) | {"id": id, "iCalUId": uid, "exceptions": {}} | given
        if event.get("isOnlineMeeting"):
            content = (
                f'<html><body><b>{event["body"]["content"]}</b><div><a href="{JOIN_URL}">Join</a></div></body></html>'
            )
            event |= {"onlineMeeting": {"joinUrl": JOIN_URL}, "body": {"contentType": "html", "content": content}}
        self.validate(event)
        self.notify(event, event)
        events[id] = event
        self.store(event, None, {})
        return event

    def update(self, request, master, day, old):
        given = self.fields(request)
        self.require("transactionId" not in given and not (day and "recurrence" in given), "an immutable member")
        if "body" in given and JOIN_URL not in given["body"]["content"]:
            given["onlineMeeting"] = None
        new = old | given
        self.validate(new)
        if day:
            others = {e["id"]: wall(e["start"]).date() for e in occurrences(master, day + timedelta(800))}
            moved = wall(new["start"]).date()
            if any(at >= moved if id < old["id"] else at <= moved for id, at in others.items() if id != old["id"]):
                raise self.refusal(
                    400,
                    "ErrorOccurrenceCrossingBoundary",
                    "Modified occurrence is crossing or overlapping adjacent occurrence.",
                )
        elif any(old[name] != new[name] for name in ("start", "end", "recurrence")):
            given["exceptions"] = {}
        if old["isOrganizer"]:
            self.notify(old, new)
        self.store(master, day, given)
        return new | {"@odata.etag": master["@odata.etag"], "type": old["type"] if day else master["type"]}

    def store(self, master, day, members):
        (master["exceptions"].setdefault(day, {}) if day else master).update(members)
        master["@odata.etag"] = f'W/"{next(self.versions)}"'
        master["type"] = "seriesMaster" if master["recurrence"] else "singleInstance"

    def remove(self, events, master, day):
        self.store(master, None, {"exceptions": master["exceptions"] | {day: None}}) if day else events.pop(
            master["id"]
        )

    def notify(self, old, new):
        people = old["attendees"] + new["attendees"] if new["isOrganizer"] else [new["organizer"]]
        self.mail += sorted({person["emailAddress"]["address"] for person in people})


def occurrences(event, until):
    """Up to the day `until`, and beyond it to the last exception."""
    if not event["recurrence"]:
        yield event
        return
    start, length = event["start"], in_utc(event["end"]) - in_utc(event["start"])
    for day in itertools.takewhile(lambda day: day <= max([until, *event["exceptions"]]), days_of(event["recurrence"])):
        if event["exceptions"].get(day, {}) is None:
            continue
        first = datetime.combine(day, wall(start).time())
        due = first.replace(tzinfo=ZoneInfo(win_tz[start["timeZone"]])).astimezone(UTC)
        end = {"dateTime": (due + length).isoformat(), "timeZone": "UTC"}
        if event["isAllDay"]:
            end = start | {"dateTime": (first + (wall(event["end"]) - wall(start))).isoformat()}
        own = {"id": f"{event['id']}~{day}", "seriesMasterId": event["id"], "recurrence": None, "end": end}
        own |= {"start": start | {"dateTime": first.isoformat()}, "originalStart": f"{due:%Y-%m-%dT%H:%M:%SZ}"}
        own["iCalUId"] = f"{event['iCalUId'][:32]}{day.year:04X}{day.month:02X}{day.day:02X}{event['iCalUId'][40:]}"
        own["type"] = "exception" if day in event["exceptions"] else "occurrence"
        yield event | own | event["exceptions"].get(day, {})


def body(stored, as_text):
    """Exchange converts between the two forms, and adds line ends of its own."""
    content = stored["content"]
    if not as_text:
        wrapped = f'<html><body><div class="PlainText">{html.escape(content)}</div></body></html>'
        return stored if stored["contentType"] == "html" else {"contentType": "html", "content": wrapped}
    if stored["contentType"] == "html":
        content = html.unescape(re.sub("<[^>]*>", "", re.sub("<br>|<div>", "\n", content)))
    return {"contentType": "text", "content": content.replace("\n", "\r\n") + "\r\n" * bool(content)}
