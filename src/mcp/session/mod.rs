//! The handling of MCP's messages, which is the same on every transport.
//!
//! A [`Session`] does no I/O of its own. A transport gives each request to [`Session::begin`], sends on what that
//! returns, and gives the reply to the [`Finish`] that came with it, on whichever line, body or stream it arrives.

mod call;
mod exchange;
mod identity;
mod key;
mod spelling;
mod step;
mod task_note;
mod tasks;
mod tools;

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;

use self::{identity::Introductions, tools::ToolList};
pub(super) use self::{
    key::SessionKey,
    step::{EarlyAnswer, Finish, Step},
};
use super::message::{CAPABILITIES_KEY, Id, Message};
use crate::{
    ShapeLayer, Tool, ToolCall,
    json::{Node, Object},
};

/// The keys of a request's `_meta` that belong to that one request.
const REQUEST_ONLY_KEYS: [&str; 3] =
    ["progressToken", "io.modelcontextprotocol/logLevel", "io.modelcontextprotocol/related-task"];
const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

/// Reaches the server as the client does, for requests of our own.
pub(super) trait Link: Send + Sync + 'static {
    /// The reply, if one comes. `tool` defines the tool that the request calls, if any.
    fn ask(&self, method: &'static str, params: String, tool: Option<Tool>) -> BoxFuture<'_, Option<Message>>;

    /// Adds to `call` what the layers may know about the transport and the client's request.
    fn describe(&self, _call: &mut ToolCall) {}
}

/// A client's request, and the way to the server that goes with it.
#[derive(Clone)]
pub(super) struct Request {
    pub(super) id: Id,
    pub(super) message: Message,
    pub(super) link: Arc<dyn Link>,
    /// The transport sends none of a batch's requests on until all of them have begun.
    pub(super) is_batched: bool,
}

/// One caller's dealings with one server: who the two are, the server's tools, and its tasks.
pub(super) struct Session {
    shape: ShapeLayer,
    key: SessionKey,
    introductions: Introductions,
    tools: ToolList,
    /// The `_meta` of the client's `subscriptions/listen`, for the notifications that it brings.
    subscription: OnceLock<Message>,
}

impl Session {
    pub(super) fn new(shape: ShapeLayer, key: SessionKey) -> Arc<Self> {
        Arc::new(Self {
            shape,
            key,
            introductions: Introductions::default(),
            tools: ToolList::default(),
            subscription: OnceLock::new(),
        })
    }

    pub(super) async fn begin(self: &Arc<Self>, request: Request) -> Step {
        let message = &request.message;
        let finish = match message.get("method").and_then(Node::as_str).as_deref() {
            Some("tools/call") => return self.call(request).await,
            Some("tools/list") => Some(self.watch_list(request)),
            Some("initialize" | "server/discover") => Some(self.watch_introduction(message)),
            Some("tasks/result" | "tasks/get") => self.watch_task(message, message.clone(), request.link.clone()),
            Some("subscriptions/listen") => {
                let only_meta = Object::default().with("params", inherited_params(message));
                _ = Message::parse(only_meta.to_string()).map(|only_meta| self.subscription.set(only_meta));
                None
            }
            _ => None,
        };
        Step::unchanged(finish)
    }

    /// The definition of the tool that `request`, as the server gets it, calls.
    #[cfg(feature = "http")]
    pub(super) fn called_tool(&self, request: &Message) -> Option<Tool> {
        self.tools.catalog.get(&request.param("name")?.as_str()?)
    }

    /// Takes note of a server's message that is not a reply, and returns its handling if it may have to change.
    pub(super) fn observe(self: &Arc<Self>, message: &Message, link: &Arc<dyn Link>) -> Option<Finish> {
        if message.is("notifications/tools/list_changed") {
            self.tools.invalidate();
        }
        let request = message.is("notifications/tasks").then(|| self.subscription.get().unwrap_or(message))?;
        self.watch_task(message, request.clone(), link.clone())
    }
}

/// The parameters that a request of our own starts from, which are the client's `_meta` and nothing else.
fn inherited_params(request: &Message) -> Object<'_> {
    inherited_meta(request).into_iter().fold(Object::default(), |params, meta| params.with("_meta", meta))
}

/// The client's `_meta`, so changed that the server neither reports progress to the client nor starts a task.
fn inherited_meta(request: &Message) -> Option<Object<'_>> {
    let own = request.param("_meta")?;
    let mut meta = REQUEST_ONLY_KEYS.into_iter().fold(Object::of(own), Object::without);
    if let Some(capabilities) = own.get(CAPABILITIES_KEY)
        && let Some(extensions) = capabilities.get("extensions")
    {
        let extensions = Object::of(extensions).without(TASKS_EXTENSION);
        meta = meta.with(CAPABILITIES_KEY, Object::of(capabilities).with("extensions", extensions));
    }
    Some(meta)
}
