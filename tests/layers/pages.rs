//! Where pages are cut, and what goes on which.

use serde_json::{Value, json};
use toolshape::{Block, Config, Tokenizer, ToolResult};

use crate::{
    support::{Server, all_data, budget, cursor, data, tickets, toml, value},
    tree::assert_whole,
};

async fn json_pages(json: impl ToString, tokens: usize) -> Vec<ToolResult> {
    let server = Server::text(budget(tokens), json.to_string());
    let pages = server.pages("detailed").await;
    assert!(pages.len() > 1);
    assert_whole(&json.to_string(), &all_data(&pages));
    assert_eq!(server.calls().len(), 1);
    pages
}

async fn text_pages(text: &str, config: Config) -> Vec<String> {
    let pages = Server::text(config, text).pages("detailed").await;
    assert!(pages.len() > 1);
    assert_eq!(all_data(&pages).concat(), text);
    all_data(&pages).into_iter().map(String::from).collect()
}

#[tokio::test]
async fn small_result_is_untouched() {
    let reply = ToolResult::text("{ \"b\": null, \"a\": 1.10 }").with_structured("{\"other\": 1}");
    let result = Server::new(Config::default(), reply.clone()).get("").await;
    assert!(result.original().is_none() && result.page().is_none());
    assert_eq!((result.content, result.structured), (reply.content, reply.structured));
}

#[tokio::test]
async fn json_that_fits_once_minified_needs_no_notice() {
    let result = Server::text(budget(200), format!("[1,{}2]", " \n\t".repeat(900))).get("detailed").await;
    assert_eq!(result.texts().collect::<Vec<_>>(), ["[1,2]"]);
}

#[tokio::test]
async fn cuts_fall_between_records_on_well_filled_pages() {
    let rows = tickets(600);
    let pages = json_pages(serde_json::to_string_pretty(&rows).unwrap(), 2_000).await;
    assert_eq!(pages.iter().flat_map(|page| value(page).as_array().unwrap().clone()).collect::<Vec<_>>(), rows);
    let tokens = |page: &ToolResult| page.texts().map(|text| Tokenizer::o200k().count(text)).sum::<usize>();
    assert!(pages[..pages.len() - 1].iter().all(|page| tokens(page) > 1_850));
}

