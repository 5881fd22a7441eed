/// Something wrong with stored data. The text may name files and events, so access rules apply to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub text: String,
    /// Whether it may concern a private event.
    pub private: bool,
}
