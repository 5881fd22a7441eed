"""`account add`, `list`, `login` and `remove`."""

import re
import sys

import pexpect
import pytest
import tomli

from peers.helpers import DOWN, answer, event, ics, stop_clock, titles
from stand_ins.caldav_servers import PASSWORD
from stand_ins.web import Response, Server

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the keychain here would be the developer's own")


def account(home, *arguments, **options):
    done = home.run(home.binary, "account", *arguments, **options)
    return done.stdout + done.stderr


def config(home):
    return (home.path / "config.toml").read_text()


def test_the_first_account_keeps_the_implicit_source_and_every_comment(home, radicale):
    home.call("create_event", title="mine", start="2026-03-01")
    radicale.put("a.ics", ics(event("a")))
    before = "# top\ntime_zone = 'Europe/Berlin' # zone\n\n[access]\n'*' = 'write' # all\n# end\n"
    home.configure(before)
    home.env["PASSWORD"] = PASSWORD
    said = account(home, "add", "caldav", "--url", radicale.url, "--username", "me", "--password-env", "PASSWORD")
    assert "caldav answers, with: First, Second" in said and "default_calendar" in said
    assert config(home).startswith(before) and titles(home) == ["mine", "a"]
    assert (
        account(home, "list").splitlines()[1]
        == "caldav (caldav): me at 127.0.0.1, password from the environment variable PASSWORD"
    )

    home.configure(config(home).replace("'*' =", "'CalDAV/*' = 'busy'\n'*' ="))
    assert "CalDAV/*" in account(home, "remove", "caldav")
    assert config(home).startswith(before) and titles(home) == ["mine"] and "UID:a" in radicale.text()
    assert "account list" in account(home, "remove", "caldav", status=1)


def test_nothing_is_saved_unless_the_server_answers(home, radicale):
    arguments = ["add", "caldav", "--url", radicale.url, "--username", "me", "--password-command"]
    assert "nothing was saved" in account(home, *arguments, "/bin/echo wrong", status=1)
    assert not (home.path / "config.toml").exists()
    (home.path / "pass").write_text(f"{PASSWORD}\nlogin: me\n")
    account(home, *arguments, "/bin/cat pass")
    assert "same place" in account(home, *arguments, "/bin/cat pass", status=1)
    assert [source["name"] for source in tomli.loads(config(home))["source"]] == ["local", "caldav"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "give the provider"),
        (["icloud"], "give --username"),
        (["nextcloud"], "give --url"),
        (["folder"], "give --path"),
        (["folder", "--path", "missing"], "nothing was saved"),
        (["folder", "--path", ".", "--default-calendar", "other"], "--default-calendar has to be one of"),
        (["google"], "give --client-id"),
        (["caldav", "--url", "http://dav.invalid", "--username", "me"], "clear text"),
        (
            ["caldav", "--url", "https://me:hunter2@dav.invalid", "--username", "me"],
            "no user name or password in its url",
        ),
        (["ics", "--url-env", "URL", "--username", "me"], "takes no username"),
        (["ics", "--url-env", "URL", "--name", "a/b"], "cannot be used"),
        (["ics", "--url-env", "URL"], "the environment variable URL holds nothing"),
    ],
)
def test_what_is_missing_or_wrong_is_named(home, arguments, said):
    error = account(home, "add", *arguments, status=1)
    assert said in error and "hunter2" not in error


def test_a_preset_knows_its_path_and_its_quirks(home, relay):
    (home.path / "config.toml").unlink()
    relay.on("PROPFIND /remote.php/dav/", lambda request, serve: Response(301, headers={"location": "/"}), times=-1)
    for preset, url in [("nextcloud", relay.url), ("feishu", f"{relay.url}/me/"), ("wecom", relay.url)]:
        account(home, "add", preset, "--url", url, "--username", "me", "--password-env", "PASSWORD")
    _, nextcloud, feishu, wecom = tomli.loads(config(home))["source"]
    assert (nextcloud["url"], feishu["writable"], wecom["type"]) == (f"{relay.url}/remote.php/dav/", False, "caldav")


@linux_only
def test_without_a_keychain_the_other_ways_are_named_before_anything_is_asked(home, radicale):
    error = account(home, "add", "caldav", "--url", radicale.url, "--username", "me", status=1)
    assert "the keychain cannot be used" in error and "account add --help" in error


@linux_only
def test_a_typed_password_is_hidden_and_kept_in_the_keychain_alone(home, radicale, keychain):
    terminal = pexpect.spawn(home.binary, ["account", "add", "caldav"], env=home.env, encoding="utf-8")
    for prompt, typed in [("Server", radicale.url), ("User name", "me"), ("Password", PASSWORD)]:
        answer(terminal, prompt, f"{typed}\n")
    answer(terminal, "Your email address", "me@example.org\r")
    answer(terminal, "where they go now", f"{DOWN}\r")
    answer(terminal, "May it send invitations", "\r")
    rest = terminal.before + terminal.read()
    assert "First, Second" in rest and PASSWORD not in rest + config(home)
    settings = tomli.loads(config(home))
    assert (settings["addresses"], settings["default_calendar"]) == (["me@example.org"], "caldav/Second")
    assert titles(home) == []

    assert "nothing was saved" in account(home, "login", "caldav", typed="wrong\n", status=1)
    assert titles(home) == []
    added = config(home)
    assert "default calendar" in account(home, "remove", "caldav") and "default_calendar" not in config(home)
    home.configure(added)
    assert "account login caldav" in home.call("list_calendars")["warnings"][0]
    account(home, "login", "caldav", typed=f"{PASSWORD}\r\n")
    assert titles(home) == []


