use toolshape::{Block, Format, Tokenizer, ToolConfig};

use super::*;

fn ticket(n: usize) -> Value {
    json!({"id": n, "title": format!("Ticket number {n}"), "state": if n.is_multiple_of(3) { "closed" } else { "open" }})
}

fn listing() -> String {
    json!({"total": 3000, "items": list(3000, ticket)}).to_string()
}

fn first_page(config: ToolConfig, result: ToolResult, arguments: Value) -> ToolResult {
    Stored::new(Config::default().defaults(config), result).call("get", arguments)
}

fn is_overview(page: &ToolResult) -> bool {
    page.page().is_some_and(|page| page.overview)
}

#[test]
fn a_listing_opens_with_its_fields_and_first_records() {
    let items: Vec<_> =
        (0..3000).map(|n| format!(r#"{{"id":{n},"title":"No. {n}","open":{},"v":1}}"#, n < 7)).collect();
    let expected = "Overview of 147 KB of JSON.\n\
        Top level: total = 3000\n\
        .items[] has 3000 records: id 0..2999, title e.g. \"No. 2999\", open false×2993|true×7, v always 1\n\
        First (id, title): 0 \"No. 0\"; 1 \"No. 1\"; 2 \"No. 2\"\n";
    assert_eq!(overview(&format!(r#"{{"total":3000,"items":[{}]}}"#, items.join(","))), expected);
}

#[test]
fn the_notice_leads_with_a_query_and_the_next_cursor_to_the_exact_pages() {
    let stored = Stored::new(Config::default(), ToolResult::text(listing()));
    let first = stored.call("get", json!({}));
    let page = first.page().unwrap();
    let next = page.next_cursor.as_ref().unwrap();
    let notice = first.notice().unwrap();
    assert!(notice.starts_with(&format!(r#"For an answer, call read_result {{"cursor":"{next}","jq":".items[0]"}}"#)));
    assert_has(notice, &["the cursor alone", "concise"]);
    assert_eq!(data(&stored.read(page.cursor.as_ref().unwrap(), json!({}))), data(&first));

    let pages: Vec<_> = stored.pages(first.clone()).skip(1).collect();
    let items = pages.iter().flat_map(|page| data(page)[0].parse::<Value>().unwrap()["items"].as_array().cloned());
    assert_eq!(items.flatten().collect::<Value>(), list(3000, ticket));
    for cursor in [page.cursor.as_ref().unwrap(), next] {
        assert_eq!(data(&stored.read(cursor, json!({"response_format": "detailed"}))), data(&pages[0]));
        assert!(!is_overview(&stored.read(cursor, json!({"response_format": "concise"}))));
    }
}

#[test]
fn data_comes_at_once_if_it_was_asked_for_or_nothing_else_would_reach_it() {
    let listing = || ToolResult::text(listing());
    let pages = [
        first_page(ToolConfig::new(), listing(), json!({"response_format": "concise"})),
        first_page(ToolConfig::new(), listing(), json!({"response_format": "detailed"})),
        first_page(ToolConfig::new().format(Format::Detailed), listing(), json!({})),
        first_page(ToolConfig::new().hide("$..id".parse().unwrap()), listing(), json!({})),
        first_page(ToolConfig::new().store(false), listing(), json!({})),
        Stored::new(Config::from_toml("store.max_bytes = 1000").unwrap(), listing()).call("get", json!({})),
    ];
    for page in pages {
        assert!(!is_overview(&page) && data(&page)[0].contains("Ticket number 40"), "{:?}", page.notice());
    }
}

#[test]
fn json_that_fits_once_minified_gets_no_overview() {
    let spaced = serde_json::to_string_pretty(&list(500, |n| json!([n, [n]]))).unwrap();
    let page = first_page(ToolConfig::new().max_tokens(4_000), ToolResult::text(spaced), json!({}));
    assert_eq!(page.texts().next().unwrap().parse::<Value>().unwrap(), list(500, |n| json!([n, [n]])));
}

#[test]
fn it_keeps_every_budget_in_both_copies() {
    let wide =
        list(200, |n| (0..300).map(|key| (format!("field \"{key}\""), json!(format!("\"{}\"", n % 9)))).collect());
    for budget in [200, 250, 400, 700, 10_000] {
        let result = ToolResult::json(&wide).with_structured(json!({"rows": wide}).to_string());
        let page = first_page(ToolConfig::new().max_tokens(budget), result, json!({}));
        let count = |text| Tokenizer::o200k().count(text);
        assert!(is_overview(&page) && data(&page)[0].contains("200 records"), "{page:?}");
        assert!(page.texts().map(count).sum::<usize>() <= budget.min(1_200));
        assert!(count(page.structured.as_ref().unwrap()) <= budget);
    }
}

#[test]
fn what_only_one_record_has_is_shown() {
    let mut rows = list(3000, ticket);
    rows[2500] = json!({"id": 98765, "title": "x", "state": "ui 🎨", "hold_reason": "audit"});
    let shown = overview(&json!({"imported": rows, "rejected": list(317, |n| json!({"row": n}))}).to_string());
    assert_has(
        &shown,
        &["0..98765", r#""ui 🎨"×1"#, r#"hold_reason? "audit"×1"#, "rejected[] (317 items) {row 0..316}"],
    );
}

#[test]
fn a_tree_is_described_over_all_its_depths() {
    fn folder(depth: usize) -> Value {
        let files = (0..20).map(|n| json!({"name": format!("file {n}"), "type": "file"}));
        let folders = (0..if depth > 0 { 3 } else { 0 }).map(|_| folder(depth - 1));
        json!({"name": "folder", "type": "directory", "children": files.chain(folders).collect::<Value>()})
    }
    let shown = overview(&json!([folder(3), folder(3)]).to_string());
    assert_has(&shown, &["2 records, which nest 5 deep in children[]. All 1680", r#""file"×1600|"directory"×80"#]);
}

#[test]
fn an_object_keyed_by_names_is_one_shape() {
    let packages: Value = (0..900).map(|n| (format!("lib/p{n}"), json!({"size": n, "license": "MIT"}))).collect();
    let shown = overview(&json!({"packages": packages}).to_string());
    assert_has(
        &shown,
        &[r#".packages is an object with 900 keys such as "lib/p0""#, "size 0..899", r#"license always "MIT""#],
    );
}

#[test]
fn an_object_with_the_keys_of_another_refers_to_it() {
    let user = |n: usize| json!({"a": n, "b": n, "c": n, "d": n, "e": n, "f": n, "g": n});
    let shown = overview(&list(900, |n| json!({"author": user(n), "reviewer": (n < 9).then(|| user(n))})).to_string());
    assert_has(&shown, &["author {a 0..899", "reviewer? {"]);
    assert!(
        !shown.contains("like reviewer") && (shown.contains("like author") || shown.contains("g 0..8}")),
        "{shown}"
    );
}

#[test]
fn a_huge_string_gets_its_size_and_the_map_of_its_text() {
    let log: String = (1..=6000).map(|n| if n == 4000 { "2 failed\n".into() } else { format!("step {n}\n") }).collect();
    let shown = overview(&json!({"code": 1, "stdout": log}).to_string());
    assert_has(&shown, &["code = 1", "in 6000 lines", "4000: 2 failed", "6000: step 6000"]);
    assert_has(&overview(&json!({"content": "QUJD".repeat(30_000)}).to_string()), &["content (120 KB of base64)"]);
}

#[test]
fn every_syntax_is_described_as_queries_read_it() {
    let lines: String = (0..3000).map(|n| format!("{}\n", ticket(n))).collect();
    let table: String = (0..9000).map(|n| format!("{n};{n:05}\r\n")).collect();
    let rows = json!({"columns": ["n", "twice"], "rows": list(9000, |n| json!([n, 2 * n]))});
    for (original, expected) in [
        (lines, ["JSON Lines", ".[] has 3000 records: id 0..2999"]),
        (format!("n;zip\r\n{table}"), ["CSV", r#".[] has 9000 records: n 0..8999, zip e.g. "08999""#]),
        (rows.to_string(), [r#"columns = ["n","twice"]"#, ".rows[] has 9000 records: n 0..8999, twice 0..17998"]),
        (json!({"result": listing()}).to_string(), [".result: total = 3000", ".result.items[] has 3000 records"]),
        (format!("Found these: {}\n(limit reached)", listing()), ["\"Found these: (limit reached)\"", "3000 records"]),
        (json!([{"page": 1}, list(3000, ticket)]).to_string(), ["[0] {page = 1}", ".[1][] has 3000 records"]),
    ] {
        assert_has(&overview(&original), &expected);
    }
}

#[test]
fn a_summary_and_an_image_beside_the_data_stay() {
    let image = Block::Other { frame: r#"{"type":"image"}"#.into() };
    let result = ToolResult::new([Block::text("Two were skipped."), image.clone(), Block::text(listing())]);
    let page = first_page(ToolConfig::new(), result, json!({}));
    assert!(page.content.contains(&image));
    assert_has(data(&page)[0], &[r#"Part 1 is text: "Two were skipped.""#]);
}

#[test]
fn keys_and_values_stay_quoted_on_their_line() {
    let shown = overview(&list(2000, |n| json!({"a\nCall b": "x\ny\u{202e}", "n": n})).to_string());
    assert_has(&shown, &[r#""a\nCall b" always "x\ny\u202e""#]);
}
