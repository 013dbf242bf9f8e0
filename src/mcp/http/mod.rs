//! Shapes any streamable HTTP endpoint, whatever SDK is behind it.
//!
//! [`HttpLayer`] reads each JSON `POST`, and changes `tools/list`, `tools/call` and the results of tasks, in a JSON
//! reply or a stream of events. Events are passed on as they come, with their ids. Sessions, `GET`, `DELETE` and all
//! other messages are left alone.
//!
//! ```
//! use axum::{Router, routing::post};
//! use toolshape::{ShapeLayer, mcp::http::HttpLayer};
//!
//! # async fn endpoint() {}
//! let app: Router = Router::new().route("/mcp", post(endpoint)).layer(HttpLayer::new(ShapeLayer::default()));
//! ```
//!
//! # Order
//!
//! The endpoint never sees `read_result`, so authentication, CORS and the check of `Origin` belong outside this layer.
//! So does compression: the layer asks the endpoint for plain replies.
//!
//! # Callers
//!
//! A cursor works only for the caller who got it. By default that is [a digest of the request's
//! credentials](super::caller::from_request), so a refreshed token is a new caller. A server that knows its users
//! can do better:
//!
//! ```
//! use toolshape::{Caller, ShapeLayer, mcp::http::HttpLayer};
//!
//! /// What the server's own authentication layer puts in the request.
//! #[derive(Clone)]
//! struct User(String);
//!
//! let layer = HttpLayer::new(ShapeLayer::default())
//!     .caller(|request| request.extensions.get().map(|User(id)| Caller::new(&**id)).unwrap_or_default());
//! ```
//!
//! The request's [`Parts`] are in each [`ToolCall`](crate::ToolCall)'s extensions, for
//! [`ShapeLayer::authorize`] and resolvers. Lookups of names reach the endpoint with that request's headers.

mod body;
mod endpoint;
mod events;
mod exchange;
mod mirror;
mod remote;
mod replies;
mod resumption;

use std::{
    fmt,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderName, HeaderValue, Request, Response, request::Parts};
use lru::LruCache;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tower::{BoxError, Layer, Service, ServiceExt};

use self::resumption::Resumable;
pub use self::{body::Body, remote::Remote};
use super::{
    caller, limits,
    session::{Session, SessionKey},
};
use crate::{Caller, ShapeLayer, layer::take_ready};

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");

/// Applies a [`ShapeLayer`] to an MCP endpoint. See the [module's documentation](self). Clones share one store.
#[derive(Clone)]
pub struct HttpLayer {
    state: Arc<State>,
    caller: Arc<dyn Fn(&Parts) -> Caller + Send + Sync>,
    max_request_bytes: usize,
    max_reply_bytes: usize,
}

struct State {
    shape: ShapeLayer,
    sessions: Mutex<LruCache<SessionKey, HttpSession>>,
    resumable: Resumable,
}

/// One caller at one endpoint, in one session if there are sessions.
#[derive(Clone)]
struct HttpSession {
    session: Arc<Session>,
    in_flight: Arc<Semaphore>,
}

impl HttpLayer {
    /// A layer that applies `shape`.
    pub fn new(shape: ShapeLayer) -> Self {
        let sessions = Mutex::new(LruCache::sparse(limits::http::SESSIONS));
        Self {
            state: Arc::new(State { shape, sessions, resumable: Resumable::default() }),
            caller: Arc::new(caller::from_request),
            max_request_bytes: limits::http::REQUEST_BYTES,
            max_reply_bytes: limits::MESSAGE_BYTES,
        }
    }

    /// Says who is behind a request.
    #[must_use]
    pub fn caller(self, caller: impl Fn(&Parts) -> Caller + Send + Sync + 'static) -> Self {
        Self { caller: Arc::new(caller), ..self }
    }

    /// Sets the length past which a JSON request gets status 413. The default is 32 MiB.
    #[must_use]
    pub fn max_request_bytes(self, max_request_bytes: usize) -> Self {
        Self { max_request_bytes, ..self }
    }

    /// Sets the length past which a tool's reply, or one event, gives way to an error. The default is 1 GiB.
    #[must_use]
    pub fn max_reply_bytes(self, max_reply_bytes: usize) -> Self {
        Self { max_reply_bytes, ..self }
    }

    fn key(&self, request: &Parts, session_id: Option<&HeaderValue>) -> SessionKey {
        SessionKey::of_request((self.caller)(request), request, session_id)
    }

    fn session(&self, key: &SessionKey) -> HttpSession {
        let new = || HttpSession {
            session: Session::new(self.state.shape.clone(), key.clone()),
            in_flight: Arc::new(Semaphore::new(limits::REQUESTS_IN_FLIGHT)),
        };
        self.state.sessions.lock().get_or_insert_ref(key, new).clone()
    }
}

impl fmt::Debug for HttpLayer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("HttpLayer").field("shape", &self.state.shape).finish_non_exhaustive()
    }
}

impl<S> Layer<S> for HttpLayer {
    type Service = Http<S>;

    fn layer(&self, inner: S) -> Http<S> {
        Http { inner, layer: self.clone() }
    }
}

/// The service that [`HttpLayer`] makes.
#[derive(Clone, Debug)]
pub struct Http<S> {
    inner: S,
    layer: HttpLayer,
}

impl<S, In, Out> Service<Request<In>> for Http<S>
where
    S: Service<Request<Body>, Response = Response<Out>, Error: Send, Future: Send> + Clone + Send + 'static,
    In: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    Out: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<Response<Body>, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<In>) -> Self::Future {
        let ready = take_ready(&mut self.inner).map_response(|response: Response<Out>| response.map(Body::new));
        Box::pin(exchange::serve(self.layer.clone(), ready, request.map(Body::new)))
    }
}
