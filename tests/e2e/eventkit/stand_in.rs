//! A stand-in for `EKEventStore`, as strict as Apple's headers. Where EventKit raises an exception, or where its
//! behaviour is undocumented, this one panics.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use backends::eventkit::store::*;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

const FOUR_YEARS: i64 = 1461 * 86_400;

#[derive(Clone, Debug)]
pub struct Series {
    pub master: EkEvent,
    /// By occurrence date; `None` is deleted.
    pub exceptions: BTreeMap<i64, Option<EkEvent>>,
    /// EventKit cannot read or copy it.
    pub has_attachment: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Database {
    pub calendars: Vec<EkCalendar>,
    pub series: Vec<Series>,
}

pub struct Mac {
    pub database: Database,
    pub zone: String,
    pub authorization: Authorization,
    /// What the user says to the prompt; `None` if they never answer.
    pub answer: Option<Authorization>,
    pub prompts: usize,
    /// How many alarms a calendar keeps without saying so.
    pub most_alarms: usize,
    /// How many more saves and removals succeed before one fails.
    pub writes_before_failure: Option<usize>,
    pub last_id: usize,
}

impl Mac {
    pub fn new() -> Arc<Mutex<Self>> {
        let calendar = |id: &str, title: &str, account: &str| EkCalendar {
            id: id.into(),
            title: title.into(),
            account: account.into(),
            allows_changes: true,
            has_availability: true,
            ..EkCalendar::default()
        };
        let calendars = vec![
            EkCalendar { is_default: true, color: Some([255, 0, 16]), ..calendar("home", "Home", "iCloud") },
            calendar("second", "Second", "iCloud"),
            EkCalendar { is_exchange: true, ..calendar("work", "Calendar", "Exchange") },
            EkCalendar { has_availability: false, ..calendar("local", "Local", "On My Mac") },
            EkCalendar { allows_changes: false, ..calendar("birthdays", "Birthdays", "Other") },
        ];
        // The Mac's zone is not the server's, as when the config sets another.
        let (database, zone) = (Database { calendars, series: Vec::new() }, "Asia/Tokyo".to_owned());
        Arc::new(Mutex::new(Self {
            database,
            zone,
            authorization: Authorization::Full,
            answer: None,
            prompts: 0,
            most_alarms: 5,
            writes_before_failure: None,
            last_id: 0,
        }))
    }
}

pub struct Store {
    mac: Arc<Mutex<Mac>>,
    /// What this store believes. Other programs' changes, and a grant, reach it only through `reset`.
    view: Database,
    fetched: Vec<EkEvent>,
    /// Handles below this are from before the last reset.
    first_handle: usize,
}

fn zone_of(event: &EkEvent, default: &str) -> TimeZone {
    TimeZone::get(event.zone.as_deref().unwrap_or(default)).unwrap()
}

fn wall(seconds: i64, zone: &TimeZone) -> DateTime {
    zone.to_datetime(Timestamp::from_second(seconds).unwrap())
}

/// Day by day, so that it shares nothing with the expander under test. Parts that do not apply are ignored.
fn is_due(rule: &EkRule, first: Date, day: Date) -> bool {
    let days = (first.duration_until(day).as_hours() / 24) as isize;
    let months = isize::from(day.year() - first.year()) * 12 + isize::from(day.month() - first.month());
    let (number, length) = (isize::from(day.day()), isize::from(day.days_in_month()));
    let is_named = |(weekday, week): &(isize, isize)| {
        *weekday == isize::from(day.weekday().to_sunday_one_offset())
            && [0, (number + 6) / 7, -((length - number) / 7 + 1)].contains(week)
    };
    let on_day = |otherwise: bool| if rule.days.is_empty() { otherwise } else { rule.days.iter().any(is_named) };
    assert!(
        rule.positions.is_empty() && rule.weeks.is_empty() && rule.year_days.is_empty(),
        "the stand-in lacks these parts"
    );
    match rule.frequency {
        0 => days % rule.interval == 0,
        1 => {
            (days + isize::from(first.weekday().to_monday_zero_offset())) / 7 % rule.interval == 0
                && on_day(day.weekday() == first.weekday())
        }
        2 if !rule.month_days.is_empty() => {
            months % rule.interval == 0
                && rule.month_days.iter().any(|named| [number, number - length - 1].contains(&isize::from(*named)))
        }
        2 => months % rule.interval == 0 && on_day(day.day() == first.day()),
        _ => {
            let in_month = if rule.months.is_empty() {
                day.month() == first.month()
            } else {
                rule.months.contains(&day.month().into())
            };
            isize::from(day.year() - first.year()) % rule.interval == 0 && in_month && on_day(day.day() == first.day())
        }
    }
}

impl Series {
    /// Those that were due before `to`.
    fn occurrences(&self, default_zone: &str, to: i64) -> impl Iterator<Item = EkEvent> + '_ {
        let (master, zone) = (&self.master, zone_of(&self.master, default_zone));
        let (start, end, rule) = (wall(master.start, &zone), wall(master.end, &zone), master.rules.first());
        let days = start.date().series(jiff::Span::new().days(1)).take(if rule.is_some() { usize::MAX } else { 1 });
        let last = wall(rule.and_then(|rule| rule.until).unwrap_or(to).min(to), &zone);
        let days = days
            .take_while(move |day| day.to_datetime(start.time()) <= last)
            .filter(move |day| *day == start.date() || is_due(rule.unwrap(), start.date(), *day));
        days.take(rule.and_then(|rule| rule.count).unwrap_or(usize::MAX)).filter_map(move |day| {
            let seconds = |wall: DateTime| zone.to_timestamp(wall).unwrap().as_second();
            let due = if day == start.date() { master.start } else { seconds(day.to_datetime(start.time())) };
            let end = if master.all_day {
                seconds(end + start.date().duration_until(day))
            } else {
                due + master.end - master.start
            };
            self.exceptions.get(&due).cloned().unwrap_or(Some(EkEvent {
                start: due,
                end,
                occurrence_date: Some(due),
                ..master.clone()
            }))
        })
    }
}

