//! What `account` asks for when no flag has said it.

use std::io::{self, IsTerminal};

use dialoguer::{Input, Password, Select};
use model::{Error, Result};

fn needs_terminal(flag: &str) -> Result<()> {
    match io::stdin().is_terminal() {
        true => Ok(()),
        false => Err(Error::invalid(format!(
            "give {flag}, or run this in a terminal to be asked. `account add --help` has the details"
        ))),
    }
}

fn cancelled<E>(_: E) -> Error {
    Error::refused("cancelled; nothing was changed")
}

pub fn text(given: Option<String>, prompt: &str, flag: &str) -> Result<String> {
    given.map_or_else(
        || needs_terminal(flag).and_then(|()| Input::new().with_prompt(prompt).interact_text().map_err(cancelled)),
        Ok,
    )
}

pub fn choice<T: clap::ValueEnum>(prompt: &str, flag: &str) -> Result<T> {
    needs_terminal(flag)?;
    let chosen = Select::new().with_prompt(prompt).items(T::value_variants().iter().map(name_of)).default(0).interact();
    Ok(T::value_variants()[chosen.map_err(cancelled)?].clone())
}

pub fn name_of(value: &impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// Hidden on a terminal; otherwise the first line of stdin.
pub fn secret(prompt: &str) -> Result<String> {
    if io::stdin().is_terminal() {
        return Password::new().with_prompt(prompt).interact().map_err(cancelled);
    }
    let line = io::stdin()
        .lines()
        .next()
        .transpose()
        .map_err(|error| Error::invalid(format!("stdin cannot be read: {error}")))?;
    line.filter(|line| !line.is_empty()).ok_or_else(|| {
        Error::invalid(format!("{prompt}: stdin holds none. Pipe it in, or run this in a terminal to be asked"))
    })
}
