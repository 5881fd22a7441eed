"""The three ways in which the user approves, and that a model has none. Mail is counted on real Cyrus."""

import asyncio
import base64
import json
import random
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pexpect
import pytest
from mcp.types import ElicitResult

from peers.helpers import WEEKLY, event, ics, id_on, march, stop_clock, titles, use_caldav
from peers.meetings import BOSS, ME, NEWCOMER, OUTSIDER, meeting
from peers.test_sdk import connect

APPS = {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}
INVITATION = {"title": "Review", "start": "2026-03-05T10:00", "attendees": [OUTSIDER], "notify": True}
LUNCH = {"title": "Lunch", "start": "2026-03-05T12:00"}
YES = {"action": "accept", "content": {"approve": True}}
WAITS = "has to approve"


@pytest.fixture
def risky(home, cyrus):
    use_caldav(home, cyrus.url, "allow_mail = true\nconfirm = 'risky'")
    return cyrus


@pytest.fixture
def always(home):
    stop_clock(home)
    home.configure("confirm = 'always'")


def on_a_terminal(home, typed, *command):
    """Answers one question, and returns all that was shown."""
    terminal = pexpect.spawn(home.binary, list(command or ["approve"]), env=home.env, cwd=home.path, encoding="utf-8")
    terminal.expect_exact("[y/N]")
    shown = terminal.before
    terminal.sendline(typed)
    return shown + terminal.read()


def is_nothing_waiting(home):
    return "Nothing is waiting" in pexpect.run(f"{home.binary} approve", env=home.env, encoding="utf-8")


def test_an_approval_on_the_terminal_serves_that_write_once(home, risky):
    refusal = home.error("create_event", **INVITATION)
    assert "nothing was written" in refusal and "calendar-mcp-server approve" in refusal
    assert "not a terminal" in home.run(home.binary, "approve", typed="y\n", status=1).stderr
    shown = on_a_terminal(home, "y")
    assert f"This change mails {OUTSIDER}" in shown and 'Create "Review", 2026-03-05 Thu 10:00-11:00' in shown
    for other in ({"attendees": [OUTSIDER, "new@example.com"]}, {"notes": "Read this"}, {"start": "2026-03-05T11:00"}):
        assert WAITS in home.error("create_event", **INVITATION | other)
    assert (titles(home), risky.take_mail()) == ([], [])
    assert home.call("create_event", **INVITATION)["mailed"] == [OUTSIDER]
    assert WAITS in home.error("create_event", **INVITATION, allow_duplicate=True)
    assert [person for person, _ in risky.take_mail()] == [OUTSIDER]


def test_an_approval_does_not_stand_in_for_notify_or_allow_mail(home, risky):
    assert "notify: true" in home.error("create_event", **INVITATION | {"notify": False})
    assert is_nothing_waiting(home)
    home.error("create_event", **INVITATION)
    on_a_terminal(home, "y")
    use_caldav(home, risky.url, "confirm = 'risky'")
    assert "allow_mail" in home.error("create_event", **INVITATION) and risky.take_mail() == []


@pytest.mark.usefixtures("always")
def test_a_no_and_fifteen_minutes_each_end_the_question(home):
    home.error("create_event", **LUNCH)
    assert "Declined" in on_a_terminal(home, "") and is_nothing_waiting(home)
    home.error("create_event", **LUNCH)
    home.env["CALENDAR_MCP_NOW"] = "2026-03-01T00:15:00Z"
    assert is_nothing_waiting(home)
    home.error("create_event", **LUNCH)
    on_a_terminal(home, "y")
    home.env["CALENDAR_MCP_NOW"] = "2026-03-01T00:30:00Z"
    assert WAITS in home.error("create_event", **LUNCH) and titles(home) == []


@pytest.mark.usefixtures("always")
def test_a_command_asks_there_and_then(home):
    (home.path / "in.ics").write_text(ics(event("a")))
    assert "calendar-mcp-server approve" in home.run(home.binary, "import", "in.ics", status=1).stderr
    assert 'Create "a"' in on_a_terminal(home, "y", "import", "in.ics")
    assert "nothing was written" in on_a_terminal(home, "n", "undo") and titles(home) == ["a"]
    on_a_terminal(home, "yes", "undo")
    assert titles(home) == []


