//! Each built-in rule, on records that call for it.

use serde_json::{Value, json};
use toolshape::Config;

use crate::{
    expansion::expand,
    support::{Server, all_data, budget, value},
};

async fn concise(json: Value) -> (Value, String) {
    let result = Server::text(Config::default(), json).get("concise").await;
    (value(&result), result.notice().unwrap_or_default().to_owned())
}

/// What the concise view shows of the fourth of thirty records.
async fn shown(record: impl Fn(usize) -> Value) -> Value {
    expand(&concise((0..30).map(record).collect()).await.0)[3].clone()
}

fn hash(n: usize) -> String {
    (1..=3u64)
        .map(|part| format!("{:016x}", (n as u64 + 7).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(part as u32 * 9)))
        .collect()
}

#[tokio::test]
async fn one_link_for_people_stays_and_is_stated_once() {
    let record = |n: usize| {
        json!({
            "id": n + 100,
            "name": format!("Room {n}"),
            "url": format!("https://api.example.com/rooms/{}", n + 100),
            "keys_url": format!("https://api.example.com/rooms/{n}/keys{{/key}}"),
            "web_url": format!("https://example.com/rooms/{}", n + 100),
            "print_url": format!("https://example.com/print/{n}"),
            "avatar": format!("https://cdn.example.com/{n}.png"),
        })
    };
    let (page, notice) = concise((0..30).map(record).collect()).await;
    assert_eq!(page["common"], json!({"web_url": "https://example.com/rooms/{id}"}));
    assert_eq!(expand(&page)[3], json!({"id": 103, "name": "Room 3", "web_url": "https://example.com/rooms/103"}));
    assert!(notice.contains("hid keys_url, "), "{notice}");
}

#[tokio::test]
async fn a_link_that_the_record_is_about_stays() {
    let request =
        |n| json!({"id": n + 700, "url": format!("https://api.example.com/v1/q{}", n % 7), "status": 200 + n});
    assert_eq!(shown(request).await, request(3));
}

#[tokio::test]
async fn long_strings_are_clipped_in_listings_only() {
    let body = "The pump stalls when it is cold. ".repeat(60);
    let clipped = shown(|n| json!({"id": n, "body": format!("{n}: {body}")})).await;
    assert!(clipped["body"].as_str().unwrap().starts_with("3: The pump stalls when it is cold. The pump"));
    assert!(clipped["body"].as_str().unwrap().contains(" chars #"));
    let comments: Vec<_> = (0..9).map(|n| json!({"id": n, "body": format!("{n} {body}")})).collect();
    assert_eq!(concise(json!({"body": body, "comments": comments})).await.0["body"], body);
}

#[tokio::test]
async fn tables_are_narrow_and_every_page_has_the_header() {
    let record = |n: usize| {
        Value::from_iter(
            (0..20).map(|field| (format!("field_{field}"), json!(n * field))).chain([("title".into(), json!(n))]),
        )
    };
    let pages =
        Server::text(budget(1_500), json!({"items": (1..200).map(record).collect::<Value>()})).pages("concise").await;
    let tables: Vec<_> =
        all_data(&pages).iter().map(|page| serde_json::from_str::<Value>(page).unwrap()["items"].clone()).collect();
    let columns = tables[0]["columns"].as_array().unwrap();
    assert!(tables.len() > 2 && columns.len() == 12 && columns.contains(&json!("title")));
    assert_eq!(
        tables.iter().flat_map(|table| expand(table).as_array().unwrap().clone()).collect::<Value>(),
        (1..200).map(record).collect::<Value>()
    );
}

#[tokio::test]
async fn rows_too_large_for_a_page_stay_records() {
    let record = |n: usize| json!({"id": n, "name": format!("n{n}"), "none": null, "cells": Value::from_iter((0..120).map(|cell| (format!("c{cell}"), json!(n + cell))))});
    let pages = Server::text(budget(400), (0..40).map(record).collect::<Value>()).pages("concise").await;
    assert!(pages.iter().all(|page| value(page).is_array()));
}

