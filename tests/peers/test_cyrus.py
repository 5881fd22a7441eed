"""Meetings on real Cyrus. DESIGN has a calendar there, and OUTSIDER is reached by mail."""

import re
from datetime import UTC, date

import icalendar
import pytest
import recurring_ical_events

from peers.helpers import WEEKLY, details, event, ics, id_on, march, titles, use_caldav
from stand_ins.gateway import Gateway
from stand_ins.relay import ME, Relay
from stand_ins.web import send, status

DESIGN, BOSS, OUTSIDER, NEWCOMER = "design@example.org", "boss@example.org", "guest@example.com", "new@example.com"


def meeting(organizer=ME, guests=(DESIGN, OUTSIDER), more=WEEKLY):
    people = [f"ORGANIZER:mailto:{organizer}", f"ATTENDEE;PARTSTAT=ACCEPTED:mailto:{organizer}"]
    people += [f"ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:{guest}" for guest in guests]
    return ics(event("a", more="\n".join([*people, "SEQUENCE:0", more])))


def occurrences(cyrus, user):
    """As a library that is not ours expands all of the user's calendars."""
    paths = [f"{cyrus.home_of(user)}{name}/" for name in ("Default", "second")]
    answers = [cyrus.send("GET", path, user=user) for path in paths]
    calendars = [icalendar.Calendar.from_ical(answer.body) for answer in answers if answer.status == 200]
    found = [
        e for each in calendars for e in recurring_ical_events.of(each).between(date(2026, 3, 1), date(2026, 5, 1))
    ]
    return sorted((each for each in found if each.get("STATUS") != "CANCELLED"), key=lambda each: each.start)


def agenda(cyrus, user):
    return [
        (each.start.astimezone(UTC), each.end.astimezone(UTC), str(each["SUMMARY"]))
        for each in occurrences(cyrus, user)
    ]


def replies(cyrus, user, guest):
    entries = [person for each in occurrences(cyrus, user) for person in each.attendees if person.email == guest]
    return [person.params.get("PARTSTAT", "NEEDS-ACTION") for person in entries]


def accept(cyrus, user):
    listed = cyrus.send("PROPFIND", f"{cyrus.home_of(user)}Default/", user=user, depth="1").body.decode()
    (name,) = re.findall(r"Default/([^<]+\.ics)<", listed)
    document = cyrus.send("GET", f"{cyrus.home_of(user)}Default/{name}", user=user).body.decode().replace("\r\n ", "")
    cyrus.put(name, re.sub(f"NEEDS-ACTION(.*mailto:{user}@)", r"ACCEPTED\1", document), user)


def check_mail(cyrus, result):
    """Returns the calendars that were mailed."""
    log, named = cyrus.take_mail(), {person for person in result.get("mailed", []) if person.endswith(".com")}
    doubted = " ".join(warning for warning in result.get("warnings", []) if "may have been mailed" in warning)
    assert {person for person in named if person not in doubted} <= {person for person, _ in log} <= named
    return [calendar for _, calendar in log]


def sequences(calendars):
    return [int(number) for calendar in calendars for number in re.findall(r"SEQUENCE:(\d+)", calendar)]


@pytest.fixture
def organized(cyrus):
    cyrus.put("a.ics", meeting())
    accept(cyrus, "design")
    cyrus.take_mail()


@pytest.fixture
def invited(cyrus):
    # In a series with a COUNT, Cyrus does not record a reply to one occurrence for the organizer.
    cyrus.put("a.ics", meeting(BOSS, (ME, DESIGN), "RRULE:FREQ=WEEKLY;UNTIL=20260324T000000Z"), "boss")
    accept(cyrus, "me")


WRITES = {
    f"{name} of {scope}": (tool, {"scope": scope, **arguments})
    for scope in ("this", "following", "all")
    for name, tool, arguments in [
        ("title", "update_event", {"title": "b"}),
        ("time", "update_event", {"start": "2026-03-10T14:00"}),
        ("deletion", "delete_event", {}),
        ("new guest", "update_event", {"add_attendees": NEWCOMER}),
        ("removed guest", "update_event", {"remove_attendees": OUTSIDER}),
        ("removed colleague", "update_event", {"remove_attendees": DESIGN}),
        ("availability", "update_event", {"availability": "free"}),
    ]
} | {
    "rule": ("update_event", {"scope": "all", "recurrence": "FREQ=WEEKLY;INTERVAL=2;COUNT=3", "allow_loss": True}),
    "no rule": ("update_event", {"scope": "all", "clear": ["recurrence"], "allow_loss": True}),
    "calendar of this": ("update_event", {"scope": "this", "calendar": "Second"}),
    "calendar and time": ("update_event", {"scope": "all", "calendar": "Second", "start": "2026-03-09T15:00"}),
}