@linux_only
def test_a_subscriptions_url_goes_into_the_keychain(home, keychain):
    with Server() as feed:
        feed.on("GET /private-4f9a", lambda request, serve: Response(200, ics(event("a")).encode()), times=-1)
        said = account(home, "add", "ics", "--name", "school", typed=f"{feed.url}/private-4f9a\n")
        assert titles(home) == ["a"] and "4f9a" not in said + config(home) + account(home, "list")


@linux_only
def test_a_renamed_subscription_keeps_its_url_when_another_takes_its_name(home, keychain):
    stop_clock(home)
    with Server() as feed:
        feed.on("GET /a", lambda request, serve: Response(200, ics(event("a")).encode()), times=-1)
        feed.on("GET /b", lambda request, serve: Response(200, ics(event("b")).encode()), times=-1)
        account(home, "add", "ics", "--name", "school", "--blocks-time", "no", typed=f"{feed.url}/a\n")
        day = {"start_date": "2026-03-02", "days": 1, "duration_minutes": 30, "day_start": "00:00"}
        free = home.call("find_free_time", **day)["slots"]
        home.configure(config(home).replace('name = "school"', 'name = "club"'))
        assert titles(home) == ["a"] and len(free) == 1 and home.call("find_free_time", **day)["slots"] == free
        assert '"school/*" in the config is left' in account(home, "add", "ics", "--name", "school", status=1)
        home.configure(config(home).replace("school/*", "club/*"))
        account(home, "add", "ics", "--name", "school", typed=f"{feed.url}/b\n")
        assert titles(home) == ["a", "b"]
        account(home, "remove", "school")
        assert titles(home) == ["a"]


def test_removing_a_source_keeps_a_rule_that_may_hide_a_system_account(home):
    sources = (
        "[[source]]\nname = 'icloud'\ntype = 'folder'\npath = '.'\n\n[[source]]\nname = 'mac'\ntype = 'eventkit'\n"
    )
    home.configure(f"# top\n{sources}\n[access]\n'iCloud/*' = 'hidden'\n")
    assert "rules stay" in account(home, "remove", "icloud")
    assert tomli.loads(config(home)) == {
        "source": [{"name": "mac", "type": "eventkit"}],
        "access": {"iCloud/*": "hidden"},
    }
    assert "No source is left" in account(home, "remove", "mac")
    assert "# top" in config(home) and "source" not in tomli.loads(config(home))


def on_a_terminal(home, *arguments):
    return pexpect.spawn(home.binary, ["account", "add", *arguments], env=home.env, cwd=home.path, encoding="utf-8")


def test_a_folder_is_added_by_its_path(home):
    (home.path / "Team").mkdir()
    (home.path / "Team" / "a.ics").write_text(ics(event("a")))
    account(home, "add", "folder", "--path", "Team", "--default-calendar", "team")
    assert (
        titles(home) == ["a"]
        and home.call("create_event", title="b", start="2026-03-03")["event"]["calendar"] == "Team"
    )


def test_a_feed_is_asked_whether_it_blocks_time(home):
    with Server() as feed:
        feed.on("GET", lambda request, serve: Response(200, ics(event("a")).encode()), times=-1)
        terminal = on_a_terminal(home, "ics", "--url", feed.url)
        answer(terminal, "take up your time", "n")
        assert "Saved" in terminal.read() and titles(home) == ["a"]
        assert "conflicts" not in home.call("create_event", title="b", start="2026-03-02T09:00")
        account(home, "remove", "ics")
        account(home, "add", "ics", "--url", feed.url, "--blocks-time", "yes")
        assert len(home.call("create_event", title="c", start="2026-03-02T09:00")["conflicts"]) == 2


def test_an_empty_server_is_offered_a_calendar(home, radicale):
    for name in ("first", "second"):
        assert radicale.send("DELETE", f"/me/{name}/").status < 300
    home.env["PASSWORD"] = PASSWORD
    arguments = ["caldav", "--url", radicale.url, "--username", "me", "--password-env", "PASSWORD"]
    assert "--create-calendar" in account(home, "add", *arguments, status=1)
    terminal = on_a_terminal(home, *arguments, "--address", "me@example.org")
    answer(terminal, "Make one called Personal", "y")
    answer(terminal, "where they go now", "\r")
    answer(terminal, "May it send invitations", "\r")
    assert "New events now go to caldav/Personal" in terminal.before + terminal.read()
    assert home.call("create_event", title="a", start="2026-03-02")["event"]["calendar"] == "caldav/Personal"


def test_a_server_that_knows_the_user_is_not_asked_for_an_address(home, cyrus):
    (home.path / "config.toml").unlink()
    said = account(home, "add", "caldav", "--url", cyrus.url, "--username", "me", "--password-env", "PASSWORD")
    assert "default_calendar" in said and "addresses" not in said


def test_the_self_test_covers_each_source_or_the_one_named(home, radicale):
    (home.path / "feed.ics").write_text(ics(event("a")))
    home.env["PASSWORD"] = PASSWORD
    account(home, "add", "caldav", "--url", radicale.url, "--username", "me", "--password-env", "PASSWORD")
    account(home, "add", "ics", "--path", "feed.ics")

    def tested(*flags):
        return re.findall(r"source type (\w+)", home.run(home.binary, "doctor", "--self-test", *flags).stdout)

    assert (tested(), tested("--account", "CalDAV")) == (["folder", "caldav"], ["caldav"])
    assert "read-only" in home.run(home.binary, "doctor", "--self-test", "--account", "ics", status=1).stderr
