use std::fmt::Write;

use agenda::{Agenda, Entry, PageRequest, TaskEntry};
use anstyle::{RgbColor, Style};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use model::{Result, Times, Window, zone};

use crate::tools::read::list_events;
use crate::tools::reply::page::Paging;
use crate::tools::reply::text::{self, one_line};
use crate::tools::reply::{event, task, times};

const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub struct Arguments {
    /// The first day: YYYY-MM-DD, today, tomorrow or yesterday
    #[arg(default_value = "today")]
    date: String,
    /// How many days to show
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=366))]
    days: u32,
    /// Show only this calendar; may be repeated
    #[arg(long = "calendar", value_name = "NAME")]
    calendars: Vec<String>,
    /// Print what list_events gives, all pages as one, with the tasks that are due
    #[arg(long)]
    json: bool,
}

pub fn run(agenda: &Agenda, arguments: &Arguments) -> Result<()> {
    let window = Window::of_days(agenda.date(&arguments.date)?, arguments.days, agenda.zone().clone());
    if arguments.json {
        let everything = Paging { limit: Some(usize::MAX), ..Paging::default() };
        return super::print_json(
            &list_events::list_with_tasks(agenda, &window, &arguments.calendars, everything, false)?.data,
        );
    }
    let (found, due) = agenda.ask().list_with_tasks(&window, &arguments.calendars, false)?;
    let entries = found.page(&PageRequest { cursor: None, limit: usize::MAX, budget: 0, size_of: &|_| 0 })?.entries;
    let tasks = due.page(&PageRequest { cursor: None, limit: usize::MAX, budget: 0, size_of: &|_| 0 })?.entries;
    super::print(&by_day(&entries, &tasks, &window, agenda.today()))?;
    found.warnings.iter().chain(&due.warnings).for_each(|warning| super::report("warning", warning));
    Ok(())
}

/// An event of several days stands under each of them.
fn by_day(entries: &[Entry], tasks: &[TaskEntry], window: &Window, today: Date) -> String {
    let zone = window.zone();
    let spans: Vec<_> = entries.iter().map(|entry| (entry, entry.times.days(zone))).collect();
    let due_on = |is_meant: &dyn Fn(Date) -> bool| -> String {
        let due = tasks.iter().filter_map(|task| Some((task, task.due?))).filter(|(_, due)| is_meant(due.days(zone).0));
        due.map(|(task, due)| task_row(task, due, window)).collect()
    };
    let mut out = due_on(&|day| day < window.first());
    if !out.is_empty() {
        out = format!("{BOLD}Due earlier{BOLD:#}\n{out}\n");
    }
    for day in
        (0..=zone::days_between(window.first(), window.last())).map(|offset| zone::add_days(window.first(), offset))
    {
        let mut on_day: Vec<_> = spans.iter().filter(|(_, (first, last))| (*first..=*last).contains(&day)).collect();
        let due = due_on(&|due| due == day);
        if on_day.is_empty() && due.is_empty() {
            continue;
        }
        on_day.sort_by_key(|(entry, _)| !entry.times.is_all_day());
        let _ = writeln!(
            out,
            "{BOLD}{}{BOLD:#}{}",
            day.strftime("%a %Y-%m-%d"),
            if day == today { " (today)" } else { "" }
        );
        on_day.into_iter().for_each(|(entry, span)| out += &row(entry, day, *span, zone));
        out += &due;
        out.push('\n');
    }
    format!(
        "{out}{DIM}{} {}, in {}{DIM:#}",
        text::events_and_tasks(entries.len(), tasks.len()),
        times::days_text(window),
        zone::name(zone)
    )
}

fn row(entry: &Entry, day: Date, (first, last): (Date, Date), zone: &TimeZone) -> String {
    let time = match entry.times {
        Times::Timed { start, end } if start == end => times::clock(start, zone),
        Times::Timed { start, end } if day == first || day == last => {
            let edge = |is_today: bool, at| if is_today { times::clock(at, zone) } else { "…".to_owned() };
            format!("{:>5}–{}", edge(day == first, start), edge(day == last, end))
        }
        _ => "all day".to_owned(),
    };
    let mut notes = vec![one_line(&text::name(&entry.calendar))];
    if first != last {
        notes.push(format!("day {} of {}", zone::days_between(first, day) + 1, zone::days_between(first, last) + 1));
    }
    notes.extend(event::marks(entry).into_iter().map(str::to_owned));
    let place = if entry.location.is_empty() {
        String::new()
    } else {
        format!(" @ {}", one_line(&text::name(&entry.location)))
    };
    let color = entry.color.as_deref().and_then(style_of).unwrap_or_default();
    format!(
        "  {time:<11} {color}●{color:#} {}{place}  {DIM}{}{DIM:#}\n",
        one_line(&text::title(&entry.title)),
        notes.join(", ")
    )
}

fn task_row(task: &TaskEntry, due: Times, window: &Window) -> String {
    let time = match (due, due.days(window.zone()).0) {
        (_, day) if day < window.first() => day.to_string(),
        (Times::Timed { start, .. }, _) => format!("due {}", times::clock(start, window.zone())),
        _ => "due".to_owned(),
    };
    let notes = [vec![one_line(&text::name(&task.calendar))], task::marks(task)].concat().join(", ");
    let color = task.color.as_deref().and_then(style_of).unwrap_or_default();
    format!("  {time:<11} {color}☐{color:#} {}  {DIM}{notes}{DIM:#}\n", one_line(&text::title(&task.title)))
}

fn style_of(color: &str) -> Option<Style> {
    let [_, red, green, blue] = u32::from_str_radix(color.strip_prefix('#')?, 16).ok()?.to_be_bytes();
    // Terminal.app and others that do not announce 24-bit colour get the nearest of the 256.
    if std::env::var("COLORTERM").is_ok_and(|kind| kind == "truecolor" || kind == "24bit") {
        return Some(RgbColor(red, green, blue).on_default());
    }
    let level = |channel: u8| channel.saturating_sub(35) / 40;
    Some(anstyle::Ansi256Color(16 + 36 * level(red) + 6 * level(green) + level(blue)).on_default())
}