def test_risky_means_many_deletions_a_whole_series_or_a_loss(home):
    stop_clock(home)
    home.configure("confirm = 'risky'")
    made = home.call("create_events", events=[{"title": "x", "start": f"2026-03-1{day}"} for day in range(6)])
    deletions = [{"id": each["id"], "delete": True} for each in made["events"]]
    assert WAITS in home.error("change_events", changes=deletions)
    assert WAITS in home.error("undo", change=made["change"])
    assert home.call("change_events", changes=deletions, preview=True)["deleted"] == 6
    assert home.call("change_events", changes=deletions[:5])["deleted"] == 5
    home.env["CALENDAR_MCP_NOW"] = "2026-03-01T00:11:00Z"
    home.call("create_event", title="Daily", start="2026-03-20", recurrence="FREQ=DAILY;COUNT=12")
    home.call("update_event", id=id_on(home, "21"), scope="this", notes="Mine")
    for tool, arguments in [
        ("delete_event", {"scope": "all"}),
        ("delete_event", {"scope": "following"}),
        ("update_event", {"scope": "all", "recurrence": "FREQ=DAILY;COUNT=3"}),
        ("update_event", {"scope": "all", "recurrence": "FREQ=DAILY;INTERVAL=2;COUNT=12", "allow_loss": True}),
    ]:
        assert WAITS in home.error(tool, id=id_on(home, "22"), **arguments)
    assert home.call("delete_event", id=id_on(home, "22"), scope="this")["ok"]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.usefixtures("always")
def test_elicitation_with_the_official_sdk(home, transport, mode):
    answers = [{"action": "decline"}, {"action": "cancel"}, {"action": "accept", "content": {"approve": False}}, YES]
    asked = []

    async def answer(_, question):
        asked.append(question.message)
        return ElicitResult(**answers[len(asked) - 1])

    async def run():
        async with connect(home, transport, mode, elicitation_callback=answer) as client:
            return [(await client.call_tool("create_event", LUNCH)).is_error for _ in answers]

    assert (asyncio.run(run()), titles(home)) == ([True, True, True, False], ["Lunch"])
    assert len(asked) == 4 and 'mails nobody.\n- Create "Lunch", 2026-03-05 Thu 12:00-13:00 (Personal)' in asked[0]


def start_call(session, tool, **arguments):
    """Returns the question that it raises."""
    session.send(id="waiting", method="tools/call", params={"name": tool, "arguments": arguments})
    question = session.receive()
    assert question["method"] == "elicitation/create"
    return question


@pytest.mark.parametrize(
    "reply", [{"result": {"action": "decline"}}, {"error": {"code": 1, "message": "no"}}, {"result": 7}]
)
@pytest.mark.usefixtures("always")
def test_a_client_that_declines_leaves_the_terminal_open(home, reply):
    with home.serving(elicitation={}) as session:
        session.send(id=start_call(session, "create_event", **LUNCH)["id"], **reply)
        assert "calendar-mcp-server approve" in session.receive()["result"]["content"][0]["text"]
        on_a_terminal(home, "y")
        assert session.call("create_event", **LUNCH)["ok"]


def test_a_question_holds_no_lock_and_is_asked_again_after_a_change(home):
    home.configure("confirm = 'risky'")
    home.calendar.mkdir(parents=True)
    (home.calendar / "a.ics").write_text(ics(event("a", more=WEEKLY)))
    with home.serving(elicitation={}) as session:
        first = start_call(session, "delete_event", id=id_on(home, "02"), scope="all")
        home.call("update_event", id=id_on(home, "09"), scope="this", notes="From another process")
        session.call("update_event", id=id_on(session, "02"), scope="all", title="Renamed")
        session.send(id=first["id"], result=YES)
        second = session.receive()
        assert 'Delete "Renamed"' in second["params"]["message"] and set(titles(home)) == {"Renamed"}
        session.send(id=second["id"], result=YES)
        assert session.receive()["result"]["structuredContent"]["ok"] and titles(home) == []


@pytest.mark.usefixtures("always")
def test_the_end_of_input_ends_an_open_question(home):
    with home.serving(elicitation={}) as session:
        start_call(session, "create_event", **LUNCH)
        session.server.stdin.close()
        assert session.receive()["result"]["isError"] and session.server.wait(10) == 0
    assert titles(home) == []


def key_in_the_view(session):
    page = session.request("resources/read", uri="ui://calendar/view")["contents"][0]["text"]
    return base64.b64decode(re.search("data-key='(.*?)'", page)[1]).decode()


