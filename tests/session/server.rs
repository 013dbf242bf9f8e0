//! A scripted server, and the ways to serve it.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use axum::{Json, Router, body::Body, response::IntoResponse};
use http::{HeaderMap, StatusCode};
use rmcp::{ErrorData, RoleServer, ServerHandler, model::*, service::RequestContext};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, split},
    task::JoinSet,
};

use crate::messages::{text, tool};

type Script = dyn Fn(&Value) -> Option<Value> + Send + Sync;

/// It has the tools `get` and `users`. A call is answered with its argument `reply`, after `seconds` if it has those.
#[derive(Clone)]
pub(crate) struct Server {
    name: String,
    script: Arc<Script>,
    seen: Arc<Mutex<Vec<Value>>>,
    has_sessions: bool,
}

/// The arguments that make the server answer with this result.
pub(crate) fn giving(result: Value) -> Value {
    json!({"reply": {"result": result}})
}

pub(crate) fn failing(code: i32, message: &str) -> Value {
    json!({"reply": {"error": {"code": code, "message": message}}})
}

impl Default for Server {
    fn default() -> Self {
        Self { name: "Issue Tracker".into(), script: Arc::new(|_| None), seen: Arc::default(), has_sessions: true }
    }
}

impl Server {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// `script` may give `{"result": …}` or `{"error": …}` for a request, in place of the usual reply.
    pub(crate) fn scripted(self, script: impl Fn(&Value) -> Option<Value> + Send + Sync + 'static) -> Self {
        Self { script: Arc::new(script), ..self }
    }

    pub(crate) fn without_sessions(self) -> Self {
        Self { has_sessions: false, ..self }
    }

    pub(crate) fn has_sessions(&self) -> bool {
        self.has_sessions
    }

    /// The parameters of each request of this method so far.
    pub(crate) fn seen(&self, method: &str) -> Vec<Value> {
        let seen = self.seen.lock().unwrap();
        seen.iter().filter(|request| request["method"] == method).map(|request| request["params"].clone()).collect()
    }

    async fn answer(&self, request: &Value) -> Value {
        self.seen.lock().unwrap().push(request.clone());
        let arguments = &request["params"]["arguments"];
        if let Some(seconds) = arguments["seconds"].as_u64() {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
        }
        let info = json!({"name": self.name, "version": "1"});
        let result = match request["method"].as_str().unwrap() {
            "initialize" => json!({"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": info}),
            "tools/list" => {
                json!({"tools": [tool("get"), tool("users")], "_meta": {"io.modelcontextprotocol/serverInfo": info}})
            }
            "tools/call" => text(r#"[{"id":"U1","name":"Ada"}]"#),
            _ => json!({}),
        };
        (self.script)(request).or(arguments.get("reply").cloned()).unwrap_or(json!({"result": result}))
    }

    async fn reply(&self, request: &Value) -> Value {
        let mut reply = self.answer(request).await;
        reply["jsonrpc"] = json!("2.0");
        reply["id"] = request["id"].clone();
        reply
    }

    /// Answers requests side by side, one to a line.
    pub(crate) async fn serve_lines(self, pipe: DuplexStream) {
        let (input, output) = split(pipe);
        let output = Arc::new(tokio::sync::Mutex::new(output));
        let mut lines = BufReader::new(input).lines();
        let mut answering = JoinSet::new();
        while let Ok(Some(line)) = lines.next_line().await {
            let request: Value = line.parse().unwrap();
            let server = self.clone();
            let output = output.clone();
            answering.spawn(async move {
                let reply = server.reply(&request).await;
                if request.get("id").is_some() {
                    _ = output.lock().await.write_all(format!("{reply}\n").as_bytes()).await;
                }
            });
        }
    }

    /// An HTTP endpoint that replies with JSON, or else with a stream that opens at once and can be resumed.
    pub(crate) fn endpoint(self, is_streamed: bool) -> Router {
        static SESSIONS: AtomicUsize = AtomicUsize::new(0);
        Router::new().fallback(async move |Json(request): Json<Value>| {
            if request.get("id").is_none() {
                return StatusCode::ACCEPTED.into_response();
            }
            let mut headers = HeaderMap::new();
            if request["method"] == "initialize" && self.has_sessions {
                headers.insert("mcp-session-id", SESSIONS.fetch_add(1, Ordering::Relaxed).into());
            }
            if !is_streamed {
                return (headers, Json(self.reply(&request).await)).into_response();
            }
            let event = async move { format!("id: 0\ndata:\n\nid: 1\ndata: {}\n\n", self.reply(&request).await) };
            let events = futures_util::stream::once(async { Ok::<_, std::io::Error>(event.await) });
            (headers, [("content-type", "text/event-stream")], Body::from_stream(events)).into_response()
        })
    }

    async fn answer_typed(&self, method: &str, params: impl Serialize, context: Context) -> Result<Value, ErrorData> {
        let mut params = json!(params);
        params["_meta"] = json!(context.meta);
        let mut answer = self.answer(&json!({"method": method, "params": params})).await;
        answer.get_mut("result").map(Value::take).ok_or_else(|| typed(answer["error"].clone()))
    }
}

type Context = RequestContext<RoleServer>;

fn typed<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tasks().build())
            .with_server_info(Implementation::new(&self.name, "1"))
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        self.answer_typed("tools/list", page, context).await.map(typed)
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let result = self.answer_typed("tools/call", call, context).await?;
        Ok(match result["resultType"].as_str() {
            Some("task") => CallToolResponse::Task(typed(result)),
            Some("input_required") => CallToolResponse::InputRequired(typed(result)),
            _ => CallToolResponse::Complete(typed(result)),
        })
    }

    async fn get_task(&self, poll: GetTaskParams, context: Context) -> Result<GetTaskResult, ErrorData> {
        self.answer_typed("tasks/get", poll, context).await.map(typed)
    }
}
