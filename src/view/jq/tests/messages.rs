//! A failure says what is wrong and how to mend it.

use super::assert_failures;

const ISSUES: &str = r#"{"items": [{"id": 1, "title": "Pump", "user": null}], "total": 1}"#;

#[test]
fn habits_from_other_languages_are_named() {
    assert_failures(
        ISSUES,
        &[
            ("$.items[*].id", "That is JSONPath"),
            (".items[?(@.id == 1)]", "That is JSONPath"),
            (".items[*]", "That is JSONPath"),
            ("jq -r '.items[]'", "no `jq`, flags or quotes"),
            ("jq .items", "no `jq`, flags or quotes"),
            ("-r .items", "no `jq`, flags or quotes"),
            ("'.items | length'", "no `jq`, flags or quotes"),
            (".items[] | select(.title == 'Pump')", "double quotes"),
            (r#".items[] | select(.title == \"Pump\")"#, "without a backslash"),
            (".items[] | select(.id > 1 && .id < 3)", "`and`, `or`"),
            (".items[] | select(!.user)", "`f | not`"),
            (r#".items[].title | test("\d+")"#, "Double each backslash"),
            ("..title", "any depth"),
            (".items.0", "`.[0]`"),
            (".items[].@id", "Quote a key"),
            (".items[] | {user.login}", "a key and a value"),
            (".user-agent", r#"`."user-agent"`"#),
            (".content-type", r#"`."content-type"`"#),
            (" ", "Give a filter"),
        ],
    );
}

#[test]
fn other_syntax_errors_say_where_and_what_was_expected() {
    assert_failures(
        ISSUES,
        &[
            (".items[] | select(.id == 1", "at its end. Expected: closing parenthesis."),
            (r#""it's é" | if . else 1 end"#, "at character 17, `else 1 end`. Expected: `then`."),
            (".items |", "Expected: a filter or a value."),
            ("1 < .total < 3", "`and` or `or` between"),
        ],
    );
}

#[test]
fn unknown_names_get_the_nearest_that_exists() {
    assert_failures(
        ISSUES,
        &[
            (".items | lenght", "Did you mean `length`?"),
            (".items | sortBy(.id)", "Did you mean `sort_by`?"),
            (".items | count", "Use `length`."),
            ("items", "A key starts with a dot"),
            ("length(.items)", "takes 0"),
            (r#"sub("a", "b")"#, "`;` separates"),
            ("reduce .items[] as $x (0)", "(start; update)"),
            ("$id", "Bind it first"),
            ("[inputs]", "only the result"),
        ],
    );
}

#[test]
fn errors_of_a_run_name_the_place_and_the_value() {
    assert_failures(
        ISSUES,
        &[
            (".itmes[] | .id", "at `.itmes[]`: Cannot iterate over null (null). Check the key"),
            (".items.id", r#"at `.items.id`: Cannot index array with string "id". Go into its elements"#),
            (".items[] | .title + .id", r#"string ("Pump") and number (1) cannot be added. Convert"#),
            (r#".items[].user | test("a")"#, "a default with `//`"),
            (".items[] | sort_by(.id)", "Collect a stream"),
            (".items | from_entries", "has no `key` or `name`"),
            (".items[] | {(.id): 1}", "`tostring`"),
            (r#""a" | test("(?=a)")"#, "look-around"),
            ("1700000000000 | todate", "divide milliseconds"),
        ],
    );
}

#[test]
fn data_in_a_message_is_quoted_and_clipped() {
    let json = serde_json::json!(format!("a\"\n\u{202e}{}", "語".repeat(5000))).to_string();
    assert_failures(
        &json,
        &[
            ("error", r#"raised the error "a\" 語"#),
            (". - 1", r#"string ("a\"\n語"#),
            ("[.] | .[.[0]]", r#"with string "a\"\n語"#),
        ],
    );
}
