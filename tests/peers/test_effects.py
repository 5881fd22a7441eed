"""The preview, the approval, the result and `list_changes` of random batches, against a comparison that is not ours."""

import json
import os
import random
import re
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta

import pytest

from peers.comparison import NOW, Untrue, check, difference, effects, local, plain, read, require
from peers.helpers import ics, use_caldav
from peers.meetings import DESIGN, OUTSIDER
from peers.test_approvals import APPS, key_in_the_view
from stand_ins.cyrus import Cyrus, is_installed
from stand_ins.relay import ME

SEEDS = range(int(os.environ.get("MODEL_TEST_SEEDS", "2")))
CALENDARS = ("First", "Second")
# The days whose events are changed. They begin in the past, and the clocks change in New York and then in Berlin.
FIRST_DAY, DAYS = date(2026, 3, 5), 31
CONSENT = {"notify": True, "allow_loss": True}


def stamp(name, when, zone="Europe/Berlin"):
    """`when` is `MMDD` or `MMDDTHHMM`."""
    return f"{name};TZID={zone}:2026{when}00" if "T" in when else f"{name};VALUE=DATE:2026{when}"


def component(kind, uid, title, *lines):
    return "\n".join([f"BEGIN:{kind}\nUID:{uid}\nDTSTAMP:20260101T000000Z\nSUMMARY:{title}", *lines, f"END:{kind}\n"])


def vevent(uid, start, *lines, title=None, zone="Europe/Berlin"):
    length = "DURATION:PT1H" if "T" in start else "DURATION:P1D\nTRANSP:TRANSPARENT"
    return component("VEVENT", uid, title or uid, stamp("DTSTART", start, zone), length, *lines)


def edited(uid, was, start, *lines, title=None):
    return vevent(uid, start, stamp("RECURRENCE-ID", was), *lines, title=title)


def first_documents(with_meetings):
    alarm = "BEGIN:VALARM\nACTION:DISPLAY\nDESCRIPTION:x\nTRIGGER:-PT10M\nEND:VALARM"
    found = [
        vevent("Dentist", "0317T1500", "LOCATION:Town", "DESCRIPTION:Bring the card", alarm),
        vevent("Lunch", "0309T1200", "URL:https://example.org/menu"),
        vevent("Holiday", "0327"),
        vevent("Bins", "0306", "RRULE:FREQ=WEEKLY;COUNT=6"),
        vevent("Walk", "0324T0800", "RRULE:FREQ=DAILY;COUNT=9", "LOCATION:Park", alarm),
        vevent("Standup", "0302T0900", "RRULE:FREQ=WEEKLY;BYDAY=MO,WE;COUNT=12", stamp("EXDATE", "0318T0900"))
        + edited("Standup", "0316T0900", "0317T1100", title="Late standup")
        + edited("Standup", "0325T0900", "0325T0900", "DESCRIPTION:With a demo", "LOCATION:Hall"),
        vevent("Choir", "0226T1800", "RRULE:FREQ=WEEKLY", "DESCRIPTION:Bring scores", stamp("EXDATE", "0402T1800"))
        + edited("Choir", "0319T1800", "0319T1900", "DESCRIPTION:Concert"),
        # It is on the next day in Berlin.
        vevent("Call", "0303T1930", "RRULE:FREQ=WEEKLY;UNTIL=20260415T120000Z", zone="America/New_York"),
        component("VTODO", "Taxes", "Taxes", stamp("DUE", "0331"), "PRIORITY:1", "DESCRIPTION:Both years"),
        component("VTODO", "Parcel", "Parcel", stamp("DUE", "0313T1700")),
        component("VTODO", "Read", "Read"),
        component("VTODO", "Plants", "Plants", stamp("DTSTART", "0314"), stamp("DUE", "0314"), "RRULE:FREQ=WEEKLY"),
    ]
    if with_meetings:
        people = [f"ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:{guest}" for guest in (DESIGN, OUTSIDER)]
        people.append(f"ORGANIZER:mailto:{ME}")
        found += [
            vevent("Interview", "0320T1400", *people),
            vevent("Review", "0310T1600", "RRULE:FREQ=WEEKLY;COUNT=6", *people)
            + edited("Review", "0324T1600", "0324T1700", "LOCATION:Attic", *people),
        ]
    return [ics(each) for each in found]


