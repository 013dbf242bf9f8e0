//! What is redacted is out of every reach.

use serde_json::json;
use toolshape::{Block, Config, ShapeLayer, ToolCall, ToolConfig, ToolResult, layer::RedactLayer};
use tower::Layer;

use crate::support::{answering, get, pages, read, send};

fn config() -> Config {
    let defaults = ToolConfig::new().max_tokens(400).redact_pattern("sk/[0-9]{4}|4111[0-9]{12}").unwrap();
    let own = ToolConfig::new().redact_path("$..password".parse().unwrap()).redact_path("$.pin".parse().unwrap());
    let own = own.redact_pattern(r"token=(?<secret>\S+)").unwrap().redact_pattern(r#""otp":"(?<secret>[0-9]+)""#);
    Config::default().defaults(defaults).tool("g*", own.unwrap())
}

async fn redacted(result: ToolResult) -> ToolResult {
    send(&RedactLayer::new(config()).layer(answering(result)), get("")).await
}

#[tokio::test]
async fn secrets_go_however_they_are_spelled_and_all_else_stays() {
    for (text, expected) in [
        ("use sk/1234 or token=abc now", "use [redacted] or token=[redacted] now"),
        (r#"{"a": 1.10, "password": {"x": [1]}}"#, r#"{"a": 1.10, "password": "[redacted]"}"#),
        (r#"["sk\/1234","\u0073k/1234\n","é\/"]"#, r#"["[redacted]","[redacted]\n","é\/"]"#),
        (r#"{"sk/1234":4111111111111111,"b":"token=","c":1}"#, r#"{"[redacted]":"[redacted]","b":"token=","c":1}"#),
        (r#"{"otp":"123456","n":"123456"}"#, r#"{"otp":"[redacted]","n":"123456"}"#),
        (r#"{"body":"{\"password\":\"p\"}"}"#, r#"{"body":"{\"password\":\"[redacted]\"}"}"#),
        ("\u{feff}{\"pin\":1}\r\n{\"pin\":2}\r\n", "\u{feff}{\"pin\":\"[redacted]\"}\r\n{\"pin\":\"[redacted]\"}\r\n"),
        ("[INFO] got\n```\n{\n \"pin\": 1\n}\n``` [é", "[INFO] got\n```\n{\n \"pin\": \"[redacted]\"\n}\n``` [é"),
        (r#"["cut \ud83d sk/1234"]"#, r#"["cut \\ud83d [redacted]"]"#),
    ] {
        assert_eq!(redacted(ToolResult::text(text)).await.to_text(), expected);
    }
    let deep = format!(r#"{}{{"password":"hunter"}}{}"#, "[".repeat(900), "]".repeat(900));
    assert!(!redacted(ToolResult::text(deep)).await.to_text().contains("hunter"));
}

#[tokio::test]
async fn every_copy_in_a_result_is_redacted() {
    let link = Block::Other { frame: r#"{"type":"resource_link","uri":"https://example.com/?token=hunter"}"#.into() };
    let image = Block::Other { frame: r#"{"type":"image","data":"QUsk/1234"}"#.into() };
    let file =
        Block::Resource { text: "token=hunter".into(), frame: r#"{"resource":{"uri":"a?token=hunter"}}"#.into() };
    for structured in [r#"{"result":{"pin":"hunter"}}"#, r#"{"result":[{"pin":"hunter"}]}"#] {
        let mut result = ToolResult::new([image.clone(), link.clone(), file.clone()]).with_structured(structured);
        result.is_error = true;
        let result = redacted(result.with_concise(&json!({"pin": "hunter"}))).await;
        assert!(!format!("{result:?}").contains("hunter"), "{result:?}");
        assert!(result.is_error && result.concise().is_some() && result.content[0] == image);
    }
}

#[tokio::test]
async fn only_the_binary_data_of_a_block_is_spared() {
    for frame in [
        r#"{"type":"resource_link","name":"data","uri":"a?token=hunter"}"#,
        r#"{"type":"resource","resource":{"uri":"a?token=hunter","blob" : "QUsk/1234"}}"#,
        r#"{"type":"image","data":"QUsk/1234","_meta":{"from":"a?token=hunter"}}"#,
    ] {
        let result = redacted(ToolResult::new([Block::Other { frame: frame.into() }])).await;
        assert_eq!(result.content, [Block::Other { frame: frame.replace("hunter", "[redacted]").into() }]);
    }
}

#[tokio::test]
async fn no_page_query_or_original_has_the_secret() {
    let rows = Vec::from_iter((0..200).map(|n| json!({"id": n, "password": format!("hunter{n}")})));
    let result = ToolResult::json(&rows).with_structured(json!({"rows": rows}).to_string());
    let shape = ShapeLayer::new(config());
    let service = shape.layer(answering(result.clone()));
    let mut seen = pages(&service, get(""), |call| call).await;
    seen.push(send(&service, get("").for_program()).await);
    for cursor in [seen[0].page().unwrap().cursor.clone(), shape.keep(&get(""), &result).await] {
        for query in [json!({"cursor": cursor, "search": "unter7"}), json!({"cursor": cursor, "select": "$..password"})]
        {
            seen.push(send(&service, read(query)).await);
        }
    }
    assert!(seen.iter().all(|page| !page.is_error && !format!("{page:?}").contains("hunter")));
    assert!(seen.iter().any(|page| page.to_text().contains(r#"{"id":199,"password":"[redacted]"}"#)));
}

#[tokio::test]
async fn outside_the_stack_it_fails_loudly() {
    let handler = answering(ToolResult::text("token=hunter\n".repeat(9_000)));
    let service = RedactLayer::new(config()).layer(ShapeLayer::default().layer(handler));
    let result = send(&service, ToolCall::new("get", json!({}))).await;
    assert!(result.is_error && result.page().is_none() && result.to_text().contains("too late"));
}
