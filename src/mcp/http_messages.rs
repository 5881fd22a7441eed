//! Reading an HTTP request's body within the limits, and refusing a request.

use std::convert::Infallible;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::StatusCode;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use model::Result;
use rmcp::model::ErrorCode;
use serde_json::Value;

use super::framing::MAX_MESSAGE_BYTES;
use super::{failure, too_large};

/// For a request's head, for its body, and for an idle connection.
pub(super) const ARRIVAL_LIMIT: Duration = Duration::from_secs(30);

pub(super) type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

pub(super) async fn receive(body: Incoming) -> Result<Bytes, (StatusCode, String)> {
    let oversized = || (StatusCode::PAYLOAD_TOO_LARGE, too_large());
    if body.size_hint().lower() > MAX_MESSAGE_BYTES as u64 {
        return Err(oversized());
    }
    match tokio::time::timeout(ARRIVAL_LIMIT, Limited::new(body, MAX_MESSAGE_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(oversized()),
        Ok(Err(error)) => Err((StatusCode::BAD_REQUEST, format!("the body could not be read: {error}"))),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, format!("the body took more than {} s", ARRIVAL_LIMIT.as_secs()))),
    }
}

pub(super) fn refusal(status: StatusCode, problem: &str) -> Response {
    let body = failure(&Value::Null, ErrorCode::INVALID_REQUEST, problem).to_string();
    let mut response = Response::new(Full::from(body).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
