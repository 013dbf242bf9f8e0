//! Renderings and log folding, through the whole stack.

mod folding;
mod markdown;
#[path = "../queries/stored.rs"]
#[allow(dead_code, reason = "these tests make no queries")]
mod stored;
#[cfg(feature = "toon")]
mod toon;
mod xml;

use fastrand::Rng;
use serde_json::{Value, json};
use stored::{Stored, data};
use toolshape::{Config, Rendering, ToolConfig, ToolResult};

const TABLE: &str = r#"{"common":{"state":"open"},"columns":["id","user.login"],"rows":[[1,"ada"],[2,null]]}"#;

fn shown_as(rendering: Rendering, tokens: usize, original: &str) -> Stored {
    let tool = ToolConfig::new().rendering(rendering).max_tokens(tokens);
    Stored::new(Config::default().defaults(tool), ToolResult::text(original))
}

fn render(rendering: Rendering, json: &str) -> String {
    data(&shown_as(rendering, 10_000, json).call("get", json!({}))).concat()
}

/// Text made of what has a meaning in one syntax or another.
fn awkward_text(random: &mut Rng) -> String {
    const PIECES: &str = "a§b§é§1§-0§1e3§.§)§null§true§item§entry§ §  §\n§\r§\t§\0§\x1b§\u{a0}§\u{feff}§\u{ffff}§\u{2028}§|§\\§`§``§*§_§~§#§-§+§=§>§<§\
                          <b>§&§&amp;§&#1;§;§[§]§(§![x](y)§]]>§{§}§[]§{}§\"§'§:§: §,§---§xml";
    let pieces: Vec<_> = PIECES.split('§').collect();
    (0..random.usize(..4)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

fn awkward_value(random: &mut Rng, depth: usize) -> Value {
    let keys = |random: &mut Rng| (0..random.usize(..4)).map(|_| awkward_text(random)).collect::<Vec<_>>();
    let record = |random: &mut Rng, keys: &[String]| -> Value {
        keys.iter().map(|key| (key.clone(), awkward_value(random, depth - 1))).collect()
    };
    match random.usize(if depth == 0 { 0..3 } else { 2..7 }) {
        0 => [json!(null), json!(true), json!(1), json!(-2.5)][random.usize(..4)].clone(),
        1 | 2 => awkward_text(random).into(),
        3 => (0..random.usize(..4)).map(|_| awkward_value(random, depth - 1)).collect(),
        4 => {
            let keys = keys(random);
            (0..3).map(|_| record(random, &keys)).collect()
        }
        _ => {
            let keys = keys(random);
            record(random, &keys)
        }
    }
}

/// Each page, read back by a parser for its syntax, is the value that went in, unless it stayed JSON.
fn assert_values_stay_values(rendering: Rendering, read: fn(&str) -> Value) {
    let mut random = Rng::with_seed(4);
    let mut rendered = 0;
    for _ in 0..1_500 {
        let value = json!([awkward_value(&mut random, 3), [0]]);
        let page = render(rendering, &value.to_string());
        if page != value.to_string().as_str() {
            assert_eq!(read(&page), value, "{page}");
            rendered += 1;
        }
    }
    assert!(rendered > 750, "only {rendered} pages were rendered");
}

fn assert_pages_fit_and_lose_nothing(rendering: Rendering, read: fn(&str) -> Value) {
    let records: Value = (0..300).map(|n| json!({"id": n, "title": format!("<{n}> | a & b")})).collect();
    let stored = shown_as(rendering, 400, &records.to_string());
    let mut shown = Vec::new();
    for page in stored.pages(stored.call("get", json!({"response_format": "detailed"}))) {
        assert!(page.texts().map(|text| toolshape::Tokenizer::o200k().count(text)).sum::<usize>() <= 400);
        shown.extend_from_slice(read(data(&page)[0]).as_array().unwrap());
    }
    assert_eq!(Value::from(shown), records);
}
