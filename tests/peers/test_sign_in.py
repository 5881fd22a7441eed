"""Signing in to the stand-ins for Google and Microsoft."""

import os
import subprocess
from urllib.parse import parse_qsl, urlsplit

import pexpect
import pytest
import tomli

from peers.helpers import DOWN, answer, id_on, titles
from peers.providers import only_google, only_microsoft, seed
from stand_ins.oauth import CLIENT_ID
from stand_ins.web import Request, send, status


def start_sign_in(home, provider, *flags):
    home.configure("")
    urls = [
        f"--{name}-url={provider.url}/{path}"
        for name, path in [("api", "api"), ("auth", "authorize"), ("token", "token")]
    ]
    command = [
        home.binary,
        "account",
        "add",
        provider.kind,
        "--client-id",
        CLIENT_ID,
        "--token-file",
        "new",
        *urls,
        *flags,
    ]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    adding = subprocess.Popen(command, env=home.env, cwd=home.path, text=True, **pipes)
    print(provider.client_secret, file=adding.stdin, flush=True)
    return adding, adding.stdout.readline(), adding.stdout.readline().strip()


def visit(url):
    parts = urlsplit(url.replace("//localhost", "//127.0.0.1"))
    return send(parts.geturl(), Request("GET", f"{parts.path}?{parts.query}", {}))


def outcome(adding):
    said = "".join(adding.communicate())
    return adding.returncode, said


@pytest.mark.parametrize("read_only", [False, True])
def test_signing_in_with_a_browser(home, provider, read_only):
    seed(provider)
    adding, _, url = start_sign_in(home, provider, *["--read-only"] * read_only)
    back = visit(url).headers["location"]
    assert visit(back.replace("state=", "state=forged")).status == 400
    assert visit(back).status == 200
    code, said = outcome(adding)
    assert code == 0 and "First" in said, said
    scopes = dict(parse_qsl(urlsplit(url).query))["scope"].split()
    assert all(scope.endswith(("readonly", ".Read", "offline_access")) for scope in scopes) == read_only
    assert titles(home) == ["a"] and (home.path / "new").stat().st_mode & 0o777 == 0o600
    assert not any(
        secret in said + (home.path / "config.toml").read_text() for secret in ("refresh-", "access-", "secret-")
    )
    (home.error if read_only else home.call)("delete_event", id=id_on(home, "02"))
    home.run(home.binary, "account", "remove", provider.kind)
    assert not (home.path / "new").exists()


def test_a_renamed_account_keeps_its_ids_and_its_history(home, provider):
    seed(provider)
    adding, _, url = start_sign_in(home, provider)
    visit(visit(url).headers["location"])
    assert outcome(adding)[0] == 0
    before = id_on(home, "02")
    change = home.call("update_event", id=before, title="b")["change"]
    home.configure((home.path / "config.toml").read_text().replace(f'name = "{provider.kind}"', 'name = "job"'))
    assert "job" in [each["account"] for each in home.call("list_calendars")["calendars"]]
    assert id_on(home, "02") == before
    home.call("undo", change=change)
    assert titles(home) == ["a"]


def test_a_refused_sign_in_saves_nothing(home, provider):
    adding, _, url = start_sign_in(home, provider)
    visit(visit(url).headers["location"].replace("code=", "error=access_denied&x="))
    code, said = outcome(adding)
    assert code == 1 and "access_denied" in said and not (home.path / "new").exists()


@only_google
def test_a_permission_left_unticked_is_noticed(home, provider):
    provider.withheld_scope = "https://www.googleapis.com/auth/calendar.events"
    adding, _, url = start_sign_in(home, provider)
    visit(visit(url).headers["location"])
    assert "not every permission" in outcome(adding)[1]


@only_microsoft
def test_signing_in_with_a_code(home, provider):
    adding, instruction, url = start_sign_in(home, provider, "--device-code")
    assert ("ABCD-1234" in instruction, url, outcome(adding)[0]) == (True, f"{provider.url}/device", 0)
    assert titles(home) == [] and provider.polls == 3


def at_tenant(provider, tenant):
    login = f"{provider.url}/{tenant}/oauth2/v2.0"
    return [f"--api-url={provider.url}/api", f"--auth-url={login}/authorize", f"--token-url={login}/token"]


