//! Settings that change at run time, and settings that do nothing.

use serde_json::json;
use toolshape::{Config, Names, ShapeLayer, ToolConfig, ToolResult};
use tower::Layer;
use tracing::level_filters::LevelFilter;

use crate::{
    log::Log,
    support::{answering, budget, get, read, send, tickets, tokens},
};

#[tokio::test]
async fn new_settings_reach_running_services_and_keep_the_store() {
    let shape = ShapeLayer::new(budget(900));
    let service = shape.clone().layer(answering(ToolResult::json(&tickets(300))));
    let before = send(&service, get("detailed")).await;
    shape.reconfigure(budget(300));
    assert!(tokens(&before) > 700 && tokens(&send(&service, get("detailed")).await) <= 300);
    let next = send(&service, read(json!({"cursor": before.page().unwrap().next_cursor}))).await;
    assert!(next.page().is_some() && tokens(&next) > 700);
}

#[tokio::test]
async fn a_read_may_have_a_smaller_budget_than_its_first_page() {
    let service =
        ShapeLayer::default().layer(answering(ToolResult::json(&json!({"total": 900, "items": tickets(900)}))));
    let first = send(&service, get("detailed")).await;
    for cursor in [&first.page().unwrap().cursor, &first.page().unwrap().next_cursor] {
        let page = send(&service, read(json!({"cursor": cursor})).with_max_tokens(0)).await;
        assert!(page.page().unwrap().next_cursor.is_some() && tokens(&page) <= ToolConfig::MIN_TOKENS);
    }
}

#[tokio::test]
async fn a_path_that_never_matches_is_logged_once() {
    let log = Log::listen(LevelFilter::WARN);
    let path = |path: &str| path.parse().unwrap();
    let own = ToolConfig::new().keep(path("$[*].title")).keep(path("$[*].titel_typo")).redact_path(path("$.pin_typo"));
    let names = Names::from_map([("1", "one")]).at(path("$[*].owner_typo")).at(path("$[*].id"));
    let service = ShapeLayer::new(Config::default().tool("get", own).names("user", names))
        .layer(answering(ToolResult::json(&tickets(3))));
    for _ in 0..50 {
        send(&service, get("")).await;
    }
    let fields = log.fields();
    let logged: Vec<_> = fields.iter().filter_map(|field| field.strip_prefix("path=")).collect();
    assert_eq!(logged, [r#""$.pin_typo""#, r#""$[*].titel_typo""#, r#""$[*].owner_typo""#]);
}
