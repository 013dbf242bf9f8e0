//! An answer never passes for more than it is.

use toolshape::Block;

use super::*;

fn notice(texts: &[&str], query: Value) -> String {
    ask_result(ToolResult::new(texts.iter().map(|text| Block::text(*text))), query).notice().unwrap().to_owned()
}

fn by_state() -> Value {
    json!({"count_by": "state"})
}

#[test]
fn a_whole_answer_says_only_what_it_holds() {
    for (query, expected) in [
        (by_state(), "Counted 400 records at $.items: 2 different values."),
        (json!({"select": "$.items"}), "`select` matched 1 value."),
        (json!({"select": "$.items[:6]", "fields": "id"}), "From 6 records that `select` matched."),
        (json!({"search": "Ticket 39", "fields": "id"}), "From 11 of 400 records at $.items."),
        (json!({"select": "$.items[?@.id > 900]"}), "No match. In $.items, id is 0..399."),
    ] {
        assert_eq!(notice(&[&tickets()], query), expected);
    }
}

#[test]
fn a_count_covers_every_block_or_names_what_it_left() {
    let both = notice(&[&tickets(), &format!("Page 2: {}", r#"[{"state":"open"}]"#)], by_state());
    assert_has(&both, &["401 records in 2 of 2 documents"]);
    let broken = notice(&[&tickets(), &tickets()[1..]], by_state());
    assert_has(&broken, &["Part 2 is text"]);
}

#[test]
fn an_answer_repeats_that_the_server_sent_only_part() {
    let rows = list(9, |_| json!({"state": "open"}));
    for (original, expected) in [
        (json!({"rows": rows, "truncated": true}), "truncated is true"),
        (json!({"rows": rows, "total_count": 90, "incomplete_results": false}), "total_count is 90"),
        (json!({"rows": rows, "pageInfo": {"hasNextPage": true}}), "pageInfo.hasNextPage is true"),
        (json!({"result": json!({"rows": rows, "next_cursor": "x"}).to_string()}), "result.next_cursor is set"),
    ] {
        assert_has(&notice(&[&original.to_string()], by_state()), &["may hold more than this query saw", expected]);
    }
    assert_has(&notice(&[&rows.to_string(), "Truncated to 9 rows."], by_state()), &["says \"Truncated to 9 rows.\""]);
    let whole = json!({"rows": rows, "truncated": false, "total": 9}).to_string();
    assert!(!notice(&[&whole, "Done."], by_state()).contains("more"));
}

#[test]
fn a_filter_without_a_match_names_the_nearest_value() {
    let labels =
        list(90, |n| json!({"name": if n == 70 { "design 🎨".into() } else { format!("label {n}") }})).to_string();
    assert_has(&notice(&[&labels], json!({"select": "$[?@.name=='design']"})), &[r#"comes nearest with "design 🎨""#]);
}
