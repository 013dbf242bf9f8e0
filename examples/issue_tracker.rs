//! An rmcp issue tracker, called by an rmcp client: first as it is, then with one line added.
//!
//! ```sh
//! cargo run --example issue_tracker --features rmcp
//! ```
//!
//! With the argument `serve`, it serves the bare tracker on standard input and output. With `issues`, it prints the result
//! of `list_issues`. `docs/guide.md` uses both.

use std::fmt::Write;

use rmcp::{
    RoleClient, ServerHandler, ServiceExt, handler::server::wrapper::Parameters, schemars, service::RunningService,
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

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
struct Filter {
    state: Option<State>,
    /// A user's id
    assignee: Option<String>,
}

impl Filter {
    fn admits(&self, issue: &Issue) -> bool {
        self.state.is_none_or(|state| state == issue.state)
            && self.assignee.as_ref().is_none_or(|assignee| *assignee == issue.assignee)
    }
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
        let issues = (1..=500).map(issue).filter(|issue| filter.admits(issue));
        serde_json::to_string(&Vec::from_iter(issues)).unwrap_or_default()
    }

    #[tool(description = "Lists users", annotations(read_only_hint = true))]
    fn list_users(&self) -> String {
        json!([{"id": "U1", "name": "Ada"}, {"id": "U2", "name": "Grace"}, {"id": "U3", "name": "Linus"}]).to_string()
    }
}

#[tool_handler]
impl ServerHandler for Tracker {}

#[derive(serde::Serialize)]
struct Issue {
    number: usize,
    title: String,
    assignee: String,
    state: State,
    body: String,
    comments_url: String,
    created_at: String,
}

fn issue(number: usize) -> Issue {
    let fault = ["Crash", "Timeout", "Typo", "Leak", "Wrong total"][number % 5];
    let place = ["export", "search", "login", "billing", "sync", "upload", "the editor"][number % 7];
    Issue {
        number,
        title: format!("{fault} in {place}"),
        assignee: format!("U{}", 1 + number % 7 % 3),
        state: if number.is_multiple_of(3) { State::Closed } else { State::Open },
        body: format!("Since build {}, {place} fails one time in {}. Logs are attached.", 900 + number, 2 + number % 9),
        comments_url: format!("https://tracker.example/api/issues/{number}/comments"),
        created_at: format!("2026-{:02}-{:02}T09:30:00Z", 1 + number / 42, 1 + number % 28),
    }
}

type Client = RunningService<RoleClient, ()>;

/// Serves over an in-memory pipe, as it would over `rmcp::transport::stdio()`.
async fn connect(server: impl ServerHandler) -> Result<Client, BoxError> {
    let (near, far) = tokio::io::duplex(1 << 16);
    tokio::spawn(async move { Ok::<_, BoxError>(server.serve(far).await?.waiting().await?) });
    Ok(().serve(near).await?)
}

/// A line of a result is printed up to this length.
const LINE_BYTES: usize = 220;

/// Makes a call, and prints its cost and the start of each line of its result. Returns its cursor.
async fn show(out: &mut String, client: &Client, tool: &str, arguments: Value) -> Result<Value, BoxError> {
    let result = client.call_tool(serde_json::from_value(json!({"name": tool, "arguments": arguments}))?).await?;
    let texts = Vec::from_iter(result.content.iter().filter_map(|block| Some(&*block.as_text()?.text)));
    let tokens: usize = texts.iter().map(|text| Tokenizer::o200k().count(text)).sum();
    writeln!(out, "  → {tool} {arguments}\n  ← {tokens} tokens")?;
    for line in texts.iter().flat_map(|text| text.lines()) {
        let start = &line[..line.floor_char_boundary(LINE_BYTES)];
        writeln!(out, "    {start}{}", if start == line { "" } else { "…" })?;
    }
    Ok(json!(result.meta)[Page::META_KEY]["next_cursor"].clone())
}

async fn tour() -> Result<String, BoxError> {
    let mut out = String::from("Who has the most open issues?\n\nThe server as it is\n");
    show(&mut out, &connect(Tracker).await?, "list_issues", json!({})).await?;

    out += "\nWith ShapeLayer::default().wrap(Tracker): an overview, then one query\n";
    let client = connect(ShapeLayer::default().wrap(Tracker)).await?;
    let cursor = show(&mut out, &client, "list_issues", json!({})).await?;
    let jq = r#"map(select(.state == "open")) | group_by(.assignee) | max_by(length) | [.[0].assignee, length]"#;
    show(&mut out, &client, "read_result", json!({"cursor": cursor, "jq": jq})).await?;

    out += "\nA mistake\n";
    show(&mut out, &client, "list_issues", json!({"state": "Open"})).await?;

    out += "\nWith a configuration: pages of 2000 tokens, three fields, and names for ids\n";
    let client = connect(ShapeLayer::new(Config::from_toml(CONFIG)?).wrap(Tracker)).await?;
    let cursor = show(&mut out, &client, "list_issues", json!({})).await?;
    show(&mut out, &client, "read_result", json!({"cursor": cursor})).await?;
    Ok(out)
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    match std::env::args().nth(1).as_deref() {
        None => print!("{}", tour().await?),
        Some("issues") => println!("{}", Tracker.list_issues(Parameters(Filter::default()))),
        Some("serve") => _ = Tracker.serve(rmcp::transport::stdio()).await?.waiting().await?,
        Some(other) => return Err(format!("unknown argument `{other}`; use `serve`, `issues` or none").into()),
    }
    Ok(())
}

#[tokio::test]
async fn the_tour_shows_what_it_says() -> Result<(), BoxError> {
    let out = tour().await?;
    let costs = out.lines().filter_map(|line| line.strip_prefix("  ← ")?.strip_suffix(" tokens")?.parse().ok());
    let costs: Vec<usize> = costs.collect();
    assert!(costs.len() == 6 && costs[0] > 30_000 && costs[1] + costs[2] < 400, "{out}");
    for expected in [r#"["U1",143]"#, r#"list_issues {"state":"open"}"#, r#"{"id":"U2","name":"Grace"}"#] {
        assert!(out.contains(expected), "no {expected} in {out}");
    }
    Ok(())
}
