//! Which calendars a client may see and change.

use model::Calendar;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

/// Ordered from the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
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
pub fn normalized(name: &str) -> String {
    name.trim().to_lowercase().nfc().collect()
}

/// The three ways in which a config or an argument can refer to a calendar.
#[derive(Clone)]
pub(crate) struct Names {
    pub bare: String,
    pub qualified: String,
    whole_account: String,
    /// Its aliases, each bare and qualified.
    others: Vec<String>,
    /// Its qualified names and its whole account, under that account's former names.
    former: Vec<String>,
}

impl Names {
    pub fn new(account: &str, calendar: &Calendar) -> Self {
        let (account, bare) = (normalized(account), normalized(&calendar.name));
        let both_forms = |alias: String| [format!("{account}/{alias}"), alias];
        let others = calendar.aliases.iter().map(|alias| normalized(alias)).flat_map(both_forms).collect();
        let names: Vec<_> =
            calendar.aliases.iter().map(|alias| normalized(alias)).chain([bare.clone(), "*".to_owned()]).collect();
        let accounts = calendar.former_accounts.iter().map(|it| normalized(it)).filter(|it| *it != account);
        let former = accounts.flat_map(|account| names.iter().map(move |name| format!("{account}/{name}"))).collect();
        Self { qualified: format!("{account}/{bare}"), whole_account: format!("{account}/*"), bare, others, former }
    }

    pub fn without_aliases(&self) -> Self {
        Self { others: Vec::new(), former: Vec::new(), ..self.clone() }
    }

    fn is_called(&self, pattern: &str) -> bool {
        self.bare == pattern || self.qualified == pattern
    }

    fn was_called(&self, pattern: &str) -> bool {
        self.others.iter().any(|other| other == pattern) || self.was_in(pattern)
    }

    /// Whether `pattern` names it by a former name of its account.
    pub fn was_in(&self, pattern: &str) -> bool {
        self.former.iter().any(|former| former == pattern)
    }

    /// Whether `pattern` names it by way of its account.
    pub fn is_in(&self, pattern: &str) -> bool {
        self.shares_account_with(pattern) && (self.matches(pattern) || self.was_called(pattern))
    }

    /// Whether `pattern` begins with this calendar's account.
    pub fn shares_account_with(&self, pattern: &str) -> bool {
        pattern.starts_with(self.whole_account.trim_end_matches('*'))
    }

    /// `pattern` must be [`normalized`].
    pub fn matches(&self, pattern: &str) -> bool {
        [&self.bare, &self.qualified, &self.whole_account].iter().any(|name| *name == pattern)
    }
}

#[derive(Clone, Hash)]
pub(crate) struct AccessRule {
    pub as_written: String,
    pub pattern: String,
    pub access: Access,
    /// It comes from the command line: no other rule lifts it, and an account's name alone stands for all its calendars.
    pub is_absolute: bool,
}

impl AccessRule {
    fn matches(&self, names: &Names) -> bool {
        names.matches(&self.pattern) || (self.is_absolute && names.matches(&format!("{}/*", self.pattern)))
    }
}

#[derive(Clone, Default, Hash)]
pub struct AccessRules(Vec<AccessRule>);

impl AccessRules {
    pub fn new(rules: impl IntoIterator<Item = (String, Access)>) -> Self {
        Self(
            rules
                .into_iter()
                .map(|(as_written, access)| AccessRule {
                    pattern: normalized(&as_written),
                    as_written,
                    access,
                    is_absolute: false,
                })
                .collect(),
        )
    }

