//! A scripted endpoint, and a client for whatever stands in front of it.
#![allow(dead_code, reason = "each test program uses some")]

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    body::{Body, Bytes, to_bytes},
    response::{IntoResponse, Response},
};
use http::{HeaderMap, Request, StatusCode, request::Parts};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use toolshape::{Config, ShapeLayer, mcp::http::HttpLayer};
use tower::ServiceExt;

use crate::messages::*;

/// The requests that an endpoint has had. A body that is not JSON is null.
#[derive(Clone, Default)]
pub(crate) struct Seen(Arc<Mutex<Vec<(Parts, Value)>>>);

impl Seen {
    pub(crate) fn all(&self) -> Vec<(Parts, Value)> {
        self.0.lock().unwrap().clone()
    }

    pub(crate) fn calls_of(&self, tool: &str) -> Vec<(Parts, Value)> {
        self.all().into_iter().filter(|(_, body)| body["params"]["name"] == tool).collect()
    }
}

/// What a server with the tools `get`, `history` and `users` answers. Names tell whose credentials fetched them.
pub(crate) fn usual(head: &Parts, request: &Value) -> Value {
    let mut users = tool("users");
    users["inputSchema"]["properties"] = json!({"team": {"type": "string", "x-mcp-header": "Team"}});
    let asker = head.headers.get("authorization").map_or("nobody", |value| value.to_str().unwrap());
    let result = match (request["method"].as_str(), request["params"]["name"].as_str()) {
        (Some("tools/list"), _) => json!({"tools": [tool("get"), tool("history"), users]}),
        (_, Some("get")) => text(&log("a")),
        (_, Some("history")) => text(r#"{"user":"U1"}"#),
        (_, Some("users")) => text(&json!([{"id": "U1", "name": asker}]).to_string()),
        _ => json!({}),
    };
    reply(request, result)
}

/// An endpoint that answers as `script` does, or else as [`usual`].
pub(crate) fn endpoint(script: impl Fn(&Parts, &Value) -> Option<Response> + Send + Sync + 'static) -> (Router, Seen) {
    let script = Arc::new(script);
    let seen = Seen::default();
    let log = seen.clone();
    let answer = async move |head: Parts, body: Bytes| {
        if let Some(length) = head.headers.get("content-length") {
            assert_eq!(length, &body.len().to_string());
        }
        let body = serde_json::from_slice(&body).unwrap_or_default();
        let response = script(&head, &body).unwrap_or_else(|| Json(usual(&head, &body)).into_response());
        log.0.lock().unwrap().push((head, body));
        response
    };
    (Router::new().fallback(answer), seen)
}

pub(crate) type Feed = mpsc::UnboundedSender<std::io::Result<String>>;

/// An endpoint that answers each `GET` and each call of `get` with a stream, which the test feeds.
pub(crate) fn streaming() -> (Router, mpsc::UnboundedReceiver<Feed>) {
    let (opened, feeds) = mpsc::unbounded_channel();
    let (router, _) = endpoint(move |head, body| {
        (head.method == "GET" || body["params"]["name"] == "get" || body.is_array()).then(|| {
            let (feed, mut chunks) = mpsc::unbounded_channel();
            opened.send(feed).unwrap();
            let body = Body::from_stream(futures_util::stream::poll_fn(move |context| chunks.poll_recv(context)));
            ([("content-type", "text/event-stream")], body).into_response()
        })
    });
    (router, feeds)
}

pub(crate) fn layer(config: &str) -> HttpLayer {
    HttpLayer::new(ShapeLayer::new(Config::from_toml(config).unwrap()))
}

pub(crate) struct Answer {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
}

impl Answer {
    pub(crate) async fn of(response: Response) -> Self {
        let (head, body) = response.into_parts();
        let text = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
        if let Some(length) = head.headers.get("content-length") {
            assert_eq!(length, &text.len().to_string());
        }
        Self { status: head.status, headers: head.headers, text }
    }

    /// The body, or the data of its last event.
    pub(crate) fn json(&self) -> Value {
        let json = self.text.lines().rev().find_map(|line| line.strip_prefix("data: ")).unwrap_or(&self.text);
        serde_json::from_str(json).unwrap_or_else(|_| panic!("not JSON: {:?}", self.text))
    }
}

#[derive(Clone)]
pub(crate) struct Client {
    site: Router,
    headers: HeaderMap,
}

impl Client {
    pub(crate) fn of(site: Router) -> Self {
        let client = Self { site, headers: HeaderMap::new() };
        client.with("content-type", "application/json").with("accept", "application/json, text/event-stream")
    }

    pub(crate) fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name, value.parse().unwrap());
        client
    }

    /// With the headers of a call of `tool` in 2026-07-28.
    pub(crate) fn mirroring(&self, tool: &str) -> Self {
        self.with("mcp-protocol-version", "2026-07-28").with("mcp-method", "tools/call").with("mcp-name", tool)
    }

    pub(crate) async fn send(&self, method: &str, path: &str, body: impl ToString) -> Response {
        let body = body.to_string();
        let mut request = Request::builder().method(method).uri(path).header("content-length", body.len());
        request.headers_mut().unwrap().extend(self.headers.clone());
        self.site.clone().oneshot(request.body(Body::from(body)).unwrap()).await.unwrap()
    }

    pub(crate) async fn post(&self, message: impl ToString) -> Answer {
        Answer::of(self.send("POST", "/mcp", message).await).await
    }

    pub(crate) async fn result(&self, request: Value) -> Value {
        let mut reply = self.post(&request).await.json();
        assert!(reply["id"] == request["id"] && reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }
}
