//! Graph's batches: requests and answers as JSON.

use serde_json::{Value, json};
use url::{Position, Url};

use super::wire::{Batch, BatchPart};
use crate::net::api::{BatchAnswer, Batching, read, with_json};
use crate::net::json::Fields;
use crate::net::{Request, Response, address};

pub const BATCHING: Batching = Batching { limit: 20, pack, unpack };

fn pack(home: &Url, parts: &[&Request]) -> Request {
    let part = |(index, request): (usize, &&Request)| {
        let path = request.url.path().strip_prefix(home.path().trim_end_matches('/')).unwrap_or(request.url.path());
        // In a batch's URL a plus does not stand for a space.
        let query = request.url[Position::AfterPath..].replace('+', "%20");
        let headers: Fields = request.headers.iter().map(|(name, value)| ((*name).to_owned(), json!(value))).collect();
        json!({"id": index.to_string(), "method": "GET", "url": format!("{path}{query}"), "headers": headers})
    };
    let requests: Value = parts.iter().enumerate().map(part).collect();
    with_json(Request::new("POST", address::child(home, &["$batch"])), json!({"requests": requests}))
}

fn unpack(batch: &Response) -> Vec<BatchAnswer> {
    let answer = |BatchPart { id, status, body, .. }| {
        Some(BatchAnswer { index: id.parse().ok()?, status, body: body.to_string().into() })
    };
    read::<Batch>(batch).unwrap_or_default().responses.into_iter().filter_map(answer).collect()
}
