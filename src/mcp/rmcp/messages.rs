//! Frames rmcp's typed requests and replies as the messages that a session reads.

use std::sync::Arc;

use futures_util::{FutureExt, future::BoxFuture};
use rmcp::{
    ErrorData, ServerHandler,
    model::{CallToolResponse, CallToolResult, GetTaskResult, InitializeResult, ListToolsResult, ResultType},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    Context, Shaped,
    result::{self, json},
};
use crate::{
    Tool, ToolCall,
    json::{Node, Object},
    mcp::{
        message::{self, Id, Message},
        session::{Link, Request, Step},
    },
};

pub(super) type Answer<T> = Result<T, ErrorData>;

/// The result of a method that the session handles.
pub(super) trait Framed: Sized {
    /// The reply with this result. It may take the content of `self`, until [`restore`](Self::restore) is called.
    fn frame(&mut self, id: &Id) -> Answer<Message>;

    fn restore(&mut self, _reply: &Message) {}

    fn read(result: Node<'_>) -> Answer<Self>;
}

/// A result that is small, and so can simply be written as JSON.
trait Plain: Serialize + DeserializeOwned {}

impl Plain for InitializeResult {}
impl Plain for ListToolsResult {}
impl Plain for GetTaskResult {}

impl<T: Plain> Framed for T {
    fn frame(&mut self, id: &Id) -> Answer<Message> {
        parse(message::success(id, json(self)))
    }

    fn read(result: Node<'_>) -> Answer<Self> {
        typed(result)
    }
}

impl Framed for CallToolResponse {
    fn frame(&mut self, id: &Id) -> Answer<Message> {
        match self {
            Self::Complete(own) => {
                let reply = parse(message::success(id, result::without_content(own)))?;
                Ok(reply.with_detached_result(result::take_content(own)))
            }
            Self::InputRequired(request) => parse(message::success(id, json(request))),
            Self::Task(task) => parse(message::success(id, json(task))),
            _ => parse(message::success(id, "{}")),
        }
    }

    fn restore(&mut self, reply: &Message) {
        if let (Self::Complete(own), Some(taken)) = (self, reply.detached_result()) {
            result::restore_content(own, taken);
        }
    }

    fn read(result: Node<'_>) -> Answer<Self> {
        match result.get("resultType").and_then(Node::as_str).as_deref() {
            Some("input_required") => typed(result).map(Self::InputRequired),
            Some("task") => typed(result).map(Self::Task),
            _ => {
                let mut tree = result.to_value();
                // Deserializing a `Value` from a `Value` copies it, and turns `-0` into `0`.
                let structured = tree.get_mut("structuredContent").map(Value::take);
                let mut own: CallToolResult = from_tree(tree)?;
                own.structured_content = structured;
                // These are as rmcp's constructors set them. It takes the type away again for an older client.
                own.result_type = Some(ResultType::COMPLETE);
                own.is_error.get_or_insert(false);
                Ok(Self::Complete(own))
            }
        }
    }
}

fn parse(json: String) -> Answer<Message> {
    Message::parse(json).ok_or_else(|| ErrorData::internal_error("toolshape: a message is nested too deeply", None))
}

fn typed<T: DeserializeOwned>(json: Node<'_>) -> Answer<T> {
    // A page's envelope may be nested a little more deeply than serde_json parses, so it is given a tree.
    from_tree(json.to_value())
}

fn from_tree<T: DeserializeOwned>(tree: Value) -> Answer<T> {
    serde_json::from_value(tree).map_err(|error| ErrorData::internal_error(format!("toolshape: {error}"), None))
}

fn frame_answer(id: &Id, answer: &mut Answer<impl Framed>) -> Answer<Message> {
    match answer {
        Ok(result) => result.frame(id),
        Err(error) => parse(format!(r#"{{"id":{id},"error":{}}}"#, json(error))),
    }
}

fn read_answer<R: Framed>(reply: String) -> Answer<R> {
    let reply = parse(reply)?;
    match reply.get("result") {
        Some(result) => R::read(result),
        None => Err(typed(reply.get("error").unwrap_or(reply.root()))?),
    }
}

/// The parameters of a request as rmcp gives them to a handler, which is without the `_meta` that is in the context.
fn read_params<P: DeserializeOwned>(params: Option<Node<'_>>) -> Answer<P> {
    typed(parse(Object::of(params).without("_meta").to_string())?.root())
}

impl<S: ServerHandler> Shaped<S> {
    /// Takes a request through the session, and has the server answer it with `serve`.
    pub(super) async fn relay<P: Serialize + DeserializeOwned, R: Framed, F: Future<Output = Answer<R>>>(
        &self,
        method: &str,
        params: P,
        context: Context,
        serve: impl FnOnce(P, Context) -> F,
    ) -> Answer<R> {
        // rmcp matches replies to requests itself, so any id will do.
        let id = Id::own();
        let message = parse(message::request(&id, method, with_meta(json(&params), &context)))?;
        let session = self.session(&context);
        let link = Arc::new(Direct { server: self.server.clone(), context: context.clone() });
        let step = session.begin(Request { id: id.clone(), message, link, is_batched: false }).await;
        let (replacement, finish, early_answer) = match step {
            Step::Answer(answer) => return read_answer(answer),
            Step::Forward { replacement, finish, early_answer } => (replacement, finish, early_answer),
        };
        let params = match replacement {
            Some(request) => read_params(parse(request)?.get("params"))?,
            None => params,
        };
        let early_answer = async { early_answer?.await };
        let mut answer = tokio::select! {
            biased;
            answer = serve(params, context) => answer,
            Some(answer) = early_answer => return read_answer(answer),
        };
        let Some(finish) = finish else { return answer };
        let reply = frame_answer(&id, &mut answer)?;
        if let Some(replacement) = finish.run(reply.clone()).await {
            return read_answer(replacement);
        }
        if let Ok(result) = &mut answer {
            result.restore(&reply);
        }
        answer
    }
}

/// `params`, which is an object or null, with the `_meta` that rmcp has moved to the context.
fn with_meta(params: String, context: &Context) -> String {
    if context.meta.0.0.is_empty() {
        return params;
    }
    let members = params.strip_prefix('{').unwrap_or("}");
    let comma = if members == "}" { "" } else { "," };
    format!(r#"{{"_meta":{}{comma}{members}"#, json(&context.meta))
}

/// Calls the handler directly, in the context of the client's request.
struct Direct<S> {
    server: Arc<S>,
    context: Context,
}

impl<S: ServerHandler> Direct<S> {
    async fn answer(&self, method: &str, params: String) -> Answer<Message> {
        let params = parse(params)?;
        let mut context = self.context.clone();
        context.meta = params.get("_meta").map(typed).transpose()?.unwrap_or_default();
        let id = Id::own();
        if method == "tools/list" {
            let page = params.get("cursor").map(|_| read_params(Some(params.root()))).transpose()?;
            frame_answer(&id, &mut self.server.list_tools(page, context).await)
        } else {
            frame_answer(&id, &mut self.server.call_tool(read_params(Some(params.root()))?, context).await)
        }
    }
}

impl<S: ServerHandler> Link for Direct<S> {
    fn ask(&self, method: &'static str, params: String, _: Option<Tool>) -> BoxFuture<'_, Option<Message>> {
        self.answer(method, params).map(Result::ok).boxed()
    }

    fn describe(&self, call: &mut ToolCall) {
        call.is_respelled = true;
        call.extensions_mut().insert(self.context.clone());
    }
}
