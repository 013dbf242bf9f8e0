//! A corrected call means what the failed one meant, or cannot be run. It repeats no secret.

use toolshape::layer::Teaching;

use super::{arguments::lesson, *};

async fn taught(properties: Value, arguments: Value) -> String {
    lesson(json!({"properties": properties, "additionalProperties": false}), arguments).await
}

/// The arguments of the corrected call, if it can be run as it stands.
async fn runnable(properties: Value, arguments: Value) -> Option<Value> {
    let lesson = taught(properties, arguments).await;
    assert!(!lesson.is_empty());
    lesson.split_once("Try: search ")?.1.parse().ok()
}

#[tokio::test]
async fn a_value_is_corrected_only_to_the_same_value() {
    let cases = [
        (json!({"enum": ["delete", "create"]}), json!("undelete"), None),
        (json!({"enum": ["production", "staging"]}), json!("preproduction"), None),
        (json!({"enum": ["v1", "v2"]}), json!("v3"), None),
        (json!({"enum": ["date", "name"]}), json!("-date"), None),
        (json!({"enum": ["m", "h"]}), json!("M"), None),
        (json!({"enum": ["10", "20"]}), json!("1-0"), None),
        (json!({"enum": ["Main", "MAIN"]}), json!("main"), None),
        (json!({"type": "integer", "maximum": 1000}), json!(5000), None),
        (json!({"type": "integer", "minimum": 1}), json!(0), None),
        (json!({"type": "string"}), json!(3.10), None),
        (json!({"type": "number"}), json!("0.12345678901234567890"), None),
        (json!({"type": "array"}), json!("a,b"), None),
        (json!({"type": "string"}), json!(null), None),
        (json!({"enum": ["in_progress", "done"]}), json!("In Progress"), Some(json!("in_progress"))),
        (json!({"enum": [1, 2]}), json!("2"), Some(json!(2))),
        (json!({"type": "boolean"}), json!("False"), Some(json!(false))),
        (json!({"type": "array"}), json!("a"), Some(json!(["a"]))),
    ];
    for (schema, sent, corrected) in cases {
        let call = runnable(json!({"mode": schema}), json!({"mode": sent})).await;
        assert_eq!(call.map(|call| call["mode"].clone()), corrected, "{sent} for {schema}");
    }
}

#[tokio::test]
async fn a_value_moves_only_to_the_same_name() {
    let names = [("exclude", "include"), ("timeout_ms", "timeout"), ("max_age", "min_age"), ("dry_run", "dry_runs")];
    for (sent, known) in names {
        assert_eq!(runnable(json!({known: {}}), json!({sent: 5})).await, None, "{sent}");
    }
    assert_eq!(runnable(json!({"dry_run": {}}), json!({"dryRun": true})).await, Some(json!({"dry_run": true})));
}

#[tokio::test]
async fn no_call_is_offered_without_an_argument_that_was_sent() {
    for dry_run in [json!(true), json!(false), json!("")] {
        let lesson = taught(json!({"table": {}}), json!({"dry_run": dry_run, "table": "users"})).await;
        assert_eq!(lesson, "There is no argument `dry_run`, only `table`.");
    }
}

#[tokio::test]
async fn a_secret_is_never_repeated() {
    let marked = json!({"type": "string", "writeOnly": true});
    let cases = [
        ("password", json!({}), json!("hunter22")),
        ("password", json!({"pattern": "^[A-Z]"}), json!("hunter22")),
        ("apiKey", json!({"type": "array"}), json!("hunter22")),
        ("auth_token", json!({"enum": ["a"]}), json!("hunter22")),
        ("word", json!({"format": "password", "type": "integer"}), json!("hunter22")),
        ("login", json!({"properties": {"word": marked}}), json!({"word": "hunter22"})),
        ("headers", json!({}), json!({"Authorization": "hunter22"})),
        ("headers", json!({"type": "string"}), json!({"X-Api-Key": "hunter22"})),
        ("env", json!({"items": {"required": ["scope"]}}), json!([{"name": "DB_PASSWORD", "value": "hunter22"}])),
        ("args", json!({}), json!(["--password", "hunter22"])),
        ("url", json!({}), json!("postgres://app:hunter22@db/main")),
        ("text", json!({}), json!("Bearer hunter22")),
    ];
    for (name, schema, sent) in cases {
        let lesson =
            taught(json!({name: schema, "limit": {"type": "integer"}}), json!({name: sent, "limit": "3"})).await;
        assert!(lesson.contains("`limit` must be an integer") && !lesson.contains("hunter22"), "{lesson}");
    }
    let misnamed = taught(json!({"password": {}}), json!({"passwrod": "hunter22"})).await;
    assert!(misnamed.ends_with(r#"{"password":<as before>}"#), "{misnamed}");
    assert!(!Teaching::new("No.").expected("password", "hunter22", "longer").to_string().contains("hunter22"));
}
