//! A made-up issue tracker, whose results are the same on every run.

use serde_json::{Value, json};
use toolshape::{ShapeLayer, Tool, ToolCall, ToolResult};
use tower::{ServiceBuilder, ServiceExt};

const WORDS: &str = "the build fails when a cache entry expires during upload and retry loop never ends after we moved \
                     parser to new thread pool so please check config before next release on staging server";

fn prose(random: &mut fastrand::Rng, words: usize) -> String {
    let all: Vec<_> = WORDS.split(' ').collect();
    (0..words).map(|_| all[random.usize(..all.len())]).collect::<Vec<_>>().join(" ")
}

fn user(random: &mut fastrand::Rng) -> Value {
    let id = random.u32(1_000..1_040);
    let avatar = format!("https://cdn.example.com/avatars/{id}?v=4");
    let url = format!("https://api.example.com/users/{id}");
    json!({"avatar_url": avatar, "id": id, "login": format!("user{id}"), "url": url})
}

fn issue(random: &mut fastrand::Rng) -> Value {
    let number = random.u32(1..9_000);
    let words = random.usize(10..90);
    json!({
        "author": user(random),
        "body": prose(random, words),
        "comments_url": format!("https://api.example.com/projects/atlas/issues/{number}/comments"),
        "etag": format!("{:032x}", random.u128(..)),
        "number": number,
        "state": if random.bool() { "open" } else { "closed" },
        "title": prose(random, 6),
        "updated_at": format!("2026-03-{:02}T09:{:02}:00Z", random.u8(1..29), random.u8(..60)),
    })
}

/// `rows` records or lines of the kind that `tool` gives.
pub(crate) fn response(tool: &str, rows: usize) -> String {
    let random = &mut fastrand::Rng::with_seed(rows as u64);
    let row = |random: &mut fastrand::Rng| match tool {
        "list_users" => user(random),
        "search_code" => {
            let path = format!("src/{}.rs", prose(random, 1));
            let sha = format!("{:032x}", random.u128(..));
            json!({"line": random.u16(1..900), "path": path, "sha": sha, "snippet": prose(random, 25)})
        }
        "get_issue" => json!({"author": user(random), "text": prose(random, 40)}),
        _ => issue(random),
    };
    let value = match tool {
        "get_build_log" => return (0..rows).map(|line| format!("[{line:>5}] {}\n", prose(random, 9))).collect(),
        "get_issue" => json!({"comments": Value::from_iter((0..rows).map(|_| row(random))), "issue": issue(random)}),
        _ => json!({"items": Value::from_iter((0..rows).map(|_| row(random))), "total": rows}),
    };
    serde_json::to_string_pretty(&value).unwrap()
}

pub(crate) fn tool(name: &str) -> Tool {
    let schema =
        json!({"properties": {"rows": {"description": "How many to return", "type": "integer"}}, "type": "object"});
    Tool::try_from(json!({"description": format!("The tracker's {name}."), "inputSchema": schema, "name": name}))
        .unwrap()
}

/// Calls the tracker through `layer`. It answers an error for no `rows`, and fails for `"fail": true`.
pub(crate) async fn send(layer: &ShapeLayer, call: ToolCall) -> Result<ToolResult, &'static str> {
    let tracker = async |call: ToolCall| match call.arguments()["rows"].as_u64() {
        _ if call.arguments()["fail"] == true => Err("down"),
        Some(rows) => Ok(ToolResult::text(response(call.name(), rows as usize))),
        None => Ok(ToolResult::error("How many rows?")),
    };
    ServiceBuilder::new().layer(layer).service_fn(tracker).oneshot(call).await
}

pub(crate) async fn call(layer: &ShapeLayer, tool: &str, rows: usize) -> ToolResult {
    send(layer, ToolCall::new(tool, json!({"rows": rows}))).await.unwrap()
}

pub(crate) async fn next_page(layer: &ShapeLayer, reader: &str, page: &ToolResult) -> Option<ToolResult> {
    let cursor = page.page()?.next_cursor.as_ref()?;
    send(layer, ToolCall::new(reader, json!({"cursor": cursor}))).await.ok()
}
