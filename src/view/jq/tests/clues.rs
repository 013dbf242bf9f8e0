//! Clues point at what a program asked for in vain, and at nothing else.

use super::{MOST_BYTES, document, run};
use crate::view::jq::Clue;

const ISSUES: &str = r#"{"items":[{"id":1,"labels":["ui 🎨"],"title":"A\n"},{"id":2,"labels":[],"draft":true}]}"#;

/// Each clue, with the path of its node.
fn clues(program: &str) -> Vec<String> {
    let document = document(ISSUES);
    let root = document.root();
    let clues = run(program, &document, root, MOST_BYTES).map_or_else(|failure| failure.clues, |outputs| outputs.clues);
    let describe = |clue| match clue {
        Clue::MissingKey { key, holder } => format!("no {key} in {}", root.path_to(holder.start())),
        Clue::NeverMatched { value, wanted } => format!("{} is not {wanted}", root.path_to(value.start())),
        Clue::WrongType { value } => format!("type of {}", root.path_to(value.start())),
    };
    clues.into_iter().map(describe).collect()
}

#[test]
fn a_key_that_no_object_has_is_a_clue() {
    assert_eq!(clues(".itmes[].id"), ["no itmes in $"]);
    assert_eq!(clues(".items | map({name, again: .name})"), ["no name in $.items[0]"]);
    assert_eq!(clues(r#".items[0] | keys[] | select(. == "titel")"#), ["no titel in $.items[0]"]);
}

#[test]
fn a_test_that_never_holds_is_a_clue() {
    for test in [r#"any(.[]; . == "ui")"#, r#"any("ui" == .[]; .)"#, r#"index("ui")"#, r#"any(IN("ui", "ux"))"#] {
        assert_eq!(clues(&format!("[.items[] | select(.labels | {test})]")), [r#"$.items[0].labels[0] is not "ui""#]);
    }
    assert_eq!(clues(".items[] | select(5 < .id)"), ["$.items[0].id is not 5"]);
    assert_eq!(clues(r#".items[0].title | ascii_downcase | test("^b")"#), [r#"$.items[0].title is not "^b""#]);
}

#[test]
fn the_value_of_an_uncaught_type_error_is_a_clue() {
    assert_eq!(clues(".items.id"), ["type of $.items"]);
    assert_eq!(clues(".items[].id[]"), ["type of $.items[0].id"]);
}

#[test]
fn what_was_found_once_or_is_not_in_the_document_is_no_clue() {
    for program in [
        ".items[].draft",
        ".items[] | select(.id == 2 and .id != 7)",
        "{a: 1} | .b, .a == 2",
        r#"tojson | fromjson | .other, .items[0].id == 3"#,
        "(try .items.id), error",
        "[.. | objects | walk(.)]",
    ] {
        assert_eq!(clues(program), [""; 0], "{program}");
    }
}
