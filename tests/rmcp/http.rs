//! Over streamable HTTP, where each stateless request meets a fresh server.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use rmcp::{
    RoleServer,
    service::RequestContext,
    transport::streamable_http_server::{StreamableHttpService, session::local::LocalSessionManager},
};
use serde_json::{Value, json};
use toolshape::{Caller, ShapeLayer, ToolCall, ToolConfig, mcp::rmcp::Shaped};
use tower::ServiceExt;

use crate::fixture::*;

struct Endpoint(StreamableHttpService<Shaped<Server>, LocalSessionManager>);

impl Endpoint {
    fn new(factory: impl Fn() -> Shaped<Server> + Send + Sync + 'static) -> Self {
        Self(StreamableHttpService::new(move || Ok(factory()), Arc::default(), Default::default()))
    }

    fn of(shape: ShapeLayer) -> Self {
        Self::new(move || shape.wrap(Server::default()))
    }

    /// The response's headers, and its result or `{"error": …}`.
    async fn post(&self, headers: &[(&str, &str)], message: Value) -> (http::HeaderMap, Value) {
        let usual = [
            ("host", "localhost"),
            ("content-type", "application/json"),
            ("accept", "application/json, text/event-stream"),
        ];
        let request = usual
            .iter()
            .chain(headers)
            .fold(http::Request::post("/"), |request, (name, value)| request.header(*name, *value));
        let response = self.0.clone().oneshot(request.body(Body::from(message.to_string())).unwrap()).await.unwrap();
        let (head, body) = response.into_parts();
        let body = String::from_utf8(to_bytes(Body::new(body), 1 << 24).await.unwrap().into()).unwrap();
        let mut messages = body.lines().filter_map(|line| line.trim_start_matches("data:").parse::<Value>().ok());
        let reply = messages.next_back().unwrap_or(body.as_str().into());
        (head.headers, reply.get("result").cloned().unwrap_or(reply))
    }

    async fn request(&self, token: &str, method: &str, mut params: Value) -> Value {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}},
            "progressToken": 1,
        });
        let mut headers =
            vec![("authorization", token), ("mcp-protocol-version", "2026-07-28"), ("mcp-method", method)];
        headers.extend(params["name"].as_str().or(params["taskId"].as_str()).map(|name| ("mcp-name", name)));
        self.post(&headers, json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).await.1
    }

    async fn call(&self, token: &str, tool: &str, arguments: Value) -> Value {
        self.request(token, "tools/call", json!({"name": tool, "arguments": arguments})).await
    }

    /// Starts a task, and gives the result that a poll finds.
    async fn task(&self, arguments: Value) -> Value {
        assert_eq!(self.call("ada", "slow", arguments.clone()).await["resultType"], "task");
        self.poll(&arguments["id"]).await
    }

    async fn poll(&self, id: &Value) -> Value {
        self.request("ada", "tasks/get", json!({"taskId": id})).await["result"].take()
    }
}

#[tokio::test]
async fn a_cursor_works_in_a_later_request_for_its_caller_alone() {
    let endpoint = Endpoint::of(shape());
    let arguments = next(&endpoint.call("ada", "log", json!({})).await).unwrap();
    let second = endpoint.call("ada", "read_result", arguments.clone()).await;
    assert_eq!((&second["resultType"], &second["isError"]), (&json!("complete"), &json!(false)));
    let unknown = endpoint.call("eve", "read_result", json!({"cursor": "c1-1"})).await;
    assert_eq!(endpoint.call("eve", "read_result", arguments).await, unknown);
}

#[tokio::test]
async fn a_server_can_say_who_calls() {
    let user = |context: &RequestContext<RoleServer>| Caller::new(&header(context, "authorization").unwrap()[..3]);
    let shape = shape();
    let endpoint = Endpoint::new(move || shape.wrap(Server::default()).caller(user));
    let arguments = next(&endpoint.call("ada-old", "log", json!({})).await).unwrap();
    assert_eq!(endpoint.call("ada-new", "read_result", arguments.clone()).await["isError"], false);
    assert_eq!(endpoint.call("eve-old", "read_result", arguments).await["isError"], true);
}

