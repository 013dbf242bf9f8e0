//! Each principle of the concise view, on records that call for it.

use proptest::{
    prelude::*,
    sample::{Index, select},
};
use serde_json::{Value, json};
use toolshape::{Config, Tokenizer};

use crate::{
    expansion::{Maker, expand, fields, makers},
    generate::check,
    support::{Server, all_data, block_on, budget, cursor, data, toml, value},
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
    assert_eq!(page["derived"], json!({"web_url": "https://example.com/rooms/{id}"}));
    assert_eq!(expand(&page)[3], json!({"id": 103, "name": "Room 3", "web_url": "https://example.com/rooms/103"}));
    assert!(notice.contains("hid print_url, 3 API or picture links"), "{notice}");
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
    assert!(clipped["body"].as_str().unwrap().contains(" chars, checksum "));
    let comments: Vec<_> = (0..9).map(|n| json!({"id": n, "body": format!("{n} {body}")})).collect();
    assert_eq!(concise(json!({"body": body, "comments": comments})).await.0["body"], body);
}

#[tokio::test]
async fn a_field_is_named_once_on_each_page() {
    let record = |n: usize| {
        Value::from_iter(
            (0..20).map(|field| (format!("field_{field}"), json!(n * field))).chain([("title".into(), json!(n))]),
        )
    };
    let pages =
        Server::text(budget(1_500), json!({"items": (1..200).map(record).collect::<Value>()})).pages("concise").await;
    let tables: Vec<_> =
        all_data(&pages).iter().map(|page| serde_json::from_str::<Value>(page).unwrap()["items"].clone()).collect();
    assert!(tables.len() > 2 && tables.iter().all(|table| table.to_string().matches("field_19").count() == 1));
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
async fn numbers_stand_apart_where_there_is_text_to_part_them() {
    let record = |n: usize| json!({"a": n, "b": n * 2, "c": n * 3, "x": format!("x{n}"), "y": format!("y{n}")});
    assert_eq!(concise((0..90).map(record).collect()).await.0["columns"], json!(["a", "x", "b", "y", "c"]));
}

#[tokio::test]
async fn a_mention_loses_its_background_and_the_notice_names_that_first() {
    let user = |n: usize| json!({"id": n, "login": format!("u{n}"), "karma": n * 9});
    let mut background = json!({"node_id": hash(0), "avatar_url": "https://example.com/a"});
    let mut record = |n: usize| {
        background["bio"] = format!("Hello from number {n}").into();
        let members = [&user(n), &background].map(|object| object.as_object().unwrap().clone());
        json!({"id": n, "author": members.into_iter().flatten().collect::<Value>()})
    };
    let (page, notice) = concise((0..30).map(&mut record).collect()).await;
    assert_eq!(expand(&page)[3]["author"], user(3));
    assert!(notice.contains("hid author.bio, author.node_id, author.avatar_url"), "{notice}");
}

#[tokio::test]
async fn an_entity_that_recurs_is_written_once() {
    let record = |n: usize| {
        let author = json!({"id": 70_000 + n % 3, "login": format!("u{}", n % 3), "city": format!("Town {}", n % 3)});
        json!({"id": n, "author": author, "customer_id": n % 4, "address": format!("{} Long Harbour Road", n % 4)})
    };
    let page = concise((0..60).map(record).collect()).await.0;
    assert_eq!(["Town 1", "2 Long Harbour Road"].map(|text| page.to_string().matches(text).count()), [1, 1]);
    assert_eq!(expand(&page), (0..60).map(record).collect::<Value>());
}

#[tokio::test]
async fn what_differs_between_two_mentions_stays_even_in_a_late_record() {
    let record = |n: usize| {
        let description = if n == 150 { "Recalled".to_owned() } else { format!("Part of kind {}", n % 5) };
        json!({"id": n, "product": {"id": n % 5, "name": format!("P{}", n % 5), "description": description}})
    };
    assert_eq!(expand(&concise((0..200).map(record).collect()).await.0)[150], record(150));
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
async fn only_a_long_run_of_numbers_or_codes_is_capped() {
    let outline = shown(|n| json!({"id": n, "outline": Vec::from_iter(n..n + 100)})).await["outline"].clone();
    assert!(outline[4].as_str().unwrap().starts_with("…[+96 items"));
    let owner = |n: usize| json!({"id": n, "rights": (0..70).map(|right| format!("right {}", right % (n + 1))).collect::<Value>()});
    assert_eq!(shown(owner).await, owner(3));
    let machine = |n: usize| json!({"id": n, "size": n % 4, "zone": n % 5, "disks": n % 7});
    let group = |n: usize| json!({"id": n, "machines": (n..n + 20).map(machine).collect::<Value>()});
    assert_eq!(shown(group).await, group(3));
}

#[tokio::test]
async fn details_stay_at_any_depth() {
    let record = |n: usize| {
        let env = json!([{"name": "MODE", "value": format!("m{n}")}, {"name": "ZONE", "value": "a"}]);
        let container = json!({"image": format!("app:{n}"), "env": env, "gates": {"tests": {"passed": n != 3}}});
        json!({"id": n, "spec": {"template": {"spec": {"containers": [container]}}}})
    };
    assert_eq!(shown(record).await, record(3));
}

#[tokio::test]
async fn presence_is_a_value() {
    let records: [fn(usize) -> Value; 4] = [
        |n| json!({"id": n, "action": {if n % 7 == 3 { "block" } else { "allow" }: {}}}),
        |n| json!({"id": n, "action": {if n % 7 == 3 { "block" } else { "allow" }: []}}),
        |n| json!({"id": n, "rules": if n % 7 == 3 { json!([{}]) } else { json!([]) }}),
        |n| json!({"id": n, "rules": if n % 7 == 3 { json!([]) } else { json!(null) }}),
    ];
    for record in records {
        let padded = |n: usize| json!({"a_long_name_for_the_kind": n % 2, "inner": record(n)});
        let (page, notice) = concise((0..60).map(padded).collect()).await;
        assert!(notice.contains("Concise") || page["rows"].is_array());
        assert_eq!(expand(&page)[3], padded(3));
    }
}

#[tokio::test]
async fn what_holds_only_noise_shows_its_presence_or_its_length() {
    let link = |n: usize| json!({"url": format!("https://api.example.com/{n}")});
    let record =
        |n: usize| json!({"id": n, "parents": vec![link(n); n % 2 + 1], "pull": (n % 2 == 1).then(|| link(n))});
    assert_eq!(shown(record).await, json!({"id": 3, "parents (count)": 2, "pull (present)": true}));
}

#[tokio::test]
async fn a_nested_list_keeps_the_sign_that_it_continues() {
    let record = |n: usize| json!({"id": n, "tracks": {"next": format!("https://api.example.com/v1/{n}?offset=50"), "endCursor": hash(n).repeat(5)}});
    assert_eq!(shown(record).await, record(3));
}

#[tokio::test]
async fn a_record_is_never_left_empty() {
    let record = |n: usize| json!({"etag": hash(n), "checksum": hash(n + 1), "md5": hash(n + 2), "nonce": hash(n + 3)});
    assert_eq!(shown(record).await.as_object().unwrap().len(), 1);
    let ports = |n: usize| json!({"id": n, "ports": vec![json!({"protocol": "TCP", "open": true}); n % 3 + 1]});
    assert!(!concise((0..60).map(ports).collect()).await.0.to_string().contains("{}"));
}

fn files() -> Value {
    (0..300).map(|n| json!({"id": n, "name": format!("f{n}"), "uuid": hash(n), "checksum": hash(n + 900)})).collect()
}

#[tokio::test]
async fn a_field_that_the_call_names_stays_on_any_page() {
    let server = Server::text(Config::default(), files());
    assert!(!data(&server.get("concise").await)[0].contains(&hash(903)));
    let first = server.call("get", json!({"sql": "select name, checksum from files"})).await;
    let page = server.call("read_result", json!({"cursor": cursor(&first), "response_format": "concise"})).await;
    assert!(data(&page)[0].contains(&hash(903)) && !data(&page)[0].contains(&hash(3)));
}

#[tokio::test]
async fn an_id_that_another_tool_takes_stays() {
    let delete = json!({"name": "delete", "inputSchema": {"properties": {"fileUuid": {}}}});
    let server = Server::text(Config::default(), files()).defining([json!({"name": "get"}), delete]);
    assert!(data(&server.get("concise").await)[0].contains(&hash(3)));
}

#[tokio::test]
async fn a_configured_id_stays_if_the_first_record_lacks_it() {
    let config = toml("[names.file]\nat = [\"$[1:].uuid\"]\nfrom = { map = { x = \"y\" } }");
    assert!(data(&Server::text(config, files()).get("concise").await)[0].contains(&hash(3)));
}

fn folder(name: &str, depth: usize, file: &dyn Fn(String) -> Value) -> Value {
    let files = (0..20).map(|n| file(format!("{name}_file{n}.py")));
    let folders = (0..if depth > 0 { 2 } else { 0 }).map(|n| folder(&format!("{name}_{n}"), depth - 1, file));
    json!({"name": name, "type": "directory", "children": files.chain(folders).collect::<Value>()})
}

#[tokio::test]
async fn a_tree_of_names_keeps_every_entry_and_costs_little_more_than_they_do() {
    let tree = json!(["a", "b"].map(|top| folder(top, 3, &|name| json!({"name": name, "type": "file"}))));
    let text = tree.to_string();
    let names: Vec<_> = text.split('"').filter(|part| part.ends_with(".py")).collect();
    let view = all_data(&Server::text(Config::default(), &tree).pages("concise").await).concat();
    assert!(names.len() == 600 && names.iter().all(|name| view.contains(name)));
    let count = |text: &str| Tokenizer::o200k().count(text) as f64;
    assert!(count(&view) < count(&names.join("\n")) * 1.2, "{view}");
}

#[tokio::test]
async fn any_other_tree_is_one_table_with_each_entrys_depth() {
    let file = |name: String| json!({"size": name.len(), "name": name, "type": "file"});
    let page = concise(json!([folder("a", 1, &file), folder("b", 0, &file)])).await.0;
    let rows = expand(&page);
    assert_eq!(rows.as_array().unwrap().len(), 84);
    assert_eq!(rows[21], json!({"(depth in tree)": 1, "name": "a_0", "type": "directory", "children (count)": 20}));
    assert_eq!(rows[22], json!({"(depth in tree)": 2, "name": "a_0_file0.py", "type": "file", "size": 12}));
}

#[tokio::test]
async fn records_that_are_keyed_by_name_are_a_table_too() {
    let packages: Value = (0..40).map(|n| (format!("p{n:02}"), json!({"version": n, "optional": n > 9}))).collect();
    assert_eq!(expand(&concise(packages).await.0)[3], json!({"(key)": "p03", "version": 3, "optional": false}));
}

/// Names that suggest noise, a mention or a wrapper, and plain ones.
const PLANTED_KEYS: &[&str] = &[
    "public",
    "admin",
    "color",
    "etag",
    "checksum",
    "node_id",
    "uuid",
    "description",
    "created_at",
    "width",
    "size",
    "type",
    "field_10042",
    "note_html",
    "owner",
    "user",
    "images",
    "metadata",
    "links",
    "x",
];

/// What all records have, and what one has in its place.
fn usual_and_planted() -> impl Strategy<Value = (Value, Value)> {
    select(vec![
        (json!(false), json!(true)),
        (json!(0), json!(137)),
        (json!("ff0000"), json!("00ff00")),
        (json!("0a1b2c3d4e5f6a7b8c9d0e1f"), json!("9z1b2c3d4e5f6a7b8c9d0e1f")),
        (json!(null), json!("revoked")),
        (json!([]), json!(["sudo"])),
        (json!({"allow": {}}), json!({"block": {}})),
    ])
}

#[test]
fn one_value_that_differs_is_found_with_its_record() {
    let steps = proptest::collection::vec((select(PLANTED_KEYS), any::<bool>(), fields(makers())), 1..5);
    check(200, (steps, usual_and_planted(), 4..60usize, any::<Index>()), |(steps, (usual, planted), count, odd)| {
        let odd = odd.index(count);
        // Each step is an object with other fields around the key, perhaps as the last of two in a list.
        let record = |n: usize| {
            let leaf = if n == odd { planted.clone() } else { usual.clone() };
            let levels = steps.iter().enumerate().rev();
            levels.fold(leaf, |inner, (depth, (key, is_list, others))| {
                let object = |inner: Value| {
                    let mut object = Maker::Object(others.clone()).make(n + 100);
                    object[key] = inner;
                    object
                };
                if *is_list && depth > 0 { json!([{"first": n}, object(inner)]) } else { object(inner) }
            })
        };
        let unlimited =
            Config::default().defaults(toolshape::ToolConfig::new().max_tokens(5_000_000).max_bytes(50_000_000));
        let page = value(&block_on(Server::text(unlimited, (0..count).map(record).collect::<Value>()).get("concise")));
        if page.to_string().contains(" in tree)") {
            return assert!(page.to_string().contains(planted.to_string().trim_matches(['{', '}', ':', '"'])));
        }
        let shown = expand(&page);
        let found = steps.iter().enumerate().fold(&shown[odd], |value, (depth, (key, is_list, _))| {
            if *is_list && depth > 0 { &value[1][key] } else { &value[key] }
        });
        assert_eq!(*found, planted, "record {odd} of {page}");
    });
}

#[tokio::test]
async fn needless_escapes_are_spelled_out() {
    let rows: Vec<_> = (0..30).map(|n| format!(r#"{{"id":{n},"name":"\u6f22\/{n}\n\ud83d\\u0041"}}"#)).collect();
    let result = Server::text(Config::default(), format!("[{}]", rows.join(","))).get("concise").await;
    assert!(result.texts().next().unwrap().contains(r#"[3,"漢/3\n\ud83d\\u0041"]"#));
}
