use toolshape::{ShapeLayer, Tokenizer};

use super::*;

#[test]
fn the_definition_takes_at_most_330_tokens() {
    let reader = ShapeLayer::default().advertise([]).remove(0);
    let definition: Value = reader.json().parse().unwrap();
    for argument in ["jq", "select", "fields", "count_by", "search", "lines"] {
        assert!(definition["inputSchema"]["properties"][argument]["description"].is_string());
    }
    assert!(Tokenizer::o200k().count(reader.json()) <= 330);
}

#[test]
fn null_and_empty_mean_absent() {
    let blank = json!({"select": "", "fields": [], "count_by": null, "search": "", "lines": null});
    assert_eq!(answer(r#"{"a":1}"#, blank), r#"{"a":1}"#);
}

#[test]
fn fields_may_be_written_in_several_ways() {
    for fields in [json!(["a", "b.c"]), json!("a, b.c"), json!(r#"["a","b.c"]"#), json!(["$.a", "@.b.c", ""])] {
        assert_eq!(answer(r#"[{"a":1,"b":{"c":2,"d":3}}]"#, json!({"fields": fields})), r#"[{"a":1,"b":{"c":2}}]"#);
    }
    assert_eq!(answer(r#"[{"$ref":1,"@id":2,"c":3}]"#, json!({"fields": "$ref,@id"})), r#"[{"$ref":1,"@id":2}]"#);
}

#[test]
fn a_bad_argument_gets_an_example_or_the_limit() {
    for (query, expected) in [
        (json!({"select": "items[?state=open"}), "$"),
        (json!({"select": ["$.a"]}), r#"`select` must be one string, such as "$.items[0:10]""#),
        (json!({"fields": [1]}), r#"["id","user.login"]"#),
        (json!({"fields": vec!["a"; 65]}), "the limit is 64"),
        (json!({"count_by": {}}), "`count_by` must be one string"),
        (json!({"search": "x".repeat(501)}), "the limit is 500"),
        (json!({"lines": "9-3"}), "120-180"),
        (json!({"lines": "first ten"}), "120-180"),
    ] {
        assert_refused("[1]", query, expected);
    }
}

#[test]
fn an_answer_far_larger_than_the_result_is_refused() {
    let deep = format!("{}\"{}\"{}", "[".repeat(150), "x".repeat(200_000), "]".repeat(150));
    assert_refused(&deep, json!({"select": "$..*"}), "Narrow the query");
    assert_refused(&deep, json!({"select": "$..*", "search": "y"}), "Narrow the query");
    assert_refused(&deep, json!({"select": "$..*", "count_by": "y"}), "Narrow the query");
    assert_refused(&tickets(), json!({"select": format!("$[{}*]", "*,".repeat(200))}), "Narrow the query");
    assert_refused(&deep, json!({"select": "$..*..*..*..*..y"}), "too much work");
}

#[test]
fn an_unknown_argument_is_refused_with_the_right_one() {
    assert_refused("[1]", json!({"serach": "x"}), "There is no argument serach. Did you mean `search`?");
    assert_refused("[1]", json!({"tail": 5}), "Did you mean `lines`?");
    assert_refused("[1]", json!({"sort_by": "id", "limit": 5}), "use `jq`");
    assert_refused("[1]", json!({"jq": ".", "search": "1"}), "`jq` cannot be combined");
    assert_eq!(answer("[1]", json!({"limit": null})), "[1]");
}
