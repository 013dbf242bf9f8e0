//! Every result fits, stays valid and loses nothing, whatever the input and the budget.

use proptest::{prelude::*, sample::select};
use serde_json::value::RawValue;
use toolshape::{Block, Config, Tokenizer, ToolConfig, ToolResult};
use unicode_segmentation::UnicodeSegmentation;

use crate::{
    generate::{self, check},
    support::{Server, all_data, block_on, data},
    tree::assert_whole,
};

fn configs() -> impl Strategy<Value = Config> {
    let by_bytes = Tokenizer::custom(|text: &str| text.len().div_ceil(2));
    let tokenizers = select(vec![Tokenizer::o200k(), Tokenizer::cl100k(), Tokenizer::claude_estimate(), by_bytes]);
    (tokenizers, prop_oneof![Just(200), 200..900usize], prop_oneof![Just(38_000), 800..2_000usize]).prop_map(
        |(tokenizer, tokens, bytes)| {
            Config::default().tokenizer(tokenizer).defaults(ToolConfig::new().max_tokens(tokens).max_bytes(bytes))
        },
    )
}

/// The bytes that fit a page beside its notice and envelope, whatever they are.
fn sure_room(config: &Config) -> usize {
    const ENVELOPE_TOKENS: usize = 60;
    let tokens = config.max_tokens_of("get");
    config.active_tokenizer().sure_bytes(tokens - 150.min(tokens * 2 / 5) - ENVELOPE_TOKENS).max(ENVELOPE_TOKENS / 2)
}

/// The most that a page must hold at once: a value that cannot be split, and the keys and brackets around it.
fn longest_path(json: &RawValue) -> usize {
    const SMALLEST_STRING: usize = 14;
    let text = json.get();
    if text.starts_with('"') {
        return SMALLEST_STRING;
    }
    let Some(inside) = text.strip_prefix(['[', '{']) else { return text.len() };
    // Keys are read as spelled, since some of them repeat and some cannot be decoded.
    let mut rest = inside;
    let mut key = 0;
    let mut longest = 0;
    loop {
        rest = rest.trim_start_matches([',', ':', ' ', '\n', '\t', '\r']);
        let Some(Ok(child)) = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>().next() else { break };
        rest = rest[child.get().len()..].trim_start();
        if rest.starts_with(':') {
            key = child.get().len();
        } else {
            longest = longest.max(key + longest_path(child));
        }
    }
    longest + "{:}".len()
}

#[test]
fn json_pages_fit_and_hold_every_value_once() {
    check(200, (generate::json(), configs(), any::<bool>()), |(json, config, is_structured)| {
        let mut reply = ToolResult::text(json.clone());
        reply.structured = is_structured.then(|| json.clone().into());
        let room = sure_room(&config);
        let pages = block_on(Server::new(config, reply).pages("detailed"));
        let texts = all_data(&pages);
        if texts.len() > 1 && texts.concat() == json {
            let path = longest_path(serde_json::from_str(&json).unwrap());
            assert!(path > room, "it is paged as text, though its longest path of {path} bytes fits {room}");
        } else {
            assert_whole(&json, &texts);
        }
        assert_eq!(pages[0].structured.is_some(), is_structured);
        assert!(pages[0].structured.iter().all(|envelope| serde_json::from_str::<&RawValue>(envelope).is_ok()));
    });
}

#[test]
fn concise_pages_fit_and_are_json() {
    check(150, (generate::json(), 500..900usize), |(json, tokens)| {
        let pages = block_on(Server::text(crate::support::budget(tokens), &json).pages("concise"));
        assert!(all_data(&pages).iter().all(|page| serde_json::from_str::<&RawValue>(page).is_ok()));
    });
}

#[test]
fn text_pages_fit_join_up_and_keep_clusters_whole() {
    check(150, (generate::text(), configs(), any::<bool>()), |(text, config, is_structured)| {
        let mut reply = ToolResult::text(text.clone());
        reply.structured = is_structured.then(|| serde_json::json!({"content": text}).to_string().into());
        let pages = block_on(Server::new(config, reply).pages("detailed"));
        let texts = all_data(&pages);
        assert_eq!(texts.concat(), text);
        assert_eq!(texts.iter().map(|page| page.graphemes(true).count()).sum::<usize>(), text.graphemes(true).count());
    });
}

#[test]
fn many_blocks_share_one_budget_in_order() {
    let blocks =
        proptest::collection::vec(prop_oneof![generate::text(), Just(String::new()), Just("short".to_owned())], 1..30);
    check(40, (blocks, configs(), any::<bool>()), |(blocks, config, is_error)| {
        let mut reply =
            ToolResult::new(blocks.iter().map(|text| Block::text(text.clone()))).with_structured(r#"{"a":"b","c":1}"#);
        reply.is_error = is_error;
        let pages = block_on(Server::new(config, reply).pages("detailed"));
        let joined = all_data(&pages).concat();
        let rest = joined.strip_prefix(&blocks.concat()).expect("the blocks come first");
        let is_kept = pages[0].structured.as_deref() == Some(r#"{"a":"b","c":1}"#);
        assert_eq!(is_kept, !is_error || pages[0].page().is_none());
        assert_eq!(rest.contains(r#""c":1"#), !is_kept);
        assert_eq!(pages[0].is_error, is_error);
        assert!(pages.iter().all(|page| !data(page).is_empty()));
    });
}

#[test]
#[ignore = "reads JSONTestSuite from ../shared"]
fn every_must_accept_case_is_json_and_survives_paging() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/suites/json-test-suite");
    let cases: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect();
    assert!(cases.len() > 90);
    for case in cases {
        let repeated = format!("[{}]", vec![&*case; 400].join(","));
        let padded = format!("{case}{}", " \n\t".repeat(20_000));
        for json in [repeated, padded] {
            let pages = block_on(Server::text(crate::support::budget(200), &json).pages("detailed"));
            assert!(pages[0].original().is_some(), "{case}");
            assert_whole(&json, &all_data(&pages));
        }
    }
}
