"""The copies of remote calendars, with real GNOME Keyring. Each `home.call` is a new process."""

import json
import select
import ssl
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from peers.helpers import WEEKLY, event, ics, id_on, local_source, march, stop_clock, titles, use_caldav
from peers.providers import seed
from peers.test_feeds import Feed
from stand_ins import keychain as keyring
from stand_ins.relay import Relay
from stand_ins.web import lose_request, status

pytestmark = pytest.mark.usefixtures("keychain")

HOTEL = event("Hotel", "02", "LOCATION:Via Roma 1")
TASK = "BEGIN:VTODO\nUID:t\nDTSTAMP:20260101T000000Z\nSUMMARY:Check out\nEND:VTODO\n"
MARCH = {"start_date": "2026-03-01", "days": 31}


@pytest.fixture
def account(home, relay, radicale):
    """Read once, on March 1."""
    stop_clock(home)
    home.env |= {"CALENDAR_MCP_PAUSE_SCALE": "0.01"}
    radicale.put("hotel.ics", ics(HOTEL))
    radicale.put("secret.ics", ics(event("Therapy", "03", "CLASS:PRIVATE")))
    assert titles(home) == ["Hotel", "Therapy"]
    return relay


def go_down(server, fault=lose_request):
    server.on("", fault, times=-1)


def files(home):
    return [each for each in home.path.glob("**/copies/**/*") if each.is_file() and each.name[0] != "."]


def from_copy(home):
    listed = march(home)
    assert any("the copy on this computer" in each for each in listed["warnings"]), listed
    return [each["title"] for each in listed["events"]]


def configure(home, top="", bottom=""):
    home.configure(f"{top}\n{(home.path / 'config.toml').read_text()}\n{bottom}")


@pytest.mark.parametrize("kind", ["radicale", "cyrus"])
def test_a_new_process_asks_only_for_what_has_changed(home, request, kind):
    server = request.getfixturevalue(kind)
    for number in range(5):
        server.put(f"{number}.ics", ics(event(f"e{number}", f"0{number + 2}")))
    with Relay(server) as relay:
        use_caldav(home, relay.url)
        assert titles(home) == titles(home) == ["e0", "e1", "e2", "e3", "e4"]
        relay.requests.clear()
        assert len(titles(home)) == 5 and len(relay.requests) == 1

        server.put("1.ics", ics(event("e1", "20")))
        relay.requests.clear()
        assert titles(home) == ["e0", "e2", "e3", "e4", "e1"]
        assert [each.method for each in relay.requests] == ["PROPFIND", "REPORT"]

        # That an event is gone is asked once more.
        server.put("new.ics", ics(event("new", "21")))
        home_path = server.home if kind == "radicale" else server.home_of("me")
        server.send("DELETE", f"{home_path}{'first' if kind == 'radicale' else 'Default'}/2.ics")
        relay.requests.clear()
        assert titles(home) == ["e0", "e3", "e4", "e1", "new"]
        assert [each.method for each in relay.requests] == ["PROPFIND", "REPORT", "REPORT"]
        assert relay.count(r".*/[034]\.ics") == 0
        go_down(relay)
        assert from_copy(home) == ["e0", "e3", "e4", "e1", "new"]


def test_a_token_that_the_server_has_forgotten_leads_to_a_whole_listing(home, account, radicale):
    radicale.put("new.ics", ics(event("new", "21")))
    account.on("REPORT .*sync-collection", status(403), times=-1)
    assert titles(home) == ["Hotel", "Therapy", "new"]
    assert account.count("REPORT .*sync-collection") == 2


def test_a_server_that_reports_changes_only_without_their_data_is_asked_for_those(home, account, radicale):
    radicale.put("new.ics", ics(event("new", "21")))
    account.on("REPORT .*sync-collection.*calendar-data", status(400), times=-1)
    account.requests.clear()
    assert titles(home) == ["Hotel", "Therapy", "new"]
    assert (account.count("REPORT .*multiget"), account.count(r".*(hotel\.ics|PROPFIND /me/first/)")) == (1, 0)


@pytest.mark.parametrize("fault", ["reset", "500", "503", "stall"])
def test_reads_come_from_the_copy_with_its_age(home, account, radicale, fault):
    radicale.put("task.ics", ics(TASK))
    home.call("list_tasks")
    go_down(account, {"reset": lose_request, "stall": account.stall}.get(fault) or status(int(fault)))
    home.env |= {"CALENDAR_MCP_NOW": "2026-03-01T05:00:00Z"}
    home.env |= {"CALENDAR_MCP_LIMIT_SCALE": "0.1"} if fault == "stall" else {}
    listed = march(home)
    (warning,) = listed["warnings"]
    assert "from 2026-03-01 01:00, 5 hours old" in warning
    if fault == "stall":
        return
    hotel = home.call("get_event", id=listed["events"][0]["id"])
    assert hotel["event"]["location"] == "Via Roma 1" and hotel["warnings"] == [warning]
    free = home.call("find_free_time", start_date="2026-03-02", days=1, duration_minutes=30)
    assert free["slots"][0]["start"].startswith("2026-03-02T10:00") and warning in free["warnings"]
    assert home.call("search_events", query="roma")["total"] == home.call("list_tasks")["total"] == 1


