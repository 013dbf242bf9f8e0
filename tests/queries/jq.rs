//! `jq` as an argument of `read_result`. The language itself is tested beside its engine.

use toolshape::{Block, ToolConfig};

use super::*;

fn jq(program: &str) -> Value {
    json!({"jq": program})
}

#[test]
fn the_answer_is_a_line_for_each_value_spelled_as_it_came() {
    let original = r#"[{"id": 2047948614742839297006}, {"id": 2047948614742839297007, "price": 1.10}]"#;
    let expected = "{\"id\":2047948614742839297007,\"price\":1.10}\n1.10\n";
    assert_eq!(answer(original, jq(".[] | select(.id == 2047948614742839297007) | ., .price")), expected);
    assert_eq!(ask(original, jq(".[].id")).notice(), Some("jq gave 2 values."));
}

#[test]
fn it_runs_over_every_source_of_records() {
    let rows = json!({"columns": ["n"], "rows": [[1], [2], [3], [4], [5], [6]]}).to_string();
    let packed = json!({"result": r#"[{"n":20},{"n":1}]"#}).to_string();
    for (original, program) in [
        ("{\"n\":20}\n{\"n\":1}\n", "map(.n) | add"),
        ("n;zip\r\n20;00012\r\n1;00013\r\n", r#"map(select(.zip < "1").n) | add"#),
        (&packed, ".result | map(.n) | add"),
        (&packed, ".result | fromjson | map(.n) | add"),
        (&rows, ".rows | map(.n) | add"),
        (&rows, ".rows | map(.[0]) | add"),
        (&rows, r#"(.columns | index("n")) as $at | .rows | map(.[$at]) | add"#),
    ] {
        assert_eq!(answer(original, jq(program)), "21\n", "{program}");
    }
    assert_refused("plain\ntext", jq("."), "Use `search`");
}

#[test]
fn pages_hold_whole_values_or_are_json() {
    let stored =
        Stored::new(Config::default().defaults(ToolConfig::new().max_tokens(300)), ToolResult::text(tickets()));
    let titles: Vec<_> = (0..400).map(|n| json!(format!("Ticket {n} stalls"))).collect();
    for program in [".items[].title", "[.items[].title]", ".items[0].title, [.items[1:][].title]"] {
        let pages: Vec<_> = stored.pages(stored.read(&stored.cursor(), jq(program))).collect();
        let values = pages.iter().flat_map(data).flat_map(str::lines).map(|line| line.parse::<Value>().unwrap());
        let flat: Vec<_> = values.flat_map(|value| value.as_array().cloned().unwrap_or(vec![value])).collect();
        assert!(pages.len() > 1 && flat == titles, "{program}");
        assert_has(pages[0].notice().unwrap(), &["Showing 0-", "of the answer", "Next: "]);
    }
}

#[test]
fn an_empty_answer_or_an_error_names_what_exists() {
    for (program, expected) in [
        (".itmes[] | .id", "The top level has no itmes. Its keys are items, total."),
        (".items[:2] | map(.titel)", ".items[] has no titel. Its keys are title, id,"),
        (r#".items | map(select(.state == "Open")) | length"#, r#".items[].state is "open"×266|"closed"×134."#),
        (".items[] | select(.id > 900)", ".items[].id is 0..399."),
        (r#"[.items[] | select(.title == "ticket 77 ")]"#, r#"comes nearest with "Ticket 77 stalls""#),
        (".items.id", ".items is an array of 400 items with the keys id, title"),
    ] {
        assert_has(&ask(&tickets(), jq(program)).texts().collect::<String>(), &[expected]);
    }
    assert_eq!(ask(&tickets(), jq(".count // .total")).notice(), Some("jq gave 1 value."));
}

#[test]
fn several_documents_are_each_an_input_and_the_notice_says_so() {
    let blocks = [r#"{"done":true}"#, "[1,2,3,4,5,6,7,8,9]", "[10]"].map(Block::text);
    let page = ask_result(ToolResult::new(blocks), jq("map(. + 0) | add"));
    assert_eq!(data(&page), ["45\n10\n"]);
    assert_has(page.notice().unwrap(), &["each of 3 documents by itself and failing on 1"]);
}

#[test]
fn a_runaway_on_one_document_ends_the_query() {
    let blocks = ["[1]", "[1,2,3,4,5,6,7,8,9]"].map(Block::text);
    let page = ask_result(ToolResult::new(blocks), jq("def f: [f]; if length == 1 then f else length end"));
    assert!(page.is_error && data(&page)[0].contains("recursed too deeply"), "{page:?}");
}

#[test]
fn a_runaway_is_refused_and_the_next_call_works() {
    let stored = Stored::new(Config::default(), ToolResult::text(tickets()));
    let cursor = stored.cursor();
    assert!(stored.read(&cursor, jq("def f: [f]; f")).is_error);
    assert_eq!(data(&stored.read(&cursor, jq(".total"))), ["400\n"]);
}
