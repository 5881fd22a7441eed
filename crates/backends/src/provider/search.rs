//! Searching a platform that lists by date: the nearest days first, and series in place of their occurrences.

use ical::series_data::SeriesData;
use model::limits::Limit;
use model::{Error, ErrorKind, Occurrence, Query, RequestContext, Result, Window, zone};

use super::Address;

/// How many days each way are searched first.
const NEAR_DAYS: i64 = 45;
/// Time kept in reserve, so that a slow search can still answer with what has arrived.
const TIME_TO_SPARE: Limit = Limit::seconds(3);

/// The part of the query's range whose occurrences are all listed: the nearest to today, unless all are wanted.
pub fn near(Query { range, today, expands, .. }: &Query) -> Window {
    if *expands {
        return range.clone();
    }
    let middle = (*today).clamp(range.first(), range.last());
    let (first, last) = (zone::add_days(middle, -NEAR_DAYS), zone::add_days(middle, NEAR_DAYS));
    Window::new(first.max(range.first()), last.min(range.last()), range.zone().clone())
}

pub fn is_all_near(query: &Query) -> bool {
    let near = near(query);
    (near.first(), near.last()) == (query.range.first(), query.range.last())
}

/// Stops `work` early enough for the search to end in time.
pub fn in_good_time<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let context = RequestContext::current();
    context.within(context.time_left().min(model::limits::SOURCE.get()).saturating_sub(TIME_TO_SPARE.get())).run(work)
}

/// For a search that `cause` has stopped once it had `covered` some days.
pub fn shortfall(covered: &Window, cause: Error) -> Result<String> {
    if cause.kind != ErrorKind::Unavailable {
        return Err(cause);
    }
    let (first, last) = (covered.first(), covered.last());
    Ok(format!(
        "the search is complete only from {first} to {last} ({cause}). Give start_date and end_date for other dates"
    ))
}

/// The series' matching occurrence that is nearest to today. `lines` are those of a [`Readable`](super::Readable).
pub fn nearest_match(
    series: &SeriesData,
    lines: &[String],
    address: Address<'_>,
    query: &Query,
) -> Result<Option<Occurrence>> {
    let contents = ical::read(&series.to_ical_with(address.key, lines).into(), &[])?;
    let nearest =
        contents.series.iter().find_map(|read| read.nearest_where(query, |slot| series.fields_at(slot).matches(query)));
    Ok(nearest.map(|nearest| Occurrence {
        summary: series.fields_at(nearest.edited_at()).shown_summary().into(),
        details: Some(series.fields_at(nearest.edited_at()).shown_details().into()),
        ..nearest.occurrence(address.calendar, query.range.zone())
    }))
}

/// All of the series' matching occurrences if the query expands, and otherwise the nearest.
pub fn matches(series: &SeriesData, address: Address<'_>, query: &Query) -> Result<Vec<Occurrence>> {
    if !query.expands {
        return nearest_match(series, &[], address, query).map(Vec::from_iter);
    }
    let all = ical::read(&series.to_ical(address.key).into(), &[])?.occurrences(address.calendar, &query.range);
    let if_matching = |occurrence: Occurrence| {
        let item = Some(series.fields_at(occurrence.slot)).filter(|item| item.matches(query))?;
        Some(Occurrence {
            summary: item.shown_summary().into(),
            details: Some(item.shown_details().into()),
            ..occurrence
        })
    };
    Ok(all.into_iter().filter_map(if_matching).collect())
}
