//! Programs give what jq 1.7 gives.

use super::{assert_outputs, attempt};

#[test]
fn numbers_keep_their_spelling_until_they_are_computed_with() {
    let json = r#"{"a": 1.10, "b": 1E400, "c": -0, "d": [ 1.0, 2e3 ]}"#;
    assert_outputs(
        json,
        &[
            (".", r#"{"a":1.10,"b":1E400,"c":-0,"d":[1.0,2e3]}"#),
            ("[.[]]", "[1.10,1E400,-0,[1.0,2e3]]"),
            (".a | tostring, tojson, \"\\(.)\"", r#""1.10" "1.10" "1.10""#),
            (".d | sort, max, add, .[0] == 1", "[1.0,2e3] 2e3 2001 true"),
            (".a + 0, .b + 0", "1.1 1.7976931348623157e+308"),
            (r#""1.50", "007", " 2 ", "+1", "1." | tonumber"#, "1.50 7 2 1 1"),
            (
                "1e17 * 1, 1e-7 * 1, 0.0001 * 1, 1 / 3, 6 / 3, 7 % -2, nan",
                "1e+17 1e-07 0.0001 0.3333333333333333 2 1 null",
            ),
        ],
    );
}

#[test]
fn long_integers_compare_exactly() {
    let json =
        "[2047948614742839297007, 2047948614742839297006, 9007199254740993, 9007199254740992, -99999999999999999999]";
    assert_outputs(
        json,
        &[
            ("map(select(. == 2047948614742839297007))", "[2047948614742839297007]"),
            ("map(select(. == 9007199254740993))", "[9007199254740993]"),
            ("index(-99999999999999999999), (unique | length)", "4 5"),
            ("sort | .[0], .[-1]", "-99999999999999999999 2047948614742839297007"),
            (
                ".[2] + 2, (.[4] | abs), 9223372036854775807 + 1",
                "9007199254740995 99999999999999999999 9223372036854776000",
            ),
        ],
    );
}

#[test]
fn keys_keep_their_order_and_escapes_are_read() {
    let json = r#"{"z": 1, "\u00e9": "a\nb \ud83c\udfa8", "a": {"q\"": 2}}"#;
    assert_outputs(
        json,
        &[
            ("keys_unsorted, keys", r#"["z","é","a"] ["a","z","é"]"#),
            (".z = 2 | del(.a) | .b = 3", r#"{"z":2,"é":"a\nb 🎨","b":3}"#),
            (r#"."é" | length, .[4:], endswith("\ud83c\udfa8")"#, r#"5 "🎨" true"#),
            (r#".a | ., keys, .["q\""]"#, r#"{"q\"":2} ["q\""] 2"#),
        ],
    );
}

#[test]
fn the_last_of_duplicate_keys_wins_in_narrow_and_wide_objects() {
    for width in [1, 1000] {
        let members: String = (0..width).map(|n| format!(r#""k{n}":{n},"#)).collect();
        assert_outputs(&format!(r#"{{{members}"k0":"last"}}"#), &[(".k0, .k0, .other", r#""last" "last" null"#)]);
    }
}

#[test]
fn assignments_change_only_the_paths_that_their_left_side_yields() {
    assert_outputs(
        r#"{"a": [1, 2, 3, 4]}"#,
        &[
            (".b[]? |= 1", r#"{"a":[1,2,3,4]}"#),
            ("(.b | select(.c)) = 1", r#"{"a":[1,2,3,4]}"#),
            ("first(.a[] | select(. > 1)) *= 10 | .a", "[1,20,3,4]"),
            (".a | del(.[0, 2]), del(.[1:3], .[-1]), (.[] |= select(. > 2))", "[2,4] [1] [3,4]"),
            (".a | (.[1:3] = [0]), (.[6] = 1)", "[1,0,4] [1,2,3,4,null,null,1]"),
            (".b.c //= 5 | .b", r#"{"c":5}"#),
            ("del(.x.y), del(.)", r#"{"a":[1,2,3,4]} null"#),
            (". as $before | .a[0] = 9 | [$before.a[0], .a[0]]", "[1,9]"),
            ("(.. | numbers) += 1 | [leaf_paths] | length", "4"),
        ],
    );
}

#[test]
fn folds_carry_on_with_the_last_output_of_their_update() {
    assert_outputs(
        "[1, 2, 3]",
        &[
            ("reduce .[] as $x (0; . + $x, . + 10 * $x)", "60"),
            ("reduce .[] as $x (0; empty)", "null"),
            ("reduce .[] as $x (0, 10; . + $x)", "6 16"),
            ("[foreach .[] as $x (0; select($x != 2) | . + 1)]", "[1,1]"),
            ("[foreach .[] as $x (0; . + $x; [$x, .])]", "[[1,1],[2,3],[3,6]]"),
            ("[label $out | .[] | if . > 2 then break $out else . end]", "[1,2]"),
        ],
    );
}

#[test]
fn what_jaq_lacks_or_does_differently_is_as_in_jq() {
    assert_outputs(
        r#"[{"id": 1, "t": "a\"b"}, {"id": 2, "t": null}]"#,
        &[
            ("INDEX(.id) | keys", r#"["1","2"]"#),
            ("map(.id | IN(2, 3)), IN(.[].id; 5, 1)", "[false,true] true"),
            (".[] | [.id, .t] | @csv, @tsv", r#""1,\"a\"\"b\"" "1\ta\"b" "2," "2\t""#),
            (r#"map(.t) | join("-"), map(ltrimstr("a"))"#, r#""a\"b-" ["\"b",null]"#),
            ("null[:3], (null | length, reverse, has(\"a\"))", "null 0 [] false"),
            ("try (1 / 0) catch .", r#""number (1) and number (0) cannot be divided because the divisor is zero""#),
            ("try .a catch .", r#""Cannot index array with string \"a\"""#),
            (r#"[{name: "a", v: 1}, {key: 2, value: false}] | from_entries"#, r#"{"a":1,"2":false}"#),
            (r#"{a: (1, 2), "b": 3, ("c"): 4} | add"#, "8 9"),
            (r#".[0] | "i" as $i | {"\($i)d", $i}"#, r#"{"id":1,"i":"i"}"#),
            (r#""ab" * 2, "ab" * -1, ("a,b" / ","), ("ab" / ""), ("" / ",")"#, r#""abab" null ["a","b"] ["a","b"] []"#),
            (r#""YQ", "YW\nI=\n" | @base64d"#, r#""a" "ab""#),
            (r#""é '<" | @uri, @html, @sh"#, r#""%C3%A9%20%27%3C" "é &apos;&lt;" "'é '\\''<'""#),
            (r#""éaéa" | indices("a"), [match("(x)?a"; "g") | .offset, .captures[0].string]"#, "[1,3] [1,null,3,null]"),
            (r#"1700000000.7 | todate, (gmtime | mktime | floor)"#, r#""2023-11-14T22:13:20Z" 1700000000"#),
            (r#""2024-02-13" | strptime("%Y-%m-%d") | mktime | strftime("%A")"#, r#""Tuesday""#),
            ("[3, nan, 1] | sort", "[null,1,3]"),
            ("def select(f): 7; def path(f): 8; select(false), (.[0].id = 5 | .[0].id)", "7 5"),
        ],
    );
}

#[test]
fn sorting_is_stable_at_every_length() {
    for length in 0..40 {
        let mut pairs: Vec<_> = (0..length).map(|position| (position * 7 % 5, position)).collect();
        let json = serde_json::to_string(&pairs).unwrap();
        pairs.sort_by_key(|pair| pair.0);
        assert_eq!(attempt("sort_by(.[0])", &json), Ok(serde_json::to_string(&pairs).unwrap()));
    }
}

#[test]
fn nothing_reaches_the_machine_or_ends_the_process() {
    for program in ["env", "$ENV", "input", "[inputs]", "input_filename", r#"import "a" as a; ."#, r#"include "a"; ."#]
    {
        assert!(attempt(program, "1").is_err(), "{program}");
    }
    assert!(attempt(r#""2024-01-01 Europe/Paris" | strptime("%F %Q")"#, "1").is_err());
    assert!(attempt("halt_error", "1").is_err());
    assert_outputs(
        "1",
        &[
            ("., halt, 2", "1"),
            ("debug | stderr | debug(2)", "1"),
            (r#"0 | strflocaltime("%H %z"), localtime[3]"#, r#""00 +0000" 0"#),
        ],
    );
}

#[test]
fn every_builtin_takes_every_kind_of_value_without_a_panic() {
    let values = r#"null, true, -1.5, 1e300, nan, -9223372036854775807 - 1, "", "é%", [], [2024, 127, 1, 0, 0, 0], [[0]], {"a": 1}"#;
    for (name, arguments) in super::super::compile::signatures().filter(|(name, _)| !name.starts_with("halt")) {
        let call = match arguments {
            0 => name.to_owned(),
            _ => format!("{name}({})", vec!["$x"; arguments].join(";")),
        };
        // These would rightly run into a limit.
        if !matches!(name, "until" | "combinations") {
            let sources = if arguments == 0 { "null" } else { values };
            let program = format!("[({sources}) as $x | ({values}) | limit(2; try {call})] | length");
            assert!(attempt(&program, "null").is_ok(), "{call}: {:?}", attempt(&program, "null"));
        }
    }
}