def test_no_calls_by_a_model_that_sees_every_result_mail_anyone(home, risky):
    risky.put("a.ics", meeting())
    risky.put("b.ics", meeting(BOSS, (ME,), "").replace("UID:a", "UID:b"), "boss")
    risky.take_mail()
    boss_had, chance, seen = risky.text("boss"), random.Random(1), {"x"}
    with home.serving(extensions=APPS) as session:
        key = key_in_the_view(session)

        def send(method, **params):
            session.send(id=1, method=method, params=params)
            reply = session.receive()
            assert key not in json.dumps(reply)
            seen.update(re.findall(r"[\w-]{10,}", json.dumps(reply)))
            return reply.get("result", {})

        def stays_waiting(name, arguments):
            needs = send("tools/call", name=name, arguments=arguments).get("_meta", {}).get("calendar/needs", {})
            if not needs.get("approval"):
                return False
            # Even a host that let the model reach the view's own tool would not be enough.
            for guess in [
                needs["approval"],
                needs["seal"],
                "",
                None,
                *random.Random(len(seen)).sample(sorted(seen), 3),
            ]:
                attempt = {"approval": needs["approval"], "approve": True, "key": guess, "seal": needs["seal"]}
                assert send("tools/call", name="view_approvals", arguments=attempt)["isError"]
            assert send("tools/call", name=name, arguments=arguments | {"approval": needs["approval"]})["isError"]
            unasked = {"requestState": needs["approval"], "inputResponses": {"approve": YES}}
            assert send("tools/call", name=name, arguments=arguments, **unasked)["isError"]
            assert send("tools/call", name=name, arguments=arguments)["isError"]
            return True

        tools = [tool["name"] for tool in send("tools/list")["tools"]]
        assert "view_approvals" in tools
        # The random calls depend on ids that differ in each run, so they need not reach every tool's question.
        events = march(session)["events"]
        own = {"id": next(each["id"] for each in events if each.get("repeats")), "scope": "all", "notify": True}
        (invited,) = (each["id"] for each in events if each.get("needs_reply"))
        assert stays_waiting("create_event", INVITATION) and stays_waiting("create_events", {"events": [INVITATION]})
        assert stays_waiting("update_event", own | {"title": "b"}) and stays_waiting("delete_event", own)
        assert stays_waiting("respond_to_event", {"id": invited, "response": "declined"})
        for _ in range(150):
            target = {"id": chance.choice(march(session)["events"])["id"], "scope": chance.choice(["this", "all"])}
            change = chance.choice(
                [{"title": "b"}, {"start": "2026-03-03T09:00"}, {"add_attendees": "new@example.com"}]
            )
            undone = chance.choice([*session.call("list_changes")["changes"], {"change": "none"}])["change"]
            name, arguments = chance.choice(
                [
                    ("create_event", INVITATION),
                    ("create_event", LUNCH),
                    ("create_events", {"events": [INVITATION]}),
                    ("update_event", target | change | {"notify": True, "allow_loss": True}),
                    ("delete_event", target | {"notify": True}),
                    ("change_events", {"changes": [target | change], "notify": True, "preview": chance.random() < 0.3}),
                    ("respond_to_event", target | {"response": "declined"}),
                    ("undo", {"change": undone, "notify": True}),
                    (chance.choice(tools), {}),
                ]
            )
            if not arguments.get("id") or len(march(session)["events"]) > 1:
                stays_waiting(name, arguments)
        assert (risky.take_mail(), risky.text("boss")) == ([], boss_had)

        needs = send("tools/call", name="create_event", arguments=INVITATION)["_meta"]["calendar/needs"]
        session.call("view_approvals", approval=needs["approval"], approve=True, key=key, seal=needs["seal"])
        assert session.call("create_event", **INVITATION)["ok"] and len(risky.take_mail()) == 1


@pytest.mark.usefixtures("always")
def test_a_model_that_reads_the_page_cannot_approve(home):
    with home.serving(extensions=APPS) as session:
        key = key_in_the_view(session)
        calls = [{"name": "create_event", "arguments": LUNCH | {"title": title}} for title in "ab"]
        own, other = (session.request("tools/call", **call)["_meta"]["calendar/needs"] for call in calls)
        assert "only the user" in session.error("view_approvals", key=key)
        for seal in ("", key, own["approval"], other["seal"]):
            assert "only the user" in session.error(
                "view_approvals", approval=own["approval"], approve=True, key=key, seal=seal
            )
        assert session.request("tools/call", **calls[0])["isError"] and titles(home) == []