#[tokio::test]
async fn the_authorize_hook_sees_the_tool_and_the_request() {
    let hook = async |tool: String, call: ToolCall| {
        tool == "log" && header(call.extensions().get().unwrap(), "authorization") == Some("ada")
    };
    let endpoint = Endpoint::of(shape().authorize(hook));
    for (token, is_refused) in [("ada", false), ("eve", true)] {
        let arguments = next(&endpoint.call(token, "log", json!({})).await).unwrap();
        assert_eq!(endpoint.call(token, "read_result", arguments).await["isError"], is_refused);
    }
}

#[tokio::test]
async fn a_list_keeps_its_cursor_and_cache_hints() {
    let list = Endpoint::of(shape()).request("ada", "tools/list", json!({})).await;
    assert_eq!(json!([list["nextCursor"], list["ttlMs"], list["cacheScope"]]), json!(["", 5, "private"]));
}

#[tokio::test]
async fn definitions_are_known_without_a_list_and_stay_with_their_caller() {
    let endpoint = Endpoint::of(shape());
    assert!(endpoint.call("admin", "payroll", json!({})).await.to_string().contains("vault_code"));
    let refusal = endpoint.call("eve", "payroll", json!({})).await;
    assert_eq!(refusal["error"], json!({"code": -32602, "message": "tool not found"}));
}

#[tokio::test]
async fn a_session_whose_credentials_change_keeps_nothing_of_the_old_ones() {
    let endpoint = Endpoint::of(shape());
    let hello =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let (headers, _) =
        endpoint.post(&[], json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})).await;
    let session = ("mcp-session-id", headers["mcp-session-id"].to_str().unwrap());
    endpoint.post(&[session], json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;
    for (id, token, is_taught) in [(1, "admin", true), (2, "eve", false)] {
        let call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "payroll"}});
        let (_, answer) = endpoint.post(&[session, ("authorization", token)], call).await;
        assert_eq!(answer.to_string().contains("vault_code"), is_taught, "{answer}");
        assert!(answer.get("resultType").is_none());
    }
}

#[tokio::test]
async fn lookups_have_the_callers_credentials_but_not_its_state_or_progress_token() {
    let shape = with_names();
    let server = Server::default();
    let calls = server.calls.clone();
    let endpoint = Endpoint::new(move || shape.wrap(server.clone()));
    let arguments = json!({"result": {"content": [{"type": "text", "text": r#"{"owner":"U1"}"#}]}});
    for token in ["ada", "eve"] {
        let params = json!({"name": "echo", "arguments": arguments, "requestState": "s"});
        let named = format!(r#"{{"owner":{{"id":"U1","name":"{token}"}}}}"#);
        assert_eq!(texts(&endpoint.request(token, "tools/call", params).await), [named]);
    }
    assert!(!calls.lock().unwrap()[1].to_string().contains("tasks"));
    let seen = |call: &Value| json!([call["name"], call["requestState"], call["_meta"]["progressToken"]]);
    assert_eq!(
        Vec::from_iter(calls.lock().unwrap()[..2].iter().map(seen)),
        [json!(["echo", "s", 1]), json!(["users", null, null])]
    );
}

#[tokio::test]
async fn a_tasks_result_is_shaped_for_its_tool_and_the_same_at_each_poll() {
    let endpoint = Endpoint::of(ShapeLayer::new(config().prefix("x_").tool("slow", ToolConfig::new().max_tokens(200))));
    let result = endpoint.task(json!({"id": "long", "query": "x"})).await;
    assert!(tokens(&result) <= 200 && result["extra"] == 1);
    assert_eq!(endpoint.poll(&json!("long")).await, result);
    assert_eq!(endpoint.call("ada", "x_read_result", next(&result).unwrap()).await["isError"], false);
}

#[tokio::test]
async fn a_tasks_small_result_is_untouched() {
    let result = Endpoint::of(shape()).task(json!({"id": "done"})).await;
    assert_eq!(result, json!({"content": [{"type": "text", "text": "done"}], "isError": false, "extra": 1}));
}

#[tokio::test]
async fn a_failed_task_is_taught_only_what_is_true() {
    let endpoint = Endpoint::of(shape());
    assert!(texts(&endpoint.task(json!({"id": "failed"})).await)[1].contains("`query` is required"));
    assert_eq!(texts(&endpoint.task(json!({"id": "failed", "query": "x".repeat(9_000)})).await), ["failed"]);
}
