//! What the rmcp wrapper adds to a call, from the request's bytes to the response's, against the bare server.
//!
//! `cargo bench --bench wrapper --features rmcp`

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::body::{Body, to_bytes};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::*,
    service::RequestContext,
    transport::streamable_http_server::{StreamableHttpService, session::never::NeverSessionManager},
};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use toolshape::ShapeLayer;
use tower::ServiceExt as _;

const TOOLS: usize = 30;
const TIME: Duration = Duration::from_millis(400);

/// Answers every call with the same result, so that the time is all rmcp's and the wrapper's.
#[derive(Clone)]
struct Server(Arc<(Vec<Tool>, CallToolResult)>);

impl Server {
    fn new(records: usize, is_structured: bool) -> Self {
        let schema =
            json!({"type": "object", "properties": {"query": {"type": "string"}, "limit": {"type": "integer"}}});
        let tool = |n| json!({"name": format!("tool{n}"), "description": "Finds tickets.", "inputSchema": schema});
        let record = |n: usize| {
            let body = format!("The pump stalls {} times when the cache of worker {} is cold.", n % 17, n % 101);
            json!({"id": n, "title": format!("Ticket {n}"), "body": body, "url": format!("https://tracker.example/{n}")})
        };
        let listing = json!({"items": Value::from_iter((0..records).map(record))});
        let mut result = CallToolResult::structured(listing);
        result.structured_content.take_if(|_| !is_structured);
        Self(Arc::new((serde_json::from_value((0..TOOLS).map(tool).collect()).unwrap(), result)))
    }
}

impl ServerHandler for Server {
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.0.clone()))
    }

    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(self.0.1.clone().into())
    }
}

fn request() -> String {
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let params = json!({"name": "tool0", "arguments": {"query": "pump"}, "_meta": meta});
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string() + "\n"
}

/// The median time of a call, in microseconds.
async fn median(mut call: impl AsyncFnMut() -> Vec<u8>) -> f64 {
    let mut times = Vec::new();
    let start = Instant::now();
    while start.elapsed() < TIME || times.len() < 9 {
        let sent = Instant::now();
        let response = call().await;
        times.push(sent.elapsed());
        assert!(memchr::memmem::find(&response, b"Ticket 0").is_some(), "{}", String::from_utf8_lossy(&response));
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}

async fn over_a_pipe(server: impl ServerHandler) -> f64 {
    let (near, far) = tokio::io::duplex(1 << 16);
    tokio::spawn(async move { server.serve(far).await.unwrap().waiting().await });
    let mut pipe = BufReader::new(near);
    let request = request();
    median(async || {
        let mut response = Vec::new();
        pipe.write_all(request.as_bytes()).await.unwrap();
        pipe.read_until(b'\n', &mut response).await.unwrap();
        response
    })
    .await
}

async fn over_stateless_http<S: ServerHandler>(factory: impl Fn() -> S + Send + Sync + 'static) -> f64 {
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(factory()), sessions, Default::default());
    let body = request();
    median(async || {
        let request = http::Request::post("/")
            .header("host", "localhost")
            .header("authorization", "Bearer ada")
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", "tools/call")
            .header("mcp-name", "tool0");
        let response = service.clone().oneshot(request.body(body.clone()).unwrap()).await.unwrap();
        to_bytes(Body::new(response.into_body()), usize::MAX).await.unwrap().into()
    })
    .await
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    println!("median µs a call     pipe: bare    wrapped    HTTP: bare    wrapped");
    for (records, is_structured) in [(2, false), (150, false), (7_000, false), (150, true), (7_000, true)] {
        let server = Server::new(records, is_structured);
        let shape = ShapeLayer::default();
        let bytes = server.0.1.content[0].as_text().unwrap().text.len();
        let bare = server.clone();
        let times = [
            over_a_pipe(server.clone()).await,
            over_a_pipe(shape.wrap(server.clone())).await,
            over_stateless_http(move || bare.clone()).await,
            over_stateless_http(move || shape.wrap(server.clone())).await,
        ];
        let kind = if is_structured { "structured" } else { "text" };
        println!("{bytes:>8} B {kind:<10}{}", times.map(|time| format!("{time:>11.1}")).concat());
    }
}
