use serde::Deserialize;
use serde_json::value::RawValue;

use super::*;

fn read(toon: &str) -> Value {
    toon_format::decode_default(toon).unwrap()
}

#[test]
fn values_stay_values() {
    assert_values_stay_values(Rendering::Toon, read);
}

#[test]
fn pages_fit_and_lose_nothing() {
    assert_pages_fit_and_lose_nothing(Rendering::Toon, read);
}

#[test]
fn columns_and_rows_are_a_table() {
    assert_eq!(render(Rendering::Toon, TABLE), "common:\n  state: open\nrows[2]{id,user.login}:\n  1,ada\n  2,null");
}

#[test]
fn what_toon_would_change_stays_json() {
    let twice = r#"{"columns":["a","a"],"rows":[[1,2]]}"#;
    for json in
        ["[1.0]", "[1e3]", "[-0]", "[-0.0]", "[18446744073709551616]", r#"["\ud83d"]"#, r#"{"a":1,"a":2}"#, twice, "{}"]
    {
        assert_eq!(render(Rendering::Toon, json), json);
    }
    let kept = "18446744073709551615,-9223372036854775808,0.000001";
    assert_eq!(render(Rendering::Toon, &format!("[{kept}]")), format!("[3]: {kept}"));
}

#[derive(Deserialize)]
struct Fixtures {
    tests: Vec<Fixture>,
}

#[derive(Deserialize)]
struct Fixture {
    input: Box<RawValue>,
    expected: String,
    options: Option<Value>,
}

#[test]
#[ignore = "needs TOON's encoder fixtures in ../shared/suites"]
fn encoder_fixtures_pass() {
    let mut encoded = 0;
    let mut kept = Vec::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/suites/toon-encode")).unwrap() {
        let fixtures: Fixtures = serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
        // Other delimiters and indents are not offered.
        for Fixture { input, expected, .. } in fixtures.tests.into_iter().filter(|fixture| fixture.options.is_none()) {
            let page = render(Rendering::Toon, input.get());
            if page == expected {
                encoded += 1;
                continue;
            }
            let value: Value = input.get().parse().unwrap();
            assert!(value.is_number() || expected.is_empty(), "{input} gave {page}");
            assert_eq!(page, input.get());
            kept.push(page);
        }
    }
    println!("{encoded} are encoded, and these stay JSON: {kept:?}");
    assert!(encoded > 100);
}
