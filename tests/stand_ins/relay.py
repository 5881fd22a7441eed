"""Relays in front of a real CalDAV server: a plain one for faults, and ones that behave like particular hosts."""

import hashlib
import re
from dataclasses import replace
from urllib.request import parse_http_list, parse_keqv_list
from xml.etree import ElementTree

import icalendar

from .caldav_servers import PASSWORD, USER, basic
from .web import Response, Server, send

DAV, CALDAV = "{DAV:}", "{urn:ietf:params:xml:ns:caldav}"
ME = "me@example.org"


def edited(response, edit):
    if response.status != 207:
        return response
    tree = ElementTree.fromstring(response.body)
    edit(tree)
    return replace(response, body=ElementTree.tostring(tree))


def without(response, *names):
    """A multistatus in which the server does not have these properties."""

    def drop(tree):
        for properties in tree.iter(f"{DAV}prop"):
            properties[:] = [found for found in properties if found.tag.split("}")[1] not in names]

    return edited(response, drop)


class Relay(Server):
    def __init__(self, server, **options):
        self.server = server
        super().__init__(**options)

    def serve(self, request):
        headers = {name: value for name, value in request.headers.items() if name != "accept-encoding"}
        return send(self.server.url, replace(request, headers=headers))


class Digest(Relay):
    nonce = "first"

    def serve(self, request):
        scheme, _, rest = request.headers.get("authorization", "").partition(" ")
        if scheme == "Digest":
            given = parse_keqv_list(parse_http_list(rest))
            secret, target = md5(USER, "dav", PASSWORD), md5(request.method, request.target)
            if given["response"] == md5(secret, self.nonce, given["nc"], given["cnonce"], "auth", target):
                return super().serve(
                    replace(request, headers=request.headers | {"authorization": basic(USER, PASSWORD)})
                )
        return Response(401, headers={"www-authenticate": f'Digest realm="dav", qop="auth", nonce="{self.nonce}"'})


def md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class Feishu(Relay):
    """GET is forbidden and a query finds nothing; PROPFIND and multiget work."""

    def serve(self, request):
        if request.method in ("GET", "PUT", "DELETE"):
            return Response(403)
        response = super().serve(request)
        return edited(response, lambda tree: tree.clear()) if b"calendar-query" in request.body else response


class WeCom(Relay):
    """The root is forbidden, one namespace draws 400, and a query by time misses series."""

    def serve(self, request):
        if request.path == "/" or request.headers.get("depth") == "infinity":
            return Response(403)
        if b"calendarserver.org" in request.body:
            return Response(400)

        def drop_series(tree):
            tree[:] = [found for found in tree if b"RRULE" not in ElementTree.tostring(found)]

        response = super().serve(request)
        return edited(response, drop_series) if b"time-range" in request.body else response


class Scheduling(Relay):
    """Records in `mail` what RFC 6638 has a server send: its tables in 3.2.1 for organizers, and 3.2.2 for attendees."""

    def __init__(self, server):
        self.mail = []
        super().__init__(server)

    def serve(self, request):
        if request.method in ("PUT", "DELETE"):
            return self.write(request)
        response = super().serve(request)
        if request.method == "OPTIONS":
            response.headers["dav"] += ", calendar-auto-schedule"

        def name_the_user(tree):
            for addresses in tree.iter(f"{CALDAV}calendar-user-address-set"):
                ElementTree.SubElement(addresses, f"{DAV}href").text = f"mailto:{ME}"

        return edited(response, name_the_user)

    def write(self, request):
        stored = self.server.send("GET", request.path)
        old, new = events(stored.body if stored.status == 200 else b""), events(request.body)
        other = "second" if "/first/" in request.path else "first"
        if new and f"UID:{new[0]['UID']}" in self.server.send("GET", f"{self.server.home}{other}/").body.decode():
            error = (
                '<error xmlns="DAV:"><unique-scheduling-object-resource xmlns="urn:ietf:params:xml:ns:caldav"/></error>'
            )
            return Response(403, error.encode())
        response = super().serve(request)
        organizer = next((event["ORGANIZER"] for event in old + new if "ORGANIZER" in event), None)
        if response.status >= 300 or organizer is None:
            return response
        if address(organizer) == ME:
            before, after = agents(old), agents(new)
            for person in sorted((before | after).keys() - {ME}):
                if after.get(person) == "SERVER":
                    self.mail.append(("REQUEST", person))
                elif before.get(person) == "SERVER":
                    self.mail.append(("CANCEL", person))
        elif agent(organizer) == "SERVER" and (replies(new) - replies(old) or not new):
            self.mail.append(("REPLY", address(organizer)))
        # The server has changed what it was sent, so it gives no ETag.
        response.headers.pop("etag", None)
        return response


def events(document):
    return icalendar.Calendar.from_ical(document).walk("VEVENT") if document else []


def address(person):
    return person.removeprefix("mailto:").lower()


def agent(person):
    return person.params.get("SCHEDULE-AGENT", "SERVER")


def agents(parts):
    return {address(person): agent(person) for event in parts for person in event.attendees}


def replies(parts):
    own = [(event, person) for event in parts for person in event.attendees if address(person) == ME]
    return {(str(event.get("RECURRENCE-ID")), person.params.get("PARTSTAT")) for event, person in own}


class ICloud(Scheduling):
    """The calendars are at `partition`, another address. Queries by UID fail, and reports list the collection too."""

    partition = None

    def serve(self, request):
        if self.partition and re.search("/(first|second)/", request.path):
            return Response(404)
        if b"prop-filter" in request.body:
            return Response(412)

        def behave(tree):
            for link in tree.iterfind(f".//{CALDAV}calendar-home-set/{DAV}href"):
                link.text = (self.partition or self).url + link.text
            if request.method == "REPORT":
                own = f"<href>{request.path}</href><propstat><prop><getetag>x</getetag></prop></propstat>"
                tree.insert(0, ElementTree.fromstring(f'<response xmlns="DAV:">{own}</response>'))

        return edited(super().serve(request), behave)
