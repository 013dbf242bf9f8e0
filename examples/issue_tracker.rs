//! An rmcp issue tracker, called by an rmcp client: first as it is, then with one line added.
//!
//! ```sh
//! cargo run --example issue_tracker --features rmcp
//! ```

use std::io::{self, Write};

use rmcp::{
    RoleClient, ServerHandler, ServiceExt,
    handler::server::wrapper::Parameters,
    model::{CallToolRequestParams, CallToolResult},
    schemars,
    service::RunningService,
    tool, tool_handler, tool_router,
};
use serde_json::{Value, json};
use toolshape::{Config, Page, ShapeLayer, Tokenizer};
use tower::BoxError;

const CONFIG: &str = r#"
[defaults]
max_tokens = 2000

[tools.list_issues]
concise.keep = ["$[*].number", "$[*].title", "$[*].assignee"]

[names.user]
at = ["$[*].assignee"]
from = { tool = "list_users", records = "$[*]", id = "$.id", name = "$.name" }
"#;

struct Tracker;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Filter {
    state: Option<State>,
}

#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Open,
    Closed,
}

#[tool_router]
impl Tracker {
    #[tool(description = "Lists issues", annotations(read_only_hint = true))]
    fn list_issues(&self, Parameters(filter): Parameters<Filter>) -> String {
        let state = |number| if number % 3 == 0 { State::Closed } else { State::Open };
        let numbers = (1..=500).filter(|number| filter.state.is_none_or(|wanted| wanted == state(*number)));
        Value::from_iter(numbers.map(|number| issue(number, state(number)))).to_string()
    }

    #[tool(description = "Lists users", annotations(read_only_hint = true))]
    fn list_users(&self) -> String {
        json!([{"id": "U1", "name": "Ada"}, {"id": "U2", "name": "Grace"}, {"id": "U3", "name": "Linus"}]).to_string()
    }
}

#[tool_handler]
impl ServerHandler for Tracker {}

fn issue(number: usize, state: State) -> Value {
    let fault = ["Crash", "Timeout", "Typo", "Leak", "Wrong total"][number % 5];
    let place = ["export", "search", "login", "billing", "sync", "upload", "the editor"][number % 7];
    json!({
        "number": number,
        "title": format!("{fault} in {place}"),
        "assignee": format!("U{}", 1 + number * number % 7 % 3),
        "state": state,
        "body": format!("Since build {}, {place} fails about one time in {}. Logs are attached.", 900 + number, 2 + number % 9),
        "comments_url": format!("https://tracker.example/api/issues/{number}/comments"),
        "created_at": format!("2026-{:02}-{:02}T09:30:00Z", 1 + number / 42, 1 + number % 28),
        "milestone": null,
    })
}

type Client = RunningService<RoleClient, ()>;

/// Serves over an in-memory pipe, as it would over `rmcp::transport::stdio()`.
async fn connect(server: impl ServerHandler) -> Result<Client, BoxError> {
    let (near, far) = tokio::io::duplex(1 << 16);
    tokio::spawn(async move { Ok::<_, BoxError>(server.serve(far).await?.waiting().await?) });
    Ok(().serve(near).await?)
}

/// Makes a call, and prints its cost, the start of its data, and its notice.
async fn show(out: &mut impl Write, client: &Client, tool: &str, arguments: Value) -> Result<CallToolResult, BoxError> {
    let request =
        CallToolRequestParams::new(tool.to_owned()).with_arguments(serde_json::from_value(arguments.clone())?);
    let result = client.call_tool(request).await?;
    let texts = Vec::from_iter(result.content.iter().filter_map(|block| Some(&*block.as_text()?.text)));
    let tokens: usize = texts.iter().map(|text| Tokenizer::o200k().count(text)).sum();
    writeln!(out, "  → {tool} {arguments}\n  ← {tokens} tokens")?;
    for (place, text) in texts.iter().enumerate() {
        let is_clipped = place == 0 && result.is_error != Some(true) && text.len() > 96;
        let text = if is_clipped {
            format!("{}…", &text[..text.floor_char_boundary(96)])
        } else {
            text.replace(". ", ".\n")
        };
        text.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
    }
    Ok(result)
}

async fn tour(out: &mut impl Write) -> Result<(), BoxError> {
    writeln!(out, "The server as it is")?;
    show(out, &connect(Tracker).await?, "list_issues", json!({})).await?;

    let shape = ShapeLayer::new(Config::from_toml(CONFIG)?);
    let client = connect(shape.wrap(Tracker)).await?;

    writeln!(out, "\nWith shape.wrap(Tracker): within budget, concise, and with names for ids")?;
    let first = show(out, &client, "list_issues", json!({})).await?;
    let meta = first.meta.ok_or("the result was not shaped")?;
    let cursor = &meta[Page::META_KEY]["next_cursor"];

    writeln!(out, "\nPage two, without running the tool again")?;
    show(out, &client, "read_result", json!({"cursor": cursor})).await?;

    writeln!(out, "\nEvery field, exactly")?;
    show(out, &client, "list_issues", json!({"response_format": "detailed"})).await?;

    writeln!(out, "\nOne question about all 500")?;
    show(out, &client, "read_result", json!({"cursor": cursor, "count_by": "state"})).await?;

    writeln!(out, "\nA mistake")?;
    show(out, &client, "list_issues", json!({"state": "opened"})).await?;
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    tour(&mut io::stdout()).await
}

#[tokio::test]
async fn the_tour_shows_what_it_says() -> Result<(), BoxError> {
    let mut out = Vec::new();
    tour(&mut out).await?;
    let out = String::from_utf8(out)?;
    let costs = out.lines().filter_map(|line| line.strip_prefix("  ← ")?.strip_suffix(" tokens")?.parse().ok());
    let costs: Vec<usize> = costs.collect();
    assert!(costs.len() == 6 && costs[0] > 30_000 && costs[1..].iter().all(|cost| *cost <= 2_000), "{out}");
    for expected in [r#"{"id":"U2","name":"Grace"}"#, r#""open":334"#, r#"list_issues {"state":"open"}"#] {
        assert!(out.contains(expected), "no {expected} in {out}");
    }
    Ok(())
}