@pytest.mark.parametrize("has_edited_occurrence", [False, True])
@pytest.mark.parametrize("write", WRITES)
def test_guests_follow_every_write_and_its_undo(home, cyrus, organized, write, has_edited_occurrence):
    tool, arguments = WRITES[write]
    with home.serving() as session:
        if has_edited_occurrence:
            session.call("update_event", id=id_on(session, "16"), scope="this", start="2026-03-17T12:00", notify=True)
        before, earlier_mail = agenda(cyrus, "me"), [calendar for _, calendar in cyrus.take_mail()]
        assert "nothing was changed" in session.error(tool, id=id_on(session, "09"), **arguments)
        assert not cyrus.take_mail()

        written = session.call(tool, id=id_on(session, "09"), notify=True, **arguments)
        mail = check_mail(cyrus, written)
        assert (agenda(cyrus, "design") == agenda(cyrus, "me")) != ("colleague" in write)

        mail_of_undo = check_mail(cyrus, session.call("undo", change=written["change"], notify=True))
        assert agenda(cyrus, "design") == agenda(cyrus, "me") == before
        # A guest's program ignores what is older than the last it heard of the same event.
        own = [
            [each for each in sent if "UID:a\n" in each.replace("\r", "")]
            for sent in (earlier_mail + mail, mail_of_undo)
        ]
        assert all(max(sequences([each])) >= max(sequences(own[0]), default=0) for each in own[1])


def test_a_new_meeting_is_numbered_and_its_undo_cancels_it(home, cyrus):
    made = home.call("create_event", title="x", start="2026-03-02T09:00", attendees=[DESIGN, OUTSIDER], notify=True)
    assert made["mailed"] == [DESIGN, OUTSIDER] and check_mail(cyrus, made) and "SEQUENCE:0" in cyrus.text()
    assert agenda(cyrus, "design") == agenda(cyrus, "me") != []
    assert "METHOD:CANCEL" in check_mail(cyrus, home.call("undo", change=made["change"], notify=True))[0]
    assert agenda(cyrus, "design") == []


def test_mail_about_a_meeting_that_is_over_is_not_called_certain(home, cyrus):
    made = home.call("create_event", title="x", start="2026-01-05T09:00", attendees=OUTSIDER, notify=True)
    assert made["mailed"] == [OUTSIDER] and "may have been mailed" in made["warnings"][0]


def test_a_restored_meeting_is_newer_than_its_cancellation(home, cyrus, organized):
    deleted = home.call("delete_event", id=id_on(home, "02"), scope="all", notify=True)
    cancelled = sequences(check_mail(cyrus, deleted))
    assert min(sequences(check_mail(cyrus, home.call("undo", change=deleted["change"], notify=True)))) > max(cancelled)


def test_a_new_time_is_answered_anew_and_a_new_title_is_not(home, cyrus, organized):
    home.call("update_event", id=id_on(home, "02"), scope="all", title="b", notify=True)
    assert replies(cyrus, "me", DESIGN) == ["ACCEPTED"] * 4
    home.call("update_event", id=id_on(home, "09"), scope="this", start="2026-03-09T15:00", notify=True)
    expected = ["ACCEPTED", "NEEDS-ACTION", "ACCEPTED", "ACCEPTED"]
    assert replies(cyrus, "me", DESIGN) == replies(cyrus, "design", DESIGN) == expected


def test_a_guests_reply_does_not_stand_in_the_way_of_undo(home, cyrus):
    cyrus.put("a.ics", meeting())
    renamed = home.call("update_event", id=id_on(home, "02"), scope="all", title="b", notify=True)
    accept(cyrus, "design")
    home.call("undo", change=renamed["change"], notify=True)
    assert titles(home) == ["a"] * 4 and replies(cyrus, "me", DESIGN) == ["ACCEPTED"] * 4


@pytest.mark.parametrize(("scope", "invited_to"), [("this", 1), ("following", 3), ("all", 4)])
def test_the_first_guests_are_invited_and_its_undo_cancels_it(home, cyrus, scope, invited_to):
    cyrus.put("a.ics", ics(event("a", more=WEEKLY)))
    renamed = home.call("update_event", id=id_on(home, "09"), scope="all", title="b")
    added = home.call("update_event", id=id_on(home, "09"), scope=scope, add_attendees=[DESIGN, OUTSIDER], notify=True)
    assert check_mail(cyrus, added) and len(agenda(cyrus, "design")) == invited_to
    assert "METHOD:CANCEL" in check_mail(cyrus, home.call("undo", change=added["change"], notify=True))[0]
    assert agenda(cyrus, "design") == []
    home.call("undo", change=renamed["change"])
    assert titles(home) == ["a"] * 4


