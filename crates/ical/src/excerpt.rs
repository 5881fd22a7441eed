//! One series of a document that holds many, so that working on it costs no more than a scan of the rest.
//!
//! Of each run of other events only the first stays, and marks where the rest belongs. Whatever is not plainly another
//! event stays too, for the parser to judge.

use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr_iter, memmem};
use model::{SeriesDigest, SeriesKey};

use crate::lenient::vcalendar;
use crate::line::Line;

pub struct Excerpt<'a> {
    whole: &'a [u8],
    pub bytes: Arc<[u8]>,
    runs: Vec<Run>,
}

struct Run {
    marker: Range<usize>,
    /// Of the events that are left out after the marker.
    end: usize,
}

/// A VEVENT as far as it has been scanned.
struct Scanned {
    start: usize,
    is_in_an_alarm: bool,
    is_wanted: Option<bool>,
}

impl<'a> Excerpt<'a> {
    /// For the series that has this UID. `None` if no event has it, or if nothing can be left out.
    pub fn of(whole: &'a [u8], key: &SeriesKey) -> Option<Self> {
        Self::keeping(whole, |uid| uid == &*key.0)
    }

    pub fn by_digest(whole: &'a [u8], series: &SeriesDigest) -> Option<Self> {
        Self::keeping(whole, |uid| SeriesKey(uid.into()).digest() == *series)
    }

    fn keeping(whole: &'a [u8], is_wanted: impl Fn(&str) -> bool) -> Option<Self> {
        let returns = memchr_iter(b'\r', whole).count();
        // An edit rewrites all of a document in the format before iCalendar.
        if (returns > 0 && returns != memchr_iter(b'\n', whole).count()) || vcalendar::upgraded(whole).is_some() {
            return None;
        }
        let (mut runs, mut open, mut is_found, mut next) = (Vec::<Run>::new(), None::<Scanned>, false, 0);
        for end in memchr_iter(b'\n', whole).map(|at| at + 1) {
            let start = std::mem::replace(&mut next, end);
            if !matches!(whole[start], b'B' | b'E' | b'U' | b'b' | b'e' | b'u') {
                continue;
            }
            // A line that goes on, or that is more of the one before, is not what it seems.
            let is_plain =
                !matches!(whole.get(end), Some(b' ' | b'\t')) && !whole[..start].trim_ascii_end().ends_with(b"=");
            let starts_with =
                |name: &[u8]| whole[start..end].get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name));
            match (whole[start..end].trim_ascii_end(), &mut open) {
                (b"BEGIN:VEVENT", _) if is_plain => {
                    open = Some(Scanned { start, is_in_an_alarm: false, is_wanted: None })
                }
                (b"BEGIN:VALARM", Some(event)) if is_plain && !event.is_in_an_alarm => event.is_in_an_alarm = true,
                (b"END:VALARM", Some(event)) if is_plain => event.is_in_an_alarm = false,
                (b"END:VEVENT", Some(Scanned { start, is_wanted: Some(false), .. })) if is_plain => {
                    match runs.last_mut().filter(|run| run.end == *start) {
                        Some(run) => run.end = end,
                        None => runs.push(Run { marker: *start..end, end }),
                    }
                    open = None;
                }
                _ if starts_with(b"BEGIN") || starts_with(b"END") => open = None,
                (_, Some(event)) if starts_with(b"UID") && !event.is_in_an_alarm => {
                    let line = Line::first_of(&whole[start..]);
                    let uid = line.property().text();
                    let is_own = is_wanted(uid.trim());
                    is_found |= is_own;
                    match event.is_wanted.replace(is_own) {
                        None if line.is("UID") && !uid.trim().is_empty() => {}
                        _ => open = None,
                    }
                }
                _ => {}
            }
        }
        runs.retain(|run| run.end > run.marker.end);
        if !is_found || runs.is_empty() {
            return None;
        }
        let starts = std::iter::once(0).chain(runs.iter().map(|run| run.end));
        let ends = runs.iter().map(|run| run.marker.end).chain([whole.len()]);
        let kept: Vec<_> = starts.zip(ends).map(|(start, end)| &whole[start..end]).collect();
        Some(Self { whole, bytes: kept.concat().into(), runs })
    }

    /// The whole document that `edited` is the excerpt of. `None` if the edit has touched a marker.
    pub fn put_back(&self, edited: &[u8]) -> Option<Arc<[u8]>> {
        let (mut parts, mut rest) = (Vec::new(), edited);
        for Run { marker, end } in &self.runs {
            let text = &self.whole[marker.clone()];
            let (through_marker, after) = rest.split_at(memmem::find(rest, text)? + text.len());
            parts.extend([through_marker, &self.whole[marker.end..*end]]);
            rest = after;
        }
        parts.push(rest);
        Some(parts.concat().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(uid: &str, more: &str) -> String {
        format!("BEGIN:VEVENT\r\n{uid}\r\nDTSTART:20260301T090000Z\r\n{more}END:VEVENT\r\n")
    }

    #[test]
    fn only_what_is_plainly_another_event_is_left_out_and_all_comes_back() {
        let others = |name: &str| (0..3).map(|number| event(&format!("UID:{name}{number}"), "")).collect::<String>();
        let doubtful = [
            event("UID:own", ""),
            event("uid;X=1:o\r\n wn", "RECURRENCE-ID:20260302T090000Z\r\n"),
            event("SUMMARY:No UID", "BEGIN:VALARM\r\nUID:alarm\r\nEND:VALARM\r\n"),
            event("UID:outer", "begin:vevent\r\nUID:own\r\n"),
        ];
        for kept in doubtful {
            let whole = format!(
                "BEGIN:VCALENDAR\r\n{}{kept}{}{}END:VCALENDAR\r\n",
                others("a"),
                others("b"),
                event("UID:own", "")
            );
            let excerpt = Excerpt::of(whole.as_bytes(), &SeriesKey("own".into())).unwrap();
            let expected = [event("UID:a0", ""), kept, event("UID:b0", ""), event("UID:own", "")].concat();
            assert_eq!(
                str::from_utf8(&excerpt.bytes).unwrap(),
                format!("BEGIN:VCALENDAR\r\n{expected}END:VCALENDAR\r\n")
            );
            assert_eq!(&*excerpt.put_back(&excerpt.bytes).unwrap(), whole.as_bytes());
            assert!(excerpt.put_back(whole.replace("UID:b0", "UID:c").as_bytes()).is_none());
        }
    }
}
