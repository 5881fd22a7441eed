//! Writing one document, only if nobody else has changed it, and making sure of the result.

use std::sync::{Arc, Mutex};

use ical::transfer::{same_content, same_item, with_standard_line_ends};
use model::{Error, ErrorKind, Result, limits};

use super::mirror::Mirror;
use super::refusal;
use crate::lock;
use crate::net::{Client, Request, Response, Written};

/// Some servers show a write only after a moment.
const READ_BACK_PAUSES_MS: [u64; 3] = [0, 500, 2_000];

/// Asks for the stored document in the reply (RFC 8144), which saves reading it back.
const REPRESENTATION: &str = "return=representation";

type State = Option<Arc<[u8]>>;

/// As [`Store::swap`](crate::Store::swap).
pub fn swap(
    client: &Client,
    mirror: &mut Mirror,
    name: &str,
    before: Option<&[u8]>,
    after: Option<&[u8]>,
) -> Result<Option<Vec<u8>>> {
    let request = Request::new(if after.is_some() { "PUT" } else { "DELETE" }, mirror.url_of(name));
    let request = match before {
        Some(before) => request.header("If-Match", etag_of(mirror, name, before)?),
        None => request.header("If-None-Match", "*"),
    };
    let request = match after {
        Some(after) => request
            .body("text/calendar; charset=utf-8", with_standard_line_ends(after))
            .header("Prefer", REPRESENTATION)
            // Cyrus weakens the ETag of a compressed reply, which would cost a second request to learn the real one.
            .header("Accept-Encoding", "identity"),
        None => request,
    };
    let look_up = || match read(mirror, name)? {
        now if now.as_deref() == before => Ok(None),
        // A new document is ours however the server rewrote it.
        now if is_like(&now, after) || (before.is_none() && is_the_item(&now, after)) => Ok(Some(now)),
        None => Err(Error::changed_meanwhile()),
        // This must not be `Changed`, because the caller would then repeat a write that may have happened.
        _ => Err(Error::unavailable("the stored event matches neither its old state nor the one sent")),
    };
    let stored = match client.write(&request, look_up)? {
        Written::Found(stored) => stored,
        Written::Answered(response) if response.is_success() => confirm(mirror, name, before, after, &response)?,
        Written::Answered(response) if response.status == 412 || (response.is_missing() && before.is_some()) => {
            return Err(Error::changed_meanwhile());
        }
        Written::Answered(response) => return Err(refusal::of_a_write(&response)),
    };
    Ok(stored.filter(|stored| after.is_some_and(|after| **stored != *after)).map(|stored| stored.to_vec()))
}

/// As [`Store::relocate`](crate::Store::relocate). Each place is a calendar and a name in it.
pub fn relocate(
    client: &Client,
    from: (&Mutex<Mirror>, &str),
    to: (&Mutex<Mirror>, &str),
    bytes: &[u8],
) -> Result<Vec<u8>> {
    let (source, destination) = (lock(from.0).url_of(from.1), lock(to.0).url_of(to.1));
    let etag = etag_of(&mut lock(from.0), from.1, bytes)?;
    let request = Request::new("MOVE", source).header("Destination", destination).header("Overwrite", "F");
    let arrived = || match (read(&mut lock(to.0), to.1)?, read(&mut lock(from.0), from.1)?) {
        (Some(stored), None) if same_item(&stored, bytes) => Ok(Some(stored)),
        (None, Some(_)) => Ok(None),
        _ => Err(Error::unavailable("the event is now in both calendars, or in neither")),
    };
    let stored = match client.write(&request.header("If-Match", etag), arrived)? {
        Written::Found(stored) => stored,
        Written::Answered(response) if response.is_success() => arrived()
            .ok()
            .flatten()
            .ok_or_else(|| Error::unknown_outcome("the server accepted the move but does not show it"))?,
        Written::Answered(response) if response.status == 412 || response.is_missing() => {
            return Err(Error::changed_meanwhile());
        }
        Written::Answered(response) => {
            return Err(Error { kind: ErrorKind::WayClosed, ..refusal::of_a_write(&response) });
        }
    };
    Ok(stored.to_vec())
}

fn read(mirror: &mut Mirror, name: &str) -> Result<State> {
    mirror.reload(name)?.map(|document| document.bytes.clone()).transpose()
}

fn is_like(state: &State, wanted: Option<&[u8]>) -> bool {
    state
        .as_deref()
        .zip(wanted)
        .map_or(state.is_none() && wanted.is_none(), |(state, wanted)| same_content(state, wanted))
}

/// Whether `state` is some form of the item `wanted`, or both are absent.
fn is_the_item(state: &State, wanted: Option<&[u8]>) -> bool {
    state.as_deref().zip(wanted).map_or(state.is_none() && wanted.is_none(), |(state, wanted)| same_item(state, wanted))
}

/// The ETag that the server sent with exactly the bytes `before`. Fails with `Changed` if it now has others.
fn etag_of(mirror: &mut Mirror, name: &str, before: &[u8]) -> Result<String> {
    let is_known = |mirror: &Mirror| {
        mirror.known(name).is_some_and(|known| known.bytes.as_deref().is_ok_and(|bytes| bytes == before))
    };
    if !is_known(mirror) && read(mirror, name)?.as_deref() != Some(before) {
        return Err(Error::changed_meanwhile());
    }
    mirror.known(name).and_then(|known| known.etag.clone()).ok_or_else(|| {
        Error::unsupported(
            "the server gives this event no ETag, so a write could overwrite someone else's change. Make it in the calendar's own app",
        )
    })
}

/// Reads the document back, since servers rewrite what they store and a few ignore what they accept.
fn confirm(
    mirror: &mut Mirror,
    name: &str,
    before: Option<&[u8]>,
    after: Option<&[u8]>,
    response: &Response,
) -> Result<State> {
    let is_represented = response.header("Preference-Applied").is_some_and(|applied| applied.contains(REPRESENTATION))
        && after.is_some_and(|after| same_item(&response.body, after));
    if let Some(etag) =
        response.header("ETag").filter(|etag| is_represented && before.is_none() && !etag.starts_with("W/"))
    {
        return mirror.note(name, etag, &response.body).map(Some);
    }
    let mut doubt = String::new();
    for pause in READ_BACK_PAUSES_MS {
        std::thread::sleep(limits::pause(pause));
        match read(mirror, name) {
            Ok(now) if is_like(&now, after) || (now.as_deref() != before && is_the_item(&now, after)) => {
                // A different ETag means that someone wrote after us, and their version must not be recorded as ours.
                // Only the beginning is compared, since compression can add a suffix to the ETag in a header.
                let core = |etag: &str| etag.trim_start_matches("W/").trim_matches('"').to_owned();
                let etags = response.header("ETag").zip(mirror.known(name).and_then(|known| known.etag.as_deref()));
                let is_overtaken = etags.is_some_and(|(ours, latest)| !core(ours).starts_with(&core(latest)));
                return Ok(if is_overtaken { after.map(Arc::from) } else { now });
            }
            Ok(_) => doubt = "does not show it".to_owned(),
            Err(error) => doubt = format!("it could not be read back ({error})"),
        }
    }
    Err(Error::unknown_outcome(format!("the server accepted the change but {doubt}")))
}