impl Store {
    pub fn open(mac: &Arc<Mutex<Mac>>) -> Self {
        Self { mac: mac.clone(), view: Database::default(), fetched: Vec::new(), first_handle: 0 }
    }

    fn hold(&mut self, event: EkEvent) -> EkEvent {
        self.fetched.push(EkEvent { handle: Handle(self.first_handle + self.fetched.len()), ..event });
        self.fetched.last().unwrap().clone()
    }

    /// Runs `change` on the fetched object and its series' index, unless the calendar or the disk refuses.
    fn write<T>(
        &mut self,
        handle: Handle,
        change: impl FnOnce(&mut Mac, EkEvent, Option<usize>) -> Outcome<T>,
    ) -> Outcome<T> {
        let event =
            self.fetched[handle.0.checked_sub(self.first_handle).expect("an object from before a reset")].clone();
        let mut mac = self.mac.lock().unwrap();
        if !mac.database.calendars.iter().any(|calendar| calendar.id == event.calendar && calendar.allows_changes) {
            return Err("The calendar is read-only.".into());
        }
        match mac.writes_before_failure.take() {
            Some(0) => return Err("The operation couldn’t be completed.".into()),
            other => mac.writes_before_failure = other.map(|left| left - 1),
        }
        let index = mac
            .database
            .series
            .iter()
            .position(|series| event.identifier.split("/RID=").next() == Some(&series.master.identifier));
        let result = change(&mut mac, event, index);
        self.view = mac.database.clone();
        result
    }
}

