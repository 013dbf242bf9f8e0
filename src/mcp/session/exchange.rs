//! One call's way through the layers, to the server and back.
//!
//! The layers expect a handler that they can call. A transport instead sends the client's request on, and later brings
//! the reply. An [`Exchange`] is the handler that joins the two.

use std::{mem, panic::AssertUnwindSafe, sync::Arc};

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tower::{Layer, ServiceExt, service_fn};

use super::{Link, Session, inherited_meta, inherited_params, spelling, tasks};
use crate::{
    Client, ToolCall, ToolResult,
    json::{Document, Kind, Node, quoted},
    limits::INLINE_BYTES,
    mcp::{
        message::{CAPABILITIES_KEY, INVALID_PARAMS, Message, VERSION_KEY},
        result,
    },
    offload::offload,
};

/// Finds the tool's result in a message.
pub(super) type Find = fn(&Message) -> Option<Node<'_>>;

pub(super) fn result_in_reply(reply: &Message) -> Option<Node<'_>> {
    reply.get("result")
}

/// How the handler's next call is answered. Lookups of names are always requests of our own.
pub(super) enum Route {
    /// The transport sends the call on as the client's own request, and brings its reply.
    Transport { call: oneshot::Sender<ToolCall>, reply: oneshot::Receiver<Message> },
    /// By a request of our own, as when a layer tries again.
    Link,
    /// By a message that has already come. The tool has run, and must not run again.
    Replied(Message),
    /// Not at all, since the client has cancelled.
    Closed,
}

/// The server's latest reply to the call.
struct Received {
    reply: Message,
    kind: ReplyKind,
}

enum ReplyKind {
    /// A tool's result, as the layers got it.
    Result(ToolResult),
    /// A protocol error, which a layer may replace.
    Error,
    /// A task, a request for input or something unknown. The client acts on it, whatever the layers say.
    ForClient,
}

/// What the client is to get.
pub(super) enum Outcome {
    /// This reply of the server's, as it is.
    Passed(Message),
    /// The layers' result, and the reply whose result it replaces, if there is one.
    Shaped(ToolResult, Option<Message>),
    /// A protocol error with this reason.
    Failed(&'static str),
}

/// The handler's error. The server's reply, if there was one, waits in the [`Exchange`].
struct NoResult;

pub(super) struct Exchange {
    session: Arc<Session>,
    /// The client's request, from which requests of our own take their `_meta`.
    request: Message,
    link: Arc<dyn Link>,
    /// The call as the client made it.
    asked: ToolCall,
    find: Find,
    route: Mutex<Route>,
    received: Mutex<Option<Received>>,
}

impl Exchange {
    pub(super) fn new(
        session: Arc<Session>,
        request: Message,
        link: Arc<dyn Link>,
        mut asked: ToolCall,
        route: Route,
    ) -> Self {
        asked.has_run = matches!(route, Route::Replied(_));
        let route = Mutex::new(route);
        Self { session, request, link, asked, find: result_in_reply, route, received: Mutex::new(None) }
    }

    /// Says where the result is, in a message that is not the call's own reply.
    pub(super) fn finding(self, find: Find) -> Self {
        Self { find, ..self }
    }

    pub(super) async fn run(self) -> Outcome {
        let exchange = Arc::new(self);
        let shape = &exchange.session.shape;
        let handler = exchange.clone();
        let service = shape.layer(service_fn(move |call| handler.clone().handle(call)));
        let end = AssertUnwindSafe(service.oneshot(exchange.asked.clone())).catch_unwind().await;
        let received = exchange.received.lock().take();
        match (end, received) {
            (_, Some(Received { reply, kind: ReplyKind::ForClient }))
            | (Ok(Err(NoResult)), Some(Received { reply, kind: ReplyKind::Error })) => Outcome::Passed(reply),
            (Ok(Ok(result)), received) => exchange.outcome_of(result, received),
            (Ok(Err(NoResult)), _) => Outcome::Failed("the server did not reply"),
            // A fault in shaping alone need not fail the call.
            (Err(_), Some(Received { reply, .. })) if !shape.has_user_layers() => Outcome::Passed(reply),
            (Err(_), _) => Outcome::Failed("a layer panicked"),
        }
    }

    fn outcome_of(&self, mut result: ToolResult, received: Option<Received>) -> Outcome {
        if self.asked.client() == Some(Client::GeminiCli) && trips_gemini(&result) {
            result.structured = Some("{}".into());
        }
        match received {
            Some(Received { reply, kind: ReplyKind::Result(own) }) if own == result => Outcome::Passed(reply),
            Some(Received { reply, kind: ReplyKind::Result(_) }) => Outcome::Shaped(result, Some(reply)),
            _ => Outcome::Shaped(result, None),
        }
    }

