//! Adding sources to the config and taking them out. Everything else in it stays, comments included.

use std::path::PathBuf;

use backends::offline::Copies;
use model::{Error, Result};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, value};

use super::choices::Choices;
use crate::clients::{self, toml};
use crate::config::{Config, Location, SourceConfig, SourceKeys};
use crate::paths::Paths;
use crate::setup::Options;
use crate::sources;

pub struct ConfigFile {
    pub paths: Paths,
    pub path: PathBuf,
    /// As it was when the command began.
    pub config: Config,
}

impl ConfigFile {
    pub fn open(options: &Options) -> Result<Self> {
        let paths = Paths::find()?;
        let path = options.config_path(&paths)?;
        Ok(Self { config: Config::load(&path, false)?, paths, path })
    }

    pub fn named(&self, name: &str) -> Result<&SourceConfig> {
        self.config.sources.iter().find(|source| source.is_called(name)).ok_or_else(|| {
            Error::not_found(format!(
                "the config has no source called {name:?}. `calendar-mcp-server account list` shows them"
            ))
        })
    }

    /// For a source that goes, or whose new secret may lead to other calendars.
    pub fn erase_copy_of(&self, source: &SourceConfig) {
        Copies::of_config(&self.paths.copies, &self.path).erase(&sources::identity(source, &self.paths));
    }

    /// The sources in use, which without any in the config is the implicit one.
    pub fn in_use(&self) -> Vec<SourceConfig> {
        if self.config.sources.is_empty() { vec![sources::implicit(&self.paths)] } else { self.config.sources.clone() }
    }

    /// Fills in `stored_as`, which an earlier source may have kept from before it was renamed.
    pub fn check_new(&self, keys: &mut SourceKeys) -> Result<SourceConfig> {
        self.check_name_is_vacated(&keys.name)?;
        let is_free = |name: &String| self.config.sources.iter().all(|it| it.stored_as != *name);
        keys.stored_as =
            keys.kind.filter(|kind| keys.goes_by_name(*kind)).map(|_| sources::first_free(&keys.name, is_free));
        let source = keys.clone().check(&self.path, &self.in_use())?;
        sources::check_distinct(&[self.in_use(), vec![source.clone()]].concat(), &self.paths).map(|()| source)
    }

    /// A new source would take over the settings that a renamed one has left under that name.
    fn check_name_is_vacated(&self, name: &str) -> Result<()> {
        let (config, name) = (&self.config, agenda::normalized(name));
        let renamed =
            config.sources.iter().find(|it| agenda::normalized(&it.stored_as) == name && !it.is_called(&name));
        let mut patterns = config.access.keys().chain(&config.free_time_ignores);
        match renamed.zip(patterns.find(|it| agenda::normalized(it).starts_with(&format!("{name}/")))) {
            Some((SourceConfig { name: now, .. }, pattern)) => Err(Error::invalid(format!(
                "{pattern:?} in the config is left from the source that is now called {now:?}. Correct it first, or choose another name"
            ))),
            None => Ok(()),
        }
    }

    /// The implicit source is written down with the first one, so that its calendars stay.
    pub fn add(&self, keys: SourceKeys, choices: &Choices) -> Result<()> {
        let implicit = self.config.sources.is_empty().then(|| sources::implicit(&self.paths)).map(|it| SourceKeys {
            kind: Some(it.location.kind()),
            path: matches!(it.location, Location::Folder(_)).then(|| self.paths.calendars.clone()),
            name: it.name,
            ..SourceKeys::default()
        });
        self.append(&implicit.into_iter().chain([keys]).collect::<Vec<_>>(), choices)
    }

    fn append(&self, new: &[SourceKeys], choices: &Choices) -> Result<()> {
        self.edit(|document, sources| {
            for (key, more) in [("addresses", &choices.addresses), ("free_time_ignores", &choices.free_time_ignores)] {
                if !more.is_empty() {
                    let list = document.entry(key).or_insert(value(Array::new())).as_array_mut();
                    list.ok_or_else(|| Error::invalid(format!("{key} in the config is not a list")))?.extend(more);
                }
            }
            choices.default_calendar.iter().for_each(|name| document["default_calendar"] = value(name));
            for keys in new {
                let mut table = toml::parse(&keys.to_toml()?.to_string())?.into_table();
                table.set_position(None);
                table.sort_values_by(|a, _, b, _| (*a != "name", *a != "type").cmp(&(*b != "name", *b != "type")));
                sources.push(table);
            }
            Ok(())
        })
    }

    /// The access rules `rules` and the top-level keys `settings` go with it.
    pub fn remove(&self, source: &SourceConfig, rules: &[&str], settings: &[&str]) -> Result<()> {
        self.edit(|document, sources| {
            document.retain(|key, _| !settings.contains(&key));
            if let Some(ignored) = document.get_mut("free_time_ignores").and_then(Item::as_array_mut) {
                ignored.retain(|pattern| pattern.as_str() != Some(&format!("{}/*", source.name)));
            }
            sources
                .retain(|table| !table.get("name").and_then(Item::as_str).is_some_and(|name| source.is_called(name)));
            for rule in rules {
                toml::table(document.as_table_mut(), "access")?.remove(rule);
            }
            Ok(())
        })
    }

    /// The file is read anew, as a sign-in may have taken minutes.
    fn edit(&self, change: impl FnOnce(&mut DocumentMut, &mut ArrayOfTables) -> Result<()>) -> Result<()> {
        let text = clients::read_text(&self.path)?.unwrap_or_default();
        let mut document = toml::parse(&text)?;
        // Comments at the end of the file would otherwise follow what is added.
        let trailing = document.trailing().as_str().unwrap_or_default().to_owned();
        let mut sources =
            document.remove("source").and_then(|item| item.into_array_of_tables().ok()).unwrap_or_default();
        let (count, heading) = (sources.len(), comments_above(&sources));
        change(&mut document, &mut sources)?;
        // What stands above the first source is often about the whole file.
        match (comments_above(&sources), sources.get_mut(0)) {
            (own, Some(first)) if own != heading && count > 0 => {
                first.decor_mut().set_prefix(format!("{heading}{own}"))
            }
            (_, None) => document.set_trailing(format!("{heading}{trailing}")),
            _ => {}
        }
        if let Some(added) = sources.get_mut(count).filter(|_| !trailing.trim().is_empty()) {
            added.decor_mut().set_prefix(format!("{}\n\n", trailing.trim_end()));
            document.set_trailing("");
        }
        document.insert("source", Item::ArrayOfTables(sources));
        clients::write_text(&self.path, &toml::print(&document, &text))
    }
}

fn comments_above(sources: &ArrayOfTables) -> String {
    sources.get(0).and_then(|first| first.decor().prefix()?.as_str()).unwrap_or_default().to_owned()
}
