use serde_json::{Value, json};
use toolshape::{
    Block, Tokenizer, Tool, ToolResult,
    layer::Cost,
    measure::{FieldCost, FieldCosts, definition_tokens, minified},
};

use crate::traffic::response;

fn ranked(json: &str) -> Vec<FieldCost> {
    let mut fields = FieldCosts::new(Tokenizer::o200k());
    fields.add(&ToolResult::text(json));
    fields.ranked()
}

#[test]
fn a_field_costs_about_what_removing_it_saves() {
    let json = response("list_issues", 40);
    let whole: Value = serde_json::from_str(&json).unwrap();
    let count = |value: &Value| Tokenizer::o200k().count(&value.to_string()) as f64;
    let fields = ranked(&json);
    assert_eq!(fields.len(), 9);
    for field in fields.iter().take(5) {
        let name = field.path.strip_prefix("$.items[*].").unwrap();
        let mut rest = whole.clone();
        rest["items"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|item| _ = item.as_object_mut().unwrap().remove(name));
        let ratio = field.tokens as f64 / (count(&whole) - count(&rest));
        assert!((0.9..1.1).contains(&ratio), "{name}: {ratio}");
    }
}

#[test]
fn keys_that_are_data_share_a_path() {
    let packages =
        Value::from_iter((0..20).map(|n| (format!("lib-{n}"), json!({"a-b": "some long text here", "v": n}))));
    let paths: Vec<_> =
        ranked(&json!({"packages": packages}).to_string()).into_iter().map(|field| field.path).collect();
    assert_eq!(paths, ["$.packages[*]['a-b']", "$.packages[*].v"]);
}

#[test]
fn endless_different_keys_take_bounded_room() {
    let letters = |number: usize| String::from_iter(number.to_string().bytes().map(|digit| char::from(digit + 49)));
    let rows = Value::from_iter((0..5_000).map(|n| json!({letters(n): n})));
    assert!((1_000..=2_000).contains(&ranked(&rows.to_string()).len()));
}

#[test]
fn minifying_touches_only_json() {
    let result = minified(&ToolResult::text("\u{feff}[ 1.10,\r\n \"a b\" ]\n")).unwrap();
    assert_eq!(result.texts().next(), Some(r#"[1.10,"a b"]"#));
    assert!(minified(&ToolResult::text("[ 1.10, and so on")).is_none());
}

#[test]
fn a_definition_costs_what_the_model_sees_of_it() {
    let tool = Tool::from_json(r#"{ "name": "a", "description": "caf\u00e9", "outputSchema": {} }"#).unwrap();
    let seen = r#"{"name":"a","description":"café"}"#;
    assert_eq!(definition_tokens(&tool, &Tokenizer::custom(|text: &str| text.len())), seen.len());
}

#[test]
fn no_path_holds_a_key_that_looks_like_data() {
    let keys = ["ada@example.com", "2026-03-04", "U024BE7LH1", "/home/ada/x", "Ada Lovelace", "10.0.0.7", "5551234"];
    for key in keys {
        for json in [json!({"seen": {key: "some text"}}), json!({"total": 1, "next": 2, key: {"role": "admin"}})] {
            let fields = ranked(&json.to_string());
            assert!(!fields.is_empty() && fields.iter().all(|field| !field.path.contains(key)), "{fields:?}");
        }
    }
    let logins = json!({"ada": {"role": "admin"}, "bo": {"role": "guest"}, "cy": {"role": "guest"}});
    assert_eq!(ranked(&logins.to_string())[0].path, "$[*].role");
}

#[test]
fn a_copy_in_a_string_of_the_structured_content_is_minified_too() {
    let pretty = response("list_users", 20);
    let tight = serde_json::from_str::<Value>(&pretty).unwrap().to_string();
    let copied = |text: &str| ToolResult::text(text.to_owned()).with_structured(json!({"content": text}).to_string());
    assert_eq!(minified(&copied(&pretty)), Some(copied(&tight)));
}

#[test]
fn an_image_costs_no_tokens_in_either_copy() {
    let image = json!({"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo".repeat(500)});
    let result = ToolResult::new([Block::Other { frame: image.to_string().into() }]);
    let tokens =
        |structured: Value| Cost::of(&result.clone().with_structured(structured.to_string()), &Tokenizer::o200k());
    assert_eq!(tokens(json!({"content": [image]})).tokens, 0);
    assert_eq!(tokens(json!({"width": 640})).bytes, 13);
}
