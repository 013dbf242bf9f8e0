//! Who reads a result decides how it is measured, and what of it is shown.

use serde_json::{Value, json};
use toolshape::{Block, Client, Config, ShapeLayer, Tool, ToolCall, ToolConfig, ToolResult};
use tower::Layer;

use crate::support::{answering, budget, first_text, get, pages, read, send, tickets, tokens};

async fn pages_for(client: Client, text: &str) -> Vec<ToolResult> {
    let service = ShapeLayer::default().layer(answering(ToolResult::text(text)));
    assert!(send(&service, ToolCall::new("get", json!({})).with_client(client)).await.page().is_some());
    let pages = pages(&service, get("detailed"), |call| call.with_client(client)).await;
    assert_eq!(pages.iter().map(first_text).collect::<String>(), text);
    pages
}

#[tokio::test]
async fn a_page_for_opencode_has_under_two_thousand_lines() {
    for text in ["\n".repeat(2_500), "7\n".repeat(9_000)] {
        let pages = pages_for(Client::Opencode, &text).await;
        let lines = pages.iter().map(|page| page.texts().collect::<Vec<_>>().join("\n\n").split('\n').count()).max();
        assert!((1_900..=2_000).contains(&lines.unwrap()));
    }
}

#[tokio::test]
async fn a_page_for_codex_fits_when_it_is_escaped() {
    for text in ["\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\r\n".repeat(2_000), "\0".repeat(9_000)] {
        let pages = pages_for(Client::Codex, &text).await;
        let block = |text| json!({"type": "text", "text": text});
        let bytes = pages.iter().map(|page| Value::from_iter(page.texts().map(block)).to_string().len()).max();
        assert!((35_000..=38_000).contains(&bytes.unwrap()));
    }
}

#[tokio::test]
async fn the_configuration_wins_over_the_calls_client() {
    let handler = answering(ToolResult::json(&tickets(300)));
    let is_cut = async |config| {
        let service = ShapeLayer::new(config).layer(handler.clone());
        send(&service, get("").with_client(Client::VsCode)).await.page().is_some()
    };
    assert!(is_cut(Config::default()).await);
    assert!(!is_cut(Config::default().client(Client::GeminiCli)).await);
    assert!(!is_cut(Config::default().defaults(ToolConfig::new().max_bytes(30_000))).await);
}

#[tokio::test]
async fn claude_code_gets_as_much_as_the_tool_declares() {
    let largest_page = async |config, declared: usize, client| {
        let shape = ShapeLayer::new(config);
        let meta = json!({"anthropic/maxResultSizeChars": declared});
        shape.advertise([Tool::try_from(json!({"name": "get", "_meta": meta})).unwrap()]);
        let service = shape.layer(answering(ToolResult::text("some words\n".repeat(10_000))));
        let pages = pages(&service, get("detailed"), |call| call.with_client(client)).await;
        pages.iter().map(|page| page.to_text().len()).max().unwrap()
    };
    assert_eq!(largest_page(Config::default(), 200_000, Client::ClaudeCode).await, 110_000);
    assert!(largest_page(Config::default(), 100_000, Client::ClaudeCode).await <= 48_000);
    assert!(largest_page(Config::default(), 5_000, Client::ClaudeCode).await <= 5_000);
    assert!(largest_page(Config::default(), 200_000, Client::Codex).await <= 38_000);
    assert!(largest_page(budget(1_000), 200_000, Client::ClaudeCode).await <= 5_000);
}

#[tokio::test]
async fn a_program_gets_the_whole_result_unless_it_asks_for_less() {
    let whole = ToolResult::json(&tickets(3_000));
    let config = Config::default().defaults(ToolConfig::new().hide("$[*].etag".parse().unwrap()));
    let service = ShapeLayer::new(config).layer(answering(whole.clone()));
    for format in ["", "detailed"] {
        assert!(send(&service, get(format).for_program()).await == whole);
    }
    assert!(send(&service, get("concise").for_program()).await.page().is_some());
}

fn for_audience(audience: &[&str], text: String) -> Block {
    let frame = json!({"type": "text", "text": "", "annotations": {"audience": audience}});
    Block::Text { text: text.into(), frame: Some(frame.to_string().into()) }
}

#[tokio::test]
async fn a_block_for_the_user_is_neither_counted_nor_paged_nor_copied() {
    let log = for_audience(&["user"], "password=hunter2\n".repeat(9_000));
    let small = ToolResult::new([log.clone()]).with_structured(r#"{"passed":997}"#);
    assert!(send(&ShapeLayer::default().layer(answering(small.clone())), get("")).await == small);

    let rows = tickets(3_000).to_string();
    let large =
        ToolResult::new([log.clone(), for_audience(&["user", "assistant"], rows.clone())]).with_structured(rows);
    let service = ShapeLayer::default().layer(answering(large));
    let mut seen = pages(&service, get(""), |call| call).await;
    assert!(seen[0].content[0] == log && seen.len() > 2);
    seen.push(send(&service, read(json!({"cursor": seen[0].page().unwrap().cursor, "search": "unter2"}))).await);
    assert!(seen.iter().all(|page| !format!("{} {:?}", page.to_text(), page.structured).contains("hunter")));
}

#[tokio::test]
async fn structured_content_that_fits_and_is_no_copy_stays() {
    let result = ToolResult::text("a line\n".repeat(90_000)).with_structured(r#"{"passed": 997}"#);
    let service = ShapeLayer::default().layer(answering(result.clone()));
    for format in ["", "detailed"] {
        let page = send(&service, get(format)).await;
        assert!(page.page().is_some() && page.structured == result.structured);
    }
}

#[tokio::test]
async fn a_copy_of_an_image_is_not_paged_as_text() {
    let data: String = (0..30_000).map(|n| format!("{:x}+", n * 7_919)).collect();
    let image = Block::Other { frame: json!({"type": "image", "data": data}).to_string().into() };
    let copy = json!({"width": 640, "preview": format!("data:image/png;base64,{data}")}).to_string();
    for text in ["a.png", &copy] {
        let result = ToolResult::new([Block::text(text), image.clone()]).with_structured(copy.clone());
        let page = send(&ShapeLayer::default().layer(answering(result)), get("")).await;
        assert!(page.content.contains(&image) && tokens(&page) < 200, "{}", page.to_text());
        assert!(page.to_text().contains("640") && page.structured.unwrap().len() < 1_000);
    }
}