@only_microsoft
@pytest.mark.parametrize(
    ("code", "advice"),
    [
        (50020, "consumers"),
        (50059, "Directory (tenant) ID"),
        (50194, "Directory (tenant) ID"),
        (65001, "/organizations/adminconsent?client_id="),
        (65004, "/organizations/adminconsent?client_id="),
        (90094, "/organizations/adminconsent?client_id="),
        (700016, "Application (client) ID"),
        (7000218, "Mobile and desktop applications"),
        (9002331, "Use consumers"),
        (9002332, "work and school accounts only"),
        (9002346, "Use consumers"),
    ],
)
@pytest.mark.parametrize("arrives", ["redirect", "token"])
def test_microsofts_errors_are_explained(home, provider, code, advice, arrives):
    provider.sign_in_error, provider.sign_in_error_arrives = code, arrives
    adding, _, url = start_sign_in(home, provider)
    visit(visit(url).headers["location"])
    error = adding.communicate()[1]
    assert f"AADSTS{code}" in error and advice in error and "Trace ID" not in error
    assert adding.returncode == 1 and not (home.path / "new").exists()


@only_microsoft
def test_errors_that_stay_on_the_page_are_explained_beforehand(home, provider):
    provider.sign_in_error, provider.sign_in_error_arrives = 90094, "page"
    adding, _, url = start_sign_in(home, provider)
    assert "location" not in visit(url).headers
    advice = [adding.stdout.readline() for _ in range(5)]
    assert "AADSTS50059" in advice[1] and visit(advice[4].split()[-1]).status == 200
    visit(visit(url).headers["location"])
    assert outcome(adding)[0] == 0


@only_microsoft
@pytest.mark.parametrize(("keys", "tenant"), [("\r", "1111-2222"), (f"{DOWN}\r", "consumers")])
def test_the_tenant_is_asked_for(home, provider, keys, tenant):
    home.configure("")
    provider.sign_in_error = 50059 if tenant != "consumers" else 9002331
    flags = ["--client-id", CLIENT_ID, "--token-file=new", "--no-browser", *at_tenant(provider, tenant)]
    terminal = pexpect.spawn(home.binary, ["account", "add", "microsoft", *flags], env=home.env, cwd=home.path)
    answer(terminal, "Outlook.com", keys)
    if tenant != "consumers":
        answer(terminal, "Directory (tenant) ID", f"{tenant}\n")
    terminal.expect(r"(http://\S+)\s")
    visit(visit(terminal.match[1].decode()).headers["location"])
    answer(terminal, "where they go now", "\r")
    answer(terminal, "May it send invitations", "\r")
    assert b"New events now go to microsoft/First" in terminal.before + terminal.read()
    assert tomli.loads((home.path / "config.toml").read_text())["source"][1]["tenant"] == tenant


def test_someone_elses_calendar_is_never_offered_as_the_default(home, provider):
    own, shared = provider.calendars.values()
    own |= {"accessRole": "reader"} if provider.kind == "google" else {"canEdit": False}
    shared |= {"accessRole": "writer"} if provider.kind == "google" else {"owner": {"address": "team@example.org"}}
    assert "no default calendar" in home.error("create_event", title="a", start="2026-03-02")
    adding, _, url = start_sign_in(home, provider)
    visit(visit(url).headers["location"])
    code, said = outcome(adding)
    assert code == 0 and "default_calendar" not in said


def test_a_wider_permission_is_asked_for_only_once_it_is_allowed_and_then_stays(home, provider):
    wider = "freebusy" if provider.kind == "google" else "People.Read"
    for flags, is_asked in [([], False), (["--allow", "people"], True), ([], True)]:
        config = (home.path / "config.toml").read_text()
        home.configure(config if "auth_url" in config else f"{config}auth_url = '{provider.url}/authorize'\n")
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        login = subprocess.Popen([home.binary, "account", "login", "work", *flags], env=home.env, text=True, **pipes)
        print(provider.client_secret, file=login.stdin, flush=True)
        login.stdout.readline()
        url = login.stdout.readline().strip()
        visit(visit(url).headers["location"])
        assert (outcome(login)[0], wider in url) == (0, is_asked)


@only_microsoft
def test_a_renewed_token_that_cannot_be_stored_still_serves(home, provider):
    seed(provider)
    provider.revokes_used_refresh_tokens = True
    # Nobody, not even root, can put a file beside this one.
    with open(home.path / "tokens") as tokens:
        config = (home.path / "config.toml").read_text()
        home.configure(config.replace("'tokens'", f"'/proc/{os.getpid()}/fd/{tokens.fileno()}'"))
        with home.serving() as session:
            assert titles(session) == ["a"]
            provider.on("GET", status(401))
            assert titles(session) == ["a"] and provider.count("POST /token") == 2


@only_microsoft
def test_shared_calendars_are_a_permission_of_their_own(home, provider):
    adding, _, url = start_sign_in(home, provider, "--allow", "shared")
    visit(visit(url).headers["location"])
    assert outcome(adding)[0] == 0 and "Calendars.ReadWrite.Shared" in url
