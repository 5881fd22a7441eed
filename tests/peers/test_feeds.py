"""Subscriptions."""

import gzip
import hashlib

import pytest

from peers.helpers import event, ics, id_on, local_source, march, titles
from stand_ins.caldav_servers import basic
from stand_ins.web import Response, Server, status

SECRET = "private-4f9a"


class Feed(Server):
    document = ics(event("a"), event("Local", "20"))

    def serve(self, request):
        etag = f'"{hashlib.sha256(self.document.encode()).hexdigest()}"'
        if request.headers.get("if-none-match") == etag:
            return Response(304)
        assert "gzip" in request.headers["accept-encoding"]
        return Response(200, gzip.compress(self.document.encode()), {"etag": etag, "content-encoding": "gzip"})


@pytest.fixture
def feed(home):
    with Feed() as feed:
        home.env["URL"] = f"{feed.url.replace('http', 'webcal')}/{SECRET}/basic.ics?key={SECRET}"
        home.configure(f"[[source]]\nname = 'school'\ntype = 'ics'\nurl_env = 'URL'\n{local_source(home)}")
        yield feed


def test_it_is_asked_once_a_call_and_sent_only_when_it_has_changed(home, feed):
    with home.serving() as session:
        assert titles(session) == titles(session) == ["a", "Local"]
        assert ["if-none-match" in request.headers for request in feed.requests] == [False, True]
        feed.document = ics(event("b"))
        assert titles(session) == ["b", "Local"]


def test_an_event_in_two_sources_is_listed_once_from_the_writable_one(home, feed):
    assert [each["calendar"] for each in march(home)["events"]] == ["school", "local"]
    assert "read-only" in home.error("delete_event", id=id_on(home, "02"))


def test_the_flag_takes_a_url_and_a_login_in_it_is_used(home, feed):
    url = feed.url.replace("//", "//me:p%40ss@")
    assert "Local" in home.run(home.binary, "agenda", "2026-03-20", "--source", url).stdout
    assert feed.requests[0].headers["authorization"] == basic("me", "p@ss")


def flood(request, serve):
    return Response(200, gzip.compress(bytes(1 << 20)) * 257, {"content-encoding": "gzip"})


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (status(404), "URL may have changed"),
        (status(401), "URL may have changed"),
        (status(302, location=f"/{SECRET}"), "leads nowhere"),
        (lambda request, serve: Response(200, b"<html>Sign in</html>"), "iCalendar"),
        (lambda request, serve: Response(200, b""), "empty"),
        (flood, "256 MiB"),
    ],
)
def test_a_failure_is_a_warning_that_keeps_the_url_secret(home, feed, fault, said):
    feed.on("", fault, times=-1)
    home.env["CALENDAR_MCP_LOG"] = "trace"
    listed = home.run(home.binary, "call", "list_events", '{"start_date": "2026-03-20"}')
    assert "Local" in listed.stdout and said in listed.stdout and SECRET not in listed.stdout + listed.stderr


def test_a_url_in_clear_text_is_refused_unsent(home):
    error = home.run(home.binary, "agenda", "--source", f"http://calendar.invalid/{SECRET}", status=1).stderr
    assert "clear text" in error and SECRET not in error
