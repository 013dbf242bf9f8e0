//! Turns whatever went wrong with an HTTP request into a JSON-RPC error.

use http::{Response, StatusCode};

use crate::mcp::{
    http::{Body, body::Unread, mirror::HEADER_MISMATCH},
    limits::MESSAGE_BYTES,
    message::{self, INTERNAL_ERROR, Id, Message},
};

/// The most that is read of the body of a failure.
const FAILURE_BYTES: usize = 1 << 20;

/// Why a request has no reply.
pub(super) enum Failure {
    /// The server's JSON-RPC error, on which a client may act: it tells the revisions apart by it.
    Error(Message),
    Other(String),
}

impl From<Unread> for Failure {
    fn from(cause: Unread) -> Self {
        Self::Other(match cause {
            Unread::TooLong => format!("the server's message is longer than the limit of {MESSAGE_BYTES} bytes"),
            Unread::Broken(error) => format!("the server's reply broke off: {error}"),
        })
    }
}

impl Failure {
    pub(super) async fn of(response: Response<Body>) -> Self {
        let status = response.status();
        if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Self::Other(format!(
                "the server answered {status}. Retrying will not help: the user must check the credentials that are \
                 configured for it, or connect to it directly if it needs a sign-in"
            ));
        }
        let body = response.into_body().whole(FAILURE_BYTES).await.ok().and_then(Message::parse);
        let is_error = |body: &Message| body.get("error").is_some_and(|error| error.get("code").is_some());
        body.filter(is_error).map_or_else(|| Self::Other(format!("the server answered {status}")), Self::Error)
    }

    pub(super) fn is_about_headers(&self) -> bool {
        let Self::Error(body) = self else { return false };
        body.get("error")
            .and_then(|error| error.get("code"))
            .is_some_and(|code| code.raw().parse() == Ok(HEADER_MISMATCH))
    }

    pub(super) fn reply(&self, id: &Id) -> String {
        match self {
            // An error about the whole HTTP request has no id, or one that the server made up.
            Self::Error(body) => {
                let error = body.get("error").map_or("null", |error| error.raw());
                format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
            }
            Self::Other(reason) => message::failure(Some(id), INTERNAL_ERROR, reason),
        }
    }
}

pub(super) async fn accepted(response: Response<Body>) -> Result<Response<Body>, Failure> {
    if response.status().is_success() { Ok(response) } else { Err(Failure::of(response).await) }
}