@pytest.mark.parametrize("code", [401, 403])
def test_a_refusal_is_no_outage(home, account, code):
    go_down(account, status(code))
    assert "Hotel" not in home.error("list_events", **MARCH)


def test_a_network_that_shows_its_own_certificate_is_an_outage(home, radicale):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    home.env |= {"SSL_CERT_FILE": str(home.path / "trusted.pem")}
    authority.cert_pem.write_to_path(home.env["SSL_CERT_FILE"])
    radicale.put("hotel.ics", ics(HOTEL))
    with Relay(radicale, tls=context) as relay:
        use_caldav(home, relay.url)
        assert titles(home) == ["Hotel"]
        trustme.CA().cert_pem.write_to_path(home.env["SSL_CERT_FILE"])
        relay.requests.clear()
        assert from_copy(home) == ["Hotel"] and not relay.requests


def test_one_calendar_that_fails_is_answered_from_its_copy(home, account, radicale):
    radicale.put("new.ics", ics(event("new", "21")))
    account.on(r"\w+ /me/first/", status(503), times=-1)
    assert from_copy(home) == ["Hotel", "Therapy"]


def test_nothing_is_written_on_the_strength_of_a_copy(home, account):
    configure(home, bottom=f"{local_source(home)}[[mirror]]\nfrom = ['work/First']\nto = 'local'")
    hotel = id_on(home, "02")
    rule = {"where": {"start_date": "2026-03-01"}, "set": {"location": "x"}}
    go_down(account)
    before = {each: each.read_bytes() for each in (home.path / "local").iterdir()}
    home.error("update_event", id=hotel, title="x")
    assert "not answering" in home.error("create_event", title="x", start="2026-03-05")
    home.error("change_events", preview=True, **rule)
    home.error("plan_time", items=[{"title": "Essay", "minutes": 60}], calendar="local", preview=True)
    home.run(home.binary, "mirror", "sync", status=1)
    assert {each: each.read_bytes() for each in (home.path / "local").iterdir()} == before


def settle(home, server):
    """A running server stores the copy after it has answered."""
    seen = None
    while seen != (seen := (len(server.requests), [each.stat().st_ino for each in files(home)])):
        time.sleep(1)


def test_the_copy_has_what_was_written_last(home, account):
    with home.serving() as session:
        session.call("update_event", id=id_on(session, "02"), title="Hostel")
        session.call("delete_event", id=id_on(session, "03"))
        settle(home, account)
    go_down(account)
    assert from_copy(home) == ["Hostel"]


def test_a_server_does_not_wait_for_the_copy_after_a_write(home, account):
    def delete_and_hang(request, serve):
        account.on("(PROPFIND|REPORT) .*(getctag|sync-collection|getcontenttype)", account.stall, times=-1)
        return serve(request)

    with home.serving() as session:
        therapy = id_on(session, "03")
        account.on("DELETE", delete_and_hang)
        session.send(id="delete", method="tools/call", params={"name": "delete_event", "arguments": {"id": therapy}})
        assert select.select([session.server.stdout], [], [], 15)[0]
        assert session.receive()["result"]["structuredContent"]["ok"]


def test_a_command_stores_what_it_has_written_before_it_ends(home, account):
    home.call("delete_event", id=id_on(home, "03"))
    go_down(account)
    assert from_copy(home) == ["Hotel"]


def test_a_calendar_can_be_hidden_while_offline(home, account):
    go_down(account)
    home.run(home.binary, "access", "First", "hidden")
    assert march(home)["events"] == [] and len(files(home)) == 3


def test_it_is_encrypted_and_private(home, account):
    assert len(files(home)) == 4
    for each in files(home):
        assert stat.S_IMODE(each.stat().st_mode) == 0o600 and stat.S_IMODE(each.parent.stat().st_mode) == 0o700
        assert not any(text in each.read_bytes() for text in (b"Hotel", b"VCALENDAR", b"First", b"127.0.0.1"))


def test_todays_access_rules_apply(home, account):
    go_down(account)
    configure(home, "private_events = 'busy'")
    assert from_copy(home) == ["Hotel", "Busy"]
    configure(home, bottom="[access]\nFirst = 'busy'")
    assert from_copy(home) == ["Busy", "Busy"] and "Roma" not in json.dumps(march(home))