def test_a_reminder_on_one_occurrence_of_an_invitation_needs_consent(home, cyrus):
    cyrus.put("a.ics", meeting(OUTSIDER, (ME,)).replace("NEEDS-ACTION", "ACCEPTED"))
    cyrus.take_mail()
    change = {"id": id_on(home, "09"), "scope": "this", "reminders": [15]}
    assert OUTSIDER in home.error("update_event", **change) and not cyrus.take_mail()
    assert check_mail(cyrus, home.call("update_event", notify=True, **change))


@pytest.mark.parametrize(("role", "scope"), [("organized", "this"), ("organized", "all"), ("invited", "all")])
def test_a_reminder_needs_no_consent_and_mails_nobody(home, cyrus, request, role, scope):
    request.getfixturevalue(role)
    use_caldav(home, cyrus.url)
    written = home.call("update_event", id=id_on(home, "09"), scope=scope, reminders=[15])
    assert details(home, "09")["reminders"] == [15] and not {"mailed", "warnings"} & written.keys()
    home.call("undo", change=written["change"])
    assert not cyrus.take_mail()


@pytest.mark.parametrize("named_on", ["Default/", ""])
def test_a_meeting_from_an_alias_is_behind_the_gate(home, cyrus, named_on):
    alias = "alias@example.net"
    addresses = f'<calendar-user-address-set xmlns="urn:ietf:params:xml:ns:caldav"><href xmlns="DAV:">mailto:{alias}</href></calendar-user-address-set>'
    update = f'<propertyupdate xmlns="DAV:"><set><prop>{addresses}</prop></set></propertyupdate>'
    assert cyrus.send("PROPPATCH", cyrus.home + named_on, update, "text/xml").status == 207
    cyrus.put("a.ics", meeting(alias, (OUTSIDER,)))
    assert [person for person, _ in cyrus.take_mail()] == [OUTSIDER]
    use_caldav(home, cyrus.url)
    change = {"id": id_on(home, "02"), "scope": "all", "title": "b", "notify": True}
    assert "allow_mail" in home.error("update_event", **change) and not cyrus.take_mail()
    use_caldav(home, cyrus.url, "allow_mail = true")
    assert check_mail(cyrus, home.call("update_event", **change))


@pytest.mark.parametrize("scope", ["this", "all"])
def test_undoing_a_decline_brings_the_acceptance_back_to_the_organizer(home, cyrus, invited, scope):
    declined = home.call("respond_to_event", id=id_on(home, "09"), response="declined", scope=scope)
    assert declined["mailed"] == [BOSS] and replies(cyrus, "boss", ME)[1] == "DECLINED"
    assert home.call("undo", change=declined["change"], notify=True)["mailed"] == [BOSS]
    assert replies(cyrus, "boss", ME) == replies(cyrus, "me", ME) == ["ACCEPTED"] * 4


def test_deleting_an_invitation_declines_it_until_that_is_undone(home, cyrus, invited):
    deleted = home.call("delete_event", id=id_on(home, "09"), scope="all", notify=True)
    assert deleted["mailed"] == [BOSS] and replies(cyrus, "boss", ME) == ["DECLINED"] * 4
    home.call("undo", change=deleted["change"], notify=True)
    assert replies(cyrus, "boss", ME) == ["ACCEPTED"] * 4


def test_moving_someone_elses_meeting_says_that_nobody_else_sees_it(home, cyrus, invited):
    before = agenda(cyrus, "boss")
    moved = home.call("update_event", id=id_on(home, "09"), scope="all", start="2026-03-09T15:00", notify=True)
    assert any("nobody else sees it" in warning for warning in moved["warnings"])
    assert agenda(cyrus, "boss") == before != agenda(cyrus, "me")


@pytest.mark.parametrize("role", ["organized", "invited"])
def test_a_meeting_changes_calendars_and_comes_back_unnoticed(home, cyrus, request, role):
    request.getfixturevalue(role)
    use_caldav(home, cyrus.url)
    others = cyrus.text("design"), cyrus.text("boss")
    moved = home.call("update_event", id=id_on(home, "09"), scope="all", calendar="Second")
    assert [each["calendar"] for each in march(home)["events"]] == ["Second"] * 4
    home.call("undo", change=moved["change"])
    assert [each["calendar"] for each in march(home)["events"]] == ["First"] * 4
    assert not cyrus.take_mail() and (cyrus.text("design"), cyrus.text("boss")) == others


def test_a_move_that_lands_late_is_journalled(home, cyrus, organized):
    with Relay(cyrus) as relay:
        use_caldav(home, relay.url)
        relay.on("MOVE", (gateway := Gateway()).hold)
        assert "outcome is unknown" in home.error("update_event", id=id_on(home, "09"), scope="all", calendar="Second")
        assert len(march(home)["events"]) == 4 and gateway.deliver() == 201
        (change,) = home.call("list_changes")["changes"]
        home.call("undo", change=change["change"])
        assert [each["calendar"] for each in march(home)["events"]] == ["First"] * 4 and not cyrus.take_mail()


