//! `tools/call`: runs the layers around a handler that is split in two, the request and the reply.

use std::{panic::AssertUnwindSafe, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::oneshot;
use tower::{Layer, ServiceExt, service_fn};

use super::{Finish, Link, Peer, Step, inherited_params, tools::SERVER_KEY};
use crate::{
    ToolCall, ToolResult,
    json::{Kind, Node, Object, quoted},
    limits::INLINE_BYTES,
    mcp::{
        limits,
        message::{self, INTERNAL_ERROR, INVALID_PARAMS, Id, Message, VERSION_KEY},
        result,
    },
    offload::offload,
};

const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

/// The server's reply is not a tool's result, and goes to the client as it is.
struct NoResult;

/// A call that has passed inward through the layers, which now wait for its result.
pub(super) struct Running {
    /// Gives `None` if there was no result, or if a layer panicked.
    layers: BoxFuture<'static, Option<ToolResult>>,
    result: oneshot::Sender<ToolResult>,
}

impl Running {
    async fn finish(self, result: Option<ToolResult>) -> Option<ToolResult> {
        let Self { layers, result: sender } = self;
        match result {
            Some(result) => _ = sender.send(result),
            None => drop(sender),
        }
        layers.await
    }

    /// The replacement for the result that `find` finds in `message`, if the layers change it.
    pub(super) async fn shape(self, message: &Message, find: fn(&Message) -> Option<Node<'_>>) -> Option<String> {
        let shaped = self.finish(read(message, find).await).await?;
        shaped.original().is_some().then(|| result::write(&shaped, find(message)).to_string())
    }
}

async fn read(message: &Message, find: fn(&Message) -> Option<Node<'_>>) -> Option<ToolResult> {
    let message = message.clone();
    offload(message.bytes() > INLINE_BYTES, move || result::read(find(&message)?)).await
}

/// The innermost service. It hands the client's own call to the transport, and makes lookups itself.
struct Handler {
    request: Message,
    link: Arc<dyn Link>,
    transport: Mutex<Option<(oneshot::Sender<ToolCall>, oneshot::Receiver<ToolResult>)>>,
}

impl Handler {
    async fn handle(self: Arc<Self>, call: ToolCall) -> Result<ToolResult, NoResult> {
        if call.is_lookup() {
            return self.look_up(&call).boxed().await.ok_or(NoResult);
        }
        let (forward, result) = self.transport.lock().take().ok_or(NoResult)?;
        _ = forward.send(call);
        result.await.map_err(|_| NoResult)
    }

    async fn look_up(&self, call: &ToolCall) -> Option<ToolResult> {
        let mut params = inherited_params(&self.request).with("name", quoted(call.name()));
        if !call.arguments().is_null() {
            params = params.with("arguments", call.arguments().to_string());
        }
        let reply = self.link.ask("tools/call", params.to_string(), call.tool()).await?;
        read(&reply, |reply| reply.get("result")).await
    }
}

impl Peer {
    pub(super) async fn call(self: &Arc<Self>, id: &Id, request: &Message, link: &Arc<dyn Link>) -> Step {
        let Some(name) = request.param("name").and_then(Node::as_str) else { return Step::UNTOUCHED };
        if request.values() > limits::REQUEST_VALUES {
            let reason = format!("the call has more than the limit of {} values", limits::REQUEST_VALUES);
            return Step::Answer(message::failure(Some(id), INVALID_PARAMS, &reason));
        }
        self.know_tools(Some(&name), request, &**link).await;
        let Some(limit) = self.shared.layer.untouched_up_to(&name, request.param("arguments")) else {
            return Box::pin(self.through_layers(id, request, link)).await;
        };
        // Most calls and their results need nothing, so the layers are not even built until a reply might.
        let (peer, id, request, link) = (self.clone(), id.clone(), request.clone(), link.clone());
        Step::watched(Finish::new(async move |reply| {
            if reply.bytes() <= limit && is_plain_success(&reply) {
                return None;
            }
            match Box::pin(peer.through_layers(&id, &request, &link)).await {
                Step::Forward { finish, .. } => finish?.run(reply).await,
                Step::Answer(_) => None,
            }
        }))
    }

    async fn through_layers(self: &Arc<Self>, id: &Id, request: &Message, link: &Arc<dyn Link>) -> Step {
        let name = request.param("name").and_then(Node::as_str).unwrap_or_default();
        let asked = self.tool_call(&name, request.param("arguments").map(Node::to_value).unwrap_or_default(), &**link);
        let (sent, running) = match self.launch(asked.clone(), request, link).await {
            Ok(launched) => launched,
            Err(Some(answer)) => return Step::Answer(self.answer(id, request, &answer)),
            Err(None) => {
                let reason = "the call failed before it reached the server";
                return Step::Answer(message::failure(Some(id), INTERNAL_ERROR, reason));
            }
        };
        let replacement = rewritten(request, &asked, &sent);
        let (peer, id, request) = (self.clone(), id.clone(), request.clone());
        let finish = Finish::new(async move |reply| {
            if let Some(error) = argument_error(&request, &sent, &reply) {
                return Some(peer.answer(&id, &request, &running.finish(Some(error)).await?));
            }
            peer.note_task(&reply, &asked, &sent).await;
            Some(reply.with("result", running.shape(&reply, |reply| reply.get("result")).await?))
        });
        Step::Forward { replacement, finish: Some(finish) }
    }

    pub(super) fn tool_call(&self, name: &str, arguments: Value, link: &dyn Link) -> ToolCall {
        let mut call = ToolCall::new(name, arguments).with_caller(self.scope.caller.clone());
        link.describe(call.extensions_mut());
        call.with_catalog(self.listing.catalog.clone())
    }

    /// Takes a call inward through the layers, and returns it as the server should get it, or else their own answer.
    pub(super) async fn launch(
        &self,
        call: ToolCall,
        request: &Message,
        link: &Arc<dyn Link>,
    ) -> Result<(ToolCall, Running), Option<ToolResult>> {
        let ((forward, forwarded), (result, awaited)) = (oneshot::channel(), oneshot::channel());
        let transport = Mutex::new(Some((forward, awaited)));
        let handler = Arc::new(Handler { request: request.clone(), link: link.clone(), transport });
        let service = self.shared.layer.layer(service_fn(move |call| handler.clone().handle(call)));
        let mut layers = AssertUnwindSafe(service.oneshot(call)).catch_unwind().map(|end| end.ok()?.ok()).boxed();
        tokio::select! {
            biased;
            answer = &mut layers => Err(answer),
            Ok(sent) = forwarded => Ok((sent, Running { layers, result })),
        }
    }

    /// A reply of our own, in the revision of the request.
    fn answer(&self, id: &Id, request: &Message, answer: &ToolResult) -> String {
        let modern = request.meta(VERSION_KEY).and_then(|_| {
            let meta = self.listing.server_info().map(|info| Object::default().with(SERVER_KEY, info));
            let frame = Object::default().with("resultType", r#""complete""#);
            Message::parse(meta.into_iter().fold(frame, |frame, meta| frame.with("_meta", meta)).to_string())
        });
        message::success(id, result::write(answer, modern.as_ref().map(Message::root)))
    }
}

/// Whether the reply is neither an error nor a task.
fn is_plain_success(reply: &Message) -> bool {
    let is_plain = |(key, value): (Node<'_>, Node<'_>)| match key.unquoted() {
        "isError" => value.raw() == "false",
        "resultType" => value.is_text("complete"),
        key => matches!(key, "content" | "structuredContent" | "_meta"),
    };
    reply.get("result").is_some_and(|result| result.members().all(is_plain))
}

/// A complaint about a known tool's arguments, as a result: a client need not show the model a protocol error.
fn argument_error(request: &Message, sent: &ToolCall, reply: &Message) -> Option<ToolResult> {
    let error = reply.get("error")?;
    error.get("code").filter(|code| code.raw().parse() == Ok(INVALID_PARAMS))?;
    // The same code is for faults in the rest of the parameters, which the client has to mend.
    let has_more = ["task", "requestState", "inputResponses"].into_iter().any(|name| request.param(name).is_some());
    let lacks_meta = request.meta(VERSION_KEY).is_some() != request.meta(CAPABILITIES_KEY).is_some();
    let names_meta = error.raw().contains("io.modelcontextprotocol")
        || error.raw().split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == "_meta");
    if !sent.planned || sent.tool().is_none() || has_more || lacks_meta || names_meta {
        return None;
    }
    let text = |part: Node<'_>| part.as_str().unwrap_or(part.raw().into()).into_owned();
    let parts = ["message", "data"].into_iter().filter_map(|name| error.get(name)).filter(|part| !part.is_blank());
    Some(ToolResult::error(parts.map(text).collect::<Vec<_>>().join("\n")))
}

/// The request that makes the call `sent`, unless that is the one that the client `asked` for.
fn rewritten(request: &Message, asked: &ToolCall, sent: &ToolCall) -> Option<String> {
    let (is_renamed, is_edited) = (asked.name() != sent.name(), !same(asked.arguments(), sent.arguments()));
    (is_renamed || is_edited).then(|| {
        let mut params = Object::of(request.get("params")).with("name", quoted(sent.name()));
        if let Some(spelled) = request.param("arguments") {
            params = params.with("arguments", respelled(spelled, asked.arguments(), sent.arguments()));
        }
        request.with("params", params)
    })
}

fn same(old: &Value, new: &Value) -> bool {
    std::ptr::eq(old, new) || old == new
}

/// `new` as JSON, in which all that it has in common with `old` is as the client `spelled` it.
fn respelled(spelled: Node<'_>, old: &Value, new: &Value) -> String {
    match (old, new) {
        _ if same(old, new) => spelled.raw().to_owned(),
        (Value::Object(old), Value::Object(new)) if spelled.kind() == Kind::Object => {
            let kept = spelled.members().filter_map(|(key, value)| {
                let name = key.as_str()?;
                Some(format!("{}:{}", key.raw(), respelled(value, old.get(&*name)?, new.get(&*name)?)))
            });
            let added = new.iter().filter(|(name, _)| !old.contains_key(*name));
            let members: Vec<_> = kept.chain(added.map(|(name, value)| format!("{}:{value}", quoted(name)))).collect();
            format!("{{{}}}", members.join(","))
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() && spelled.kind() == Kind::Array => {
            let items = spelled.values().zip(old).zip(new).map(|((item, old), new)| respelled(item, old, new));
            format!("[{}]", items.collect::<Vec<_>>().join(","))
        }
        _ => new.to_string(),
    }
}