@pytest.mark.parametrize("is_online", [True, False])
def test_hiding_a_calendar_erases_its_copy(home, account, is_online):
    before = (home.path / "config.toml").read_text()
    if not is_online:
        go_down(account)
    configure(home, bottom="[access]\nFirst = 'hidden'")
    assert march(home)["events"] == [] and len(files(home)) == 3
    go_down(account)
    home.configure(before)
    listed = march(home)
    assert listed["events"] == [] and any("no copy" in each for each in listed["warnings"])


@pytest.mark.parametrize("how", ["command", "config", "cache"])
def test_removing_the_source_or_turning_copies_off_erases_them(home, account, how):
    if how == "command":
        configure(home, bottom=local_source(home))
        home.run(home.binary, "account", "remove", "work")
    elif how == "config":
        home.configure(local_source(home))
        march(home)
    else:
        configure(home, "cache = false")
        assert titles(home) == ["Hotel", "Therapy"]
    assert files(home) == []


@pytest.mark.parametrize("trouble", ["missing", "locked"])
def test_without_an_open_keychain_nothing_is_kept_or_read(home, account, trouble):
    if trouble == "locked":
        keyring.lock(home.env)
    else:
        home.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={home.path}/no-bus"
    account.on("", lose_request, times=-1)
    home.error("list_events", **MARCH)
    account.faults.clear()
    for each in files(home):
        each.unlink()
    assert titles(home) == ["Hotel", "Therapy"] and files(home) == []
    assert "the keychain is missing or locked" in home.run(home.binary, "doctor").stdout


@pytest.mark.parametrize("damage", [lambda old: old[:-1], lambda old: b"", lambda old: b"x" + old[1:]])
def test_a_damaged_copy_is_thrown_away(home, account, damage):
    for each in files(home):
        each.write_bytes(damage(each.read_bytes()) + b"!")
    assert titles(home) == ["Hotel", "Therapy"]
    go_down(account)
    assert from_copy(home) == ["Hotel", "Therapy"]


def test_several_processes_share_it(home, account, radicale):
    def add_and_list(number):
        radicale.put(f"{number}.ics", ics(event(f"e{number}", "10")))
        assert f"e{number}" in titles(home)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_and_list, range(12)))
    assert len(titles(home)) == 14
    go_down(account)
    assert len(from_copy(home)) == 14


def test_a_subscription_is_sent_once_and_outlasts_a_sign_in_page(home):
    with Feed() as feed:
        home.env |= {"URL": f"{feed.url}/a.ics", "CALENDAR_MCP_PAUSE_SCALE": "0.01"}
        feed.document = ics(event("a", more=WEEKLY))
        home.configure("[[source]]\nname = 'school'\ntype = 'ics'\nurl_env = 'URL'")
        assert titles(home) == titles(home) == ["a"] * 4
        assert ["if-none-match" in request.headers for request in feed.requests] == [False, True]
        feed.document = "<html>Sign in to this network</html>"
        home.error("list_events", **MARCH)
        go_down(feed)
        assert from_copy(home) == ["a"] * 4


def test_a_providers_copy_has_the_days_around_today_and_says_so(home, provider):
    stop_clock(home)
    home.env |= {"CALENDAR_MCP_PAUSE_SCALE": "0.01"}
    seed(provider, {"location": "Via Roma 1"}, {"location": {"displayName": "Via Roma 1"}}, repeats=True)
    home.call("list_events", start_date="2026-03-02")
    home.call("create_event", title="Flight", start="2026-03-30T10:00")
    go_down(provider, status(503))
    assert from_copy(home) == ["a"] * 4 + ["Flight"]
    assert home.call("get_event", id=id_on(home, "09"))["event"]["location"] == "Via Roma 1"
    assert "has only the days from" in home.error(
        "find_free_time", start_date="2026-04-27", days=14, duration_minutes=30
    )
    beyond = home.call("list_events", start_date="2026-01-20", end_date="2026-02-10")
    assert "the events of other days are missing" in str(beyond["warnings"])
    home.error("create_event", title="x", start="2026-03-05")


def test_days_that_a_copy_lacks_do_not_look_free_where_only_busy_times_show(home, provider):
    stop_clock(home)
    home.env |= {"CALENDAR_MCP_PAUSE_SCALE": "0.01"}
    configure(home, bottom="[access]\n'*' = 'busy'")
    home.call("list_events", start_date="2026-03-02")
    go_down(provider, status(503))
    refusal = home.error("find_free_time", start_date="2026-04-27", days=14, duration_minutes=30)
    assert "has only the days from" in refusal
