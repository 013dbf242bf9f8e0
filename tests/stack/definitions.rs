//! Definitions in each API's dialect, and what they gain.

use serde_json::{Value, json};
use toolshape::{Config, Dialect, ShapeLayer, Tokenizer, Tool, ToolCall, ToolConfig, ToolResult};
use tower::Layer;

use crate::support::{answering, get, pages, send, tickets};

fn advertised(config: Config, tools: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let tools = ShapeLayer::new(config).advertise(tools.into_iter().map(|tool| Tool::try_from(tool).unwrap()));
    tools.iter().map(|tool| json!(tool)).collect()
}

fn schema() -> Value {
    json!({"type": "object", "properties": {"q": {"type": "string"}}, "required": ["q"], "additionalProperties": false})
}

#[test]
fn a_definition_comes_back_in_its_own_dialect_and_so_does_the_reader() {
    let config = Config::default().defaults(ToolConfig::new().annotation("readOnlyHint", true));
    for (tool, pointer) in [
        (json!({"name": "search", "input_schema": schema(), "cache_control": {"type": "ephemeral"}}), "/input_schema"),
        (json!({"type": "function", "function": {"name": "search", "parameters": schema()}}), "/function/parameters"),
        (json!({"type": "function", "name": "search", "parameters": schema(), "strict": false}), "/parameters"),
    ] {
        let [shown, reader] = &advertised(config.clone(), [tool.clone()])[..] else { panic!() };
        let mut expected = tool;
        expected.pointer_mut(pointer).unwrap()["properties"]["response_format"] =
            json!({"type": "string", "enum": ["concise", "detailed"]});
        assert_eq!(*shown, expected);
        assert_eq!(reader.pointer(pointer).unwrap()["required"], json!(["cursor"]));
        assert!(!reader.to_string().contains("annotations") && !reader.to_string().contains(r#""strict":true"#));
    }
}

#[test]
fn a_strict_definition_stays_strict() {
    let tool = json!({"type": "function", "function": {"name": "search", "parameters": schema(), "strict": true}});
    let shown = Tool::try_from(advertised(Config::default(), [tool]).remove(0)).unwrap();
    assert_eq!(shown.input_schema()["required"], json!(["q", "response_format"]));
    assert_eq!(shown.input_schema()["properties"]["response_format"]["type"], json!(["string", "null"]));
    assert!(
        shown.to_dialect(Dialect::OpenAiResponses).is_strict() && !shown.to_dialect(Dialect::Anthropic).is_strict()
    );
}

#[test]
fn any_dialect_converts_to_any_other() {
    let dialects = [Dialect::Mcp, Dialect::Anthropic, Dialect::OpenAiChat, Dialect::OpenAiResponses];
    let tool =
        Tool::try_from(json!({"name": "search", "description": "Finds \"it\".", "inputSchema": schema()})).unwrap();
    for (from, to) in dialects.into_iter().flat_map(|from| dialects.map(|to| (from, to))) {
        let read = Tool::from_json(tool.to_dialect(from).to_dialect(to).json()).unwrap();
        assert_eq!((read.dialect(), read.name(), read.input_schema()), (to, "search", &schema()));
        assert_eq!(read.description(), tool.description());
    }
}

#[tokio::test]
async fn a_second_advertise_keeps_the_first_tools() {
    let shape = ShapeLayer::default();
    for name in ["search", "other"] {
        shape.advertise([Tool::try_from(json!({"name": name, "input_schema": schema()})).unwrap()]);
    }
    let error = send(&shape.layer(answering(ToolResult::error("400"))), ToolCall::new("serach", json!({}))).await;
    assert!(error.to_text().contains("`search`"), "{}", error.to_text());
}

#[test]
fn only_a_tool_that_may_return_much_lists_the_format_and_in_few_tokens() {
    let gained = |config: Config, name: &str, annotations: Value| {
        let tool = json!({"name": name, "inputSchema": schema(), "annotations": annotations});
        let count = |tool: &Value| Tokenizer::o200k().count(&tool.to_string());
        count(&advertised(config, [tool.clone()])[0]) - count(&tool)
    };
    let read_only = |hint: bool| json!({"readOnlyHint": hint});
    for (name, annotations) in [
        ("get_merge_request", json!({})),
        ("git_log", json!({})),
        ("add_up", read_only(true)),
        ("run_sql", read_only(false)),
    ] {
        assert!((1..=18).contains(&gained(Config::default(), name, annotations)), "{name}");
    }
    for (name, annotations) in [("create_list", json!({})), ("browserClick", json!({})), ("navigate", read_only(false))]
    {
        assert_eq!(gained(Config::default(), name, annotations), 0, "{name}");
    }
    let offering = |on| Config::default().defaults(ToolConfig::new().offer_format(on));
    assert!(gained(offering(true), "create", json!({})) > 0 && gained(offering(false), "list", json!({})) == 0);
}

#[test]
fn the_reader_is_as_open_as_the_tools() {
    let reader_hint = |hints: &[Option<bool>]| {
        let tools = hints
            .iter()
            .enumerate()
            .map(|(n, hint)| json!({"name": format!("t{n}"), "annotations": {"openWorldHint": hint}}));
        advertised(Config::default(), tools).pop().unwrap()["annotations"]["openWorldHint"].as_bool()
    };
    assert_eq!(reader_hint(&[Some(false), Some(true), None]), Some(true));
    assert_eq!(reader_hint(&[Some(false), None]), None);
    assert_eq!(reader_hint(&[Some(false), Some(false)]), Some(false));
}

#[tokio::test]
async fn hiding_every_tool_does_not_hide_the_reader() {
    let config =
        Config::default().tool("*", ToolConfig::new().hidden(true)).tool("get", ToolConfig::new().hidden(false));
    let service = ShapeLayer::new(config).layer(answering(ToolResult::json(&tickets(900))));
    let pages = pages(&service, get("detailed"), |call| call).await;
    assert!(pages.last().unwrap().to_text().contains("Ticket 899"));
    assert!(send(&service, ToolCall::new("read_results", json!({}))).await.to_text().contains("no tool"));
}
