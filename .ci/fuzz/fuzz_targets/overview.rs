//! Any text gets a first page within its budget, and an overview's own example is a query that runs.

#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/queries/stored.rs"]
mod stored;

use serde_json::{Value, json};
use stored::Stored;
use toolshape::{Config, Tokenizer, ToolConfig, ToolResult};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [budget, form, bytes @ ..] = bytes else { return };
    let text = String::from_utf8_lossy(bytes);
    // What stands before a NUL leads, as a header does. Repeating the rest makes large results out of short inputs.
    let (lead, body) = text.split_once('\0').unwrap_or(("", &text));
    let copies = vec![body; 1 + 4_000 / (body.len() + 1)];
    let original = match form % 5 {
        0 => format!("[{}]", copies.join(",")),
        1 => format!("{lead}\n{}", copies.join("\n")),
        2 => format!(r#"{{{lead}"rows":[{}]}}"#, copies.join(",")),
        3 => json!({"result": format!("{lead}\n{}", copies.join("\n"))}).to_string(),
        _ => format!("{{{}}}", Vec::from_iter((0..).zip(copies).map(|(n, copy)| format!(r#""{n}":{copy}"#))).join(",")),
    };
    let budget = 200 + usize::from(*budget) * 2;
    let config = Config::default().defaults(ToolConfig::new().max_tokens(budget));
    let stored = Stored::new(config, ToolResult::text(original));

    let first = stored.call("get", json!({}));
    assert!(first.texts().map(|text| Tokenizer::o200k().count(text)).sum::<usize>() <= budget);
    if first.page().is_some_and(|page| page.overview) {
        let notice = first.notice().unwrap();
        let call = &notice[notice.find('{').unwrap()..];
        let arguments = serde_json::Deserializer::from_str(call).into_iter::<Value>().next().unwrap().unwrap();
        let answer = stored.call("read_result", arguments);
        assert!(!answer.is_error, "{notice}: {answer:?}");
    }
});