#[tokio::test]
async fn only_a_record_larger_than_a_page_is_split() {
    let wide: serde_json::Map<_, _> = (0..900).map(|n| (format!("c{n}"), json!(n))).collect();
    let pages = json_pages(json!([{"id": 1, "cells": wide}, {"id": 2, "name": "small"}]), 600).await;
    assert!(pages[0].notice().unwrap().contains("record continues"));
    assert!(data(pages.last().unwrap())[0].ends_with(r#"{"id":2,"name":"small"}]"#));
}

#[tokio::test]
async fn a_huge_string_fills_its_pages_and_keeps_escaped_clusters_whole() {
    let family = r"\ud83d\udc69\u200d\ud83d\udc67";
    let pages = json_pages(format!(r#"{{"body":"{}","name":"n"}}"#, family.repeat(300)), 600).await;
    assert_eq!(value(&pages[0])["name"], "n");
    assert!(pages.iter().all(|page| value(page)["body"].as_str().unwrap().replace("👩‍👧", "").is_empty()));
    assert!(Tokenizer::o200k().count(data(&pages[2])[0]) > 400);
}

#[tokio::test]
async fn totals_come_first_and_the_servers_continuation_last() {
    let json = format!(r#"{{"page":{{"next_cursor":"UP7","size":9}},"items":{},"total":400}}"#, json!(tickets(400)));
    let pages: Vec<_> = json_pages(json, 600).await.iter().map(value).collect();
    assert_eq!((&pages[0]["total"], &pages[0]["page"]), (&json!(400), &json!({"size": 9})));
    assert_eq!(pages.iter().position(|page| page["page"]["next_cursor"] == "UP7"), Some(pages.len() - 1));
}

#[tokio::test]
async fn spellings_order_and_duplicate_keys_survive() {
    let row = r#"{"z":18446744073709551617,"a":1.10,"e":1E400,"m":-0,"d":1,"d":2,"s":"cut \ud83d","t":[],"n":""}"#;
    assert!(
        data(&json_pages(format!("[{}]", vec![row; 100].join(", ")), 600).await[0])[0].starts_with(&format!("[{row},"))
    );
}

#[tokio::test]
async fn several_collections_are_paged_in_turn() {
    json_pages(json!({"a": tickets(150), "b": {"c": tickets(150), "none": []}, "d": Vec::from_iter(0..900)}), 200)
        .await;
}

#[tokio::test]
async fn what_cannot_be_paged_as_json_is_paged_as_text() {
    let deep = "[".repeat(20_000) + &"]".repeat(20_000);
    let long_key = json!({"key ".repeat(900): 1}).to_string();
    let long_number = format!("[0.{}]", "1".repeat(4_000));
    let broken = json!(tickets(90)).to_string().replace(']', "");
    for text in [deep, long_key, long_number, broken] {
        text_pages(&text, budget(600)).await;
    }
}

#[tokio::test]
async fn text_is_cut_at_line_ends_where_it_can() {
    let log: String = (0..400).map(|n| format!("<|endoftext|> line {n} goes on for a while\r\n")).collect();
    assert!(text_pages(&log, budget(600)).await.iter().all(|page| page.ends_with("\r\n")));
    let pages = text_pages(&format!("short\n{}", "龘靐齉爩。".repeat(500)), budget(600)).await;
    assert!(pages[0].len() > 400, "a line that no page holds starts at once");
}

#[tokio::test]
async fn byte_cap_binds_before_tokens() {
    let pages = text_pages(&(" ".repeat(200) + "x\n").repeat(600), Config::default()).await;
    assert!(pages[0].len() > 37_000);
}

#[tokio::test]
async fn images_stay_on_the_first_page_and_frames_on_every_page() {
    let image = Block::Other { frame: "QUJD".repeat(30_000).into() };
    let frame = toolshape::Text::from("uri and annotations");
    let file = Block::Resource { text: json!(tickets(100)).to_string().into(), frame: frame.clone() };
    let pages = Server::new(budget(600), ToolResult::new([Block::text("intro"), file.clone(), image.clone()]))
        .pages("detailed")
        .await;
    assert_eq!(pages[0].content[2], image);
    assert_eq!(all_data(&pages).concat(), format!("intro{}", file.as_text().unwrap()));
    assert!(
        pages[1..]
            .iter()
            .all(|page| matches!(&page.content[..], [Block::Resource { frame: own, .. }, _] if *own == frame))
    );
}

#[tokio::test]
async fn a_mirror_is_paged_once_and_replaced_by_the_envelope() {
    let rows = json!(tickets(100));
    let pretty = serde_json::to_string_pretty(&tickets(100)).unwrap();
    let blocks = json!([{"type": "text", "text": pretty}]);
    for mirror in [rows.clone(), json!({"result": rows}), json!({"content": pretty}), json!({"content": blocks})] {
        let pages = Server::new(budget(600), ToolResult::text(pretty.clone()).with_structured(mirror.to_string()))
            .pages("detailed")
            .await;
        assert_whole(&pretty, &all_data(&pages));
        let envelope: Value = serde_json::from_str(pages[0].structured.as_ref().unwrap()).unwrap();
        let next_cursor = &pages[0].page().unwrap().next_cursor;
        assert_eq!(
            envelope,
            json!({"notice": pages[0].notice(), "next_cursor": next_cursor, "parts": [value(&pages[0])]})
        );
        assert!(pages[1].structured.is_none());
    }
}

#[tokio::test]
async fn data_that_is_only_structured_follows_the_text() {
    let rows = json!({"items": tickets(100)}).to_string();
    let pages =
        Server::new(budget(600), ToolResult::text("Found 100.").with_structured(rows.clone())).pages("detailed").await;
    let texts = all_data(&pages);
    assert_eq!(texts[0], "Found 100.");
    assert_whole(&rows, &texts[1..]);
}

#[tokio::test]
async fn a_large_error_stays_an_error_without_structured_content() {
    let error = ToolResult::error(format!("Deploy failed\n{}", "detail line\n".repeat(900))).with_structured("{}");
    let pages = Server::new(budget(600), error).pages("").await;
    assert!(pages[0].is_error && pages[0].structured.is_none() && data(&pages[0])[0].starts_with("Deploy failed"));
    assert!(pages.len() > 1);
}

#[tokio::test]
async fn the_same_input_and_the_same_cursor_give_the_same_page() {
    let rows = json!(Vec::from_iter(0..3_000)).to_string();
    let server = Server::new(budget(600), ToolResult::text(rows.clone()).with_structured(rows));
    let pages = server.pages("detailed").await;
    for page in &pages {
        assert_eq!(data(&server.get("detailed").await), data(&pages[0]));
        let again = server.call("read_result", json!({"cursor": cursor(page)})).await;
        assert_eq!((&again.content, again.page()), (&page.content, page.page()));
    }
}

#[tokio::test]
async fn foreign_altered_and_unknown_cursors_get_one_answer() {
    let server = Server::text(budget(600), json!(tickets(100)));
    let first = server.get("detailed").await;
    let mut stranger = server.clone();
    stranger.caller = toolshape::Caller::new("eve");
    let foreign = stranger.call("read_result", json!({"cursor": cursor(&first)})).await;
    assert!(foreign.is_error && data(&foreign)[0].contains("cursor"));
    for cursor in ["page2".to_owned(), format!("{}0", cursor(&first))] {
        assert_eq!(server.call("read_result", json!({"cursor": cursor})).await.content, foreign.content);
    }
    assert!(server.call("read_result", json!({"cursor": null})).await.is_error);
    assert_eq!(server.calls().len(), 1);
}

#[tokio::test]
async fn a_tool_that_opts_out_of_the_store_gets_no_cursor() {
    let page =
        Server::text(toml("[tools.get]\nstore = false\nmax_tokens = 300"), json!(tickets(100))).get("detailed").await;
    assert!(page.page().is_some_and(|page| page.is_cut && page.cursor.is_none() && page.next_cursor.is_none()));
    assert!(page.notice().unwrap().contains("not stored") && !page.notice().unwrap().contains("read_result"));
}

#[tokio::test]
async fn the_header_of_a_concise_table_never_pushes_a_page_over_its_budget() {
    for (own, shared) in (10..40).step_by(3).flat_map(|own| (10..40).step_by(3).map(move |shared| (own, shared))) {
        let record = |n| json!({"a1".repeat(own): format!("value {n}"), "b2".repeat(shared): true});
        let text = json!((0..12).map(record).collect::<Vec<_>>()).to_string();
        let reply = ToolResult::text(text.clone()).with_structured(text);
        // Each page is measured as it is fetched.
        let pages = Server::new(budget(240), reply).pages("concise").await;
        assert!(all_data(&pages).concat().contains("11"));
    }
}
