//! Which calendars a client may see and change.

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

/// Ordered from the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Hidden,
    Busy,
    Read,
    Write,
}

impl Access {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hidden => "hidden",
            Self::Busy => "busy",
            Self::Read => "read",
            Self::Write => "write",
        }
    }
}

/// Names compare without case, and alike in both Unicode forms: macOS decomposes folder names, people type them composed.
pub(crate) fn normalized(name: &str) -> String {
    name.trim().to_lowercase().nfc().collect()
}

/// The three ways in which a config or an argument can refer to a calendar.
pub(crate) struct Names {
    pub bare: String,
    pub qualified: String,
    whole_account: String,
}

impl Names {
    pub fn new(account: &str, calendar: &str) -> Self {
        let (account, bare) = (normalized(account), normalized(calendar));
        Self { qualified: format!("{account}/{bare}"), whole_account: format!("{account}/*"), bare }
    }

    /// `pattern` must be [`normalized`].
    pub fn matches(&self, pattern: &str) -> bool {
        [&self.bare, &self.qualified, &self.whole_account].iter().any(|name| *name == pattern)
    }
}

#[derive(Clone)]
struct AccessRule {
    as_written: String,
    pattern: String,
    access: Access,
}

#[derive(Clone, Default)]
pub struct AccessRules(Vec<AccessRule>);

impl AccessRules {
    pub fn new(rules: impl IntoIterator<Item = (String, Access)>) -> Self {
        Self(
            rules
                .into_iter()
                .map(|(as_written, access)| AccessRule { pattern: normalized(&as_written), as_written, access })
                .collect(),
        )
    }

    fn strictest(&self, applies: impl Fn(&str) -> bool) -> Option<Access> {
        self.0.iter().filter(|rule| applies(&rule.pattern)).map(|rule| rule.access).min()
    }

    /// `account/calendar` wins; otherwise the strictest matching rule; otherwise `*`.
    pub(crate) fn level(&self, names: &Names) -> Access {
        self.strictest(|pattern| pattern == names.qualified)
            .or_else(|| self.strictest(|pattern| pattern != "*" && names.matches(pattern)))
            .or_else(|| self.strictest(|pattern| pattern == "*"))
            .unwrap_or(Access::Write)
    }

    /// The most that any calendar of `account` could be given, whatever it is called.
    pub(crate) fn most_for_account(&self, account: &str) -> Access {
        let prefix = format!("{}/", normalized(account));
        let whole_account = self.strictest(|pattern| pattern.strip_prefix(&prefix) == Some("*"));
        let may_lift = |rule: &&AccessRule| {
            rule.pattern.starts_with(&prefix) || (whole_account.is_none() && !rule.pattern.contains('/'))
        };
        let otherwise = whole_account.or_else(|| self.strictest(|pattern| pattern == "*")).unwrap_or(Access::Write);
        self.0.iter().filter(may_lift).map(|rule| rule.access).fold(otherwise, Access::max)
    }

    /// The rules that restrict and match nothing: a typo or a rename, after which their calendar would be exposed.
    pub(crate) fn unmatched<'a>(&self, calendars: impl Iterator<Item = &'a Names> + Clone) -> Vec<String> {
        self.0
            .iter()
            .filter(|rule| rule.access <= Access::Busy && rule.pattern != "*")
            .filter(|rule| !calendars.clone().any(|names| names.matches(&rule.pattern)))
            .map(|rule| rule.as_written.clone())
            .collect()
    }
}
