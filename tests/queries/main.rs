//! The queries of `read_result`, through the whole stack.

mod arguments;
mod coverage;
mod jq;
mod overview;
mod overview_of_text;
mod overview_truth;
mod parts;
mod records;
mod search;
mod sources;
mod stored;
mod text;

use serde_json::{Value, json};
use stored::{Stored, data};
use toolshape::{Config, ToolResult};

/// 400 tickets, of which every third is closed.
fn tickets() -> String {
    let ticket = |n: usize| {
        let state = if n.is_multiple_of(3) { "closed" } else { "open" };
        format!(r#"{{"id":{n},"title":"Ticket {n} stalls","state":"{state}","user":{{"login":"u{}"}}}}"#, n % 2)
    };
    format!(r#"{{"total":400,"items":[{}]}}"#, (0..400).map(ticket).collect::<Vec<_>>().join(","))
}

fn ask_result(result: ToolResult, query: Value) -> ToolResult {
    let stored = Stored::new(Config::default(), result);
    stored.read(&stored.cursor(), query)
}

fn ask(original: &str, query: Value) -> ToolResult {
    ask_result(ToolResult::text(original), query)
}

/// The text of the first page under default settings, which must be an overview.
#[track_caller]
fn overview(original: &str) -> String {
    let page = Stored::new(Config::default(), ToolResult::text(original)).call("get", json!({}));
    assert!(page.page().is_some_and(|page| page.overview), "{:?}", page.notice());
    data(&page).concat()
}

#[track_caller]
fn assert_has(text: &str, expected: &[&str]) {
    for expected in expected {
        assert!(text.contains(expected), "no {expected} in\n{text}");
    }
}

fn list(count: usize, record: impl Fn(usize) -> Value) -> Value {
    (0..count).map(record).collect()
}

/// The first page of an answer, with its blocks joined.
#[track_caller]
fn answer(original: &str, query: Value) -> String {
    let page = ask(original, query);
    assert!(!page.is_error, "{page:?}");
    data(&page).concat()
}

#[track_caller]
fn assert_notice(original: &str, query: Value, expected: &str) {
    let page = ask(original, query);
    assert!(page.notice().is_some_and(|notice| notice.contains(expected)), "{:?}", page.content.last());
}

#[track_caller]
fn assert_refused(original: &str, query: Value, expected: &str) {
    let page = ask(original, query);
    assert!(page.is_error && data(&page)[0].contains(expected), "{:?}", page.content.last());
}

#[test]
fn every_answer_is_paged_under_the_budget_and_loses_nothing() {
    let config = Config::default().defaults(toolshape::ToolConfig::new().max_tokens(200));
    let original = tickets();
    let tokenizer = config.active_tokenizer();
    let stored = Stored::new(config, ToolResult::text(&*original));
    for query in
        [json!({"select": "$.items[?@.state=='closed']"}), json!({"fields": "id"}), json!({"search": "closed"})]
    {
        let pages: Vec<_> = stored.pages(stored.read(&stored.cursor(), query.clone())).collect();
        assert!(pages.len() > 1);
        assert!(pages.iter().all(|page| page.texts().map(|text| tokenizer.count(text)).sum::<usize>() <= 200));
        let items = pages.iter().flat_map(|page| serde_json::from_str::<Vec<Value>>(data(page)[0]).unwrap());
        assert_eq!(items.collect::<Value>(), answer(&original, query).parse::<Value>().unwrap());
    }
}
