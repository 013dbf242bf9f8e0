//! Settings that change at run time, and settings that do nothing.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use serde_json::json;
use toolshape::{Config, Names, ShapeLayer, ToolConfig, ToolResult};
use tower::Layer;
use tracing::{Event, Level, Metadata, Subscriber, field::Field, span};

use crate::support::{answering, budget, get, read, send, tickets, tokens};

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

/// Collects the `path` of each warning.
#[derive(Clone, Default)]
struct Warnings(Arc<Mutex<Vec<String>>>);

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            self.0.lock().unwrap().extend((field.name() == "path").then(|| format!("{value:?}")));
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}

#[tokio::test]
async fn a_path_that_never_matches_is_logged_once() {
    // Only a global subscriber is sure to hear of an event that other threads log too.
    let warnings = Warnings::default();
    tracing::subscriber::set_global_default(warnings.clone()).unwrap();
    let path = |path: &str| path.parse().unwrap();
    let own = ToolConfig::new().keep(path("$[*].title")).keep(path("$[*].titel_typo")).redact_path(path("$.pin_typo"));
    let names = Names::from_map([("1", "one")]).at(path("$[*].owner_typo")).at(path("$[*].id"));
    let service = ShapeLayer::new(Config::default().tool("get", own).names("user", names))
        .layer(answering(ToolResult::json(&tickets(3))));
    for _ in 0..50 {
        send(&service, get("")).await;
    }
    let mut logged = warnings.0.lock().unwrap().clone();
    logged.retain(|path| path.contains("_typo") || path.contains("title") || path.contains("].id"));
    assert_eq!(logged, [r#""$.pin_typo""#, r#""$[*].titel_typo""#, r#""$[*].owner_typo""#]);
}
