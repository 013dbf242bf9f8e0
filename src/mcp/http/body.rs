//! Bodies, and the headers that describe them.

use std::{
    any::Any,
    fmt, mem,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Response, StatusCode, header};
use http_body::{Body as _, Frame, SizeHint};
use http_body_util::{BodyExt, combinators::UnsyncBoxBody};
use tower::BoxError;

pub(super) const JSON: &str = "application/json";
pub(super) const EVENTS: &str = "text/event-stream";

/// The body of the requests that the endpoint gets from [`Http`](super::Http), and of the responses that come back.
pub struct Body(Source);

enum Source {
    Whole(Bytes),
    Streamed(UnsyncBoxBody<Bytes, BoxError>),
}

/// Why a body was not read to its end.
#[derive(Debug)]
pub(super) enum Unread {
    TooLong,
    Broken(BoxError),
}

impl Body {
    /// Wraps any other body.
    pub fn new(mut body: impl http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static) -> Self {
        // One of our own needs no second box.
        if let Some(own) = (&mut body as &mut dyn Any).downcast_mut::<Self>() {
            return mem::replace(own, Bytes::new().into());
        }
        Self(Source::Streamed(body.map_err(Into::into).boxed_unsync()))
    }

    pub(super) async fn chunk(&mut self) -> Result<Option<Bytes>, Unread> {
        while let Some(frame) = self.frame().await {
            if let Ok(data) = frame.map_err(Unread::Broken)?.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    /// Each chunk is freed as it is added, where collecting them first would take twice the memory.
    pub(super) async fn whole(mut self, limit: usize) -> Result<Bytes, Unread> {
        if self.size_hint().lower() > limit as u64 {
            return Err(Unread::TooLong);
        }
        let first = self.chunk().await?.unwrap_or_default();
        if first.len() > limit {
            return Err(Unread::TooLong);
        }
        if self.is_end_stream() {
            return Ok(first);
        }
        let mut whole = Vec::with_capacity(first.len() + self.size_hint().lower().min(1 << 20) as usize);
        whole.extend_from_slice(&first);
        while let Some(chunk) = self.chunk().await? {
            if whole.len() + chunk.len() > limit {
                return Err(Unread::TooLong);
            }
            whole.extend_from_slice(&chunk);
        }
        Ok(whole.into())
    }
}

impl From<Bytes> for Body {
    fn from(bytes: Bytes) -> Self {
        Self(Source::Whole(bytes))
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        match &mut self.get_mut().0 {
            Source::Whole(bytes) => Poll::Ready((!bytes.is_empty()).then(|| Ok(Frame::data(mem::take(bytes))))),
            Source::Streamed(body) => Pin::new(body).poll_frame(context),
        }
    }

    fn is_end_stream(&self) -> bool {
        match &self.0 {
            Source::Whole(bytes) => bytes.is_empty(),
            Source::Streamed(body) => body.is_end_stream(),
        }
    }

    fn size_hint(&self) -> SizeHint {
        match &self.0 {
            Source::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Source::Streamed(body) => body.size_hint(),
        }
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Body").finish_non_exhaustive()
    }
}

/// Whether the body has this media type, and is not compressed.
pub(super) fn is(headers: &HeaderMap, media_type: &str) -> bool {
    let own = headers.get(header::CONTENT_TYPE).and_then(|value| value.as_bytes().split(|byte| *byte == b';').next());
    own.is_some_and(|own| own.trim_ascii().eq_ignore_ascii_case(media_type.as_bytes()))
        && headers.get(header::CONTENT_ENCODING).is_none_or(|coding| coding == "identity")
}

/// Drops the headers that a changed body makes stale.
pub(super) fn forget(headers: &mut HeaderMap) {
    for name in ["content-length", "transfer-encoding", "etag", "content-digest", "repr-digest", "content-md5"] {
        headers.remove(name);
    }
}

/// `json` as the new body of a message with these headers.
pub(super) fn replace(headers: &mut HeaderMap, json: String) -> Body {
    forget(headers);
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(JSON));
    headers.insert(header::CONTENT_LENGTH, json.len().into());
    Bytes::from(json).into()
}

pub(super) fn response(status: StatusCode, json: String) -> Response<Body> {
    let (mut head, ()) = Response::new(()).into_parts();
    head.status = status;
    let body = replace(&mut head.headers, json);
    Response::from_parts(head, body)
}