def test_without_move_the_guests_are_mailed_only_with_consent(home, cyrus, organized):
    with Relay(cyrus) as relay:
        use_caldav(home, relay.url, "allow_mail = true")
        relay.on("MOVE", status(405), times=-1)
        move = {"id": id_on(home, "09"), "scope": "all", "calendar": "Second"}
        assert OUTSIDER in home.error("update_event", **move) and not cyrus.take_mail()
        assert check_mail(cyrus, home.call("update_event", notify=True, **move))
        assert agenda(cyrus, "design") == agenda(cyrus, "me") != []


def test_a_series_that_its_queries_miss_is_not_free_time(home, cyrus):
    cyrus.put("a.ics", ics(event("a", "01", "RRULE:FREQ=YEARLY;BYMONTHDAY=1")))
    assert [each["title"] for each in home.call("list_events", start_date="2026-07-01")["events"]] == ["a"]


def test_a_refusal_gives_the_servers_reason(home, cyrus):
    refusal = home.error("create_event", title="x", start="2026-03-02T09:00", end="2026-03-02T09:00")
    assert "valid-calendar-data" in refusal and "DTEND" in refusal and "may write" not in refusal


def test_an_import_goes_on_past_a_uid_that_another_calendar_holds(home, cyrus, organized):
    (home.path / "in.ics").write_text(meeting(guests=()) + ics(event("b", "03")))
    done = home.run(home.binary, "import", "in.ics", "--calendar", "Second")
    assert "Another calendar of this account holds the same event" in done.stderr and "1 added" in done.stdout
    assert sorted(titles(home)) == ["a"] * 4 + ["b"]


def test_the_guests_of_an_event_that_an_import_leaves_out_are_not_named_as_mailed(home, cyrus):
    ends_at_its_start = meeting(guests=(NEWCOMER,)).replace("UID:a", "UID:b").replace("T090000Z", "T080000Z")
    (home.path / "in.ics").write_text(ends_at_its_start + meeting(guests=(OUTSIDER,)))
    done = home.run(home.binary, "import", "in.ics", "--notify")
    assert "1 added" in done.stdout and "valid-calendar-data" in done.stderr
    assert {person for person, _ in cyrus.take_mail()} == {OUTSIDER}
    assert f"Mailed: {OUTSIDER}\n" in done.stdout and NEWCOMER not in done.stdout + done.stderr


def test_a_note_goes_out_with_its_own_reply_only(home, cyrus):
    cyrus.put("a.ics", meeting(OUTSIDER, (ME,)))
    cyrus.take_mail()
    for response, comment in [("tentative", "If my train is on time"), ("accepted", "")]:
        home.call("respond_to_event", id=id_on(home, "02"), scope="all", response=response, comment=comment)
        ((_, mail),) = cyrus.take_mail()
        assert ("If my train" in mail.replace("\r\n ", "").replace("\n ", "")) == bool(comment)


def test_an_import_costs_one_request_for_each_event_and_can_be_undone(home, cyrus):
    class WithCompression(Relay):
        def serve(self, request):
            return send(self.server.url, request)

    file = home.path / "in.ics"
    file.write_text(ics(*(event(f"e{number}", more="DESCRIPTION:" + "long " * 80) for number in range(20))))
    with WithCompression(cyrus) as relay:
        use_caldav(home, relay.url)
        home.run(home.binary, "import", str(file), "--calendar", "First")
        assert relay.count("PUT") == 20 and relay.count("REPORT|GET") < 5
        home.run(home.binary, "undo")
        assert titles(home) == []


def test_a_batch_answers_invitations_beside_its_other_changes(home, cyrus):
    cyrus.put("a.ics", meeting(OUTSIDER, (ME,), ""))
    cyrus.put("b.ics", ics(event("b", "03")))
    cyrus.take_mail()
    reply = {"id": id_on(home, "02"), "response": "tentative", "comment": "If my train is on time"}
    assert "entry of its own" in home.error("change_events", changes=[reply | {"title": "x"}])
    changes = [reply, {"id": id_on(home, "03"), "title": "c"}]
    assert home.call("change_events", changes=changes, preview=True)["would_mail"] == [OUTSIDER]
    assert cyrus.take_mail() == []
    written = home.call("change_events", changes=changes)
    assert (written["mailed"], written["events"][0]["status"]) == ([OUTSIDER], "tentative")
    ((_, mail),) = cyrus.take_mail()
    assert "If my train" in mail.replace("\r\n ", "").replace("\n ", "")
    assert "cannot be recalled" in home.error("undo", change=written["change"])
    home.call("undo", change=written["change"], skip_changed=True)
    assert (titles(home), details(home, "02")["status"], cyrus.take_mail()) == (["a", "b"], "tentative", [])
