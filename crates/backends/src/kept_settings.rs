//! An event that is moved out of an account takes the provider's own settings along, and an edit has to keep them true.

use ical::extras::SettingsMap;

pub static KEPT_SETTINGS: [SettingsMap; 2] = [crate::google::settings::MAP, crate::microsoft::event::SETTINGS];
