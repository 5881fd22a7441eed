"""How much Google and Graph are asked, with five calendars, and what a search keeps when they fail."""

import pytest

from peers.helpers import id_on, march, stop_clock, titles
from peers.providers import only_google, only_microsoft, seed
from stand_ins.web import status

API = "[A-Z]+ /(batch/)?api"


@pytest.fixture
def busy(home, provider):
    """Each calendar has a weekly series for four years, and one single event in each year."""
    stop_clock(home)
    provider.ragged_pages = False
    notes = {"description": "Agenda"}, {"body": {"contentType": "html", "content": "<b>Agenda</b>"}}
    for index, calendar in enumerate(provider.have_calendars(5)):
        seed(provider, *notes, calendar=calendar, title=f"weekly{index}", day="2024-03-04", until="2028-02-28")
        for year in range(2024, 2028):
            seed(provider, calendar=calendar, title=f"single{index} of {year}", day=f"{year}-12-0{index + 1}")
    return provider


def first_on(tools, day):
    return tools.call("list_events", start_date=day, calendars="First")["events"][0]["id"]


def found(tools, query, **more):
    return [(each["title"], each["start"][:10]) for each in tools.call("search_events", query=query, **more)["events"]]


def test_an_edit_of_one_occurrence_takes_six_requests(home, busy):
    with home.serving() as session:
        for tools, day in [(session, "2026-03-09"), (home, "2026-03-16")]:
            id = first_on(session, day)
            busy.forget_requests()
            edited = tools.call("update_event", id=id, scope="this", start=f"{day}T09:30")
            assert edited["event"]["start"].startswith(f"{day}T09:30") and len(edited["conflicts"]) == 4
            assert busy.count(API) <= 6, [each.target for each in busy.requests]


@pytest.mark.parametrize(
    ("ask", "rounds"),
    [(march, 2), (lambda tools: found(tools, "weekly"), 3), (lambda tools: found(tools, "single"), 3)],
)
def test_a_month_takes_two_rounds_and_a_search_one_more_for_overlaps(home, busy, ask, rounds):
    with home.serving() as session:
        first = ask(session)
        busy.forget_requests()
        assert ask(session) == first and busy.count(API) == rounds


def test_a_repeated_month_shows_what_has_changed_meanwhile(home, busy):
    with home.serving() as session:
        before = titles(session)
        seed(busy, title="new", day="2026-03-31")
        assert titles(session) == [*before, "new"]


def test_a_search_downloads_series_rather_than_their_occurrences(home, busy):
    assert sorted(found(home, "weekly")) == [(f"weekly{index}", "2026-03-02") for index in range(5)]
    busy.forget_requests()
    assert [day for _, day in found(home, "single0")] == ["2025-12-01", "2026-12-01", "2024-12-01", "2027-12-01"]
    searched = sum(each.bytes_sent for each in busy.exchanges)
    busy.forget_requests()
    march(home)
    # Every occurrence of the four years would be 48 times a month's.
    assert searched < 8 * sum(each.bytes_sent for each in busy.exchanges)


def test_a_search_knows_what_became_of_distant_occurrences(home, provider):
    stop_clock(home)
    seed(provider, title="course", day="2025-01-06", until="2025-01-27")
    home.call("delete_event", id=first_on(home, "2025-01-27"), scope="this")
    home.call("update_event", id=first_on(home, "2025-01-20"), scope="this", title="exam")
    assert (found(home, "course"), found(home, "exam")) == ([("course", "2025-01-13")], [("exam", "2025-01-20")])
    (hit,) = home.call("search_events", query="course")["events"]
    assert hit["id"] == first_on(home, "2025-01-13")


def test_a_search_keeps_the_nearest_days_when_the_others_fail(home, busy):
    seed(busy, title="single soon", day="2026-03-20")
    busy.on(r"GET .*(timeMin=2024|timeMax=2028|filter|DateTime=2024)", status(403), times=-1)
    result = home.call("search_events", query="single")
    assert [each["title"] for each in result["events"]] == ["single soon"]
    assert any("complete only from 2026-01-15 to 2026-04-15" in warning for warning in result["warnings"])


@only_microsoft
def test_a_search_does_without_filters_that_a_mailbox_refuses(home, busy):
    home.call("update_event", id=first_on(home, "2025-01-20"), scope="this", title="exam")
    busy.filters_views_by_type = False
    assert found(home, "exam") == [("exam", "2025-01-20")] and len(found(home, "single")) == 20


def test_lists_do_without_batches(home, busy):
    expected = titles(home)
    busy.has_batch = False
    with home.serving() as session:
        busy.forget_requests()
        assert titles(session) == titles(session) == expected and busy.count("POST .*batch") == 1


@pytest.mark.parametrize("fault", [status(429, retry_after="0"), status(500), status(401)])
def test_a_part_of_a_batch_that_fails_is_asked_for_again(home, busy, fault):
    expected = titles(home)
    busy.on("GET /api/.*second", fault)
    assert titles(home) == expected


@only_google
def test_google_is_asked_for_few_fields_and_compresses(home, busy):
    titles(home)
    assert all("gzip" in request.headers["user-agent"] for request in busy.requests)
    assert len(busy.batched) == 5 and all("description" not in part.query["fields"] for part in busy.batched)


def test_an_event_that_changes_just_before_its_deletion_is_saved_as_changed(home, provider):
    id = seed(provider)
    with home.serving() as session:
        target = id_on(session, "02")

        def change_after_the_first_look(request, serve):
            response = serve(request)
            provider.as_other_app("PATCH", f"events/{id}", {"summary" if provider.kind == "google" else "subject": "b"})
            return response

        provider.on(r"GET /api/.*/events/\w+(=|%3D)?($|\s|.*subject)", change_after_the_first_look)
        session.call("undo", change=session.call("delete_event", id=target)["change"])
        assert titles(session) == ["b"]