class Folder:
    has_meetings = False

    def __init__(self, home):
        self.path = home.path / "folder"
        for name in CALENDARS:
            (self.path / name).mkdir(parents=True)
        source = "[[source]]\nname = 'home'\ntype = 'folder'\npath = 'folder'"
        home.configure(f"default_calendar = 'First'\nconfirm = 'always'\n{source}")

    def put(self, calendar, name, document):
        (self.path / calendar / name).write_bytes(document.encode())

    def documents(self):
        return [(path.parent.name, path.read_bytes()) for path in sorted(self.path.glob("*/*.ics"))]

    def take_mail(self):
        return []


class Server:
    has_meetings = True

    def __init__(self, home, cyrus):
        self.cyrus, self.take_mail = cyrus, cyrus.take_mail
        self.paths = dict(zip(CALENDARS, (f"{cyrus.home}Default/", f"{cyrus.home}second/")))
        use_caldav(home, cyrus.url, "allow_mail = true\nconfirm = 'always'")
        # The server is shared. A guest's copy from an earlier seed would be newer than this seed's invitation.
        for user, name in [("me", "Default"), ("me", "second"), ("design", "Default")]:
            path = f"{cyrus.home_of(user)}{name}/"
            listing = cyrus.send("PROPFIND", path, user=user, depth="1").body.decode()
            for href in re.findall(f"href>({path}[^<]+)<", listing):
                assert cyrus.send("DELETE", href, user=user).status == 204

    def put(self, calendar, name, document):
        stored = self.cyrus.send("PUT", self.paths[calendar] + name, document)
        assert stored.status == 201, stored

    def documents(self):
        answers = {name: self.cyrus.send("GET", path) for name, path in self.paths.items()}
        assert all(answer.status == 200 for answer in answers.values()), answers
        return [(name, answer.body) for name, answer in answers.items()]


@pytest.fixture(scope="module")
def shared_cyrus():
    if not is_installed():
        pytest.skip("Debian's cyrus-caldav is not installed")
    with Cyrus() as server:
        yield server


@pytest.fixture(params=["folder", "cyrus"])
def store(request, home):
    home.env["CALENDAR_MCP_NOW"] = NOW.isoformat()
    return Folder(home) if request.param == "folder" else Server(home, request.getfixturevalue("shared_cyrus"))


def pages(session, tool, **arguments):
    page = session.call(tool, **arguments)
    yield page
    while cursor := page.get("next_cursor"):
        page = session.call(tool, **arguments, cursor=cursor)
        yield page


