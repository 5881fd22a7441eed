"""What counts as a copy on Google and Graph, where events do not keep the UIDs of a file."""

from peers.helpers import event, ics, id_on, titles
from peers.providers import add_source, seed


def test_an_import_does_not_take_a_weekly_series_for_a_daily_one(home, provider):
    seed(provider, repeats=True)
    daily = event("daily", more="RRULE:FREQ=DAILY;COUNT=3").replace("SUMMARY:daily", "SUMMARY:a")
    (home.path / "in.ics").write_text(ics(daily))
    assert "1 added, 0 updated, 0 already there" in home.run(home.binary, "import", "in.ics").stdout
    assert "0 added, 0 updated, 1 already there" in home.run(home.binary, "import", "in.ics").stdout
    assert titles(home) == ["a"] * 7


def test_a_right_guess_at_a_private_title_is_answered_like_a_wrong_one(home, provider):
    seed(provider, {"visibility": "private"}, {"sensitivity": "private"}, title="Oncologist")
    calendar = home.call("list_calendars")["calendars"][0]["name"]
    (home.path / "local").mkdir()
    add_source(home, "[[source]]\nname = 'local'\ntype = 'folder'\npath = 'local'\n")
    home.configure("private_events = 'busy'\n" + (home.path / "config.toml").read_text())

    def answers(guess):
        (home.path / "local" / "a.ics").write_text(ics(event("a", "03").replace("SUMMARY:a", f"SUMMARY:{guess}")))
        there = {"start": "2026-03-02T09:00", "calendar": calendar, "preview": True}
        moved, made = (
            home.call("update_event", id=id_on(home, "03"), **there),
            home.call("create_event", title=guess, **there),
        )
        return str([moved, made]).replace(guess, "")

    assert answers("Oncologist") == answers("Accountant")