fn set(event: &mut EkEvent, change: &Change, default_zone: &str) {
    match change.clone() {
        Change::Title(title) => event.title = title,
        Change::Location(location) => event.location = location,
        Change::Notes(notes) => event.notes = notes,
        Change::Url(url) => event.url = url,
        Change::AllDay(all_day) => event.all_day = all_day,
        // The wall time stays, so dates that were set before are now other instants.
        Change::Zone(name) => {
            let old = zone_of(event, default_zone);
            event.zone = name;
            let new = zone_of(event, default_zone);
            [event.start, event.end] =
                [event.start, event.end].map(|seconds| new.to_timestamp(wall(seconds, &old)).unwrap().as_second());
        }
        Change::Start(start) => event.start = start,
        Change::End(end) => event.end = end,
        Change::Availability(availability) => event.availability = availability,
        Change::Alarms { keep, add } => {
            event.alarms = keep
                .iter()
                .map(|index| event.alarms[*index].clone())
                .chain(add.iter().map(|offset| EkAlarm { offset: *offset, ..EkAlarm::default() }))
                .collect();
        }
        Change::Rule(rule) => {
            if let Some(rule) = &rule {
                let most_weeks = [0, 0, 5, 53][rule.frequency as usize];
                assert!(
                    rule.interval > 0
                        && rule.count != Some(0)
                        && rule.days.iter().all(|(_, week)| week.abs() <= most_weeks),
                    "EventKit raises an exception"
                );
            }
            event.rules = Vec::from_iter(rule);
        }
    }
}

impl EventStore for Store {
    fn authorization(&self) -> Authorization {
        self.mac.lock().unwrap().authorization
    }

    fn request_access(&mut self, _: Duration) -> bool {
        let mut mac = self.mac.lock().unwrap();
        mac.prompts += 1;
        mac.authorization = mac.answer.unwrap_or(mac.authorization);
        mac.answer.is_some()
    }

    fn reset(&mut self) {
        self.first_handle += std::mem::take(&mut self.fetched).len();
        let placeholder = vec![EkCalendar { title: "Calendar".into(), allows_changes: true, ..EkCalendar::default() }];
        let mac = self.mac.lock().unwrap();
        self.view = match mac.authorization {
            Authorization::Full => mac.database.clone(),
            Authorization::WriteOnly => Database { calendars: placeholder, series: Vec::new() },
            _ => Database::default(),
        };
    }

    fn default_zone(&self) -> String {
        self.mac.lock().unwrap().zone.clone()
    }

    fn knows_zone(&self, name: &str) -> bool {
        TimeZone::get(name).is_ok()
    }

    fn calendars(&self) -> Vec<EkCalendar> {
        self.view.calendars.clone()
    }

    fn events(&mut self, calendar: &str, from: i64, to: i64, wanted: &dyn Fn(&str) -> bool) -> Option<Vec<EkEvent>> {
        self.view.calendars.iter().find(|known| known.id == calendar)?;
        let (to, zone) = (to.min(from + FOUR_YEARS), self.default_zone());
        let all = self
            .view
            .series
            .iter()
            .filter(|series| series.master.calendar == calendar)
            .flat_map(|series| series.occurrences(&zone, to + 60 * 86_400));
        let found: Vec<_> =
            all.filter(|event| event.start < to && event.end >= from && wanted(&event.identifier)).collect();
        Some(found.into_iter().rev().map(|event| self.hold(event)).collect())
    }

    fn first_occurrences(&mut self, identifier: &str) -> Vec<EkEvent> {
        let (zone, copies) =
            (self.default_zone(), self.view.series.iter().filter(|series| series.master.identifier == identifier));
        let found: Vec<_> =
            copies.filter_map(|series| series.occurrences(&zone, series.master.start + FOUR_YEARS).next()).collect();
        found.into_iter().map(|event| self.hold(event)).collect()
    }

