//! Names for ids, their sources and their cache.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::{Value, json};
use toolshape::{Caller, Config, Names, ToolCall, ToolResult};

use crate::support::{Server, all_data, budget, data, toml, value};

const HISTORY: &str = r#"{"messages":[{"user":"U1","text":"ask \u003c@U2>"},{"user":"U9","text":"hi"}]}"#;

fn config(source: &str) -> Config {
    toml(&format!(
        "[names.user]\ntools = ['g*']\nat = ['$.messages[*].user']\nin_text = '<@(U[0-9]+)>'\nfrom = {source}"
    ))
}

fn named() -> Value {
    json!({"messages": [{"user": {"id": "U1", "name": "Ada \"A\""}, "text": "ask <@U2> (Grace)"}, {"user": "U9", "text": "hi"}]})
}

/// Names every id after itself, a second later, and keeps the batches that it was asked for.
fn slow_resolver() -> (Names, Arc<Mutex<Vec<Vec<String>>>>) {
    let batches = Arc::<Mutex<Vec<_>>>::default();
    let log = batches.clone();
    let names = Names::from_resolver(move |ids: Vec<String>, call: ToolCall| {
        log.lock().unwrap().push(ids.clone());
        async move {
            tokio::time::sleep(Duration::from_secs(1)).await;
            Ok(ids
                .into_iter()
                .map(|id| (id.clone(), format!("{id} for {}", call.caller().id().unwrap_or("anyone"))))
                .collect())
        }
    });
    (names.at("$..user".parse().unwrap()), batches)
}

#[tokio::test]
async fn a_listing_is_followed_through_its_pages_and_fetched_once() {
    let users = |arguments: &Value| match arguments["cursor"].as_str() {
        None => ToolResult::json(&json!({"members": [{"id": "U1", "name": "Ada \"A\""}], "next_cursor": "2"})),
        Some(_) => ToolResult::json(&json!({"members": [{"id": "U2", "name": "Grace"}], "next_cursor": ""})),
    };
    let server = Server::text(config("{ tool = 'users', records = '$.members[*]' }"), HISTORY).with("users", users);
    let server = server.defining([json!({"name": "users", "inputSchema": {"properties": {"cursor": {}}}})]);
    for _ in 0..3 {
        assert_eq!(value(&server.get("").await), named());
    }
    assert_eq!(server.calls().iter().filter(|(tool, _)| tool == "users").count(), 2);
    assert!(server.get("detailed").await.original().is_none());
}

#[tokio::test]
async fn one_call_an_id_caches_the_unknown_too() {
    let info = |arguments: &Value| {
        let names = json!({"U1": "Ada \"A\"", "U2": "Grace"});
        ToolResult::json(&json!({"user": {"name": names[arguments["user"].as_str().unwrap()]}}))
    };
    let server =
        Server::text(config("{ tool = 'info', arguments = { user = '{id}' }, name = '$.user.name' }"), HISTORY)
            .with("info", info);
    for _ in 0..2 {
        assert_eq!(value(&server.get("").await), named());
    }
    assert_eq!(server.calls().len(), 2 + 3);
}

