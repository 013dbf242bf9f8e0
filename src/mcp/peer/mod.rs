//! The handling of messages that both transports share.
//!
//! It does no I/O of its own. A transport gives each request to [`Peer::begin`], sends on what that returns, and gives
//! the reply to the [`Finish`] that came with it, on whichever line, body or stream the reply arrives.

mod call;
mod tasks;
mod tools;

use std::{
    fmt,
    future::Future,
    panic::AssertUnwindSafe,
    sync::{Arc, OnceLock},
};

use futures_util::{FutureExt, future::BoxFuture};
use http::Extensions;

use self::tools::{Definitions, Listing};
use super::message::{Id, Message};
use crate::{Caller, ShapeLayer, Tool, json::Object};

/// Reaches the server as the client does, for requests of our own.
pub(super) trait Link: Send + Sync + 'static {
    /// The reply, if one comes. `tool` defines the tool that the request calls, if any.
    fn ask(&self, method: &'static str, params: String, tool: Option<Tool>) -> BoxFuture<'_, Option<Message>>;

    /// What hooks and resolvers get to know about the client's request.
    fn describe(&self, _extensions: &mut Extensions) {}
}

/// What to do with a client's request.
pub(super) enum Step {
    /// Reply with this. The server never sees the request.
    Answer(String),
    /// Send the request on, or its `replacement`.
    Forward { replacement: Option<String>, finish: Option<Finish> },
}

impl Step {
    const UNTOUCHED: Self = Self::Forward { replacement: None, finish: None };

    fn watched(finish: Finish) -> Self {
        Self::Forward { replacement: None, finish: Some(finish) }
    }
}

/// The rest of a request's handling. It turns the reply into its replacement, or into `None` to leave it as it is.
pub(super) struct Finish(Box<dyn FnOnce(Message) -> BoxFuture<'static, Option<String>> + Send>);

impl Finish {
    fn new<F: Future<Output = Option<String>> + Send + 'static>(
        rest: impl FnOnce(Message) -> F + Send + 'static,
    ) -> Self {
        // Shaping never fails a call: after a panic, the reply goes on as it came.
        Self(Box::new(|reply| AssertUnwindSafe(rest(reply)).catch_unwind().map(Result::unwrap_or_default).boxed()))
    }

    pub(super) fn run(self, reply: Message) -> BoxFuture<'static, Option<String>> {
        self.0(reply)
    }
}

/// What all the peers of one transport share.
pub(super) struct Shared {
    layer: ShapeLayer,
    definitions: Definitions,
}

impl Shared {
    pub(super) fn new(layer: ShapeLayer) -> Arc<Self> {
        Arc::new(Self { layer, definitions: Definitions::default() })
    }
}

impl fmt::Debug for Shared {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.layer.fmt(formatter)
    }
}

/// Within this, a server's tools are the same and the ids of its tasks are unique.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Scope {
    pub(super) caller: Caller,
    /// A digest of whatever else tells one conversation from another, such as the path and the session.
    pub(super) channel: u128,
}

/// One caller's dealings with one server.
pub(super) struct Peer {
    shared: Arc<Shared>,
    scope: Scope,
    listing: Listing,
    /// What the client said of itself when it asked for notifications, which have no request to go by.
    subscription: OnceLock<Message>,
}

impl Peer {
    pub(super) fn new(shared: Arc<Shared>, scope: Scope) -> Arc<Self> {
        Arc::new(Self { shared, scope, listing: Listing::default(), subscription: OnceLock::new() })
    }

    pub(super) async fn begin(self: &Arc<Self>, id: &Id, request: &Message, link: &Arc<dyn Link>) -> Step {
        match request.get("method").and_then(|method| method.as_str()).as_deref() {
            Some("tools/call") => self.call(id, request, link).await,
            Some("tools/list") => Step::watched(self.list(request.clone(), link.clone())),
            Some("tasks/result" | "tasks/get") => {
                self.watch_task(request, request.clone(), link.clone()).map_or(Step::UNTOUCHED, Step::watched)
            }
            Some("subscriptions/listen") => {
                let stub = Object::default().with("params", inherited_params(request));
                _ = Message::parse(stub.to_string()).map(|stub| self.subscription.set(stub));
                Step::UNTOUCHED
            }
            _ => Step::UNTOUCHED,
        }
    }

    /// The definition of the tool that `request`, as the server gets it, calls.
    #[cfg(feature = "http")]
    pub(super) fn called_tool(&self, request: &Message) -> Option<Tool> {
        self.listing.catalog.get(&request.param("name")?.as_str()?)
    }

    /// Takes note of a server's message that is not a reply, and returns its handling if it may have to change.
    pub(super) fn observe(self: &Arc<Self>, message: &Message, link: &Arc<dyn Link>) -> Option<Finish> {
        if message.is("notifications/tools/list_changed") {
            self.listing.invalidate();
        }
        let request = message.is("notifications/tasks").then(|| self.subscription.get().unwrap_or(message))?;
        self.watch_task(message, request.clone(), link.clone())
    }
}

/// The parameters that a request of our own starts from: the client's `_meta`, less what belongs to its one request.
fn inherited_params(request: &Message) -> Object<'_> {
    const PRIVATE: [&str; 3] =
        ["progressToken", "io.modelcontextprotocol/logLevel", "io.modelcontextprotocol/related-task"];
    let meta = request.param("_meta").map(|meta| PRIVATE.into_iter().fold(Object::of(meta), Object::without));
    meta.into_iter().fold(Object::default(), |params, meta| params.with("_meta", meta))
}
