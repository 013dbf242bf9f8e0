use toolshape::{Block, Names};

use super::*;

fn blocks(texts: &[&str], query: Value) -> String {
    data(&ask_result(ToolResult::new(texts.iter().map(|text| Block::text(*text))), query)).concat()
}

#[test]
fn json_lines_are_an_array_of_records() {
    let clean = "{\"n\":1,\"l\":\"a\"}\n{\"n\":2,\"l\":\"b\"}\n{\"n\":3,\"l\":\"a\"}\n";
    let saved = [clean.into(), format!("\u{feff}{}", clean.replace('\n', " \r\n\r\n")), clean.trim_end().into()];
    for original in &saved {
        assert_eq!(answer(original, json!({"select": "$[?@.l=='a'].n"})), "[1,3]");
        assert_eq!(answer(original, json!({"count_by": "l"})), r#"{"a":2,"b":1}"#);
        assert_eq!(answer(original, json!({"search": "B"})), r#"[{"n":2,"l":"b"}]"#);
    }
    assert_eq!(answer(clean, json!({"lines": "2-3", "fields": "n"})), r#"[{"n":2},{"n":3}]"#);
    assert_eq!(answer(clean, json!({"lines": "3", "select": "$[*].n"})), "[3]");
}

#[test]
fn other_lines_among_json_lines_are_strings() {
    let original = "starting\n{\"n\":1}\n{\"n\":2},{\"n\":3}\n{\"n\":4}\n{\"n\":5}\n{\"n\":";
    let expected = r#"["starting",{"n":1},"{\"n\":2},{\"n\":3}",{"n":4},{"n":5},"{\"n\":"]"#;
    assert_eq!(answer(original, json!({"select": "$[*]"})), expected);
    assert_notice(original, json!({"count_by": "n"}), "not being JSON: 3 lines.");
}

#[test]
fn json_after_a_heading_can_be_queried() {
    let list = r#"[{"state":"open"},{"state":"open"}]"#;
    for original in [format!("Found 2:\n{list}"), format!("```json\r\n{}\r\n```\r\n", list.replace(',', ",\n"))] {
        assert_eq!(answer(&original, json!({"count_by": "state"})), r#"{"open":2}"#);
    }
    assert_refused("} before\n[", json!({"select": "$"}), "is other text");
}

#[test]
fn a_block_for_each_record_is_an_array() {
    let texts =
        ["Found 3", r#"{"id":1,"s":"a","l":[{"s":"x"}]}"#, "{\n \"id\": 2, \"s\": \"b\"\n}", r#"{"id":3,"s":"a"}"#];
    assert_eq!(blocks(&texts, json!({"select": "$[?@.s=='a'].id"})), "[1,3]");
    assert_eq!(blocks(&texts, json!({"count_by": "s"})), r#"{"a":2,"b":1}"#);
    assert_eq!(blocks(&texts, json!({"search": "b"})), r#"[{"id":2,"s":"b"}]"#);
}

#[test]
fn a_summary_beside_json_is_searched_and_holds_no_records() {
    let texts = ["Two pumps.\nBoth new.", r#"{"state":"done"}"#, r#"{"items":[{"state":"pump"},{"state":"off"}]}"#];
    assert_eq!(blocks(&texts, json!({"select": "$.items[1]"})), r#"[{"state":"off"}]"#);
    assert_eq!(blocks(&texts, json!({"count_by": "state"})), r#"{"pump":1,"off":1}"#);
    assert_eq!(
        blocks(&texts, json!({"search": "pump"})),
        "[{\"state\":\"pump\"}]== part 1\n1:Two pumps.\n2-Both new.\n"
    );
    assert_eq!(blocks(&texts, json!({"lines": "part 1: 2"})), "Both new.");
    assert_eq!(blocks(&texts, json!({"lines": "1"})), texts[2]);
    assert!(blocks(&texts, json!({"lines": "part 4: 1"})).contains("has 3 parts"));
}

#[test]
fn a_json_file_is_searched_by_lines_and_gains_no_names() {
    let users = Names::from_map([("U1", "Ada")]).in_text("(U[0-9])").unwrap();
    let file = Block::Resource { text: "{\n  \"owner\": \"U1\"\n}".into(), frame: "{}".into() };
    let stored = Stored::new(Config::default().names("user", users), ToolResult::new([file]));
    let answer = |query| data(&stored.read(&stored.cursor(), query)).concat();
    assert_eq!(answer(json!({"search": "owner"})), "1-{\n2:  \"owner\": \"U1\"\n3-}\n");
    assert_eq!(answer(json!({"lines": "2"})), "  \"owner\": \"U1\"\n");
    assert!(answer(json!({"select": "$.owner"})).starts_with("[\"U1"));
}
