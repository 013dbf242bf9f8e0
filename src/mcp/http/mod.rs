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
//! credentials](super::caller::from_credentials), so a refreshed token is a new caller. A server that knows its users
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
//! The request's [`Parts`] ride in each [`ToolCall`](crate::ToolCall)'s extensions, for
//! [`ShapeLayer::authorize`] and resolvers. Lookups of names reach the endpoint with that request's headers.

mod body;
mod endpoint;
mod events;
mod exchange;
mod mirror;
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
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use tower::{BoxError, Layer, Service, ServiceExt};

pub use self::body::Body;
use self::resumption::Resumable;
use super::{
    caller, limits,
    peer::{Peer, Scope, Shared},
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
    shared: Arc<Shared>,
    clients: Mutex<LruCache<Scope, Client>>,
    resumable: Resumable,
}

/// One caller at one endpoint, in one session if there are sessions.
#[derive(Clone)]
struct Client {
    peer: Arc<Peer>,
    in_flight: Arc<Semaphore>,
}

impl HttpLayer {
    /// A layer that applies `shape`.
    pub fn new(shape: ShapeLayer) -> Self {
        let clients = Mutex::new(LruCache::sparse(limits::http::PEERS));
        Self {
            state: Arc::new(State { shared: Shared::new(shape), clients, resumable: Resumable::default() }),
            caller: Arc::new(|request| caller::from_credentials(&request.headers)),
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

    fn scope(&self, request: &Parts, session: Option<&HeaderValue>) -> Scope {
        let session = session.map(HeaderValue::as_bytes).unwrap_or_default();
        let (path, query) = (request.uri.path().as_bytes(), request.uri.query().unwrap_or_default().as_bytes());
        let digest = [path, b"\n", query, b"\n", session].iter().fold(Sha256::new(), Sha256::chain_update).finalize();
        let channel = digest.first_chunk().copied().map_or(0, u128::from_le_bytes);
        Scope { caller: (self.caller)(request), channel }
    }

    fn client(&self, scope: &Scope) -> Client {
        let new = || Client {
            peer: Peer::new(self.state.shared.clone(), scope.clone()),
            in_flight: Arc::new(Semaphore::new(limits::REQUESTS_IN_FLIGHT)),
        };
        self.state.clients.lock().get_or_insert_ref(scope, new).clone()
    }
}

impl fmt::Debug for HttpLayer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("HttpLayer").field("shape", &self.state.shared).finish_non_exhaustive()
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
