//! Where the program's own files live.

pub mod app_data;

use std::path::{Path, PathBuf};

use model::{Error, Result};

const APP: &str = "calendar-mcp-server";
pub const HOME_VARIABLE: &str = "CALENDAR_MCP_HOME";
pub const DATA_VARIABLE: &str = "CALENDAR_MCP_DATA";
pub const STATE_VARIABLE: &str = "CALENDAR_MCP_STATE";

#[derive(PartialEq)]
pub struct Paths {
    pub config: PathBuf,
    /// The built-in calendar folder.
    pub calendars: PathBuf,
    pub journal: PathBuf,
    /// The key for links, and what else planning and mirrors keep.
    pub links: PathBuf,
    /// The bearer token for HTTP.
    pub token: PathBuf,
    /// The secret from which the view's keys for approving are made.
    pub view_key: PathBuf,
    /// What the sources' calendars were last called.
    pub known_calendars: PathBuf,
    /// Which calendar folders have been seen as mount points.
    pub known_mounts: PathBuf,
    /// The encrypted copies of remote calendars.
    pub copies: PathBuf,
    pub data: PathBuf,
    pub state: PathBuf,
}

impl Paths {
    /// With the files of an earlier release brought over.
    pub fn find() -> Result<Self> {
        let paths = Self::given(variable)?;
        paths.bring_over(app_data::Look::Quick).map(|()| paths)
    }

    /// Where a process with these variables would look.
    pub fn given(variable: impl Fn(&str) -> Option<PathBuf>) -> Result<Self> {
        let named = |name| variable(name).map(|folder| resolve(&folder, Path::new(""))).transpose();
        let folder = |own: Option<&'static str>, xdg, usual| -> Result<PathBuf> {
            Ok(match own.map(named).transpose()?.flatten().or(named(HOME_VARIABLE)?) {
                Some(folder) => folder,
                None if cfg!(windows) => app_data::new_home()?,
                // ~/Library/Preferences belongs to the `defaults` system.
                None if cfg!(target_os = "macos") => home()?.join("Library/Application Support").join(APP),
                None => variable(xdg)
                    .filter(|it| it.is_absolute())
                    .map_or_else(|| Ok(home()?.join(usual)), Ok::<_, Error>)?
                    .join(APP),
            })
        };
        Ok(Self::under(
            &folder(None, "XDG_CONFIG_HOME", ".config")?,
            &folder(Some(DATA_VARIABLE), "XDG_DATA_HOME", ".local/share")?,
            &folder(Some(STATE_VARIABLE), "XDG_STATE_HOME", ".local/state")?,
        ))
    }

    pub fn bring_over(&self, look: app_data::Look) -> Result<()> {
        app_data::AppData::behind(self).map_or(Ok(()), |earlier| earlier.copy_into(&self.state, look))
    }

    /// Whether a source at `folder` is the built-in one. A config may name the place where that used to be.
    pub fn is_built_in(&self, folder: &Path) -> bool {
        folder == self.calendars || app_data::AppData::behind(self).is_some_and(|it| it.calendars() == folder)
    }

    fn under(config: &Path, data: &Path, state: &Path) -> Self {
        Self {
            config: config.join("config.toml"),
            calendars: data.join("calendars"),
            journal: state.join("journal"),
            links: state.join("links"),
            token: state.join("http-token"),
            view_key: state.join("view-key"),
            known_calendars: state.join("known/calendars"),
            known_mounts: state.join("known/mounts"),
            copies: state.join("copies"),
            data: data.to_owned(),
            state: state.to_owned(),
        }
    }

    /// Held while the tokens of the source with this identity are renewed.
    pub fn sign_in_lock(&self, identity: &str) -> PathBuf {
        self.state
            .join(format!("sign-in-{}.lock", data_encoding::HEXLOWER.encode(&model::digest::<8>(identity.as_bytes()))))
    }
}

/// An absolute path. Clients start the server without a shell, so `~` is expanded here.
pub fn resolve(path: &Path, relative_to: &Path) -> Result<PathBuf> {
    let expanded = match path.strip_prefix("~") {
        Ok(rest) => home()?.join(rest),
        Err(_) => relative_to.join(path),
    };
    let absolute = std::path::absolute(&expanded)
        .map_err(|error| Error::invalid(format!("{:?} is not a usable path: {error}", path.display())))?;
    Ok(absolute.components().collect())
}

/// For a JSON or TOML file, which can hold only Unicode.
pub fn as_text(path: &Path) -> Result<String> {
    path.to_str()
        .map(str::to_owned)
        .ok_or_else(|| Error::invalid(format!("the path {} is not valid Unicode. Rename it", path.display())))
}

pub fn home() -> Result<PathBuf> {
    std::env::home_dir().ok_or_else(|| {
        Error::unavailable(
            "the home folder cannot be found. Set CALENDAR_MCP_HOME to a folder for the config and calendars",
        )
    })
}

/// A variable that holds a path, unless it is empty.
pub fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
