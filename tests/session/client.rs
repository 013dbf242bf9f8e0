//! A client that speaks either revision, over a pipe or HTTP.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use axum::{
    Router,
    body::{Body, to_bytes},
};
use http::{HeaderMap, Request};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, WriteHalf, split},
    sync::oneshot,
    time::timeout,
};
use tower::ServiceExt;

use crate::messages::{names, notification, request};

/// Time is paused, so only a reply that never comes takes this long.
const PATIENCE: Duration = Duration::from_secs(200);

type Waiting = Arc<Mutex<HashMap<u64, oneshot::Sender<Value>>>>;

enum Connection {
    Pipe { output: tokio::sync::Mutex<WriteHalf<DuplexStream>>, waiting: Waiting },
    Http { router: Router, headers: Mutex<HeaderMap> },
}

pub(crate) struct Client {
    connection: Connection,
    /// The `_meta` of every request.
    meta: serde_json::Map<String, Value>,
    last_id: AtomicU64,
}

fn capabilities() -> Value {
    json!({"extensions": {"io.modelcontextprotocol/tasks": {}}})
}

impl Client {
    fn new(connection: Connection) -> Self {
        Self { connection, meta: Default::default(), last_id: 0.into() }
    }

    pub(crate) fn over_pipe(pipe: DuplexStream) -> Self {
        let (input, output) = split(pipe);
        let waiting = Waiting::default();
        let awaited = waiting.clone();
        tokio::spawn(async move {
            let mut lines = BufReader::new(input).lines();
            while let Ok(Some(line)) = lines.next_line().await {
                let reply: Value = line.parse().unwrap();
                let sender = awaited.lock().unwrap().remove(&reply["id"].as_u64().unwrap());
                _ = sender.expect("one reply for each request").send(reply);
            }
        });
        Self::new(Connection::Pipe { output: output.into(), waiting })
    }

    pub(crate) fn over_http(router: Router) -> Self {
        let usual = [
            ("host", "localhost"),
            ("content-type", "application/json"),
            ("accept", "application/json, text/event-stream"),
        ];
        let client = Self::new(Connection::Http { router, headers: Mutex::default() });
        usual.into_iter().fold(client, |client, (name, value)| client.with_header(name, value))
    }

    /// It has no effect on a pipe.
    pub(crate) fn with_header(self, name: &'static str, value: &str) -> Self {
        if let Connection::Http { headers, .. } = &self.connection {
            headers.lock().unwrap().insert(name, value.parse().unwrap());
        }
        self
    }

    /// Sends the next requests to another replica.
    pub(crate) fn switch_to(&mut self, replica: Router) {
        if let Connection::Http { router, .. } = &mut self.connection {
            *router = replica;
        }
    }

    pub(crate) async fn initialize(self, name: &str) -> Self {
        let info = json!({"name": name, "version": "1"});
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities(), "clientInfo": info});
        assert!(self.request("initialize", hello).await["serverInfo"].is_object());
        self.send(notification("notifications/initialized", json!({}))).await;
        self.with_header("mcp-protocol-version", "2025-11-25")
    }

    pub(crate) fn stateless(mut self, name: &str) -> Self {
        let meta = [
            ("protocolVersion", json!("2026-07-28")),
            ("clientCapabilities", capabilities()),
            ("clientInfo", json!({"name": name, "version": "1"})),
        ];
        self.meta.extend(meta.map(|(key, value)| (format!("io.modelcontextprotocol/{key}"), value)));
        self.with_header("mcp-protocol-version", "2026-07-28")
    }

    /// The reply, if the message is a request.
    async fn send(&self, message: Value) -> Option<Value> {
        match &self.connection {
            Connection::Pipe { output, waiting } => {
                let (sender, reply) = oneshot::channel();
                waiting.lock().unwrap().extend(message["id"].as_u64().map(|id| (id, sender)));
                output.lock().await.write_all(format!("{message}\n").as_bytes()).await.unwrap();
                reply.await.ok()
            }
            Connection::Http { router, headers } => {
                let mut request = Request::post("/").header("mcp-method", message["method"].as_str().unwrap());
                if let Some(name) = message["params"]["name"].as_str().or(message["params"]["taskId"].as_str()) {
                    request = request.header("mcp-name", name);
                }
                request.headers_mut().unwrap().extend(headers.lock().unwrap().clone());
                let request = request.body(Body::from(message.to_string())).unwrap();
                let (head, body) = router.clone().oneshot(request).await.unwrap().into_parts();
                if let Some(session) = head.headers.get("mcp-session-id") {
                    headers.lock().unwrap().insert("mcp-session-id", session.clone());
                }
                let body = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
                let mut replies = body.lines().filter_map(|line| line.trim_start_matches("data:").parse().ok());
                replies.next().inspect(|_| assert_eq!(replies.next(), None, "one reply for each request"))
            }
        }
    }

    /// The result, or else `{"error": …}`.
    pub(crate) async fn request(&self, method: &str, mut params: Value) -> Value {
        for (key, value) in &self.meta {
            params["_meta"][key] = value.clone();
        }
        let id = self.last_id.fetch_add(1, Ordering::Relaxed);
        let reply = timeout(PATIENCE, self.send(request(id, method, params))).await.ok().flatten().expect("a reply");
        assert_eq!(reply["id"], id, "{reply}");
        reply.get("result").cloned().unwrap_or_else(|| json!({"error": reply["error"]}))
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments})).await
    }

    /// The name of the last tool listed.
    pub(crate) async fn reader(&self) -> String {
        names(&self.request("tools/list", json!({})).await).pop().unwrap().to_owned()
    }
}
