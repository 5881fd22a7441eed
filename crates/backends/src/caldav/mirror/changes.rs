//! Asking only for what has changed (RFC 6578). In any doubt, the calendar is listed as a whole instead.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use model::{RequestContext, Result};
use serde::{Deserialize, Serialize};

use super::{Document, IN_ONE_PIECE, KINDS, Mirror};
use crate::caldav::listing::Witness;
use crate::caldav::xml;

/// A report that lacks a change does not show it, so the whole listing is checked again after this long.
const TRUSTED: SignedDuration = SignedDuration::from_hours(24);
/// More changes take a call that can be resumed.
const MAX_CHANGES: usize = 1_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Bookmark {
    token: String,
    /// Of which every document was here at that token.
    kinds: Vec<String>,
    listed_at: Timestamp,
    /// Documents that have been written or read singly since.
    doubted: BTreeSet<String>,
}

impl Bookmark {
    pub fn new(token: String, kinds: &[&str]) -> Self {
        let kinds = kinds.iter().map(ToString::to_string).collect();
        Self { token, kinds, listed_at: Timestamp::now(), doubted: BTreeSet::new() }
    }

    pub fn doubt(&mut self, name: &str) {
        self.doubted.insert(name.to_owned());
    }

    fn has(&self, kind: &str) -> bool {
        self.kinds.iter().any(|own| own == kind)
    }
}

impl Mirror {
    /// Returns whether every document of these kinds is current now.
    pub(super) fn fetch_since_bookmark(&mut self, kinds: &[&'static str]) -> Result<bool> {
        let is_of_use = |it: &Bookmark| {
            kinds.iter().all(|kind| it.has(kind)) && it.listed_at.duration_until(Timestamp::now()).abs() < TRUSTED
        };
        let Some(bookmark) = self.bookmark.take().filter(is_of_use) else { return Ok(false) };
        let report = |properties| {
            let response = self.client.send(&xml::changes_since(&self.url, &bookmark.token, properties))?;
            Ok(xml::resources(&response).ok().zip(xml::sync_token(&response)))
        };
        // Asking for the documents too saves a round trip, but a server may refuse that, or take too long over many.
        let with_data: Result<_> =
            RequestContext::current().within(IN_ONE_PIECE.get()).run(|| report(xml::ETAG_AND_DATA));
        let answer = with_data.ok().flatten().map_or_else(|| report(xml::ETAG), |answer| Ok(Some(answer)));
        let Some((changed, token)) = answer.inspect_err(|_| self.bookmark = Some(bookmark.clone()))? else {
            return Ok(false);
        };
        let members = changed.iter().filter(|it| !it.is_at(&self.url) && !it.url.path().ends_with('/'));
        let doubted = bookmark.doubted.iter().map(|name| (name.clone(), self.url_of(name)));
        let mut wanted: BTreeMap<_, _> = doubted.chain(members.map(|it| (it.name(), it.url.clone()))).collect();
        let tag = self.seen.as_ref().and_then(|seen| seen.tag.clone());
        // The tag says that something has changed, so a report of nothing is not believed.
        if wanted.is_empty() || wanted.len() > MAX_CHANGES {
            return Ok(false);
        }
        self.note_change();
        let present = changed.iter().filter(|it| !it.is_missing && !it.is_at(&self.url));
        let present: Vec<_> = present.map(xml::Resource::name).collect();
        for name in self.take_in(changed) {
            if self.known(&name).is_some_and(|it| it.is_sound() && it.etag.is_some()) {
                wanted.remove(&name);
            }
        }
        self.fetch(&Vec::from_iter(wanted))?;
        if !present.iter().all(|name| self.documents.contains_key(name))
            || !self.documents.values().all(Document::is_sound)
        {
            return Ok(false);
        }
        self.documents.values_mut().for_each(|document| document.is_current = true);
        self.complete = KINDS.into_iter().filter(|kind| bookmark.has(kind)).collect();
        self.witness = tag.map(Witness::by_report);
        self.bookmark = Some(Bookmark { token, doubted: BTreeSet::new(), ..bookmark });
        Ok(true)
    }
}
