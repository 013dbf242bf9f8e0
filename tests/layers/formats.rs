//! Which view a call gets, and the rules that users write.

use serde_json::{Value, json};
use toolshape::{Config, Format, ToolResult};

use crate::{
    support::{Server, all_data, budget, cursor, data, tickets, toml, value},
    tree::assert_whole,
};

fn format(result: &ToolResult) -> Format {
    result.page().map_or(Format::Detailed, |page| page.format)
}

#[tokio::test]
async fn the_argument_never_reaches_the_handler() {
    let server =
        Server::text(Config::default(), "ok").defining([json!({"name": "get", "inputSchema": {"type": "object"}})]);
    for asked in [json!("concise"), json!("Detailed"), json!(""), json!(null), json!("brief")] {
        assert_eq!(data(&server.call("get", json!({"a": 1, "response_format": asked})).await), ["ok"]);
    }
    assert!(server.calls().iter().all(|(_, arguments)| *arguments == json!({"a": 1})));
}

#[tokio::test]
async fn a_tools_own_response_format_is_left_alone() {
    let own = json!({"name": "get", "inputSchema": {"type": "object", "properties": {"response_format": {}}}});
    let listed = Server::text(Config::default(), "ok").defining([own]);
    let unlisted = Server::text(Config::default(), "ok");
    for (server, asked) in [(listed, "concise"), (unlisted, "markdown")] {
        server.get(asked).await;
        assert_eq!(server.calls()[0].1, json!({"response_format": asked}));
    }
}

#[tokio::test]
async fn auto_opens_with_an_overview_only_what_does_not_fit_and_can_be_stored() {
    let shown = async |config| Server::text(config, json!({"items": tickets(200)})).get("").await;
    assert!(shown(budget(600)).await.page().unwrap().overview);
    assert!(shown(budget(9_000)).await.page().is_none());
    assert_eq!(format(&shown(toml("[defaults]\nmax_tokens = 600\nstore = false")).await), Format::Concise);
}

#[tokio::test]
async fn concise_is_not_used_where_its_notice_would_cost_more_than_it_saves() {
    let result = Server::text(Config::default(), r#"{ "a": null, "b": 1 }"#).get("concise").await;
    assert_eq!(result.texts().collect::<Vec<_>>(), [r#"{"a":null,"b":1}"#]);
}

#[tokio::test]
async fn keep_rules_apply_and_the_detail_needs_no_second_run() {
    let original = json!({"items": tickets(200), "next_cursor": "UP7", "total": 200});
    let server =
        Server::text(toml("[tools.'g*']\nconcise.keep = ['$.total', '$.items[*].title']\nmax_tokens = 900"), &original);
    let pages = server.pages("").await;
    let titles: Vec<_> = tickets(200).iter().map(|row| json!({"title": row["title"]})).collect();
    assert_whole(&json!({"items": titles, "next_cursor": "UP7", "total": 200}).to_string(), &all_data(&pages));
    assert!(pages[0].notice().unwrap().contains("hid id, state"));

    let detail = server.call("read_result", json!({"cursor": cursor(&pages[1]), "response_format": "detailed"})).await;
    let detail = server.follow(detail).await;
    assert_whole(&original.to_string(), &all_data(&detail));
    let back = server.call("read_result", json!({"cursor": cursor(&detail[1]), "response_format": "concise"})).await;
    assert_eq!(data(&back), data(&pages[0]));
    assert_eq!(server.calls().len(), 1);
}

#[tokio::test]
async fn a_resent_format_just_continues() {
    for asked in ["concise", "detailed"] {
        let server = Server::text(budget(600), json!(tickets(300)));
        let pages = server.pages(asked).await;
        let again = server.call("read_result", json!({"cursor": cursor(&pages[2]), "response_format": asked})).await;
        assert_eq!(data(&again), data(&pages[2]));
    }
}

#[tokio::test]
async fn hide_rules_spare_the_continuation_and_count_hidden_items() {
    let config = toml("[tools.get]\nconcise.hide = ['$.meta', '$.rows[?@.draft]', '$..etag']");
    let original =
        r#"{"meta":{"took":3,"next_token":"T"},"rows":[{"id":1,"etag":"e","z":null},{"id":2,"draft":true}]}"#;
    let result = Server::text(config, original).get("").await;
    assert_eq!(data(&result), [r#"{"meta":{"next_token":"T"},"rows":[{"id":1,"z":null}]}"#]);
    assert!(result.notice().unwrap().contains("hid took, etag, 1 list item"));
}

#[tokio::test]
async fn rules_apply_neither_to_errors_nor_when_keep_matches_nothing() {
    let config = toml("[tools.get]\nconcise.keep = ['$.title']");
    for reply in [ToolResult::text(r#"{"message":"Not Found"}"#), ToolResult::error(r#"{"title":"a","cause":"b"}"#)] {
        assert!(Server::new(config.clone(), reply).get("").await.original().is_none());
    }
}

#[tokio::test]
async fn a_file_is_text_even_when_it_is_json() {
    let file = serde_json::to_string_pretty(&json!({"items": tickets(100), "extra": null})).unwrap();
    let is_verbatim = async |config, tool: &str, mut arguments: Value| {
        let reply = ToolResult::text(file.clone());
        let server = Server::text(config, "").with(tool, move |_| reply.clone());
        arguments["response_format"] = "detailed".into();
        all_data(&server.follow(server.call(tool, arguments).await).await).concat() == file
    };
    assert!(is_verbatim(toml("[tools.get]\ntreat_as = 'text'\nmax_tokens = 600"), "get", json!({})).await);
    for (tool, arguments) in [
        ("get", json!({"paths": ["data/Tickets.JSON"]})),
        ("get", json!({"filePath": "My Project/.eslintrc"})),
        ("show", json!({"target": r"C:\infra\terraform.tfstate"})),
        ("read_file", json!({"path": "Pipfile"})),
        ("get_object", json!({"bucket": "b", "key": "exports/a.geojson"})),
        ("run", json!({"command": "cat composer.lock"})),
    ] {
        assert!(is_verbatim(budget(600), tool, arguments.clone()).await, "{tool} {arguments}");
    }
    for (tool, arguments) in [
        ("get", json!({"url": "https://example.com/a.json"})),
        ("get", json!({"path": "/v1/users"})),
        ("ask", json!({"about": "build fails after editing package.json"})),
        ("issues", json!({"query": "package.json"})),
        ("directory_tree", json!({"path": "/srv/example.com"})),
        ("query_table", json!({"path": "sales.csv"})),
    ] {
        assert!(!is_verbatim(budget(600), tool, arguments.clone()).await, "{tool} {arguments}");
    }
}

#[tokio::test]
async fn a_concise_form_from_the_handler_is_shown_and_the_cursor_reaches_the_rest() {
    let full = json!({"name": "Ada", "born": 1815});
    let server = Server::new(Config::default(), ToolResult::json(&full).with_concise(&json!({"name": "Ada"})));
    let first = server.call("get", json!({})).await;
    assert_eq!(value(&first), json!({"name": "Ada"}));
    assert!(first.notice().unwrap().contains(cursor(&first)));
    let detail = server.call("read_result", json!({"cursor": cursor(&first), "response_format": "detailed"})).await;
    assert_eq!(value(&detail), full);
    assert_eq!(value(&server.get("detailed").await), full);
}
