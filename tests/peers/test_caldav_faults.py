"""A relay in front of Radicale goes wrong in every way, and nothing is lost or doubled."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from ephemeral_port_reserve import reserve

from peers.helpers import WEEKLY, details, event, ics, id_on, local_source, march, titles, use_caldav
from stand_ins.caldav_servers import PASSWORD
from stand_ins.relay import without
from stand_ins.web import cut_reply, lose_reply, lose_request, status


@pytest.fixture(autouse=True)
def one_event(radicale):
    radicale.put("a.ics", ics(event("a", more="DESCRIPTION:one")))


def test_a_stalled_source_is_a_warning_beside_the_others(home, relay):
    use_caldav(home, relay.url, more=local_source(home))
    home.env["CALENDAR_MCP_LIMIT_SCALE"] = "0.25"
    relay.on("REPORT", relay.stall, times=-1)
    with ThreadPoolExecutor() as pool:
        listed = pool.submit(march, home)
        free = pool.submit(home.call, "find_free_time", start_date="2026-03-02", duration_minutes=30)
    assert [each["title"] for each in listed.result()["events"]] == ["Local"]
    for result in (listed.result(), free.result()):
        assert "First: no answer in 5 s" in result["warnings"][0]


def test_a_slow_read_reports_progress_and_can_be_cancelled(home, relay):
    relay.on("PROPFIND", relay.stall)
    with home.serving() as session:
        session.send(id="slow", method="tools/call", params={"name": "list_calendars", "_meta": {"progressToken": 1}})
        assert session.receive()["method"] == "notifications/progress"
        session.send(method="notifications/cancelled", params={"requestId": "slow"})
        assert titles(session) == ["a"]


def test_a_source_that_is_down_never_looks_like_a_free_day(home):
    nobody_listens = f"http://127.0.0.1:{reserve()}"
    use_caldav(home, nobody_listens)
    assert "cannot be reached" in home.error("find_free_time", start_date="2026-03-02", duration_minutes=30)
    use_caldav(home, nobody_listens, more=local_source(home))
    assert "work: 127.0.0.1 cannot be reached" in march(home)["warnings"][0]


@pytest.mark.parametrize("fault", [cut_reply, status(500)])
def test_a_passing_fault_is_retried_and_a_lasting_one_reported(home, relay, fault):
    relay.on("REPORT /me/first", fault, times=2)
    assert titles(home) == ["a"]
    relay.on("[A-Z]+ /me/first", fault, times=-1)
    listed = march(home)
    assert listed["events"] == [] and "its events are missing" in listed["warnings"][0]


def test_a_write_whose_reply_is_lost_is_looked_up_and_not_repeated(home, relay):
    relay.on("PUT|DELETE", lose_reply, times=-1)
    home.call("create_event", title="b", start="2026-03-03")
    home.call("update_event", id=id_on(home, "02"), append_notes="two")
    assert details(home, "02")["notes"] == "one\ntwo"
    deleted = home.call("delete_event", id=id_on(home, "02"))
    assert titles(home) == ["b"] and relay.count("PUT|DELETE") == 3
    home.call("undo", change=deleted["change"])
    assert titles(home) == ["a", "b"]


def test_a_write_that_may_still_arrive_has_an_unknown_outcome(home, relay):
    relay.on("PUT", lose_request)
    assert "outcome is unknown" in home.error("create_event", title="b", start="2026-03-03")
    assert titles(home) == ["a"] and relay.count("PUT") == 1
    assert home.call("list_changes")["changes"] == []


def test_401_names_where_the_password_came_from_and_never_the_password(home, relay):
    relay.on("", status(401), times=-1)
    home.env["CALENDAR_MCP_LOG"] = "trace"
    error = home.error("list_calendars")
    assert "the environment variable PASSWORD" in error and PASSWORD not in error and "bWU6" not in error
    assert len(relay.requests) == 1


@pytest.mark.parametrize("tool", ["update_event", "delete_event"])
def test_a_concurrent_change_is_never_overwritten(home, relay, radicale, tool):
    def get_in_first(request, serve):
        radicale.put("a.ics", ics(event("a", more="DESCRIPTION:one\nLOCATION:theirs")))
        response = serve(request)
        assert response.status == 412
        return response

    relay.on("PUT|DELETE", get_in_first)
    written = home.call(tool, id=id_on(home, "02"), **({"title": "ours"} if tool == "update_event" else {}))
    assert titles(home) == ["ours"] * (tool == "update_event")
    home.call("undo", change=written["change"])
    assert details(home, "02")["location"] == "theirs"


def test_a_412_that_never_ends_gives_up(home, relay):
    relay.on("PUT", status(412), times=-1)
    assert "nothing was changed" in home.error("update_event", id=id_on(home, "02"), title="b")
    assert relay.count("PUT") == 4


def test_429_is_waited_out_if_there_is_time(home, relay):
    arrivals = []
    relay.on(
        "PUT", lambda request, serve: arrivals.append(time.monotonic()) or status(429, retry_after="1")(request, serve)
    )
    relay.on("PUT", lambda request, serve: arrivals.append(time.monotonic()) or serve(request))
    home.call("create_event", title="b", start="2026-03-03")
    assert titles(home) == ["a", "b"] and arrivals[1] - arrivals[0] >= 1
    relay.on("", status(429, retry_after="3600"))
    assert "Try again in 3600 s" in home.error("list_calendars")


def test_500_on_a_write_is_looked_up_before_another_try(home, relay):
    relay.on("PUT", status(500))
    relay.on("PUT", lambda request, serve: serve(request) and status(500)(request, serve))
    home.call("update_event", id=id_on(home, "02"), append_notes="two")
    assert details(home, "02")["notes"] == "one\ntwo" and relay.count("PUT") == 2


def test_a_split_whose_second_write_fails_is_taken_back(home, relay, radicale):
    radicale.put("a.ics", ics(event("a", more=WEEKLY)))
    relay.on("PUT /me/first/a.ics", status(500), times=-1)
    assert "nothing was changed" in home.error("update_event", id=id_on(home, "16"), scope="following", title="b")
    assert titles(home) == ["a"] * 4 and relay.count("DELETE") == 1


def test_without_an_etag_nothing_is_overwritten_blindly(home, relay):
    def hide(request, serve):
        response = serve(request)
        response.headers.pop("etag", None)
        return response if request.method == "PUT" else without(response, "getetag")

    relay.on("PUT", hide, times=-1)
    with home.serving() as session:
        for title in "bc":
            session.call("update_event", id=id_on(session, "02"), title=title)
    relay.on("", hide, times=-1)
    assert "no ETag" in home.error("update_event", id=id_on(home, "02"), title="d")
    assert titles(home) == ["c"]


def test_one_broken_event_is_named_and_the_rest_is_listed(home, relay, radicale):
    def spoil(request, serve):
        response = serve(request)
        response.body = response.body.replace(b"DTSTART:20260303", b"DTSTART:soon")
        return response

    radicale.put("b.ics", ics(event("b", "03")))
    relay.on("REPORT", spoil, times=-1)
    listed = march(home)
    assert [each["title"] for each in listed["events"]] == ["a"] and "b.ics" in listed["warnings"][0]


def test_an_event_that_breaks_the_servers_reports_is_named_too(home, relay, radicale):
    radicale.put("b.ics", ics(event("b", "03")))
    relay.on("REPORT /me/first|GET .*b.ics", status(500), times=-1)
    listed = march(home)
    assert [each["title"] for each in listed["events"]] == ["a"] and "b.ics" in listed["warnings"][0]
