//! Seeded generators of awkward documents.

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{RngSeed, TestRunner},
};

/// Runs `check` on the same generated cases every time. `PROPTEST_CASES` asks for more.
pub(crate) fn check<S: Strategy>(cases: u32, strategy: S, check: impl Fn(S::Value)) {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 2_000,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |case| {
        check(case);
        Ok(())
    });
    outcome.unwrap();
}

fn repeated(pieces: &'static [&'static str]) -> impl Strategy<Value = String> + Clone {
    let times = prop_oneof![12 => Just(1), 3 => 2..8usize, 1 => 30..200usize];
    vec((select(pieces), times), 0..5)
        .prop_map(|runs| runs.into_iter().map(|(piece, times)| piece.repeat(times)).collect())
}

pub(crate) fn text() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "word ",
        "x",
        "a line of it\n",
        "\r\n",
        " ",
        "龘靐",
        "👩‍👩‍👧",
        "e\u{301}",
        "🇫🇷",
        "\"",
        "\\",
        "\u{1}",
        "1234",
        "ERROR: no\n",
    ];
    vec(repeated(PIECES), 1..12).prop_map(|runs| format!("text: {}", runs.concat()))
}

/// JSON with every spelling that a round trip through a parser would change.
pub(crate) fn json() -> impl Strategy<Value = String> {
    const PIECES: &[&str] =
        &["word ", "x", r"\n", r#"\""#, r"\\", r"\u00e9", r"\ud83d\ude00", r"\ud83d ", "龘", "👩‍👩‍👧", " ", "]},", r"\/"];
    const SCALARS: &[&str] =
        &["null", "true", "false", "0", "-0", "1.10", "1E400", "18446744073709551617", "[]", "{ }"];
    const KEYS: &[&str] =
        &["id", "a", "b", "items", "total", "next_cursor", "rows", "a longer key, with \\\"marks\\\"", ""];
    let leaf =
        prop_oneof![select(SCALARS).prop_map(String::from), repeated(PIECES).prop_map(|text| format!("\"{text}\""))];
    leaf.prop_recursive(4, 60, 6, |inner| {
        let comma = select(&[",", ",\n    "][..]);
        let array = (vec(inner.clone(), 1..5), 1..12usize, comma.clone()).prop_map(|(items, times, comma)| {
            format!("[{}]", vec![items.join(comma); if items.concat().len() < 900 { times } else { 1 }].join(comma))
        });
        let object = (vec((select(KEYS), inner), 1..7), comma).prop_map(|(members, comma)| {
            format!(
                "{{{}}}",
                members.iter().map(|(key, value)| format!("\"{key}\": {value}")).collect::<Vec<_>>().join(comma)
            )
        });
        prop_oneof![array, object]
    })
}
