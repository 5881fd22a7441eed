use serde::{Deserialize, Serialize};

use crate::{CalendarId, Color};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calendar {
    pub id: CalendarId,
    pub name: String,
    /// Other names that it or its original goes by. A rule that restricts one of them restricts this calendar.
    pub aliases: Vec<String>,
    /// Earlier names of its account, by which a setting still holds it back.
    #[serde(default)]
    pub former_accounts: Vec<String>,
    /// Whether `name` only stands in for one that cannot be read at the moment.
    pub is_name_missing: bool,
    /// The system's account, where one source spans several. Otherwise the source's name serves.
    pub account: Option<String>,
    /// `#RRGGBB`.
    pub color: Option<String>,
    pub writable: bool,
    /// Whether the system puts new events here.
    pub default: bool,
    /// Whether a server lists it before the user's other calendars, which is all that makes it the default on some.
    pub is_listed_first: bool,
    /// It is the built-in calendar, which is there unasked, and holds nothing.
    pub is_unused: bool,
    /// Whether the provider says that it belongs to another person, who shares it with the user.
    pub is_someone_elses: bool,
    /// Its owner's addresses, as far as the source tells.
    pub owners: Vec<String>,
    pub holds: ItemKinds,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemKinds {
    #[default]
    Events,
    Tasks,
    Both,
}

impl ItemKinds {
    pub fn events(self) -> bool {
        self != Self::Tasks
    }

    pub fn tasks(self) -> bool {
        self != Self::Events
    }

    pub fn shares_with(self, other: Self) -> bool {
        (self.events() && other.events()) || (self.tasks() && other.tasks())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Events => "events",
            Self::Tasks => "tasks",
            Self::Both => "both",
        }
    }
}

/// What to change about a calendar. `None` leaves it alone.
#[derive(Clone, Debug, Default)]
pub struct Restyle {
    pub name: Option<String>,
    /// `Some(None)` takes the colour off.
    pub color: Option<Option<Color>>,
}

impl Calendar {
    /// Reads `#RGB`, `#RRGGBB` or Apple's `#RRGGBBAA` as `#RRGGBB`.
    pub fn parse_color(text: &str) -> Option<String> {
        let digits = text.trim().strip_prefix('#').filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))?;
        match digits.len() {
            3 => Some(std::iter::once('#').chain(digits.chars().flat_map(|digit| [digit, digit])).collect()),
            6 | 8 => Some(format!("#{}", &digits[..6])),
            _ => None,
        }
    }
}