    fn new_event(&mut self, calendar: &str) -> Outcome<Handle> {
        let has_availability =
            self.view.calendars.iter().find(|known| known.id == calendar).ok_or("no such calendar")?.has_availability;
        Ok(self
            .hold(EkEvent {
                calendar: calendar.into(),
                zone: Some(self.default_zone()),
                availability: if has_availability { 0 } else { -1 },
                ..EkEvent::default()
            })
            .handle)
    }

    fn save(&mut self, handle: Handle, changes: &[Change], span: Span) -> Outcome<String> {
        self.write(handle, |mac, fetched, index| {
            let mut event = fetched.clone();
            changes.iter().for_each(|change| set(&mut event, change, &mac.zone));
            if event.end < event.start {
                return Err("The start date must be before the end date.".into());
            }
            if event.all_day {
                // A midnight end counts as one more day.
                let zone = TimeZone::get(&mac.zone).unwrap();
                assert_eq!(wall(event.start, &zone).time(), jiff::civil::Time::midnight());
                (event.zone, event.end) =
                    (None, zone.to_timestamp(wall(event.end, &zone).date().at(23, 59, 59, 0)).unwrap().as_second());
            }
            event.alarms.truncate(mac.most_alarms);
            let Some(series) = index.map(|index| &mut mac.database.series[index]) else {
                mac.last_id += 1;
                event.identifier = format!("UID-{}", mac.last_id);
                mac.database.series.push(Series {
                    master: event.clone(),
                    exceptions: BTreeMap::new(),
                    has_attachment: false,
                });
                return Ok(event.identifier);
            };
            let due = fetched.occurrence_date.unwrap();
            if series.master.rules.is_empty() {
                series.master = event.clone();
            } else if span == Span::This {
                assert_eq!(event.rules, fetched.rules, "one occurrence cannot take a rule");
                event =
                    EkEvent { detached: true, identifier: format!("{}/RID={due}", series.master.identifier), ..event };
                series.exceptions.insert(due, Some(event.clone()));
            } else {
                assert!(
                    !fetched.detached && series.occurrences(&mac.zone, due).count() == 1,
                    "this would split the series, or is undocumented"
                );
                if (event.start, event.end, &event.rules, event.all_day)
                    == (fetched.start, fetched.end, &fetched.rules, fetched.all_day)
                {
                    (event.start, event.end) = (series.master.start, series.master.end);
                } else {
                    assert!(
                        series.exceptions.values().all(Option::is_none),
                        "what becomes of detached occurrences is undocumented"
                    );
                }
                series.master = event.clone();
            }
            Ok(event.identifier)
        })
    }

    fn remove(&mut self, handle: Handle, span: Span) -> Outcome<()> {
        self.write(handle, |mac, event, index| {
            let (index, due) = (index.expect("an event that is not stored"), event.occurrence_date.unwrap());
            let series = &mut mac.database.series[index];
            match (series.master.rules.first_mut(), span) {
                (Some(rule), Span::Future) => {
                    (rule.count, rule.until) = (None, Some(due - 1));
                    series.exceptions.retain(|other, _| *other < due);
                }
                _ => drop(series.exceptions.insert(due, None)),
            }
            if series.occurrences(&mac.zone, due + FOUR_YEARS).next().is_none() {
                mac.database.series.remove(index);
            }
            Ok(())
        })
    }

    fn add_calendar(&mut self, title: &str, beside: &str) -> Outcome<String> {
        let neighbour = self
            .view
            .calendars
            .iter()
            .find(|known| known.id == beside && !known.is_exchange)
            .ok_or("That account does not allow calendars to be added.")?;
        self.mac.lock().unwrap().database.calendars.push(EkCalendar {
            id: title.into(),
            title: title.into(),
            is_default: false,
            ..neighbour.clone()
        });
        Ok(title.into())
    }

    fn remove_calendar(&mut self, id: &str) -> Outcome<()> {
        let database = &mut self.mac.lock().unwrap().database;
        database.calendars.retain(|calendar| calendar.id != id);
        database.series.retain(|series| series.master.calendar != id);
        Ok(())
    }
}