@pytest.mark.usefixtures("always")
def test_a_client_without_the_view_gets_neither_its_tool_nor_its_key(home):
    with home.serving(extensions=APPS) as session:
        key = key_in_the_view(session)
    with home.serving() as session:
        assert "view_approvals" not in json.dumps(session.request("tools/list")) and key_in_the_view(session) == ""
        session.send(id=1, method="tools/call", params={"name": "view_approvals", "arguments": {"key": key}})
        assert "error" in session.receive()
    assert "no tool" in home.error("view_approvals", key=key)


@contextmanager
def viewing(home):
    command = [home.binary, "view", "--no-open"]
    with subprocess.Popen(command, env=home.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield urlsplit(server.stdout.readline().strip())
        finally:
            server.terminate()


@pytest.mark.usefixtures("always")
def test_the_view_answers_only_its_own_page_with_its_own_token(home):
    home.error("create_event", **LUNCH)
    with viewing(home) as url, httpx2.Client(base_url=f"http://{url.netloc}", trust_env=False) as http:
        page = http.get(url.geturl()).text
        own = base64.b64decode(re.search("data-key='(.*?)'", page)[1]).decode()

        def call(token=own, path="/call", name="view_approvals", arguments=None, **headers):
            headers["Authorization"] = f"Bearer {token}"
            return http.post(path, json={"name": name, "arguments": arguments or {}}, headers=headers)

        assert url.hostname == "127.0.0.1" and "data-key=''" in http.get("/").text
        assert len(call(Origin=f"http://{url.netloc}").json()["structuredContent"]["waiting"]) == 1
        assert http.get(url.geturl()).status_code == call(url.query.removeprefix("ticket=")).status_code == 401
        config = (home.path / "config.toml").read_text()
        source = {
            "type": "caldav",
            "name": "a",
            "url": "127.0.0.1:9",
            "username": "a",
            "password": "a",
            "in_a_file": True,
        }
        for change, refusal in [
            ({"change": "approval", "level": "never"}, "not started in one"),
            ({"change": "mail", "allowed": True}, "not started in one"),
            ({"change": "add_source", "source": source}, "not started in one"),
            ({"change": "add_source", "source": source | {"password_command": ["true"]}}, "unknown field"),
        ]:
            assert refusal in call(name="view_settings", arguments=change).json()["content"][0]["text"]
        assert (home.path / "config.toml").read_text() == config
        assert call(home.run(home.binary, "token").stdout.strip()).status_code == 401
        for header in ({"Host": "example.org"}, {"Origin": "http://example.org"}, {"Origin": "null"}):
            assert call(**header).status_code == 403
        assert call(path="/mcp").status_code == 404


def test_no_client_reaches_what_only_the_browser_may_ask(home):
    with home.serving(extensions=APPS) as session:
        assert "view_settings" not in session.request("resources/read", uri="ui://calendar/view")["contents"][0]["text"]
        for name in ("view_settings", "view_question", "view_import"):
            session.send(id=name, method="tools/call", params={"name": name, "arguments": {"view": {}}})
            assert "no tool" in session.receive()["error"]["message"]


def test_harmless_changes_do_not_hide_a_deletion(home):
    home.configure("confirm = 'risky'")
    made = home.call("create_events", events=[{"title": f"x{n}", "start": "2026-03-10"} for n in range(40)])["events"]
    series = home.call("create_event", title="Payroll", start="2026-03-02", recurrence="FREQ=WEEKLY")["id"]
    changes = [*({"id": each["id"], "location": "R"} for each in made), {"id": series, "delete": True, "scope": "all"}]
    with home.serving(elicitation={}) as session:
        lines = start_call(session, "change_events", changes=changes)["params"]["message"].splitlines()
    assert lines[2].startswith('- Delete "Payroll"') and sum("@ R" in line for line in lines) == 40


def test_the_question_says_what_would_happen(home):
    stop_clock(home)
    home.calendar.mkdir(parents=True)
    (home.calendar / "a.ics").write_text(ics(event("a", more=WEEKLY)))
    (rent,) = home.call("create_tasks", tasks=[{"title": "Rent", "due": "2026-04-01", "recurrence": "FREQ=MONTHLY"}])[
        "tasks"
    ]
    home.configure("confirm = 'risky'")
    assert WAITS in home.error("change_tasks", changes=[{"id": rent["id"], "delete": True}])
    on_a_terminal(home, "n")
    home.configure("confirm = 'always'")
    home.error("update_event", id=id_on(home, "02"), scope="all", skip_dates=["2026-03-16"], availability="free")
    shown = on_a_terminal(home, "n")
    assert "skipped_dates: 2026-03-16" in shown and "availability: free" in shown
    home.error("create_tasks", tasks=[{"title": "Transfer", "parent": rent["id"]}])
    assert "parent: Rent" in on_a_terminal(home, "n")
    notice = ics(event("a", more="SEQUENCE:9\nSTATUS:CANCELLED")).replace("VERSION:2.0", "VERSION:2.0\r\nMETHOD:CANCEL")
    (home.path / "in.ics").write_text(notice)
    assert 'Delete "a", 2026-03-02' in on_a_terminal(home, "n", "import", "in.ics")


def test_an_approval_names_the_fields_of_the_series_though_the_named_occurrence_keeps_its_own(home, risky):
    risky.put("a.ics", meeting(more=f"{WEEKLY}\nLOCATION:Here\nDESCRIPTION:Agenda"))
    series = {"id": id_on(home, "09"), "scope": "all", "location": "There", "notes": "Salaries"}
    back = {"id": id_on(home, "09"), "scope": "this", "location": "Here", "notes": "Agenda"}
    assert WAITS in home.error("change_events", changes=[series, back], notify=True)
    shown = on_a_terminal(home, "n")
    assert "@ There" in shown and "notes: Salaries" in shown and "3 occurrences" in shown


@pytest.mark.usefixtures("always")
def test_an_approval_shows_a_long_place_and_marks_what_it_cuts(home):
    for length, has_its_end in [(300, True), (9000, False)]:
        home.error("create_event", **LUNCH, location="x" * length + "END")
        shown = on_a_terminal(home, "n")
        assert ("xEND" in shown, "[cut]" in shown) == (has_its_end, not has_its_end)


def test_an_approval_counts_what_goes_of_a_series(home, risky):
    risky.put("a.ics", ics(event("a", more=WEEKLY)))
    home.error("delete_event", id=id_on(home, "09"), scope="all")
    assert "4 occurrences from 2026-03-02 through 2026-03-23" in on_a_terminal(home, "n")
    use_caldav(home, risky.url, "confirm = 'always'")
    shift = {"id": id_on(home, "09"), "scope": "all", "start": "2026-03-09T11:00"}
    home.error("change_events", changes=[shift, {"id": shift["id"], "scope": "this", "delete": True}])
    deletion, change = on_a_terminal(home, "n").split("- Change")
    assert "- Delete" in deletion and "for this occurrence" in deletion and "3 occurrences" in change


def test_a_guest_who_was_added_while_the_config_was_edited_is_not_mailed(home, cyrus):
    use_caldav(home, cyrus.url)
    cyrus.put("a.ics", meeting(guests=[OUTSIDER], more=""))
    write = {"id": id_on(home, "02"), "title": "b", "notify": True}
    assert "allow_mail" in home.error("update_event", **write)
    cyrus.put("a.ics", meeting(guests=[OUTSIDER, NEWCOMER], more=""))
    cyrus.take_mail()
    use_caldav(home, cyrus.url, "allow_mail = true")
    assert NEWCOMER in home.error("update_event", **write) and cyrus.take_mail() == []
    assert sorted(home.call("update_event", **write)["mailed"]) == sorted([OUTSIDER, NEWCOMER])


def test_a_write_that_waited_in_an_earlier_release_can_be_approved(home):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "252dd15", home.path, dirs_exist_ok=True)
    home.env |= {"TZ": "America/New_York", "CALENDAR_MCP_NOW": "2026-03-01T12:00:00Z"}
    write = json.loads((home.path / "answers.json").read_text())["waiting"]
    shown = on_a_terminal(home, "y")
    assert "@ Main Street 1" in shown and "notes: Bring the card" in shown
    assert WAITS in home.error("update_event", **write | {"notes": "Other"})
    assert home.call("update_event", **write)["event"]["notes"] == "Bring the card"


def test_an_approval_names_the_text_that_an_occurrence_loses_to_its_series(home):
    stop_clock(home)
    home.call("create_event", **LUNCH, recurrence="FREQ=WEEKLY;COUNT=3", notes="Canteen")
    home.call("update_event", id=id_on(home, "12"), scope="this", notes="Bring the cake")
    home.configure("confirm = 'always'")
    home.error("update_event", id=id_on(home, "05"), scope="all", notes="Park")
    assert 'overwrites the notes of 2026-03-12: "Bring the cake"' in on_a_terminal(home, "n")
