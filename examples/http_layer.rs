//! An MCP endpoint in axum, shaped by one `.layer(…)`. The server here is rmcp's, but the layer sees only HTTP.
//!
//! ```sh
//! cargo run --example http_layer --features http
//! ```

use axum::Router;
use rmcp::{
    ServerHandler, tool, tool_handler, tool_router,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use toolshape::{ShapeLayer, mcp::http::HttpLayer};

struct Builds;

#[tool_router]
impl Builds {
    #[tool(description = "The log of the latest build")]
    fn build_log(&self) -> String {
        (1..=5_000).map(|step| format!("step {step}: compiled\n")).collect()
    }
}

#[tool_handler]
impl ServerHandler for Builds {}

fn app(config: StreamableHttpServerConfig) -> Router {
    let mcp = StreamableHttpService::new(|| Ok(Builds), LocalSessionManager::default().into(), config);
    Router::new().nest_service("/mcp", mcp).layer(HttpLayer::new(ShapeLayer::default()))
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:8000").await?;
    println!("Point an MCP client at http://{}/mcp, and call build_log.", listener.local_addr()?);
    axum::serve(listener, app(StreamableHttpServerConfig::default())).await
}

#[cfg(test)]
#[path = "../tests/proxy/messages.rs"]
mod messages;
#[cfg(test)]
#[path = "../tests/http/site.rs"]
mod site;

#[tokio::test]
async fn the_log_is_read_back_whole_in_each_of_rmcps_modes() {
    use messages::*;
    use serde_json::json;

    for (has_session, is_json) in [(true, false), (false, false), (false, true)] {
        let config = StreamableHttpServerConfig::default().with_json_response(is_json);
        let mut client = site::Client::of(app(config)).with("host", "localhost");
        if has_session {
            let about = json!({"name": "test", "version": "1"});
            let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about});
            let session = &client.post(request(0, "initialize", hello)).await.headers["mcp-session-id"];
            client = client.with("mcp-session-id", session.to_str().unwrap());
            assert_eq!(client.post(notification("notifications/initialized", json!({}))).await.status, 202);
        }
        let mut next = Some(call(1, "build_log", json!({"response_format": "detailed"})));
        let mut pages = Vec::new();
        while let Some(request) = next {
            let mirroring = client.mirroring(request["params"]["name"].as_str().unwrap());
            let page =
                if has_session { client.result(request).await } else { mirroring.result(stateless(request)).await };
            next = next_cursor(&page).map(|_| read_on(pages.len() + 2, &page));
            pages.push(first_text(&page).to_owned());
        }
        assert!(pages.len() > 2 && pages.concat() == Builds.build_log());
    }
}
