//! The Linux desktop's calendars, on a real Evolution Data Server with a session bus of its own.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use zbus::blocking::{Connection, connection};

use crate::accounts::{Account, Kind, account};
use crate::contract::Subject;
use crate::support::*;

const EDS: &str = "org.gnome.evolution.dataserver";
const SOURCE: &str = "[[source]]\nname = 'desktop'\ntype = 'evolution'\n";

/// Its services end with it.
struct SessionBus(Child);

impl Drop for SessionBus {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn start_bus(home: &Home) -> (SessionBus, Connection) {
    std::fs::create_dir_all(home.path("run")).unwrap();
    let address = format!("unix:path={}", home.path("run/bus").display());
    let mut command = home.prepare(Command::new("dbus-daemon"));
    command.args(["--session", "--nofork", "--print-address", "--address", &address]);
    command.env("XDG_RUNTIME_DIR", home.path("run")).env("LC_ALL", "C.UTF-8");
    command.envs([("GSETTINGS_BACKEND", "memory"), ("GIO_USE_VFS", "local"), ("GIO_USE_NETWORK_MONITOR", "base")]);
    let mut bus = SessionBus(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    BufReader::new(bus.0.stdout.as_mut().unwrap()).lines().next().expect("the bus starts").unwrap();
    (bus, connection::Builder::address(&*address).unwrap().build().unwrap())
}

pub struct Desktop {
    client: Client,
    /// Another program's.
    connection: Connection,
    bus: Option<SessionBus>,
    server: Option<Account>,
    home: Home,
}

fn without_calendars() -> Option<Desktop> {
    if !Path::new(&format!("/usr/share/dbus-1/services/{EDS}.Calendar8.service")).exists() {
        skipped("evolution-data-server is not installed");
        return None;
    }
    let home = Home::new();
    home.config(&format!("default_calendar = 'First'\nallow_mail = true\naddresses = ['me@example.org']\n{SOURCE}"));
    let (bus, connection) = start_bus(&home);
    Some(Desktop { client: home.serve(), connection, bus: Some(bus), server: None, home })
}

/// With calendars on this computer.
pub fn desktop() -> Option<Desktop> {
    let mut desktop = without_calendars()?;
    for name in ["First", "Second"] {
        desktop.add_calendar(name, "Parent=local-stub\n[Calendar]\nBackendName=local\nColor=#ff8800");
    }
    Some(desktop)
}

/// With the calendars of a real CalDAV server, which the desktop keeps a copy of.
pub fn signed_in() -> Option<Desktop> {
    let (mut desktop, server) = (without_calendars()?, account(Kind::Xandikos)?);
    let port = server.url.rsplit(':').next().unwrap();
    for name in ["First", "Second"] {
        let place = format!("[WebDAV Backend]\nResourcePath=/user/calendars/{}/", name.to_lowercase());
        let host = format!("[Authentication]\nHost=127.0.0.1\nPort={port}\nMethod=none\n[Security]\nMethod=none");
        desktop.add_calendar(name, &format!("Parent=caldav-stub\n[Calendar]\nBackendName=caldav\n{host}\n{place}"));
    }
    desktop.server = Some(server);
    Some(desktop)
}

impl Desktop {
    fn add_source(&self, uid: &str, data: &str) {
        let (path, interface) = ("/org/gnome/evolution/dataserver/SourceManager", format!("{EDS}.SourceManager"));
        let sources = HashMap::from([(uid, format!("[Data Source]\n{data}\n"))]);
        self.connection
            .call_method(Some(format!("{EDS}.Sources5")), path, Some(interface), "CreateSources", &sources)
            .unwrap();
    }

    fn add_calendar(&mut self, name: &str, data: &str) {
        self.add_source(&name.to_lowercase(), &format!("DisplayName={name}\nEnabled=true\n{data}"));
        let is_there = |calendar: &Value| calendar["name"] == name && calendar["access"] == "write";
        for _ in 0..200 {
            if items(&self.ok("list_calendars", json!({})), "calendars").iter().any(is_there) {
                return;
            }
            std::thread::sleep(model::limits::POLL);
        }
        panic!("{name} does not become writable");
    }