class Batches:
    """Random arguments. Ids differ from run to run, so no choice depends on them."""

    def __init__(self, chance, session, store):
        self.chance, self.session, self.store, self.serial = chance, session, store, 0

    def text(self, word):
        self.serial += 1
        return f"{word} {self.serial}"

    def events(self):
        """The occurrences of each event or series, each with its `id`."""
        listing = pages(self.session, "list_events", start_date=str(FIRST_DAY), days=DAYS, limit=1000)
        ids = defaultdict(list)
        for each in (each for page in listing for each in page["events"]):
            ids[each["title"], each["start"], each["calendar"]].append(each["id"])
        found = defaultdict(list)
        for each in read(self.store.documents()):
            if each.get("start") and 0 <= (each.day - FIRST_DAY).days < DAYS:
                listed = ids[each.get("title"), plain(each.get("start")), each.get("calendar")]
                assert listed, f"list_events lacks {each}"
                each.id = listed.pop()
                found[each.uid].append(each)
        return list(found.values())

    def new_start(self, occurrence):
        start = occurrence.get("start") + timedelta(days=self.chance.choice([-2, -1, 0, 1, 1, 7]))
        # By day, because programs differ about the hour that the clocks skip.
        return plain(start.replace(hour=self.chance.randint(8, 20)) if isinstance(start, datetime) else start)

    def rule(self):
        count = self.chance.randint(2, 9)
        finite = [f"FREQ={step};COUNT={count}" for step in ("DAILY", "DAILY;INTERVAL=2", "WEEKLY", "WEEKLY;INTERVAL=2")]
        return self.chance.choice([*finite, "FREQ=WEEKLY", "FREQ=WEEKLY;INTERVAL=2"])

    def edit(self, occurrence):
        choices = [
            {"title": self.text("Title")},
            {"location": self.text("Room")},
            {"notes": self.text("Two lines,\nnumber")},
            {"url": f"https://example.org/{self.serial}"},
            {"reminders": self.chance.sample([5, 15, 30], 2)},
            {"clear": self.chance.sample(["location", "notes", "url", "reminders"], 2)},
            {"start": self.new_start(occurrence)},
            {"start": self.new_start(occurrence)},
            {"calendar": CALENDARS[occurrence.get("calendar") == "First"]},
        ]
        if occurrence.get("attendees"):
            choices.append({"add_attendees": [f"guest{self.serial}@example.com"]})
        first, second = self.chance.sample(choices, 2)
        # What is set may not be cleared by the same entry.
        return first if self.chance.random() < 0.6 or "clear" in first | second else first | second

    def on_a_series(self, occurrences):
        def entry(occurrence, scope, **fields):
            return {"id": occurrence.id, "scope": scope, **(fields or self.edit(occurrence))}

        if len(occurrences) < 3:
            return [entry(occurrences[-1], self.chance.choice(["this", "following", "all"]))]
        a, b, c = sorted(self.chance.sample(occurrences, 3), key=lambda each: each.begins)
        wide, delete = self.chance.choice(["all", "following"]), {"delete": True}
        shift = entry(a, wide, start=self.new_start(a))
        return self.chance.choice(
            [
                [entry(b, self.chance.choice(["this", "following", "all"]))],
                [entry(b, self.chance.choice(["this", "following", "all"]), **delete)],
                [entry(b, wide, recurrence=self.rule())],
                [entry(a, "this"), entry(b, wide, recurrence=self.rule(), title=self.text("Title"))],
                [entry(a, "all", skip_dates=[str(b.day), str(c.day)]), entry(a, "all")],
                [entry(a, wide, title=self.text("Title")), entry(b, "this", title=b.get("title"))],
                [shift, entry(b, "this", start=plain(b.get("start")))],
                [shift, entry(b, "this", **delete)],
                [entry(b, "this"), entry(a, wide)],
                [entry(b, "this"), entry(a, wide, **delete)],
                [entry(c, "all"), entry(b, "following"), entry(a, "this", **delete)],
                [entry(a, "following"), entry(b, "this"), entry(c, "following", **delete)],
                [entry(a, "this"), entry(b, "this", **delete), entry(c, "following")],
            ]
        )

    def change_events(self):
        events, changes, size = self.events(), [], self.chance.randint(2, 6)
        for occurrences in self.chance.sample(events, len(events)):
            one = occurrences[0]
            if one.get("recurrence"):
                entries = self.on_a_series(occurrences)
            else:
                rare = [{"delete": True}, {"recurrence": self.rule()}]
                entries = [{"id": one.id, **self.chance.choice([*rare, *[self.edit(one)] * 4])}]
            if len(changes) + len(entries) <= size:
                changes += entries
        return {"changes": changes, **CONSENT}

    def create_events(self):
        def new():
            day = FIRST_DAY + timedelta(days=self.chance.randrange(DAYS - 7))
            event = {"title": self.text("New"), "start": f"{day}{self.chance.choice(['', 'T10:00', 'T17:30'])}"}
            extras = {"calendar": "Second", "location": "Yard", "notes": "Fresh", "recurrence": self.rule()}
            event |= {name: value for name, value in extras.items() if self.chance.random() < 0.6}
            if self.store.has_meetings and self.chance.random() < 0.3:
                event |= {"attendees": [DESIGN, OUTSIDER], "notify": True}
            return event

        return {"events": [new() for _ in range(self.chance.randint(2, 3))]}

    def due(self):
        return f"2026-04-{self.chance.randint(10, 20)}{self.chance.choice(['', 'T09:00'])}"

    def create_tasks(self):
        dated = {"title": self.text("Task"), "due": self.due(), "priority": "high", "calendar": "Second"}
        return {"tasks": [dated, {"title": self.text("Task"), "notes": "Some day"}]}

    def change_tasks(self):
        def edit(task):
            choices = [
                {"title": self.text("Task")},
                {"due": self.due()},
                {"done": not task.get("done")},
                {"notes": self.text("Note"), "priority": self.chance.choice(["high", "medium", "low"])},
                {"clear": ["notes"]},
                {"calendar": CALENDARS[task["calendar"] == "First"]},
                {"delete": True},
            ]
            return {"id": task["id"], **self.chance.choice(choices)}

        tasks = sorted(self.session.call("list_tasks", status="all")["tasks"], key=lambda each: each["title"])
        return {"changes": [edit(task) for task in self.chance.sample(tasks, min(3, len(tasks)))], **CONSENT}


