use serde_json::Value;

use super::*;
use crate::json::Document;

fn select(path: &str, json: &str) -> Result<String, PathError> {
    let document = Document::parse(json).unwrap();
    let mut matches = Vec::new();
    path.parse::<JsonPath>()?.visit_bounded(document.root(), |node| {
        matches.push(node.raw());
        ControlFlow::Continue(())
    })?;
    Ok(format!("[{}]", matches.join(",")))
}

fn refusal(path: &str) -> String {
    path.parse::<JsonPath>().expect_err(path).to_string()
}

#[test]
fn each_selector_finds_its_values() {
    let json =
        r#"{"a":[{"n":1.50,"t":"x\ny"},{"n":2,"t":"é","l":[3,4]},{"n":null}],"b c":true,"\u0064":0,"p":"x.y|é"}"#;
    for (path, expected) in [
        ("$.a[*].n", "[1.50,2,null]"),
        ("$['b c','d']", "[true,0]"),
        ("$.a[-1].n", "[null]"),
        ("$.a[3]", "[]"),
        ("$.a[1:].n", "[2,null]"),
        ("$.a[::-2].n", "[null,1.50]"),
        ("$.a[::0]", "[]"),
        ("$..l[0]", "[3]"),
        ("$.a[?@.n==1.5].n", "[1.50]"),
        ("$.a[?(@.n>=2 || !@.t)].n", "[2,null]"),
        ("$.a[?@.n!=null && @.t<'y'].n", "[1.50]"),
        ("$.a[?@.l==$.a[1].l && @.none==@.neither].n", "[2]"),
        ("$.a[?length(@.t)==1 && count(@.l.*)==2].n", "[2]"),
        ("$.a[?value(@.*)==null].n", "[null]"),
        ("$.a[?search(@.t,'(?i)X')].n", "[1.50]"),
        ("$.a[?match(@.t,'x')].n", "[]"),
        ("$.a[?match(@.t,$.p)].n", "[2]"),
    ] {
        assert_eq!(select(path, json).unwrap(), expected, "{path}");
    }
}

#[test]
fn long_ids_are_compared_exactly() {
    let json = r#"[1234567890123456789,1234567890123456788,"1234567890123456789"]"#;
    assert_eq!(select("$[?@ == 1234567890123456789]", json).unwrap(), "[1234567890123456789]");
    assert_eq!(select("$[?@=='1234567890123456789']", json).unwrap(), r#"["1234567890123456789"]"#);
}

#[test]
fn a_name_finds_every_duplicate_and_a_filter_sees_the_last() {
    let document = Document::parse(r#"[{"a":1,"a":2}]"#).unwrap();
    let found = |path: &str| format!("{:?}", Vec::from_iter(path.parse::<JsonPath>().unwrap().find(document.root())));
    assert_eq!(found("$[?@.a==2].a"), "[1, 2]");
    assert_eq!(found("$[?@.a==1]"), "[]");
}

#[test]
fn errors_say_how_to_mend_the_path() {
    for (path, advice) in [
        ("items[0]", "Start it with `$`"),
        ("$.items[?@.a=='x'", "Close each bracket"),
        ("$[?@.a='x']", "Compare with =="),
        ("$[?@.a==1 and @.b==2]", "&& or ||"),
        ("$[?@.a=~/x/]", "search(@.title"),
        ("$[?@.a==open]", "Put text in quotes"),
        ("$.content-type", "['a-b']"),
        ("$.items[].id", "[*]"),
        ("$[?length(@.a)]", "must be compared"),
        ("$[?search(@.*,'x')]", "nest a filter"),
        ("$[?search(@.a,'(')]", "unclosed group"),
        ("$[?match(@.a,'a)(b')]", "unopened group"),
        ("$[?search(@.a,'(.{900}){900}')]", "too large"),
        ("$[?in(@.a,$.b)]", "no function in()"),
    ] {
        assert!(refusal(path).contains(advice), "{path}: {}", refusal(path));
    }
}

#[test]
fn length_and_nesting_are_checked_before_parsing() {
    assert!(refusal(&format!("${}", ".a".repeat(LONGEST_PATH))).contains("the limit is 2000"));
    assert!(refusal(&format!("$[?{}@", "length (".repeat(CALL_NESTING + 1))).contains("nests too deeply"));
    assert!(refusal(&format!("$[?{}@", "(".repeat(NESTING))).contains("nests too deeply"));
    assert_eq!(select(&format!("$['{}']", "(".repeat(100)), "{}").unwrap(), "[]");
}

#[test]
fn runaway_work_is_refused() {
    let deep = "[".repeat(150) + &"]".repeat(150);
    let wide = format!("[{}0]", "0,".repeat(5_000));
    let long = format!(r#"["{}"]"#, "ab".repeat(50_000));
    for (path, json) in [
        ("$..*..*..*..*..none", &deep),
        (&format!("${}.none", "[*,*,*,*]".repeat(20)), &deep),
        (&format!("${}.none{}", "..[?$".repeat(NESTING), "]".repeat(NESTING)), &deep),
        ("$..*..*..*", &deep),
        ("$[?count($.*)==0]", &wide),
        ("$[?$==$]", &wide),
        ("$[?search(@,'a.{600}c')]", &long),
    ] {
        assert!(select(path, json).expect_err(path).to_string().contains("too much work"), "{path}");
    }
}

#[test]
#[ignore = "needs the JSONPath compliance suite in ../shared/suites"]
fn compliance_suite_passes() {
    let suite = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/suites/cts.json")).unwrap();
    let suite = Document::parse(suite).unwrap();
    let cases = suite.root().get("tests").unwrap();
    let passes = |case: Node| {
        let path = case.get("selector").unwrap().as_str().unwrap();
        let Some(document) = case.get("document") else { return path.parse::<JsonPath>().is_err() };
        let Ok(found) = select(&path, document.raw()) else { return false };
        let found: Value = found.parse().unwrap();
        let mut allowed = case.get("result").into_iter().chain(case.get("results").into_iter().flat_map(Node::values));
        allowed.any(|result| result.to_value() == found)
    };
    let failed: Vec<_> = cases.values().filter(|&case| !passes(case)).map(|case| case.get("selector")).collect();
    assert!(cases.len() > 600 && failed.is_empty(), "{} of {} fail: {failed:#?}", failed.len(), cases.len());
}
