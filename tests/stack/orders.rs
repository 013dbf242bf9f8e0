//! The plan survives any order of our layers, and any well-formed layer between them.

use std::time::Duration;

use proptest::{
    prelude::*,
    sample::{select, subsequence},
    test_runner::{RngAlgorithm, TestRng, TestRunner},
};
use regex::Regex;
use serde_json::{Value, json};
use toolshape::{
    Block, Config, Names, ShapeLayer, ToolCall, ToolConfig, ToolResult,
    layer::{BudgetLayer, EnrichLayer, ErrorHintLayer, FormatLayer, PaginationLayer},
};
use tower::{
    BoxError, Layer, ServiceBuilder, ServiceExt, buffer::Buffer, limit::ConcurrencyLimit, service_fn, timeout::Timeout,
    util::BoxCloneSyncService,
};

use crate::support::{answering, budget, first_text, get, read, send, tickets, tokens};

type Boxed = BoxCloneSyncService<ToolCall, ToolResult, BoxError>;

const BUDGET: usize = 400;
const TICKETS: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    Pagination,
    Budget,
    WiderBudget,
    Format,
    Enrich,
    ErrorHint,
    NewResult,
    NewCall,
    Rename,
    Buffer,
    Limit,
    Timeout,
    Twice,
}

impl Part {
    fn around(self, inner: Boxed) -> Boxed {
        let keep = ToolConfig::new().keep("$[*].id".parse().unwrap()).keep("$[*].title".parse().unwrap());
        let names = Names::from_map([("0", "the first")]).at("$[*].id".parse().unwrap());
        match self {
            Self::Pagination => Boxed::new(PaginationLayer::default().layer(inner)),
            Self::Budget => Boxed::new(BudgetLayer::new(budget(BUDGET)).layer(inner)),
            Self::WiderBudget => Boxed::new(BudgetLayer::new(budget(900)).layer(inner)),
            Self::Format => Boxed::new(FormatLayer::new(Config::default().defaults(keep)).layer(inner)),
            Self::Enrich => Boxed::new(EnrichLayer::new(Config::default().names("ticket", names)).layer(inner)),
            Self::ErrorHint => Boxed::new(ErrorHintLayer::default().layer(inner)),
            Self::NewResult => {
                Boxed::new(inner.map_response(|old: ToolResult| ToolResult::new(old.texts().map(Block::text))))
            }
            Self::NewCall => {
                Boxed::new(inner.map_request(|old: ToolCall| ToolCall::new(old.name(), old.arguments().clone())))
            }
            Self::Rename => Boxed::new(inner.map_request(|old: ToolCall| {
                ToolCall::new(old.name().replace("get", "get_v2"), old.arguments().clone())
            })),
            Self::Buffer => Boxed::new(Buffer::new(inner, 4)),
            Self::Limit => Boxed::new(ConcurrencyLimit::new(inner, 1)),
            Self::Timeout => Boxed::new(Timeout::new(inner, Duration::from_secs(3_600))),
            Self::Twice => Boxed::new(service_fn(move |call: ToolCall| {
                let inner = inner.clone();
                async move { inner.clone().oneshot(call.clone()).await.and(inner.oneshot(call).await) }
            })),
        }
    }
}

fn stack(parts: &[Part]) -> Boxed {
    let handler = Boxed::new(answering(ToolResult::json(&tickets(TICKETS))).map_err(BoxError::from));
    parts.iter().rfold(handler, |inner, part| part.around(inner))
}

