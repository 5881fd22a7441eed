"""Google Calendar API v3. Every request and reply is checked against the published discovery document."""

import itertools
import re
import secrets
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr

from .descriptions import discovery, google_faults
from .oauth import Provider, page
from .web import Refusal, Response, as_json

ME = "me@example.org"
# Unlike the tests' user, so that an all-day date that is converted shows.
ZONE = ZoneInfo("Asia/Kolkata")


def moment(time):
    if "date" in time:
        return datetime.fromisoformat(time["date"]).replace(tzinfo=ZONE)
    return instant(time["dateTime"]).astimezone(ZoneInfo(time["timeZone"]) if "timeZone" in time else ZONE)


def instant(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def like(time, at):
    """Google shows times in the calendar's zone, whatever their own."""
    return time | ({"date": at.date().isoformat()} if "date" in time else {"dateTime": at.astimezone(ZONE).isoformat()})


def merged(stored, patch):
    """Objects merge, arrays are replaced, and null removes."""
    result = dict(stored)
    for name, value in patch.items():
        result[name] = merged(stored.get(name, {}), value) if isinstance(value, dict) else value
        if isinstance(value, list):
            result[name] = [merged({}, item) if isinstance(item, dict) else item for item in value]
    return {name: value for name, value in result.items() if value not in (None, [], "")}


class Google(Provider):
    client_secret = "secret-1"
    full_scope = "https://www.googleapis.com/auth/calendar"

    def __init__(self):
        self.calendars, self.events, self.versions = {}, {}, itertools.count(1)
        self.add_calendar(ME, "First")["primary"] = True
        self.add_calendar("second#1@group.calendar.google.com", "Second")
        super().__init__()

    def add_calendar(self, id, name):
        self.events[id] = {}
        self.calendars[id] = {"id": id, "summary": name, "accessRole": "owner", "timeZone": ZONE.key}
        self.calendars[id] |= {"backgroundColor": "#ff8800", "defaultReminders": [{"method": "popup", "minutes": 30}]}
        return self.calendars[id]

    def refusal(self, status, reason, message="refused"):
        return Refusal(as_json(status, {"error": {"code": status, "message": message, "errors": [{"reason": reason}]}}))

    def api(self, request, scopes):
        for method in (m for resource in discovery()["resources"].values() for m in resource["methods"].values()):
            path = re.fullmatch("/api/" + re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", method["path"]), request.path)
            if path and method["httpMethod"] == request.method:
                break
        else:
            self.require(False, f"no method is {request.method} {request.path}")
        if not scopes & set(method["scopes"]):
            raise self.refusal(403, "insufficientPermissions")
        given = {name: unquote(value) for name, value in path.groupdict().items()}
        for name, value in request.query.items():
            self.require(name in method.get("parameters", {}), f"{method['id']} has no parameter {name}")
            schema = method["parameters"][name]
            given[name] = {"boolean": {"true": True, "false": False}.get, "integer": int}.get(schema["type"], str)(
                value
            )
            self.check(given[name], schema, name)
        self.require(bool(request.body) == ("request" in method), "a body exactly where the method has one")
        if request.body:
            self.check(request.json, method["request"], "request")
        if "calendarId" in given and given["calendarId"] not in self.calendars:
            raise self.refusal(404, "notFound")
        reply = getattr(self, method["id"].removeprefix("calendar.").replace(".", "_").lower())(request, given)
        if "response" not in method:
            return Response(204)
        self.check(reply, method["response"], "reply")
        return as_json(200, reply)

    def check(self, value, schema, at):
        for fault in google_faults(value, schema, at):
            self.require(False, fault)

    def paged(self, items, given, most):
        self.require(given.get("maxResults", 1) <= most, "maxResults")
        items, token = page(items, given.get("pageToken"), given.get("maxResults", 250))
        return merged({"kind": "calendar#list"}, {"items": items, "nextPageToken": token})

    def calendarlist_list(self, request, given):
        return self.paged(list(self.calendars.values()), given, 250)

    def calendars_insert(self, request, given):
        return {"id": self.add_calendar(secrets.token_hex(8), request.json["summary"])["id"]}

    def calendars_delete(self, request, given):
        del self.calendars[given["calendarId"]]

    def instances(self, events, master, until):
        """Those that follow from the rule, unless they are stored apart."""
        first = moment(master["start"])
        length = moment(master["end"]).astimezone(UTC) - first
        is_day = "date" in master["start"]
        starts = rrulestr(
            "\n".join(master["recurrence"]), dtstart=first.replace(tzinfo=None) if is_day else first, compatible=True
        )
        for start in itertools.takewhile(lambda at: at <= until, (at.replace(tzinfo=first.tzinfo) for at in starts)):
            utc = start.astimezone(UTC)
            id = f"{master['id']}_{start:%Y%m%d}" if is_day else f"{master['id']}_{utc:%Y%m%dT%H%M%SZ}"
            if id not in events:
                own = {"id": id, "recurringEventId": master["id"], "recurrence": None}
                own |= dict.fromkeys(["start", "originalStartTime"], like(master["start"], start if is_day else utc))
                yield merged(master, own | {"end": like(master["end"], (start if is_day else utc) + length)})

    def events_list(self, request, given):
        events = self.events[given["calendarId"]]
        found = list(events.values())
        if given.get("singleEvents"):
            masters = [event for event in found if "recurrence" in event]
            found = [event for event in found if "recurrence" not in event]
            found += [each for master in masters for each in self.instances(events, master, instant(given["timeMax"]))]
        if not given.get("showDeleted"):
            keeps_instances = not given.get("singleEvents")
            found = [e for e in found if e["status"] != "cancelled" or (keeps_instances and "recurringEventId" in e)]
        if "timeMin" in given:
            after, before = instant(given["timeMin"]), instant(given["timeMax"])
            found = [event for event in found if moment(event["end"]) > after and moment(event["start"]) < before]
        found = [event for event in found if event["iCalUID"] == given.get("iCalUID", event["iCalUID"])]
        return self.paged([shown(event) for event in found], given, 2500)

    def events_instances(self, request, given):
        events, master = self.events[given["calendarId"]], self.find(given)
        asked = given["originalStart"]
        due = moment({"dateTime" if "T" in asked else "date": asked})
        stored = [
            e for e in events.values() if e.get("recurringEventId") == master["id"] and e["status"] != "cancelled"
        ]
        found = [
            e
            for e in [*stored, *self.instances(events, master, due)]
            if moment(e["originalStartTime"]).timestamp() == due.timestamp()
        ]
        return self.paged(found, given, 2500)

    def find(self, given):
        events, id = self.events[given["calendarId"]], given["eventId"]
        series, _, stamp = id.partition("_")
        if id not in events and "recurrence" in events.get(series, {}):
            until = datetime.strptime(stamp[:8], "%Y%m%d").replace(tzinfo=UTC) + timedelta(days=2)
            events = {event["id"]: event for event in self.instances(events, events[series], until)}
        if id not in events:
            raise self.refusal(404, "notFound")
        return events[id]

    def events_get(self, request, given):
        return shown(self.find(given))

    def events_insert(self, request, given):
        id = request.json.get("id", secrets.token_hex(8))
        self.require(re.fullmatch("[a-v0-9]{5,1024}", id), "an id is base32hex")
        if id in self.events[given["calendarId"]]:
            raise self.refusal(409, "duplicate")
        blank = {"id": id, "iCalUID": f"{id}@google.com", "status": "confirmed", "reminders": {"useDefault": True}}
        blank["organizer"] = {"email": given["calendarId"], "self": True}
        if "organizer" in request.json:
            del blank["organizer"]
        return self.store(given, None, merged(blank, self.supported(request, given)))

    def supported(self, request, given):
        """What the client has not said that it supports is ignored."""
        flags = {"conferenceData": "conferenceDataVersion", "attachments": "supportsAttachments"}
        return {name: value for name, value in request.json.items() if name not in flags or given.get(flags[name])}

    def current(self, request, given):
        event = self.find(given)
        self.require("if-match" in request.headers or "other-app" in request.headers["authorization"], "If-Match")
        if request.headers.get("if-match", event["etag"]) != event["etag"]:
            raise self.refusal(412, "conditionNotMet")
        return event

    def events_patch(self, request, given):
        events, old, patch = (
            self.events[given["calendarId"]],
            self.current(request, given),
            self.supported(request, given),
        )
        if patch.pop("attendeesOmitted", False):
            (own,) = patch["attendees"]
            patch["attendees"] = [entry | own if entry.get("self") else entry for entry in old["attendees"]]
        elif not old["organizer"].get("self") and patch.keys() - {"reminders", "colorId", "transparency", "visibility"}:
            raise self.refusal(
                403, "forbiddenForNonOrganizer", "Shared properties can only be changed by the organizer"
            )
        new = self.store(given, old, merged(shown(old) | {name: old[name] for name in ("organizer", "iCalUID")}, patch))
        # New times clear a series' exceptions. A new rule alone does not, even of those that it no longer has.
        for other in [event for event in events.values() if event.get("recurringEventId") == old["id"]]:
            if (old["start"], old["end"]) != (new["start"], new["end"]):
                del events[other["id"]]
            else:
                inherited = {
                    name: new.get(name) for name in patch if name != "recurrence" and other.get(name) == old.get(name)
                }
                events[other["id"]] = merged(other, inherited | {"etag": new["etag"]})
        return new

    def events_delete(self, request, given):
        if self.find(given)["status"] == "cancelled":
            raise self.refusal(410, "deleted")
        old, events = self.current(request, given), self.events[given["calendarId"]]
        self.store(given, old, old | {"status": "cancelled"})
        for other in events.values():
            if other.get("recurringEventId") == old["id"]:
                other["status"] = "cancelled"

    def store(self, given, old, event):
        event = deepcopy(event) | {"etag": f'"{next(self.versions)}"'}
        start, end, reminders = event["start"], event["end"], event.get("reminders", {})
        self.require(all(("date" in time) != ("dateTime" in time) for time in (start, end)), "date or dateTime")
        self.require(
            ("date" in start) == ("date" in end) and moment(start).timestamp() <= moment(end).timestamp(), "time range"
        )
        self.require(not (reminders.get("useDefault") and reminders.get("overrides")), "default reminders or overrides")
        self.require(all(0 <= each["minutes"] <= 40320 for each in reminders.get("overrides", [])), "reminder minutes")
        for line in event.get("recurrence", []):
            self.require("date" in start or ("timeZone" in start and "timeZone" in end), "a series names its zone")
            self.require(re.match("RRULE|EXRULE|RDATE|EXDATE", line) and "recurringEventId" not in event, "recurrence")
        event["start"], event["end"] = like(start, moment(start)), like(end, moment(end))
        if given.get("sendUpdates", "none") != "none":
            guests = {entry["email"] for version in (old or {}, event) for entry in version.get("attendees", [])}
            self.mail += sorted(guests - {ME}) if event["organizer"].get("self") else [event["organizer"]["email"]]
        self.events[given["calendarId"]][event["id"]] = event
        return event


def shown(event):
    """A cancelled instance is sure to have no more than this."""
    if event["status"] == "cancelled" and "recurringEventId" in event:
        return {name: event[name] for name in ("id", "etag", "status", "recurringEventId", "originalStartTime")}
    return event