    /// A call by another program, on the first calendar.
    fn send(&self, method: &str, arguments: &(impl serde::Serialize + zbus::zvariant::DynamicType)) -> zbus::Message {
        let (factory, interface) =
            ("/org/gnome/evolution/dataserver/CalendarFactory", format!("{EDS}.CalendarFactory"));
        let opened = self.connection.call_method(
            Some(format!("{EDS}.Calendar8")),
            factory,
            Some(interface),
            "OpenCalendar",
            &"first",
        );
        let (path, service): (String, String) = opened.unwrap().body().deserialize().unwrap();
        let interface = format!("{EDS}.Calendar");
        self.connection.call_method(Some(&*service), &*path, Some(&*interface), "Open", &()).unwrap();
        self.connection.call_method(Some(&*service), &*path, Some(&*interface), method, arguments).unwrap()
    }

    fn seed(&self, body: &str) {
        self.send("CreateObjects", &(vec![format!("BEGIN:VEVENT\n{body}\nEND:VEVENT\n")], 0_u32));
    }

    fn stored(&self) -> String {
        unfolded(&self.send("GetObjectList", &"#t").body().deserialize::<Vec<String>>().unwrap().concat())
    }
}

impl Tools for Desktop {
    fn call(&mut self, tool: &str, arguments: Value) -> Result<(Value, String), String> {
        self.client.call(tool, arguments)
    }
}

impl Subject for Desktop {
    fn seed_meeting(&mut self) {
        self.seed(&format!(
            "{S}\nCATEGORIES:Blue\nX-OWN:kept\nATTENDEE;CN=Design;ROLE=OPT-PARTICIPANT;PARTSTAT=ACCEPTED:mailto:design@example.org\n\
             BEGIN:VALARM\nACTION:AUDIO\nTRIGGER:-PT10M\nEND:VALARM"
        ));
    }

