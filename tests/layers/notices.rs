//! What each kind of notice says.

use insta::assert_snapshot;
use regex::Regex;
use serde_json::{Value, json};
use toolshape::{Block, Config, ToolResult};

use crate::support::{Server, budget, tickets, toml};

fn notice(page: &ToolResult) -> String {
    Regex::new("c[0-9]{39}-[0-9]+").unwrap().replace_all(page.notice().unwrap(), "…").into_owned()
}

fn tool(name: &str, arguments: &[&str]) -> Value {
    json!({"name": name, "inputSchema": {"type": "object", "properties": Value::from_iter(arguments.iter().map(|name| (*name, json!({}))))}})
}

async fn last_notice(server: Server, arguments: Value) -> String {
    notice(server.follow(server.call("get", arguments).await).await.last().unwrap())
}

#[tokio::test]
async fn a_listing_names_its_range_and_the_tools_own_ways_to_narrow() {
    let config = toml("[tools.get]\nmax_tokens = 900\nhint = 'Closed tickets are rarely needed.'");
    let server = Server::text(config, json!({"items": tickets(100)}))
        .defining([tool("get", &["limit", "owner", "query", "state"])]);
    let pages = server.follow(server.call("get", json!({"query": "pump", "response_format": "detailed"})).await).await;
    assert_snapshot!(notice(&pages[0]), @r#"Showing $.items 1-41 of 100. Next: read_result {"cursor":"…"}. To spend less, add jq or search. To get less, call get with `limit` or `state`. Closed tickets are rarely needed."#);
    assert_snapshot!(notice(pages.last().unwrap()), @"Showing $.items 83-100 of 100. This is the last page.");
}

#[tokio::test]
async fn a_concise_page_says_what_it_hid_and_how_to_get_it() {
    let row = |n: usize| json!({"id": n, "team": "platform", "note": null, "body": "word ".repeat(99 + n), "avatar_url": format!("https://example.com/{n}.png")});
    let rows: Value = (0..40).map(row).collect();
    for tokens in [200, 900, 4_000] {
        let notice = notice(&Server::text(budget(tokens), &rows).get("concise").await);
        assert!(notice.contains("hid avatar_url") && notice.contains("clipped"), "{notice}");
        assert!(notice.contains(r#"read_result {"cursor":"…""#) && notice.contains(r#""response_format":"detailed""#));
        assert_eq!(notice.contains("Showing all 40 of $[*]."), tokens == 4_000, "{notice}");
    }
}

#[tokio::test]
async fn the_last_page_gives_the_ready_call_for_the_servers_next_page() {
    let listing = |more: Value, arguments: &[&str]| {
        let mut listing = more;
        listing["items"] = tickets(60).into();
        Server::text(toml("[defaults]\nmax_tokens = 600\nformat = 'detailed'"), listing)
            .defining([tool("get", arguments)])
    };
    let arguments = || json!({"branch": "main"});
    assert_snapshot!(last_notice(listing(json!({"next_cursor": "UP7"}), &["cursor"]), arguments()).await, @r#"Showing $.items 49-60 of 60. The server has more: call get {"branch":"main","cursor":"UP7"}."#);
    assert_snapshot!(last_notice(listing(json!({"total": 500}), &["page"]), json!({"page": 2})).await, @r#"Showing $.items 49-60 of 60. The server has more: call get {"page":3}."#);
    assert_snapshot!(last_notice(listing(json!({"nextToken": "Zm9v+1/".repeat(40)}), &["nextToken"]), arguments()).await, @"Showing the server's continuation. The server has more: call get again with `nextToken` from $.nextToken.");
    assert_snapshot!(last_notice(listing(json!({"next_cursor": "UP7"}), &[]), arguments()).await, @"Showing $.items 49-60 of 60. The server may hold more than it sent: next_cursor is set.");
    assert!(
        !last_notice(listing(json!({"next_cursor": "UP7", "has_more": false}), &["cursor"]), arguments())
            .await
            .contains("server")
    );
}

#[tokio::test]
async fn a_tool_that_may_write_is_never_suggested_again() {
    for (name, arguments) in [("get", ["state", "labels"]), ("delete_all", ["filter", "limit"])] {
        let server = Server::text(budget(900), "")
            .with(name, |_| ToolResult::json(&tickets(300)))
            .defining([tool(name, &arguments)]);
        assert!(
            !notice(&server.call(name, json!({"response_format": "detailed"})).await).contains(&format!("call {name}"))
        );
    }
}

#[tokio::test]
async fn a_text_gives_its_lines_its_next_error_and_its_header() {
    let log: String = (1..=3_000)
        .map(|n| format!("step {n} {}\n", if n == 1_717 { "ERROR no space left" } else { "done" }))
        .collect();
    assert_snapshot!(notice(&Server::text(budget(600), log).get("detailed").await), @r#"Showing lines 1-90 of 3000. The next error is at line 1717. Next: read_result {"cursor":"…"}. To spend less, add search or lines."#);
    let table = "code,\"name\u{202e}\",height\n".to_owned() + &"LHR,Heathrow,25\n".repeat(300);
    assert_snapshot!(notice(&Server::text(budget(600), table).pages("detailed").await[1]), @r#"Showing lines 51-100 of 301. The header is "code,\"name\",height". Next: read_result {"cursor":"…"}. To spend less, add search or lines."#);
}

#[tokio::test]
async fn split_strings_and_several_parts_are_announced() {
    let reply =
        ToolResult::new([Block::text("One file."), Block::text(json!({"body": "word ".repeat(3_000)}).to_string())]);
    assert_snapshot!(notice(&Server::new(budget(600), reply).get("detailed").await), @r#"Showing parts 1-2 of 2 (of part 2, 0-14% of 15 KB). The last string continues on the next page. Next: read_result {"cursor":"…"}. To spend less, add jq or search."#);
}

#[tokio::test]
async fn wording_can_be_replaced_but_never_crowds_out_the_call() {
    let german =
        "[defaults]\nmax_tokens = 600\n[wording]\nshowing = 'Auszug: {extent}.'\nnext = 'Weiter: {call}'\nquery = ''";
    assert_snapshot!(notice(&Server::text(toml(german), json!(tickets(100))).get("detailed").await), @r#"Auszug: $[*] 1-24 of 100. Weiter: read_result {"cursor":"…"}"#);
    let endless = budget(200).wording(toolshape::Phrase::Next, "very ".repeat(200) + "{call}").unwrap();
    assert_snapshot!(notice(&Server::text(endless, json!(tickets(100))).get("detailed").await), @r#"read_result {"cursor":"…"}"#);
}

#[tokio::test]
async fn notices_use_the_names_that_the_model_knows() {
    let config = Config::default().prefix("gh_").defaults(toolshape::ToolConfig::new().max_tokens(600));
    let server =
        Server::text(config, json!(tickets(100))).defining([tool("get", &["limit"]), tool("read_result", &[])]);
    let first = server.call("gh_get", json!({"response_format": "detailed"})).await;
    assert_snapshot!(notice(&first), @r#"Showing $[*] 1-24 of 100. Next: gh_read_result_2 {"cursor":"…"}. To spend less, add jq or search. To get less, call gh_get with `limit`."#);
    let next = json!({"cursor": first.page().unwrap().next_cursor});
    assert!(server.call("gh_read_result_2", next.clone()).await.page().is_some());
    server.call("gh_read_result", next).await;
    assert_eq!(server.calls().last().unwrap().0, "read_result");
}
