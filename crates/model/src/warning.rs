/// Something wrong with stored data. The text may name files and events, so access rules apply to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub text: String,
    /// Whether it may concern a private event.
    pub private: bool,
}

impl Warning {
    /// How the warning about a search that was stopped halfway begins.
    pub const SHORTFALL: &str = "the search is complete only";
    /// How the warning about days that an offline copy lacks begins.
    pub const BEYOND_THE_COPY: &str = "its server does not answer, and its copy has only the days";
}
