//! rmcp holds `structuredContent` as a `Value`, which respells what passes through it.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use toolshape::{Config, ShapeLayer, Tokenizer, ToolConfig};

use crate::fixture::*;

async fn first_page(limits: ToolConfig, text: &str, structured: Value) -> Value {
    let client = Client::of(ShapeLayer::new(Config::default().defaults(limits)).wrap(Server::default())).await;
    let result = json!({"content": [{"type": "text", "text": text}], "structuredContent": structured});
    client.call("echo", json!({"result": result, "response_format": "detailed"})).await
}

/// Records whose keys are out of order, and whose values a `Value` would spell otherwise.
fn listing() -> impl Strategy<Value = String> {
    let values = [
        "1e15",
        "1E5",
        "-0",
        "1.10",
        "7",
        "0.30000000000000004",
        "[]",
        "\"\\u00e9\\/\"",
        "\"a b\"",
        "{\"z\":[1e9],\"a\":\"\"}",
    ];
    let record = proptest::collection::vec(proptest::sample::select(values.to_vec()), 1..5).prop_map(|values| {
        let members = ["z", "id", "m_x", "a"].iter().zip(values).map(|(key, value)| format!("\"{key}\":{value}"));
        format!("{{{}}}", Vec::from_iter(members).join(","))
    });
    proptest::collection::vec(record, 1..300).prop_map(|records| format!("{{\"rows\":[{}]}}", records.join(",")))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_sent_fits(text in listing(), budget in 200..1500_usize, cap in 800..5000_usize, is_mirror: bool) {
        let structured = if is_mirror { text.parse().unwrap() } else { json!({"total": 1}) };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let page = runtime.block_on(first_page(ToolConfig::new().max_tokens(budget).max_bytes(cap), &text, structured));
        let sent = page["structuredContent"].to_string();
        prop_assert!(Tokenizer::o200k().count(&sent) <= budget && sent.len() <= cap && tokens(&page) <= budget, "{page}");
        if is_mirror && next(&page).is_some() {
            prop_assert_eq!(&page["structuredContent"]["parts"][0], &texts(&page)[0].parse::<Value>().unwrap());
        }
    }
}

#[tokio::test]
async fn json_that_a_value_would_damage_goes_as_a_string() {
    for record in [r#"{"id":123456789012345678901234567890}"#, r#"{"a":1,"a":2}"#, r#""\ud83d""#, "1e999"] {
        let text = format!("[{}]", [record; 400].join(","));
        let too_large = json!({"text": text});
        let page =
            first_page(ToolConfig::new().max_tokens(300).format(toolshape::Format::Detailed), &text, too_large).await;
        let part = &page["structuredContent"]["parts"][0];
        // With `arbitrary_precision`, a `Value` holds `1e999`, and only adds the exponent's sign.
        assert!(part.as_str().map_or(part.to_string().replace("e+", "e"), str::to_owned).contains(record), "{page}");
    }
}