def with_sides(flat, side):
    return flat | {side: flat}


def in_preview(tool, preview):
    if tool.startswith("create_"):
        return in_result(tool, preview)
    for each in preview["changes"]:
        is_true = each.get("unchanged") or each.get("delete", False) == ("after" not in each)
        require(is_true, f"`delete` is wrong: {each}")
    return preview["changes"]


def in_result(tool, result):
    if tool == "undo":
        return result["changes"]
    verb, things = tool.split("_")
    for each in result[things] if verb == "change" else []:
        require(
            each.get("unchanged") or each.get("added", False) == ("before" not in each), f"`added` is wrong: {each}"
        )
    gone = result.get(f"deleted_{things}", [])
    return [with_sides(each, "after") for each in result[things]] + [with_sides(each, "before") for each in gone]


class Writer:
    """Makes each write as a user would, with a preview and an approval, and checks all that is said of it."""

    def __init__(self, session, store, seed):
        self.session, self.store, self.seed = session, store, seed
        self.key, self.made, self.refused = key_in_the_view(session), [], []

    def write(self, tool, arguments):
        """Returns the change, if there is one."""
        self.said, first = {}, self.store.documents()
        try:
            return self.checked(tool, arguments, first)
        except (AssertionError, KeyError) as error:
            lines = [f"seed {self.seed}: {type(error).__name__}: {error}", f"batch: {tool} {json.dumps(arguments)}"]
            lines += [f"{name}: {json.dumps(told)}" for name, told in self.said.items()]
            lines.append("\n".join(["observed:", *difference(read(first), read(self.store.documents()))]))
            raise AssertionError("\n\n".join(lines)) from error

    def send(self, name, tool, arguments):
        reply = self.session.request("tools/call", name=tool, arguments=arguments)
        self.said[name] = reply["content"][0]["text"] if reply.get("isError") else reply["structuredContent"]
        return reply

    def checked(self, tool, arguments, first):
        def approval_for(reply):
            return reply.get("_meta", {}).get("calendar/needs", {}).get("approval")

        def require_nothing_done(by):
            require(self.store.documents() == first, f"{by} changed the calendars")
            require(not self.store.take_mail(), f"{by} sent mail")

        self.store.take_mail()
        preview = self.send("preview", tool, arguments | {"preview": True})
        require_nothing_done("the preview")
        result, tellings = self.send("result", tool, arguments), {}
        require_nothing_done("a call without approval")
        if preview.get("isError"):
            require(result.get("isError") and not approval_for(result), "only the preview was refused")
        if approval := approval_for(result):
            secrets = {"approval": approval, "key": self.key, "seal": result["_meta"]["calendar/needs"]["seal"]}
            waiting = self.session.call("view_approvals", **secrets)["waiting"]
            (self.said["approval"],) = [each for each in waiting if each["approval"] == approval]
            tellings["approval"] = self.said["approval"]["changes"]
            self.session.call("view_approvals", approve=True, **secrets)
            result = self.send("result", tool, arguments)
            require(not approval_for(result), "the approval did not serve")
        before, after = read(first), read(self.store.documents())
        if result.get("isError"):
            require(not difference(before, after), "a refused call changed the calendars")
            require(not re.search("panic|internal error|no argument", self.said["result"]), "this is no refusal")
            self.refused.append(f"{tool} {json.dumps(arguments)}: {self.said['result']}")
            return None
        tellings["preview"] = in_preview(tool, self.said["preview"])
        tellings["result"] = in_result(tool, self.said["result"])
        for name, reply in [("preview's card", preview), ("result's card", result)]:
            rows = reply["_meta"]["calendar/view"].get("changes", [])
            tellings[name] = [row for row in rows if not row.get("duplicate")]
        change = self.said["result"].get("change")
        require(change or not difference(before, after), "the write was not recorded")
        if change:
            listed = self.said["list_changes"] = list(pages(self.session, "list_changes", change=change))
            require(all([each["change"] for each in page["changes"]] == [change] for page in listed), "another change")
            tellings["list_changes"] = [entry for page in listed for entry in page["changes"][0].get("events", [])]
        self.compare({name: effects(entries) for name, entries in tellings.items()}, before, after)
        self.made.append(tool)
        return change

    @staticmethod
    def compare(tellings, before, after):
        for name, told in tellings.items():
            try:
                check(told, before, after)
            except Untrue as error:
                raise Untrue(f"in the {name}, {error}") from None
        result = Counter(tellings["result"])
        for name, told in tellings.items():
            extra, missing = list(Counter(told) - result), list(result - Counter(told))
            require(not extra and not missing, f"the {name} has {extra} where the result has {missing}")