    fn keeps_extras(&mut self, _: &str) -> bool {
        let stored = self.stored();
        ["CATEGORIES:Blue", "X-OWN:kept"]
            .iter()
            .all(|mark| stored.matches(mark).count() == stored.matches("BEGIN:VEVENT").count())
    }
}

mod local {
    crate::contract_suite!(super::desktop());
}

mod remote {
    crate::contract_suite!(super::signed_in());
}

#[test]
fn calendars_have_their_accounts_and_those_that_are_off_are_left_out() {
    let Some(mut desktop) = desktop() else { return };
    desktop.add_source("off", "DisplayName=Off\nEnabled=false\nParent=local-stub\n[Calendar]\nBackendName=local");
    desktop.add_source("account", "DisplayName=Away\n[Collection]\nBackendName=none\nCalendarEnabled=false");
    desktop.add_source("child", "DisplayName=Child\nParent=account\n[Calendar]\nBackendName=local");
    desktop.add_calendar("Third", "Parent=local-stub\n[Calendar]\nBackendName=local");
    let listed = desktop.ok("list_calendars", json!({}));
    let calendars = items(&listed, "calendars");
    assert_eq!(
        column(calendars, "name"),
        ["Birthdays & Anniversaries", "First", "Personal", "Personal", "Second", "Third"]
    );
    assert_eq!(column(&calendars[2..4], "holds"), ["events", "tasks"]);
    assert_eq!(calendars[0]["access"], "read");
    let expected = json!({"name": "First", "account": "On This Computer", "access": "write", "default": true, "color": "#ff8800", "holds": "events"});
    assert_eq!(calendars[1], expected);
}

#[test]
fn the_config_can_make_the_desktops_calendars_read_only() {
    let Some(mut desktop) = desktop() else { return };
    let event = json!({"title": "New", "start": "2026-03-02T12:00", "calendar": "First"});
    let created = desktop.ok("create_event", event.clone());
    let stored = desktop.stored();

    desktop.home.config(&format!("{SOURCE}writable = false"));
    let listed = desktop.ok("list_calendars", json!({}));
    assert_eq!(column(items(&listed, "calendars"), "access"), ["read"; 5]);
    for (tool, arguments) in [
        ("create_event", with(event, json!({"title": "Other"}))),
        ("delete_event", json!({"id": created["event"]["id"]})),
        ("update_calendar", json!({"calendar": "First", "name": "Renamed"})),
        ("undo", json!({"change": created["change"]})),
    ] {
        assert_has(&desktop.call(tool, arguments).unwrap_err(), &["read-only"]);
    }
    assert_eq!(desktop.stored(), stored);
}

#[test]
fn only_meetings_on_a_server_count_as_mailing() {
    let Some((mut local, mut remote)) = desktop().zip(signed_in()) else { return };
    let change = json!({"scope": "all", "title": "b"});
    local.seed_meeting();
    assert_eq!(local.update_on("2026-03-09", change.clone()).get("mailed"), None);
    remote.seed_meeting();
    for change in [change, json!({"scope": "all", "reminders": 5})] {
        assert_has(&remote.refused_update_on("2026-03-09", change), &["design@example.org", "notify"]);
    }
}

#[test]
fn an_edit_that_the_desktop_has_not_fetched_yet_is_not_overwritten() {
    let Some(mut desktop) = signed_in() else { return };
    desktop.seed(S);
    let (id, server) = (desktop.id_on("2026-03-09"), desktop.server.take().unwrap());
    for (tool, more, title) in
        [("update_event", json!({"location": "Here"}), "One"), ("delete_event", json!({}), "Two")]
    {
        server.send("PUT", "s.ics", ics(&[&S.replace("Sync", title)]));
        // The refusal has the desktop fetch it, so a later try goes through, on the new version.
        let written = (0..100).find_map(|_| {
            let outcome = desktop.call(tool, with(json!({"id": id, "scope": "all"}), more.clone()));
            outcome.inspect_err(|error| assert_has(error, &["nothing was changed", "another program"])).ok()
        });
        desktop.undo(&written.unwrap().0);
        assert_has(&server.send("GET", "s.ics", String::new()), &[title]);
    }
}

#[test]
fn what_the_desktops_own_edits_leave_behind_is_read_and_changed_rightly() {
    let Some(mut desktop) = desktop() else { return };
    desktop.seed(&S.replace("COUNT=4", "COUNT=5"));
    assert_eq!(desktop.march().len(), 5);
    desktop.send("RemoveObjects", &(vec![("s", "20260309T090000")], "this", 0_u32));
    let later = S.replace("0302", "0323").replace("Sync", "Later");
    let later = format!("BEGIN:VEVENT\n{later}\nRECURRENCE-ID;TZID=America/New_York:20260323T090000\nEND:VEVENT\n");
    desktop.send("ModifyObjects", &(vec![later], "this-and-future", 0_u32));
    assert_has(&desktop.stored(), &["EXDATE:20260309T090000", "X-EVOLUTION-ENDDATE"]);
    desktop.update_on("2026-03-02", json!({"scope": "all", "start": "2026-03-02T11:00"}));
    desktop.update_on("2026-03-23", json!({"scope": "all", "recurrence": "FREQ=DAILY;COUNT=2"}));
    assert_eq!(
        desktop.march(),
        ["03-02 11:00-12:00 Sync", "03-16 11:00-12:00 Sync", "03-23 09:00-10:00 Later", "03-24 09:00-10:00 Later"]
    );
}

#[test]
fn an_import_keeps_its_zones_and_an_export_has_them() {
    let Some(mut desktop) = desktop() else { return };
    let zone = |offset: &str| {
        let observance = format!("DTSTART:19700101T000000\nTZOFFSETFROM:{offset}\nTZOFFSETTO:{offset}");
        format!("BEGIN:VTIMEZONE\nTZID:Ship\nBEGIN:STANDARD\n{observance}\nEND:STANDARD\nEND:VTIMEZONE\nBEGIN:VEVENT")
    };
    let aboard = |uid: &str| format!("UID:{uid}\nSUMMARY:{uid}\nDTSTART;TZID=Ship:20260303T120000\nDURATION:PT1H");
    let alone = "UID:alone\nSUMMARY:alone\nRECURRENCE-ID:20260305T150000\nDTSTART:20260305T150000\nDURATION:PT1H";
    let head = format!("X-WR-TIMEZONE:Europe/Berlin\n{}", zone("-0300"));
    desktop.home.write("in.ics", ics(&[&aboard("a"), alone]).replacen("BEGIN:VEVENT", &head, 1));
    desktop.home.run(&["import", "in.ics"]);
    let expected = ["03-03 10:00-11:00 a", "03-05 09:00-10:00 alone"];
    assert_eq!(desktop.march(), expected);
    desktop.home.run(&["export", "out.ics", "--calendar", "First"]);
    assert_eq!(desktop.home.serve_with(&["--source", "out.ics"]).march(), expected);

    // A calendar has one definition for a name.
    desktop.home.write("in.ics", ics(&[&aboard("b")]).replacen("BEGIN:VEVENT", &zone("+0300"), 1));
    assert_has(&desktop.home.fail(&["import", "in.ics"]), &["stored other times"]);
    assert_eq!(desktop.march(), expected);
}

#[test]
fn a_missing_bus_is_a_failed_source_until_it_is_back() {
    let Some(mut desktop) = desktop() else { return };
    desktop.bus = None;
    assert_has(&desktop.error("list_calendars", json!({})), &["session bus", "DBUS_SESSION_BUS_ADDRESS"]);
    desktop.bus = Some(start_bus(&desktop.home).0);
    assert_eq!(desktop.create(json!({"title": "a", "start": "2026-03-03"}))["event"]["calendar"], "First");
}

#[test]
fn install_offers_it_and_the_self_test_passes() {
    let Some(desktop) = desktop() else { return };
    desktop.home.config("");
    let install = || {
        let mut command = desktop.home.command();
        command.env_remove("CALENDAR_MCP_SYSTEM_CALENDAR").args(["install", "--config-file", "mcp.json"]);
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    assert_has(&install(), &["account add evolution"]);
    assert_has(
        &desktop.home.run(&["account", "add", "evolution", "--default-calendar", "second"]),
        &["On This Computer/Second"],
    );
    assert_lacks(&install(), &["account add evolution"]);
    assert_has(&desktop.home.run(&["doctor", "--self-test", "--account", "evolution"]), &["ok   clean up"]);
}

#[test]
fn what_moves_in_is_kept_or_its_loss_is_named() {
    let Some(mut desktop) = desktop() else { return };
    desktop.seed("UID:u\nSUMMARY:In UTC\nDTSTART;TZID=UTC:20260303T150000\nDURATION:PT1H");
    assert_eq!(desktop.march(), ["03-03 10:00-11:00 In UTC"]);
    let import = |lines: &str| {
        desktop.home.write("a.ics", ics(&[&format!("UID:a\nDTSTART:20260304T150000Z\n{lines}")]));
        String::from_utf8(desktop.home.output(&["import", "a.ics"]).stderr).unwrap()
    };
    assert_has(&import("CATEGORIES:a\\,b"), &["comma"]);
    assert_has(&import("FOO:bar"), &["FOO", "--allow-loss"]);
    assert_eq!(import("DESCRIPTION:C:\\temp\\files"), "");
    assert_eq!(desktop.event_on("2026-03-04")["notes"], "C:\\temp\\files");
}

#[test]
fn a_list_has_what_the_desktop_had_not_fetched_yet() {
    let Some(mut desktop) = signed_in() else { return };
    // The desktop asks the server by itself when a calendar is opened, and then not for a long time.
    std::thread::sleep(std::time::Duration::from_secs(2));
    desktop.server.as_ref().unwrap().send("PUT", "s.ics", ics(&[S]));
    assert_eq!(desktop.march().len(), 4);
}

#[test]
fn a_list_says_that_the_desktop_cannot_reach_the_server() {
    let Some(mut desktop) = signed_in() else { return };
    desktop.seed(S);
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let port = desktop.server.as_ref().unwrap().url.rsplit(':').next().unwrap().to_owned();
    desktop.bus = None;
    let source = desktop.home.path(".config/evolution/sources/first.source");
    let moved = std::fs::read_to_string(&source).unwrap().replace(&format!("Port={port}"), &format!("Port={closed}"));
    std::fs::write(source, moved).unwrap();
    desktop.bus = Some(start_bus(&desktop.home).0);
    let listed = desktop.ok("list_events", json!({"start_date": "2026-03-02"}));
    assert_eq!(listed["total"], 1);
    assert_has(&warnings(&listed), &["changed on its server"]);
}