    async fn handle(self: Arc<Self>, call: ToolCall) -> Result<ToolResult, NoResult> {
        if call.is_lookup() {
            return self.look_up(&call).boxed().await.ok_or(NoResult);
        }
        *self.received.lock() = None;
        let reply = self.reply_to(&call).await.ok_or(NoResult)?;
        let (kind, answer) = match read(&reply, self.find).await {
            Some(result) => (ReplyKind::Result(result.clone()), Some(result)),
            None if reply.get("error").is_some() => (ReplyKind::Error, self.argument_error(&call, &reply)),
            None => {
                // A layer that tries again must not start a second task.
                *self.route.lock() = Route::Replied(reply.clone());
                tasks::note(&self.session, &reply, &self.asked, &call).await;
                (ReplyKind::ForClient, None)
            }
        };
        *self.received.lock() = Some(Received { reply, kind });
        answer.ok_or(NoResult)
    }

    async fn reply_to(&self, call: &ToolCall) -> Option<Message> {
        let route = match &mut *self.route.lock() {
            Route::Replied(reply) => return Some(reply.clone()),
            Route::Closed => return None,
            route => mem::replace(route, Route::Link),
        };
        let Route::Transport { call: outbox, reply } = route else { return self.call_again(call).boxed().await };
        _ = outbox.send(call.clone());
        reply.await.inspect_err(|_| *self.route.lock() = Route::Closed).ok()
    }

    async fn call_again(&self, call: &ToolCall) -> Option<Message> {
        let mut params = spelling::params(&self.request, &self.asked, call).without("task");
        if let Some(meta) = inherited_meta(&self.request) {
            params = params.with("_meta", meta);
        }
        self.link.ask("tools/call", params.to_string(), self.session.tools.catalog.get(call.name())).await
    }

    async fn look_up(&self, call: &ToolCall) -> Option<ToolResult> {
        let mut params = inherited_params(&self.request).with("name", quoted(call.name()));
        if !call.arguments().is_null() {
            params = params.with("arguments", call.arguments().to_string());
        }
        let reply = self.link.ask("tools/call", params.to_string(), call.tool()).await?;
        read(&reply, result_in_reply).await
    }

    /// A complaint about a known tool's arguments, as a result: a client need not show the model a protocol error.
    fn argument_error(&self, sent: &ToolCall, reply: &Message) -> Option<ToolResult> {
        let error = reply.get("error")?;
        error.get("code").filter(|code| code.raw().parse() == Ok(INVALID_PARAMS))?;
        // The same code is for faults in the rest of the parameters, which the client has to mend.
        let request = &self.request;
        let has_more = ["task", "requestState", "inputResponses"].into_iter().any(|name| request.param(name).is_some());
        let lacks_meta = request.meta(VERSION_KEY).is_some() != request.meta(CAPABILITIES_KEY).is_some();
        let mut words = error.raw().split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let names_meta = error.raw().contains("io.modelcontextprotocol") || words.any(|word| word == "_meta");
        if has_more || lacks_meta || names_meta || sent.tool().is_none() || !self.session.shape.shapes(sent) {
            return None;
        }
        let text = |part: Node<'_>| part.as_str().unwrap_or(part.raw().into()).into_owned();
        let parts = ["message", "data"].into_iter().filter_map(|name| error.get(name)).filter(|part| !part.is_blank());
        Some(ToolResult::error(parts.map(text).collect::<Vec<_>>().join("\n")))
    }
}

async fn read(message: &Message, find: Find) -> Option<ToolResult> {
    if let Some(result) = message.detached_result() {
        return Some(result.clone());
    }
    let message = message.clone();
    offload(message.bytes() > INLINE_BYTES, move || result::read(find(&message)?)).await
}

/// Where there is no structured content, Gemini CLI parses the first text as that, and fails unless it is an object.
/// It shows the model only the texts, so an empty object in that place costs nothing.
fn trips_gemini(result: &ToolResult) -> bool {
    let first = result.content.first().and_then(|block| block.as_text());
    let may_trip = first.filter(|text| result.structured.is_none() && !text.trim_start().starts_with('{'));
    may_trip.and_then(|text| Document::parse(text.clone())).is_some_and(|json| json.root().kind() != Kind::Object)
}
