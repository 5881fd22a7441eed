//! What `account` asks for when no flag has said it.

use std::io::{self, IsTerminal};

use dialoguer::{Confirm, Input, Password, Select};
use model::{Error, Person, Result};

use crate::tools::reply::text::one_line;

pub fn is_possible() -> bool {
    io::stdin().is_terminal()
}

fn needs_terminal(flag: &str) -> Result<()> {
    match is_possible() {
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
    let names: Vec<_> = T::value_variants().iter().map(name_of).collect();
    Ok(T::value_variants()[one_of(prompt, &names)?].clone())
}

/// The index of the answer. The first is offered.
pub fn one_of(prompt: &str, items: &[impl AsRef<str>]) -> Result<usize> {
    let items = items.iter().map(|item| one_line(item.as_ref()));
    Select::new().with_prompt(prompt).items(items).default(0).interact().map_err(cancelled)
}

pub fn yes_or_no(prompt: &str) -> Result<bool> {
    Confirm::new().with_prompt(prompt).default(true).interact().map_err(cancelled)
}

/// Asks until the answer is an email address, or is empty.
pub fn address(prompt: &str, offered: &str) -> Result<Option<String>> {
    let read = |typed: &str| (!typed.trim().is_empty()).then(|| Person::parse(typed)).transpose();
    let question = Input::new().with_prompt(prompt).with_initial_text(offered).allow_empty(true);
    let typed = question.validate_with(|typed: &String| read(typed).map(drop)).interact_text().map_err(cancelled)?;
    Ok(read(&typed)?.map(|person| person.address))
}

pub fn name_of(value: &impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// Hidden on a terminal; otherwise the first line of stdin.
pub fn secret(prompt: &str) -> Result<String> {
    if is_possible() {
        return Password::new().with_prompt(prompt).interact().map_err(cancelled);
    }
    let line = io::stdin()
        .lines()
        .next()
        .transpose()
        .map_err(|error| Error::invalid(format!("stdin cannot be read: {error}")))?;
    line.filter(|line| !line.is_empty()).ok_or_else(|| {
        Error::invalid(format!("{prompt}: stdin is empty. Pipe it in, or run this in a terminal to be asked"))
    })
}
