//! Which of the registry's sources are calendars, and whose.

use std::collections::HashMap;

use model::{Calendar, Color, ItemKinds, Restyle};

use super::bus::RawSource;

const GENERAL: &str = "Data Source";
/// The calendar and the task list that every desktop has, and that are the defaults unless the user chose others.
const PERSONAL: [&str; 2] = ["system-calendar", "system-task-list"];
/// The key file group that marks a source as a calendar or as a task list.
const KINDS: [(ItemKinds, &str); 2] = [(ItemKinds::Events, "Calendar"), (ItemKinds::Tasks, "Task List")];
/// Deeper than any real chain of parent sources. It stops a circular chain from looping for ever.
const MAX_ANCESTORS: usize = 8;

pub struct Described {
    pub calendar: Calendar,
    /// Whether it is a copy of a server's calendar.
    pub is_remote: bool,
    /// Whether it is a file that other programs may change, which leaves its revision as it was.
    pub is_shared_file: bool,
    /// Why it is not being brought up to date.
    pub standstill: Option<&'static str>,
    /// Only known of CalDAV, which stays connected once it has asked its server.
    pub is_cut_off: bool,
}

/// By group and key.
struct KeyFile<'d>(HashMap<(&'d str, &'d str), &'d str>);

impl<'d> KeyFile<'d> {
    fn parse(data: &'d str) -> Self {
        let (mut group, mut values) = ("", HashMap::new());
        for item in ini_core::Parser::new(data).comment_char(b'#') {
            match item {
                ini_core::Item::Section(name) => group = name,
                ini_core::Item::Property(key, Some(value)) => _ = values.insert((group, key), value),
                _ => {}
            }
        }
        Self(values)
    }

    fn get(&self, group: &'d str, key: &'d str) -> Option<&'d str> {
        self.0.get(&(group, key)).copied().filter(|value| !value.is_empty())
    }

    fn name(&self) -> Option<String> {
        let unescaped =
            |part: &str| ["\\s", "\\n", "\\t"].iter().fold(part.to_owned(), |part, gap| part.replace(gap, " "));
        Some(
            self.get(GENERAL, "DisplayName")?
                .split("\\\\")
                .map(unescaped)
                .collect::<Vec<_>>()
                .join("\\")
                .trim()
                .to_owned(),
        )
    }

    fn is_off(&self) -> bool {
        [(GENERAL, "Enabled"), ("Collection", "CalendarEnabled")]
            .iter()
            .any(|(group, key)| self.get(group, key) == Some("false"))
    }
}

fn escaped(name: &str) -> String {
    name.replace('\\', "\\\\").replace(char::is_control, " ")
}

/// The key file `data` with another name or colour. Translations of the old name would outrank the new one.
pub fn restyled(data: &str, Restyle { name, color }: &Restyle) -> String {
    let name = name.as_ref().map(|name| (format!("[{GENERAL}]"), "DisplayName", escaped(name)));
    let color = color.iter().map(|it| it.as_ref().map(Color::hex).unwrap_or_default());
    let color: Vec<_> =
        color.flat_map(|hex| KINDS.map(|(_, group)| (format!("[{group}]"), "Color", hex.clone()))).collect();
    let (mut lines, mut replaced) = (Vec::new(), None);
    for line in data.lines() {
        if line.starts_with('[') {
            replaced = name.iter().chain(&color).find(|(group, ..)| group == line.trim());
            lines.push(line.to_owned());
            lines.extend(replaced.map(|(_, key, value)| format!("{key}={value}")));
        } else if replaced.is_none_or(|(_, key, _)| line.split(['=', '[']).next() != Some(key)) {
            lines.push(line.to_owned());
        }
    }
    lines.join("\n") + "\n"
}

/// A calendar on this computer.
pub fn new_calendar(name: &str, holds: ItemKinds) -> String {
    let (name, (_, group)) = (escaped(name), KINDS[usize::from(holds == ItemKinds::Tasks)]);
    format!("[{GENERAL}]\nDisplayName={name}\nEnabled=true\nParent=local-stub\n[{group}]\nBackendName=local\n")
}

/// The ones that are switched on, in a steady order.
pub fn calendars(sources: &[RawSource]) -> Vec<Described> {
    let files: HashMap<_, _> = sources.iter().map(|source| (&*source.uid, KeyFile::parse(&source.data))).collect();
    let describe = |source: &RawSource| {
        let own = &files[&*source.uid];
        let (holds, group, backend) =
            KINDS.into_iter().find_map(|(holds, group)| Some((holds, group, own.get(group, "BackendName")?)))?;
        let lineage: Vec<_> = std::iter::successors(Some(own), |child| files.get(child.get(GENERAL, "Parent")?))
            .take(MAX_ANCESTORS)
            .collect();
        let calendar = Calendar {
            id: source.uid.as_str().into(),
            name: own.name().unwrap_or_else(|| source.uid.clone()),
            account: lineage[1..].last().and_then(|account| account.name()),
            color: own.get(group, "Color").and_then(Calendar::parse_color),
            default: PERSONAL.contains(&&*source.uid),
            holds,
            ..Calendar::default()
        };
        let standstill = match &*source.connection_status {
            "awaiting-credentials" => {
                Some("its account waits for a password. Sign in again in Online Accounts or Evolution")
            }
            "ssl-failed" => Some("its server's certificate is not trusted. Open the calendar in Evolution to see why"),
            _ => None,
        };
        let is_shared_file = own.get("Local Backend", "CustomFile").is_some();
        let is_cut_off = backend == "caldav" && source.connection_status != "connected";
        let described = Described { calendar, is_remote: backend != "local", is_shared_file, standstill, is_cut_off };
        Some(described).filter(|_| !lineage.iter().any(|source| source.is_off()))
    };
    let mut all: Vec<_> = sources.iter().filter_map(describe).collect();
    all.sort_by_cached_key(|it| (it.calendar.account.clone(), it.calendar.name.clone(), it.calendar.id.clone()));
    all
}
