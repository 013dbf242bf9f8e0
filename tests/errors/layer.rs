//! When an error is changed, and where the lesson goes.

use insta::assert_snapshot;
use toolshape::{Tokenizer, ToolConfig};

use super::*;

fn failing(config: Config, message: &str) -> impl ToolService<Error = Infallible> {
    server(config, search_schema(), ToolResult::error(message))
}

#[tokio::test]
async fn an_error_with_nothing_to_teach_is_untouched() {
    let result = call(&failing(Config::default(), "Rate limited"), "search", json!({"query": "x", "trace": 1})).await;
    assert!(result.original().is_none());
}

#[tokio::test]
async fn a_call_that_the_tool_accepts_is_untouched() {
    let server = server(Config::default(), search_schema(), ToolResult::text("3 hits"));
    assert!(call(&server, "search", json!({"limit": "3"})).await.original().is_none());
}

#[tokio::test]
async fn a_tool_that_is_not_shaped_is_not_taught() {
    let config = Config::default().tool("search", ToolConfig::new().shape(false));
    assert!(call(&failing(config, "Bad request"), "search", json!({})).await.original().is_none());
}

#[tokio::test]
async fn the_original_is_the_handlers_own_error() {
    let result = call(&failing(Config::default(), "Bad request"), "search", json!({})).await;
    assert_eq!(read(result.original().unwrap()), "Bad request");
}

#[tokio::test]
async fn a_near_miss_gets_the_shown_name() {
    let server = failing(Config::default().prefix("gh_"), "Unknown tool");
    assert_snapshot!(read(&call(&server, "gh_serach", json!({})).await), @r"
    Unknown tool
    No listed tool has that name; did you mean `gh_search`?
    ");
    assert!(read(&call(&server, "gh_search", json!({})).await).contains("Try: gh_search {"));
    assert_eq!(read(&call(&server, "gh_deploy", json!({})).await), "Unknown tool");
}

#[tokio::test]
async fn a_hidden_tool_is_never_suggested() {
    let hidden = Config::default().tool("wipe_all", ToolConfig::new().hidden(true));
    assert_eq!(read(&call(&failing(hidden, "Unknown tool"), "wipe_al", json!({})).await), "Unknown tool");
    assert!(read(&call(&failing(Config::default(), "Unknown tool"), "wipe_al", json!({})).await).contains("wipe_all"));
}

#[tokio::test]
async fn hints_go_with_the_errors_that_match() {
    let hints = ToolConfig::new().error_hint("(?i)rate limit", "Wait a minute.").unwrap();
    let config = Config::default().tool("s*", hints.error_hint("404", "Check the name.").unwrap());
    let server = failing(config, "403: Rate limit exceeded");
    assert_eq!(read(&call(&server, "search", json!({"query": "x"})).await), "403: Rate limit exceeded\nWait a minute.");
    assert!(call(&server, "wipe_all", json!({})).await.original().is_none());
}

#[tokio::test]
async fn the_lesson_is_on_the_first_page_of_any_error() {
    let arguments = json!({"labels": 1, "limit": "x", "qeury": "crash", "since": "now", "state": "opened"});
    for (budget, lines) in
        [200, 400, 10_000].into_iter().flat_map(|budget| [1, 9, 17, 40, 5_000].map(|lines| (budget, lines)))
    {
        let config = Config::default().defaults(ToolConfig::new().max_tokens(budget));
        let server = failing(config, &"the server goes on and on\n".repeat(lines));
        let result = call(&server, "search", arguments.clone()).await;
        assert!(
            result.is_error && read(&result).contains("did you mean `query`") && read(&result).contains("the server")
        );
        assert!(result.texts().map(|text| Tokenizer::o200k().count(text)).sum::<usize>() <= budget);
    }
}