#[tokio::test]
async fn a_mentioned_entity_keeps_its_name_id_and_address() {
    let user = |n: usize| json!({"id": n, "login": format!("u{n}"), "email": format!("u{n}@example.com"), "bio": "Hello there", "karma": n * 9});
    assert_eq!(
        shown(|n| json!({"id": n, "author": user(n)})).await["author"],
        json!({"id": 3, "login": "u3", "email": "u3@example.com"})
    );
}

#[tokio::test]
async fn what_varies_beside_a_repeated_entity_belongs_to_the_record() {
    let item = |n: usize| json!({"id": n % 3, "name": format!("part {}", n % 3), "maker": format!("maker {}", n % 3), "shipped": n});
    assert_eq!(
        shown(|n| json!({"id": n, "item": item(n)})).await["item"],
        json!({"id": 0, "name": "part 0", "shipped": 3})
    );
}

#[tokio::test]
async fn blobs_secondary_ids_and_bookkeeping_are_hidden() {
    let record = |n| json!({"id": n, "head_sha": hash(n), "node_id": hash(n + 50), "etag": hash(n + 99), "data": hash(n).repeat(9), "body": n, "body_html": format!("<p>{n}</p>")});
    assert_eq!(shown(record).await, json!({"id": 3, "head_sha": hash(3), "body": 3}));
}

#[tokio::test]
async fn a_bookkeeping_name_alone_hides_nothing() {
    let record = |n: usize| {
        let (kind, reviewer) = (["Merge", "Comment"][n % 2], json!({"id": n, "name": n, "date": n, "approved": n > 9}));
        json!({"id": n, "__typename": kind, "signature": format!("parse_{n}(text)"), "indices": [format!("logs-{n}")], "reviewer": reviewer})
    };
    assert_eq!(shown(record).await, record(3));
}

#[tokio::test]
async fn equal_fields_with_different_meanings_both_stay() {
    let record = |n| json!({"id": n, "closed_at": format!("day {n}"), "merged_at": format!("day {n}"), "draft": false, "votes": 0});
    assert_eq!(shown(record).await, record(3));
}

#[tokio::test]
async fn long_lists_inside_a_record_are_capped_but_grouped_records_are_not() {
    let markets = shown(|n| json!({"id": n, "markets": Vec::from_iter(n..n + 20)})).await["markets"].clone();
    assert_eq!(markets.as_array().unwrap().len(), 9);
    assert!(markets[8].as_str().unwrap().starts_with("…[+12 items #"));
    let machine = |n: usize| json!({"id": n, "size": n % 4, "zone": n % 5, "disks": n % 7});
    let group = |n: usize| json!({"id": n, "machines": (n..n + 20).map(machine).collect::<Value>()});
    assert_eq!(shown(group).await, group(3));
}

#[tokio::test]
async fn remote_details_give_way_but_trouble_stays() {
    let record = |n: usize| {
        let probe = Value::from_iter((0..90).map(|knob| (format!("knob_{knob}"), json!(n + knob))));
        let containers = json!([{"name": format!("c{n}"), "image": format!("app:{n}"), "probe": probe, "state": {"waiting": {"reason": format!("Crash {n}")}}}]);
        json!({"id": n, "notes": "n ".repeat(900 + n), "spec": {"containers": containers}})
    };
    let container = json!({"name": "c3", "image": "app:3", "state": {"waiting": {"reason": "Crash 3"}}});
    assert_eq!(shown(record).await["spec"]["containers"], json!([container]));
}

#[tokio::test]
async fn needless_escapes_are_spelled_out() {
    let rows: Vec<_> = (0..30).map(|n| format!(r#"{{"id":{n},"name":"\u6f22\/{n}\n\ud83d\\u0041"}}"#)).collect();
    let result = Server::text(Config::default(), format!("[{}]", rows.join(","))).get("concise").await;
    assert!(result.texts().next().unwrap().contains(r#"[3,"漢/3\n\ud83d\\u0041"]"#));
}
