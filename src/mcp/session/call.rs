//! `tools/call`.

use std::sync::Arc;

use futures_util::{FutureExt, future::BoxFuture};
use serde_json::Value;
use tokio::sync::oneshot;

use super::{
    Finish, Link, Request, Session, Step,
    exchange::{Exchange, Outcome, Route},
    spelling,
};
use crate::{
    Client, ToolCall, ToolResult,
    json::{Node, Object},
    mcp::{
        limits,
        message::{self, INTERNAL_ERROR, INVALID_PARAMS, Message, SERVER_KEY, VERSION_KEY},
        result,
    },
};

/// The layers at work on a call. They give the reply for the client, or `None` if that is the server's own.
type Layers = BoxFuture<'static, Option<String>>;

impl Session {
    pub(super) async fn call(self: &Arc<Self>, request: Request) -> Step {
        let message = &request.message;
        let Some(name) = message.param("name").and_then(Node::as_str) else { return Step::unchanged(None) };
        if message.values() > limits::REQUEST_VALUES {
            let reason = format!("the call has more than the limit of {} values", limits::REQUEST_VALUES);
            return Step::Answer(message::failure(Some(&request.id), INVALID_PARAMS, &reason));
        }
        self.recall_names(message).await;
        self.tools.wait_for_fetch().await;
        let bare_call = self.bare_call(&name, message);
        let Some(limit) = self.shape.passes_spelled_up_to(&bare_call, message.param("arguments")) else {
            return Box::pin(self.through_layers(request)).await;
        };
        // Most calls and their results need nothing, so the layers are not even built until a reply might.
        let is_for_gemini = bare_call.client() == Some(Client::GeminiCli);
        let session = self.clone();
        Step::unchanged(Some(Finish::new(async move |reply| {
            if reply.bytes() <= limit && is_plain_success(&reply) && !is_for_gemini {
                return None;
            }
            Box::pin(session.shape_reply(request, reply)).await
        })))
    }

    /// A call of `name` by the sender of `request`, with only what is needed to tell whether it may skip the layers.
    fn bare_call(&self, name: &str, request: &Message) -> ToolCall {
        let call = ToolCall::new(name, Value::Null).with_caller(self.key.caller.clone());
        let mut call = call.with_catalog(self.tools.catalog.clone());
        if let Some(client) = self.client(request) {
            call = call.with_client(client);
        }
        if self.is_from_program(request) { call.for_program() } else { call }
    }

    /// A call of `name` by the sender of `request`, with all but its arguments.
    pub(super) fn call_in_context(&self, name: &str, request: &Message, link: &dyn Link) -> ToolCall {
        let mut call = self.bare_call(name, request).with_reader_suffix(self.reader_suffix(request));
        link.describe(&mut call);
        call
    }

    /// The call that `request` makes, once the server's tools are known.
    async fn tool_call(&self, request: &Message, link: &dyn Link) -> ToolCall {
        let name = request.param("name").and_then(Node::as_str).unwrap_or_default();
        self.know_tools(Some(&name), request, link).await;
        let mut call = self.call_in_context(&name, request, link);
        *call.arguments_mut() = request.param("arguments").map(Node::to_value).unwrap_or_default();
        call
    }

    /// Runs the layers around a reply that has already come.
    async fn shape_reply(self: Arc<Self>, request: Request, reply: Message) -> Option<String> {
        let asked = self.tool_call(&request.message, &*request.link).await;
        self.layers(request, asked, Route::Replied(reply)).await
    }

    /// Takes the call inward through the layers, until they answer it themselves or call the server.
    async fn through_layers(self: &Arc<Self>, request: Request) -> Step {
        let asked = self.tool_call(&request.message, &*request.link).await;
        let has_user_layers = self.shape.has_user_layers();
        // A user's layer may hold one call back until another has its reply, so it cannot wait for the whole batch.
        if has_user_layers && request.is_batched {
            return Step::Answer(self.layers(request, asked, Route::Link).await.unwrap_or_default());
        }
        let (call_sender, forwarded) = oneshot::channel();
        let (reply_sender, reply) = oneshot::channel();
        let mut layers = self.layers(request.clone(), asked.clone(), Route::Transport { call: call_sender, reply });
        let sent = tokio::select! {
            biased;
            answer = &mut layers => return Step::Answer(answer.unwrap_or_default()),
            Ok(sent) = forwarded => sent,
        };
        let message = &request.message;
        let replacement = spelling::is_changed(&asked, &sent)
            .then(|| message.with("params", spelling::params(message, &asked, &sent)));
        if !has_user_layers {
            let finish = Finish::new(async move |reply| {
                _ = reply_sender.send(reply);
                layers.await
            });
            return Step::Forward { replacement, finish: Some(finish), early_answer: None };
        }

        // The layers are driven by `early_answer` until the reply comes, and by `finish` from then on.
        let layers = layers.shared();
        let waiting_layers = layers.clone();
        let (awaiting_reply, no_longer_awaiting) = oneshot::channel::<()>();
        let early_answer = Box::pin(async move {
            tokio::select! {
                biased;
                _ = no_longer_awaiting => None,
                answer = waiting_layers => answer,
            }
        });
        let finish = Finish::new(move |reply| {
            drop(awaiting_reply);
            _ = reply_sender.send(reply);
            layers
        });
        let session = self.clone();
        let restarted = Finish::new(|reply| session.shape_reply(request, reply)).required_if(true);
        let finish = finish.required_if(true).with_restarted(restarted);
        Step::Forward { replacement, finish: Some(finish), early_answer: Some(early_answer) }
    }

    fn layers(self: &Arc<Self>, request: Request, asked: ToolCall, route: Route) -> Layers {
        let Request { id, message, link, .. } = request;
        let exchange = Exchange::new(self.clone(), message.clone(), link, asked, route);
        let session = self.clone();
        Box::pin(async move {
            // The reply to a second try has an id of our own.
            let is_clients = |reply: &Message| reply.reply_id().as_ref() == Some(&id);
            Some(match exchange.run().await {
                Outcome::Passed(reply) if is_clients(&reply) => return None,
                Outcome::Passed(reply) => match reply.detached_result() {
                    Some(result) => message::success(&id, result::write(result, reply.get("result"))),
                    None => reply.with("id", &id),
                },
                Outcome::Shaped(result, Some(reply)) => {
                    let result = result::write(&result, reply.get("result"));
                    if is_clients(&reply) { reply.with("result", result) } else { message::success(&id, result) }
                }
                Outcome::Shaped(result, None) => message::success(&id, session.own_result(&message, &result)),
                Outcome::Failed(reason) => message::failure(Some(&id), INTERNAL_ERROR, reason),
            })
        })
    }

    /// A result that the server had no part in, in the revision of the request.
    fn own_result(&self, request: &Message, result: &ToolResult) -> String {
        if request.meta(VERSION_KEY).is_none() {
            return result::to_json(result);
        }
        let mut members = Object::default().with("resultType", r#""complete""#);
        if let Some(info) = self.tools.server_info() {
            members = members.with("_meta", Object::default().with(SERVER_KEY, info));
        }
        result::write(result, Message::parse(members.to_string()).as_ref().map(Message::root)).to_string()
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
