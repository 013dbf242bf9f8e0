//! Agent frameworks that put no prefix on tools, each with two shaped servers and a scripted model.

use axum::{Json, Router, routing::post};
use regex::Regex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, process::Command};

use crate::clients::{part, script};

const SERVERS: [(&str, &str); 2] = [("Billing", "invoices"), ("Tracker", "tickets")];

/// Calls each server's tool, then the reader that its notice names. It answers with all that the readers said.
fn next_message(request: &Value) -> Value {
    let messages = request["messages"].as_array().unwrap();
    let results = messages.iter().filter(|message| message["role"] == "tool");
    let results: Vec<_> = results.map(|message| message["content"].to_string()).collect();
    let Some((_, tool)) = SERVERS.get(results.len() / 2) else {
        let answer: String = results.into_iter().skip(1).step_by(2).collect();
        return json!({"role": "assistant", "content": answer});
    };
    let function = if results.len().is_multiple_of(2) {
        json!({"name": tool, "arguments": "{}"})
    } else {
        let find = |pattern| Regex::new(pattern).unwrap().find(results.last().unwrap()).expect("a notice").as_str();
        let arguments = json!({"cursor": find(r"c\d{20,}[\w-]*"), "select": "$[2718].title"});
        json!({"name": find(r"read_result\w*"), "arguments": arguments.to_string()})
    };
    let call = json!({"id": format!("call_{}", results.len()), "type": "function", "function": function});
    json!({"role": "assistant", "content": null, "tool_calls": [call]})
}

/// OpenAI's chat completions.
async fn complete(Json(request): Json<Value>) -> Json<Value> {
    let message = next_message(&request);
    let reason = if message["tool_calls"].is_array() { "tool_calls" } else { "stop" };
    let choice = json!({"index": 0, "message": message, "finish_reason": reason});
    Json(json!({"id": "1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}))
}

async fn reads_a_cursor_of_each_server(framework: &str) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, Router::new().route("/chat/completions", post(complete))).await });

    let python = part("venv-agents/bin/python");
    let proxy = env!("CARGO_BIN_EXE_toolshape");
    let commands =
        SERVERS.map(|(name, tool)| json!([proxy, "proxy", "--", python, script("records_server.py"), name, tool]));
    // The proxies keep their results under the home folder.
    let home = tempfile::tempdir().unwrap();
    let mut agent = Command::new(&python);
    agent.args([&script("frameworks.py"), framework, &url, &json!(commands).to_string()]);
    let output = agent.env_clear().env("HOME", home.path()).kill_on_drop(true).output().await.unwrap();

    let answer = String::from_utf8_lossy(&output.stdout);
    for (name, tool) in SERVERS {
        assert!(
            answer.contains(&format!("{tool} 2718 of {name}")),
            "{answer}{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[tokio::test]
#[ignore = "needs .ci/real-parts"]
async fn openai_agents() {
    reads_a_cursor_of_each_server("openai-agents").await;
}

#[tokio::test]
#[ignore = "needs .ci/real-parts"]
async fn pydantic_ai() {
    reads_a_cursor_of_each_server("pydantic-ai").await;
}

/// It starts each server anew for each call.
#[tokio::test]
#[ignore = "needs .ci/real-parts"]
async fn langchain() {
    reads_a_cursor_of_each_server("langchain").await;
}