@pytest.mark.parametrize("seed", SEEDS)
def test_every_telling_equals_a_comparison_of_the_calendars(home, store, seed):
    chance = random.Random(f"{type(store).__name__} {seed}")
    for number, document in enumerate(first_documents(store.has_meetings)):
        store.put(chance.choice(CALENDARS), f"{number}.ics", document)
    with home.serving(extensions=APPS) as session:
        batches, writer = Batches(chance, session, store), Writer(session, store, seed)

        def write(*tools):
            changes = [writer.write(tool, getattr(batches, tool)()) for tool in chance.sample(tools, len(tools))]
            return [each for each in changes if each]

        def undo(changes):
            named = {"change": changes[0]} if len(changes) == 1 else {"changes": changes}
            change = changes and writer.write("undo", named | CONSENT)
            return [change] if change else []

        undo(write("change_events"))
        undo(write("change_events", "change_events", "change_tasks"))
        write("create_events", "change_events")
        undo(undo(write("change_events", "change_tasks", chance.choice(["create_events", "create_tasks"]))))
        write("change_events", "change_events")
    refusals = f"seed {seed}: too much was refused:\n" + "\n".join(writer.refused)
    assert len(writer.made) >= 3 * len(writer.refused) and writer.made.count("change_events") >= 4, refusals
    assert "undo" in writer.made, refusals


# The comparison itself, on cases that are small enough to see through.

FOUR, DAILY, ENDLESS = "FREQ=WEEKLY;COUNT=4", "FREQ=DAILY;COUNT=4", "FREQ=WEEKLY"


def series(start, rule, *lines, **options):
    return vevent("a", start, f"RRULE:{rule}", *lines, **options)


def side(day, hour=9, title="a"):
    start = local(date.fromisoformat(f"2026-{day}")).replace(hour=hour)
    return {"title": title, "start": plain(start), "end": plain(start + timedelta(hours=1)), "calendar": "First"}


def reach(count, rule, first, last=None, **more):
    dates = {"first_date": f"2026-{first}"} | ({"last_date": f"2026-{last}"} if last else {})
    return {"occurrences": count, "recurrence": rule, **dates, **more}


