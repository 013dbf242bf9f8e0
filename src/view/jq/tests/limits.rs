//! Programs that are endless or greedy fail, on the 2 MiB stack of a test's thread. Honest ones do not.

use super::{assert_failures, assert_outputs, attempt, document, run};

const STEPS: &str = "too many steps";
const MEMORY: &str = "too much memory";
const RECURSION: &str = "recursed too deeply";
const NESTING: &str = "levels deep";
const PROGRAM: &str = "too long, or nested too deeply";

/// Leaves a program few steps, so that a test need not wait for it to take them all.
fn with_few_steps(program: &str) -> String {
    format!(r#"("x" * 1e6) as $text | (range(155) | $text | utf8bytelength | empty), ({program})"#)
}

#[test]
fn endless_loops_run_out_of_steps_even_under_try() {
    let shared_tree = "reduce range(60) as $n (0; [., .])";
    let programs = [
        "last(repeat(.))".to_owned(),
        "try last(repeat(.)) catch 1".to_owned(),
        "last(range(infinite))".to_owned(),
        "def f: f; f".to_owned(),
        "until(false; .)".to_owned(),
        "reduce repeat(1) as $x ((0, 1); ., .)".to_owned(),
        "[range(999)] | .[] as $a | .[] as $b | .[] | empty".to_owned(),
        "(1, 2) | ".repeat(60) + "empty",
        "def twice(f): f | f; ".to_owned() + &"twice(".repeat(18) + "." + &")".repeat(18),
        ".[".repeat(35) + "empty" + &"]".repeat(35),
        format!("({shared_tree}) == ({shared_tree})"),
        format!("[range(30) | {shared_tree}] | sort"),
        format!("{shared_tree} | contains(.)"),
        format!("{shared_tree} | last(..)"),
        format!("{shared_tree} | tojson"),
        format!("{shared_tree} | flatten"),
        "reduce range(60) as $n ({}; {a: ., b: .}) | . * .".to_owned(),
        r#""a" * 1e4 | repeat(ltrimstr("a"), explode) | empty"#.to_owned(),
        r#""a" * 1e4 | test("(a{1,90}){1,90}b")"#.to_owned(),
        r#""a" * 1e4 | test("(a{1,90})+{1,90}b")"#.to_owned(),
        r#"range(infinite) | tostring | select(test(. + "x"))"#.to_owned(),
        r#""a" * 1e5 | indices(.[:5e4])"#.to_owned(),
    ];
    for program in programs {
        assert_failures("[1]", &[(&with_few_steps(&program), STEPS)]);
    }
    assert_outputs("[1]", &[(&with_few_steps("last(range(1000))"), "999")]);
}

#[test]
fn a_regex_that_reads_the_whole_text_for_each_match_is_stopped() {
    // That makes over a hundred gigabytes, within the limit on steps.
    assert_failures("null", &[(r#""A" * 5e5 | [scan(".*[^A-Z]|[A-Z]")]"#, "regexes took too long")]);
}

#[test]
fn matches_pay_nothing_for_the_text_after_them() {
    // The large input buys far more time for searching than this takes.
    let json = format!(r#""{}""#, " ".repeat(32 << 20));
    let program = r#""1 " * 9000 + "." * 2e7 | [scan("1+|x")] | length"#;
    assert_outputs(&json, &[(program, "9000")]);
}

#[test]
fn greedy_programs_run_out_of_memory() {
    let nearly_full = |program: &str| format!(r#"("x" * 66e6) as $ballast | ({program}), $ballast[:0]"#);
    assert_failures(
        "null",
        &[
            (r#""x" * 1e10"#, MEMORY),
            (r#"try ("x" * infinite) catch 1"#, MEMORY),
            (r#"reduce range(60) as $n ("ab"; . + .)"#, MEMORY),
            (&nearly_full("[range(1e12)]"), MEMORY),
            (&nearly_full(".[1e12] = 1"), MEMORY),
            (&nearly_full("[0] | sort_by(range(1e12))"), MEMORY),
            (&nearly_full("reduce range(1e12) as $n ({}; .[$n | tostring] = 1)"), MEMORY),
            (&nearly_full("reduce range(60) as $n (0; [., .]) | tojson"), MEMORY),
            (&nearly_full(r#""x" * 1e4 | . as $text | [range(1e4)] | join($text)"#), MEMORY),
            (&nearly_full(r#""x" * 1e4 | . as $text | .[:500] | gsub("x"; $text)"#), MEMORY),
            (&nearly_full(r#""x" * 5e5 | explode"#), MEMORY),
            (&nearly_full(r#"until(false; [.] | @json)"#), MEMORY),
            ("def f: f, 1; f", MEMORY),
            ("last(recurse(., .))", MEMORY),
        ],
    );
}

#[test]
fn memory_that_is_given_back_can_be_used_again() {
    assert_outputs("null", &[(r#"[range(3) | "x" * 3e7 | 1] | add"#, "3")]);
}

#[test]
fn deep_recursion_and_deep_values_do_not_overflow_the_stack() {
    let long_closure =
        "def f(g; $n): if $n == 0 then g else f(".to_owned() + &"1 + (".repeat(60) + "g" + &")".repeat(60);
    assert_failures(
        "null",
        &[
            ("def f: [f]; f", RECURSION),
            ("def f: 1 + f; try f catch 1", RECURSION),
            ("def f(g): f(g | .); f(.)", RECURSION),
            ("def f: (1, 2) | f | .; f", RECURSION),
            ("def f: .a |= f; f", RECURSION),
            ("def f: [0] | sort_by(f); f", RECURSION),
            (&(long_closure + "; $n - 1) end; range(1000) as $n | f(0; $n) | empty"), RECURSION),
            ("reduce range(1e6) as $n (0; [.])", NESTING),
            ("reduce range(1e6) as $n (0; {a: .})", NESTING),
            ("setpath([range(1e5) | 0]; 1)", NESTING),
            ("path(getpath([range(1e5) | 0]))", NESTING),
            ("last(path(def f: .a | f; f))", NESTING),
        ],
    );
}

#[test]
fn the_deepest_values_can_be_used_at_the_deepest_recursion() {
    let json = r#"{"a":"#.repeat(200) + "1" + &"}".repeat(200);
    let deepest = "(tojson | fromjson) as $copy | def wrap: reduce range(255) as $n (.; {a: .}); wrap as $a | ($copy | wrap) as $b";
    let uses = "($a == $b, ($a | tojson), ($a | contains($b)), ($a | last(..)) | empty)";
    assert_outputs(&json, &[(&format!("{deepest} | {uses}, $a == $b"), "true")]);
    assert_failures(&json, &[(&format!("{deepest} | def f: [{uses}, f]; f"), RECURSION)]);

    let deep_pattern = r#"test("(" * 24 + "a" + ")*" * 24 + ($depth | tostring))"#;
    for last_step in
        ["$a | tojson", "$copy | tojson | fromjson", "$a == $b", "$a | walk(.)", &format!("\"a\" | {deep_pattern}")]
    {
        let deep_program = "{a: 0, ".to_owned() + &format!("a: ({last_step}),") + &"b: 0,".repeat(65) + "}";
        assert_failures(
            &json,
            &[(&format!("{deepest} | def f($depth): [{deep_program}, f($depth + 1)]; f(0)"), RECURSION)],
        );
    }
}

#[test]
fn programs_are_refused_before_they_can_overflow_the_stack() {
    let shapes = [
        ("(", ".", ")"),
        ("[", ".", "]"),
        ("{a:", ".", "}"),
        ("\"\\(", ".", ")\""),
        ("(\")\"|", ".", ")"),
        ("- ", "1", ""),
        ("try ", ".", ""),
        ("if . then ", ".", " end"),
        ("def f: ", ".", "; f"),
        ("label $a | ", ".", ""),
        ("reduce ", ".", " as $x (.; .)"),
        ("first(", ".", ")"),
        (".a |= ", ".", ""),
        (".a += ", "1", ""),
        (". as [$a] | ", ".", ""),
        (".a | ", ".", ""),
        ("", "1", "+1"),
        ("", ".", "==1 or ."),
        ("", ".", "[.]"),
        ("", "1", "//1"),
        ("", "1", ",1"),
    ];
    for (before, middle, after) in shapes {
        let nested = |levels| before.repeat(levels) + middle + &after.repeat(levels);
        assert_failures("null", &[(&nested(5000), PROGRAM)]);
        for levels in (1..110).chain([199, 399, 1999, 3999]) {
            let _ = attempt(&nested(levels), "null");
            let _ = attempt(&(nested(levels) + " ;"), "null");
        }
        // The deepest that is accepted must also be safe at the end of the deepest recursion.
        let recursive =
            |levels| attempt(&format!("def again: [({})?, again]; again", nested(levels)), "null").unwrap_err();
        let deepest = (1..110).rev().map(recursive).find(|message| !message.contains(PROGRAM)).unwrap();
        assert!(deepest.contains(RECURSION), "{before} {after}: {deepest}");
    }
}

#[test]
fn long_lists_and_pipelines_are_accepted() {
    let ids: Vec<_> = (0..1500).map(|id| id.to_string()).collect();
    assert_outputs("1499", &[(&format!("IN({})", ids.join(",")), "true"), (&(". + 1 | ".repeat(60) + "."), "1559")]);
}

#[test]
fn the_output_is_bounded() {
    let document = document(r#""abc""#);
    let outputs =
        |program, most_bytes| run(program, &document, document.root(), most_bytes).map(|outputs| outputs.count);
    assert_eq!(outputs("., .", 12).unwrap(), 2);
    for program in ["., .", "repeat(.)", "reduce range(60) as $n (0; [., .])"] {
        assert!(outputs(program, 11).unwrap_err().message.contains("more than 11 bytes"), "{program}");
    }
}

#[test]
fn accumulating_takes_linear_time() {
    // With a copy for each element, these would pass the limit on steps several times over.
    for (update, length) in [
        ("([]; . + [$n])", "10000"),
        ("({}; .[$n | tostring] += 1)", "10000"),
        ("({}; . + {\"k\\($n)\": $n})", "10000"),
        ("({}; .all += [$n]) | .all", "10000"),
        ("({}; .[\"k\\($n)\"] = (.x // (try $n)))", "10000"),
        ("(\"\"; . + \"0123456789\")", "100000"),
    ] {
        assert_outputs("null", &[(&format!("reduce range(10000) as $n {update} | length"), length)]);
    }
}

#[test]
fn the_limits_grow_with_the_input() {
    let large = format!(r#""{}""#, "x".repeat(4 << 20));
    let program = r#"[range(3) | "x" * 6e7 | 1] | ["x" * 1e8] | length"#;
    assert!(attempt(program, "null").is_err());
    assert_outputs(&large, &[(program, "1")]);
}
