//! Every page of any text fits and stays valid, and the detailed pages lose nothing.

#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/layers/support.rs"]
mod support;
#[path = "../../../tests/layers/tree.rs"]
mod tree;

use std::sync::LazyLock;

use serde_json::{Value, json, value::RawValue};
use support::{Server, all_data, block_on, toml};
use toolshape::{Config, ToolConfig, ToolResult};

static NAMES: LazyLock<Config> =
    LazyLock::new(|| toml("[names.n]\nat = ['$..id']\nin_text = 'U1'\nfrom.map.U1 = 'Ada'"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [budget, choices, bytes @ ..] = bytes else { return };
    let pick = |shift: u8, among: [&'static str; 4]| among[usize::from(choices >> shift & 3)];
    let text = String::from_utf8_lossy(bytes);
    // What stands before a NUL is a query, and repeating the text makes listings out of short inputs.
    let (query, text) = text.split_once('\0').unwrap_or(("", &text));
    let text = if choices & 0x40 == 0 { text.to_owned() } else { format!("[{}]", [text; 12].join(",")) };
    let tool = ToolConfig::new().max_tokens(200 + usize::from(*budget));
    let tool = tool.rendering(pick(2, ["json", "json", "markdown", "xml"]).parse().unwrap());
    let tokenizer = pick(0, ["o200k", "o200k", "cl100k", "claude-estimate"]).parse().unwrap();
    let config = NAMES.clone().tokenizer(tokenizer).defaults(tool);
    let is_rendered = choices & 8 != 0;
    let mut reply = ToolResult::text(text.clone());
    reply.structured = (choices & 0x80 != 0).then(|| json!({"content": text}).to_string().into());
    let server = Server::new(config, reply);

    block_on(async {
        let detailed = server.pages("detailed").await;
        if !is_rendered && all_data(&detailed).concat() != text {
            tree::assert_whole(text.trim_start_matches('\u{feff}'), &all_data(&detailed));
        }
        let concise = server.pages(pick(4, ["concise", "concise", "concise", ""])).await;
        for envelope in [&detailed[0], &concise[0]].into_iter().filter_map(|page| page.structured.as_deref()) {
            serde_json::from_str::<&RawValue>(envelope).unwrap();
        }
        if let Some((page, (name, value))) = concise[0].page().zip(query.split_once('=')) {
            let arguments = Value::from_iter([("cursor", json!(page.cursor)), (name, json!(value))]);
            server.follow(server.call("read_result", arguments).await).await;
        }
    });
});