    pub fn hiding<'n>(mut self, names: impl Iterator<Item = &'n str>) -> Self {
        let hidden = Self::new(names.map(|name| (name.to_owned(), Access::Hidden)));
        self.0.extend(hidden.0.into_iter().map(|rule| AccessRule { is_absolute: true, ..rule }));
        self
    }

    fn strictest(&self, applies: impl Fn(&str) -> bool) -> Option<Access> {
        self.0.iter().filter(|rule| applies(&rule.pattern)).map(|rule| rule.access).min()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `account/calendar` wins; otherwise the strictest matching rule; otherwise `*`. A rule for an alias can only
    /// restrict that further.
    pub(crate) fn level(&self, names: &Names) -> Access {
        let named_it = |pattern: &str| names.was_called(pattern) || names.was_in(&format!("{pattern}/*"));
        if self.0.iter().any(|rule| rule.is_absolute && (rule.matches(names) || named_it(&rule.pattern))) {
            return Access::Hidden;
        }
        self.strictest(|pattern| pattern == names.qualified).unwrap_or_else(|| {
            let by_name = self
                .strictest(|pattern| pattern != "*" && names.matches(pattern))
                .or_else(|| self.strictest(|pattern| pattern == "*"));
            by_name
                .into_iter()
                .chain(self.strictest(|pattern| names.was_called(pattern)))
                .min()
                .unwrap_or(Access::Write)
        })
    }

    /// The strictest rule that names this very calendar.
    pub(crate) fn own_level(&self, names: &Names) -> Option<Access> {
        self.strictest(|pattern| names.is_called(pattern))
    }

    /// Whether a rule restricts it by way of its account's name.
    pub(crate) fn restricts_by_account(&self, names: &Names) -> bool {
        let applies = |rule: &AccessRule| {
            names.is_in(&rule.pattern) || (rule.is_absolute && names.is_in(&format!("{}/*", rule.pattern)))
        };
        self.0.iter().any(|rule| rule.access < Access::Write && applies(rule))
    }

    /// The patterns that name this very calendar.
    pub(crate) fn naming(&self, names: &Names) -> Vec<&str> {
        self.0.iter().map(|rule| rule.pattern.as_str()).filter(|pattern| names.is_called(pattern)).collect()
    }

    /// The strictest rule that could name a calendar of this account, whatever that is called.
    pub(crate) fn least_for_any_name(&self, names: &Names, is_another_accounts: impl Fn(&str) -> bool) -> Access {
        let could_name_it = |pattern: &str| {
            !pattern.ends_with('*') && (names.shares_account_with(pattern) || !is_another_accounts(pattern))
        };
        self.strictest(could_name_it).unwrap_or(Access::Write)
    }

    /// The most that any calendar of `account` could be given, whatever it is called.
    pub(crate) fn most_for_account(&self, account: &str) -> Access {
        let prefix = format!("{}/", normalized(account));
        if self.0.iter().any(|rule| {
            rule.is_absolute && [&*prefix, &format!("{prefix}*/")].contains(&&*format!("{}/", rule.pattern))
        }) {
            return Access::Hidden;
        }
        let whole_account = self.strictest(|pattern| pattern.strip_prefix(&prefix) == Some("*"));
        let may_lift = |rule: &&AccessRule| {
            rule.pattern.starts_with(&prefix) || (whole_account.is_none() && !rule.pattern.contains('/'))
        };
        let otherwise = whole_account.or_else(|| self.strictest(|pattern| pattern == "*")).unwrap_or(Access::Write);
        self.0.iter().filter(may_lift).map(|rule| rule.access).fold(otherwise, Access::max)
    }

    /// The rules that restrict and match nothing: a typo or a rename, after which their calendar would be exposed. A
    /// `read` rule that still holds through an alias is not among them.
    pub(crate) fn strays<'a>(&self, calendars: impl Iterator<Item = &'a Names> + Clone) -> Vec<AccessRule> {
        let is_stray = |rule @ AccessRule { pattern, access, .. }: &&AccessRule| {
            let is_meant =
                |names: &Names| rule.matches(names) || (*access == Access::Read && names.was_called(pattern));
            *access < Access::Write && pattern != "*" && !calendars.clone().any(is_meant)
        };
        self.0.iter().filter(is_stray).cloned().collect()
    }
}