/// Goes by the notices, as a model does: a layer that builds a new result drops all else.
async fn check(parts: Vec<Part>) {
    let service = stack(&parts);
    let next = Regex::new(r#"read_result \{"cursor":"([^"]+)"\}"#).unwrap();
    let mut page = send(&service, ToolCall::new("get", json!({}))).await;
    let mut rows = Vec::new();
    loop {
        assert!(tokens(&page) <= BUDGET, "{parts:?} gave {} tokens", tokens(&page));
        rows.extend(serde_json::from_str::<Vec<Value>>(first_text(&page)).unwrap());
        let Some(found) = next.captures(page.texts().last().unwrap()) else { break };
        page = send(&service, read(json!({"cursor": &found[1]}))).await;
    }
    assert_eq!(rows.len() == TICKETS, parts.contains(&Part::Pagination), "{parts:?} gave {} rows", rows.len());
    assert!(rows.iter().all(|row| row.get("etag").is_none()), "{parts:?} lost the rules");
    assert_eq!(rows[0]["id"].is_object(), parts.contains(&Part::Enrich), "{parts:?}");
}

#[test]
fn any_order_keeps_the_budget_the_rules_the_names_and_the_cursor() {
    use Part::*;
    let optional = subsequence(vec![Pagination, WiderBudget, Enrich, ErrorHint], 0..=4);
    let foreign =
        proptest::collection::vec(select(vec![NewResult, NewCall, Rename, Buffer, Limit, Timeout, Twice]), 0..5);
    let orders =
        (optional, foreign).prop_map(|(ours, foreign)| [ours, foreign, vec![Budget, Format]].concat()).prop_shuffle();
    let config = ProptestConfig { cases: 300, failure_persistence: None, ..ProptestConfig::default() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&orders, |parts| {
        runtime.block_on(check(parts));
        Ok(())
    });
    outcome.unwrap();
}

#[tokio::test]
async fn each_layer_finds_its_settings_under_the_name_that_it_sees() {
    let service = ServiceBuilder::new()
        .layer(PaginationLayer::default())
        .map_request(|call: ToolCall| ToolCall::new("inner_name", call.arguments().clone()))
        .layer(BudgetLayer::new(Config::default().tool("inner_name", ToolConfig::new().max_tokens(BUDGET))))
        .service(answering(ToolResult::json(&tickets(TICKETS))));
    let page = send(&service, ToolCall::new("outer_name", json!({}))).await;
    assert!(tokens(&page) <= BUDGET && page.page().unwrap().next_cursor.is_some());
}

#[tokio::test]
async fn a_budget_outside_a_shape_layer_holds_and_keeps_the_cursor() {
    let handler = answering(ToolResult::json(&tickets(TICKETS)));
    let service = BudgetLayer::new(budget(BUDGET)).layer(ShapeLayer::default().layer(handler));
    for call in [ToolCall::new("get", json!({})), get("detailed")] {
        let page = send(&service, call).await;
        assert!(tokens(&page) <= BUDGET && page.page().unwrap().next_cursor.is_some());
    }
}

#[tokio::test]
async fn a_layer_that_adds_to_a_page_cannot_break_the_budget_outside_it() {
    let add_footer = |page: ToolResult| ToolResult::new(page.texts().chain([&*"footer ".repeat(900)]).map(Block::text));
    let service = Part::Budget.around(Boxed::new(stack(&[Part::Pagination]).map_response(add_footer)));
    assert!(tokens(&send(&service, get("")).await) <= BUDGET);
}

#[tokio::test]
async fn a_budget_on_another_task_holds_and_says_that_the_rest_is_lost() {
    let inner = stack(&[Part::Budget]);
    let spawning = service_fn(move |call| {
        let answer = tokio::spawn(inner.clone().oneshot(call));
        async { answer.await? }
    });
    let page = send(&Part::Pagination.around(Boxed::new(spawning)), get("")).await;
    assert!(tokens(&page) <= BUDGET && page.notice().unwrap().contains("not stored"));
}

#[tokio::test]
async fn a_handler_may_use_layers_of_its_own() {
    let helper = stack(&[Part::Budget]);
    let handler =
        service_fn(move |call| helper.clone().map_response(|page| ToolResult::json(&tokens(&page))).oneshot(call));
    let result = send(&ShapeLayer::default().layer(handler), get("detailed")).await;
    assert!(first_text(&result).parse::<usize>().unwrap() <= BUDGET);
}
