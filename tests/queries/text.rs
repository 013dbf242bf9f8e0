use super::*;

fn log(lines: usize) -> String {
    (1..=lines).map(|n| format!("step {n}\n")).collect()
}

#[test]
fn lines_are_verbatim() {
    let original = "\u{feff}one\r\n\x1b[1mtwo\r\n\nfour";
    for (range, expected) in [
        (json!("1-2"), "\u{feff}one\r\n\x1b[1mtwo\r\n"),
        (json!("0-1"), "\u{feff}one\r\n"),
        (json!(3), "\n"),
        (json!("3-"), "\nfour"),
        (json!("-1"), "four"),
        (json!("-9"), original),
        (json!("L3 - L99999999999999999999999"), "\nfour"),
        (json!([3, 4]), "\nfour"),
    ] {
        assert_eq!(answer(original, json!({"lines": range, "response_format": "concise"})), expected, "{range}");
    }
    assert_notice(original, json!({"lines": "3-9"}), "Lines 3-4 of 4.");
    assert_refused(original, json!({"lines": "5-6"}), "has 4 lines");
}

#[test]
fn matching_lines_have_numbers_and_context() {
    let original = log(12).replace("step 1\n", "Hit\r\n").replace("step 3", "hit hit").replace("step 12\n", "HIT");
    let expected = "1:Hit\n2-step 2\n3:hit hit\n4-step 4\n5-step 5\n--\n10-step 10\n11-step 11\n12:HIT\n";
    assert_eq!(answer(&original, json!({"search": "hit"})), expected);
    assert_eq!(answer(&original, json!({"search": "hit", "lines": "11-"})), "11-step 11\n12:HIT\n");
    assert_notice(&original, json!({"search": "h.t"}), "No line has this literal text");
}

#[test]
fn every_matching_line_is_shown_once_under_its_own_number() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let lines: Vec<_> = (0..random.usize(1..90)).map(|_| ["a hit", "", "é", "miss"][random.usize(..4)]).collect();
        let shown = answer(&lines.join("\n"), json!({"search": "HIT"}));
        let mut hits = 0;
        let mut previous = 0;
        for line in shown.lines().filter(|line| !["--", "No match."].contains(line)) {
            let (number, text) = line.split_once([':', '-']).unwrap();
            let number: usize = number.parse().unwrap();
            assert!(number > previous && lines[number - 1] == text && line.contains(':') == (text == "a hit"));
            hits += usize::from(text == "a hit");
            previous = number;
        }
        assert_eq!(hits, lines.iter().filter(|line| **line == "a hit").count());
    }
}

#[test]
fn a_long_line_is_cut_around_its_matches() {
    let side = "é".repeat(100);
    let original = format!("{}needle{}", side.repeat(9), side.repeat(9));
    assert_eq!(
        answer(&original, json!({"search": "needle"})),
        format!("1:…[1600 bytes]…{side}needle{side}…[1600 bytes]…\n")
    );
}

#[test]
fn text_refuses_queries_for_json_and_says_what_works() {
    for query in [json!({"select": "$.a"}), json!({"fields": "a"}), json!({"count_by": "a"})] {
        assert_refused("[INFO] one [a]\n[INFO] two [b]\n", query, "Use `search` to find lines, or `lines`");
    }
    assert_refused(&log(9), json!({"lines": "1-2", "count_by": "a"}), "combines only with `search`");
    assert_refused(&tickets(), json!({"lines": "10-20"}), "For a range of records, use `select`");
}

#[test]
fn a_row_comes_with_its_header() {
    let table = format!("id,city\r\n{}9,Rome\r\n", "1,Oslo\r\n".repeat(4));
    assert_eq!(answer(&table, json!({"search": "rome"})), "1-id,city\n--\n4-1,Oslo\n5-1,Oslo\n6:9,Rome\n");
    assert_eq!(answer(&table, json!({"search": "city"})), "1:id,city\n2-1,Oslo\n3-1,Oslo\n");
}

#[test]
fn search_reads_through_colour_codes() {
    let line = "\x1b[31merror\x1b[0m\x1b[1m: linker failed\x1b[0m\n";
    assert_eq!(answer(line, json!({"search": "error: linker"})), "1:error: linker failed\n");
    assert_notice(&json!([{"log": line}]).to_string(), json!({"search": "error: linker"}), "1 of 1 record");
}

#[test]
fn a_match_among_several_files_names_its_file() {
    let patch = |name: &str| format!("--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-old\n+new {name}\n");
    let of_git = |name: &str| format!("diff --git a/{name} b/{name}\n{}", patch(name));
    for diff in [["a.c", "b.c"].map(of_git).concat(), ["a.c", "b.c"].map(patch).concat()] {
        assert!(answer(&diff, json!({"search": "new b"})).starts_with("== in b.c\n"));
    }
    let expected = "== in /srv/a.rs\n1-/srv/a.rs:\n2:hit\n3-\n== in /srv/b.rs\n5-/srv/b.rs:\n6:hit\n";
    let shown = answer("/srv/a.rs:\nhit\n\n---\n/srv/b.rs:\nhit\n", json!({"search": "hit"}));
    assert_eq!(shown.replace("4----\n", ""), expected);
    assert!(answer("==> a <==\nx\n\n==> b <==\nhit\n", json!({"search": "hit"})).starts_with("== in b\n"));
}