def changes(old, new, **after):
    changed = [{"field": name, "before": old[name], "after": new[name]} for name in old if old[name] != new[name]]
    changed += [{"field": name, "after": value} for name, value in after.items()]
    return {"before": old, "after": new, "changed": changed}


def is_accepted(before, after, *entries):
    try:
        check(effects(entries), read([("First", ics(before))]), read([("First", ics(after))]))
    except Untrue:
        return False
    return True


def test_a_shift_can_be_told_in_two_ways_but_not_as_a_deletion():
    states = series("0327T0900", DAILY), series("0328T0900", DAILY)
    all_go = {"before": side("03-27")} | reach(4, DAILY, "03-27", "03-30")
    all_appear = {"after": side("03-28")} | reach(4, DAILY, "03-28", "03-31")
    assert is_accepted(*states, all_go | changes(side("03-27"), side("03-28")))
    assert is_accepted(*states, {"before": side("03-27")}, {"after": side("03-31")})
    for false in ([], [all_go], [all_go, all_appear], [{"before": side("03-27")}]):
        assert not is_accepted(*states, *false)


def test_every_changed_field_has_to_be_named_with_its_value():
    states = vevent("a", "0320T0900"), vevent("a", "0320T0900", "DESCRIPTION:New", title="b")
    old, new = side("03-20"), side("03-20", title="b")
    assert is_accepted(*states, changes(old, new, notes="New"))
    for false in ({}, {"notes": "Other"}, {"notes": "New", "url": "https://example.org"}):
        assert not is_accepted(*states, changes(old, new, **false))
    assert not is_accepted(*states, {"before": old}, {"after": new})
    assert not is_accepted(*states, *[changes(old, new, notes="New")] * 2)


@pytest.mark.parametrize(
    "false",
    [
        {"occurrences": 3},
        {"occurrences": 5},
        {"occurrences": "endless", "last_date": None},
        {"first_date": "2026-03-08"},
        {"first_date": "2026-03-16"},
        {"last_date": "2026-03-31"},
        {"includes_past": False},
        {"recurrence": DAILY},
        {"before": side("03-16")},
    ],
    ids=str,
)
def test_the_reach_has_to_be_right(false):
    before = series("0309T0900", FOUR) + edited("a", "0316T0900", "0317T1100", title="b")
    true = {"before": side("03-09")} | reach(4, FOUR, "03-09", "03-30", includes_past=True)
    assert is_accepted(before, "", true) and not is_accepted(before, "", true | false)


def test_an_endless_series_has_no_count():
    states, moves = (series("0316T0900", ENDLESS), series("0318T0900", ENDLESS)), changes(side("03-16"), side("03-18"))
    assert is_accepted(*states, moves | reach("endless", ENDLESS, "03-16"))
    assert not is_accepted(*states, moves | reach("endless", ENDLESS, "03-16", includes_past=True))
    assert not is_accepted(*states, moves | reach(33, ENDLESS, "03-16", "10-26"))


def test_an_occurrence_that_was_set_back_is_not_counted():
    states = series("0316T0900", FOUR), series("0316T0900", FOUR, title="b") + edited("a", "0323T0900", "0323T0900")
    retitled = changes(side("03-16"), side("03-16", title="b"))
    assert is_accepted(*states, retitled | reach(3, FOUR, "03-16", "04-06"))
    assert not is_accepted(*states, retitled | reach(4, FOUR, "03-16", "04-06"))


def test_a_new_rule_does_not_stand_in_for_what_it_removes():
    shorter = "FREQ=WEEKLY;COUNT=3"
    states, last_goes = (series("0316T0900", FOUR), series("0316T0900", shorter)), {"before": side("04-06")}

    def rule(new):
        changed = [{"field": "recurrence", "before": FOUR, "after": new}]
        return {"before": side("03-16"), "after": side("03-16"), "changed": changed}

    assert is_accepted(*states, rule(shorter), last_goes)
    assert not is_accepted(*states, rule(shorter)) and not is_accepted(*states, rule(DAILY), last_goes)