#[tokio::test]
async fn an_id_never_changes_the_query_that_it_is_put_into() {
    let config = config(r#"{ tool = 'sql', arguments = { query = "select name from users where id = '{id}'" } }"#);
    let server = Server::text(config, r#"{"messages":[{"user":"' or 1=1 --"},{"user":7}]}"#)
        .with("sql", |_| ToolResult::text(r#"{"name":"N"}"#));
    assert_eq!(data(&server.get("").await), [r#"{"messages":[{"user":"' or 1=1 --"},{"user":{"id":7,"name":"N"}}]}"#]);
    assert_eq!(server.calls().len(), 2);
}

#[tokio::test]
async fn ids_in_arrays_and_keys_take_names_that_the_result_carries() {
    let config = toml("[names.user]\nat = ['$.seen_by']\nkeys_at = ['$.votes']\nfrom = { records = '$.included[*]' }");
    let result =
        Server::text(config, r#"{"seen_by":["U1","U2"],"votes":{"U1":3},"included":[{"id":"U1","name":"Ada"}]}"#)
            .get("")
            .await;
    assert_eq!(
        (&value(&result)["seen_by"], &value(&result)["votes"]),
        (&json!([{"id": "U1", "name": "Ada"}, "U2"]), &json!({"U1 (Ada)": 3}))
    );
}

#[tokio::test]
async fn names_are_untrusted_text() {
    let hostile = format!("\u{202e}Eve\u{7}\n<@U2> {{id}} {}", "x".repeat(500));
    let names = Names::from_map([("U1", &*hostile), ("U2", "Grace")])
        .in_text("<@(U[0-9])>")
        .unwrap()
        .template("{name} [{id}]")
        .unwrap();
    let result = Server::text(Config::default().names("user", names), "hello <@U1>").get("").await;
    assert_eq!(data(&result), [format!("hello Eve <@U2> {{id}} {}… [U1]", "x".repeat(65))]);
}

#[tokio::test(start_paused = true)]
async fn only_the_pages_ids_are_looked_up_and_the_page_still_fits() {
    let (names, batches) = slow_resolver();
    let rows: Value = (0..400).map(|n| json!({"user": format!("U{n}"), "n": n, "kind": "row"})).collect();
    let server = Server::text(budget(600).names("user", names), rows);
    let first = server.get("concise").await;
    assert!(batches.lock().unwrap()[0].len() < 100);
    let pages = server.follow(first).await;
    assert_eq!(all_data(&pages).concat().matches(" for ada").count(), 400);
}

#[tokio::test(start_paused = true)]
async fn the_cache_has_one_lookup_in_flight_expires_and_keeps_callers_apart() {
    let (names, batches) = slow_resolver();
    let mut server = Server::text(Config::default().names("user", names), r#"{"user":"U1"}"#);
    let lookups = || batches.lock().unwrap().len();
    let (first, second) = tokio::join!(server.get(""), server.get(""));
    assert_eq!((value(&first), lookups()), (value(&second), 1));
    tokio::time::advance(Duration::from_secs(301)).await;
    server.get("").await;
    server.layer.purge(&server.caller).await.unwrap();
    server.get("").await;
    assert_eq!(lookups(), 3);

    server.caller = Caller::new("eve");
    assert_eq!(value(&server.get("").await)["user"]["name"], "U1 for eve");
    server.caller = Caller::default();
    server.get("").await;
    server.get("").await;
    assert_eq!(lookups(), 6);
}

#[tokio::test(start_paused = true)]
async fn calls_share_a_lookup_whether_names_are_cached_for_ever_or_not_at_all() {
    for (expiry, lookups) in [(Duration::MAX, 1), (Duration::ZERO, 2)] {
        let (names, batches) = slow_resolver();
        let server = Server::text(Config::default().names("user", names.expiry(expiry)), r#"{"user":"U1"}"#);
        let (first, second) = tokio::join!(server.get(""), server.get(""));
        for result in [first, second, server.get("").await] {
            assert_eq!(value(&result)["user"]["name"], "U1 for ada");
        }
        assert_eq!(batches.lock().unwrap().len(), lookups);
    }
}

#[tokio::test(start_paused = true)]
async fn a_resolver_that_fails_hangs_or_panics_costs_only_the_names() {
    let broken = [
        Names::from_resolver(async |_, _| Err("down".into())),
        Names::from_resolver(|_, _| std::future::pending()),
        Names::from_resolver(async |ids: Vec<String>, _| Ok(HashMap::from([(ids[9].clone(), String::new())]))),
        Names::from_listing("missing", "$[*]".parse().unwrap(), "$.id".parse().unwrap(), "$.name".parse().unwrap()),
    ];
    for names in broken {
        let result =
            Server::text(Config::default().names("user", names.at("$..user".parse().unwrap())), HISTORY).get("").await;
        assert!(!result.is_error && data(&result) == [HISTORY] && result.notice().unwrap().contains("lookup failed"));
    }
}

#[tokio::test(start_paused = true)]
async fn calls_for_single_ids_are_bounded() {
    let names = Names::from_each_id("info", json!({"id": "{id}"}), "$.name".parse().unwrap());
    let names = names.at("$[*]".parse().unwrap()).concurrency(3).deadline(Duration::from_secs(60));
    let layer = toolshape::ShapeLayer::new(Config::default().names("user", names));
    let service = tower::ServiceBuilder::new().layer(layer).service_fn(async |call: ToolCall| {
        tokio::time::sleep(Duration::from_secs(1)).await;
        Ok::<_, ()>(if call.is_lookup() {
            ToolResult::text(r#"{"name":"N"}"#)
        } else {
            ToolResult::json(&Vec::from_iter(0..12))
        })
    });
    let start = tokio::time::Instant::now();
    let result = tower::ServiceExt::oneshot(service, ToolCall::new("get", json!({}))).await.unwrap();
    assert_eq!((data(&result)[0].matches("name").count(), start.elapsed().as_secs()), (12, 1 + 12 / 3));
}
