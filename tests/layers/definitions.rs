//! What the layers do to the list of tools.

use serde_json::{Value, json};
use toolshape::{Config, ShapeLayer, Tokenizer, Tool, ToolResult};

use crate::support::{Server, budget, data, tickets, toml};

fn advertised(config: Config, definition: &Value) -> Vec<Value> {
    let tools = ShapeLayer::new(config).advertise([Tool::try_from(definition.clone()).unwrap()]);
    tools.iter().map(|tool| serde_json::from_str(tool.json()).unwrap()).collect()
}

#[test]
fn the_list_grows_by_little() {
    let closed =
        json!({"name": "get", "inputSchema": {"type": "object", "properties": {}, "additionalProperties": false}});
    let tools = advertised(Config::default(), &closed);
    let tokens = |tool: &Value| Tokenizer::o200k().count(&tool.to_string());
    assert!(jsonschema::is_valid(&tools[0]["inputSchema"], &json!({"response_format": "concise"})));
    assert!(tokens(&tools[0]) - tokens(&closed) <= 30 && tokens(&tools[1]) <= 400);
    assert_eq!((&tools[1]["name"], &tools[1]["annotations"]["readOnlyHint"]), (&json!("read_result"), &json!(true)));
}

#[test]
fn everything_else_in_a_definition_keeps_its_order_and_spelling() {
    let tool =
        Tool::from_json(r#"{"name":"get","x":1.10,"inputSchema":{"properties":{"z":{},"a":{}}},"execution":{}}"#)
            .unwrap();
    let json = ShapeLayer::default().advertise([tool])[0].json().to_owned();
    assert!(
        json.starts_with(r#"{"name":"get","x":1.10,"inputSchema":{"properties":{"z":{},"a":{},"response_format""#)
            && json.ends_with(r#""execution":{}}"#)
    );
}

#[test]
fn tools_that_could_refuse_the_argument_or_are_not_shaped_stay_as_they_are() {
    let closed = json!({"properties": {"a": {}}, "additionalProperties": false});
    for definition in [
        json!({"name": "get", "inputSchema": {"type": "object", "properties": {"response_format": {"enum": ["md"]}}}}),
        json!({"name": "get", "inputSchema": {"type": "object", "oneOf": [closed]}}),
        json!({"name": "get", "inputSchema": {"type": "object", "maxProperties": 1}}),
        json!({"name": "get", "inputSchema": {}, "outputSchema": {}, "_meta": {"ui": {"resourceUri": "ui://chart"}}}),
        json!({"name": "chart", "inputSchema": {}, "outputSchema": {}}),
    ] {
        assert_eq!(advertised(toml("[tools.chart]\nshape = false"), &definition)[0], definition);
    }
}

/// The input schema of a tool that writes, and so gains no argument.
fn pruned(schema: &Value) -> Value {
    let tool = json!({"name": "create_page", "inputSchema": schema, "annotations": {"readOnlyHint": false}});
    advertised(Config::default(), &tool)[0]["inputSchema"].take()
}

#[test]
fn only_the_definitions_that_nothing_leads_to_are_dropped() {
    let used = json!({
        "a/b": {"items": {"$ref": "#/$defs/tree/properties/next"}},
        "tree": {"properties": {"next": {"$ref": "#/$defs/tree"}}, "discriminator": {"mapping": {"x": "#/$defs/mapped"}}},
        "mapped": {},
    });
    let kept = json!({"properties": {"$defs": {"$ref": "#/$defs/a~1b"}}, "$defs": used});
    let mut schema = kept.clone();
    schema["$defs"]["ring"] = json!({"$ref": "#/definitions/old"});
    schema["definitions"] = json!({"old": {"$ref": "#/$defs/ring"}});
    assert_eq!(pruned(&schema), kept);

    for reference in [
        json!({"$ref": "#anchor"}),
        json!({"$ref": "urn:a"}),
        json!({"$ref": "#/$defs/%61"}),
        json!({"$dynamicRef": "#a"}),
    ] {
        let schema = json!({"properties": {"p": reference}, "$defs": {"a": {}}});
        assert_eq!(pruned(&schema), schema);
    }
}

#[test]
fn a_title_is_dropped_only_where_it_repeats_a_name() {
    let data = json!({"title": "Title", "properties": {"a": {"title": "A"}}});
    let schema = json!({"title": "create_pageArguments", "properties": {
        "repo_path": {"title": "Repo Path", "type": "string"},
        "title": {"title": "Title", "default": data, "enum": [data]},
        "n": {"title": "Rows to skip", "anyOf": [{"title": "N", "properties": {"ab": {"title": "Ab"}}}]},
    }});
    let kept = json!({"properties": {
        "repo_path": {"type": "string"},
        "title": {"default": data, "enum": [data]},
        "n": {"title": "Rows to skip", "anyOf": [{"title": "N", "properties": {"ab": {}}}]},
    }});
    assert_eq!(pruned(&schema), kept);
}

#[test]
fn the_dialect_is_dropped_only_where_it_changes_nothing() {
    let with = |dialect, property| json!({"$schema": format!("http://json-schema.org/{dialect}/schema#"), "properties": {"p": property}});
    let map = with("draft-07", json!({"propertyNames": {"type": "string"}}));
    assert_eq!(pruned(&map), json!({"properties": {"p": {}}}));
    for schema in [
        with("draft-07", json!({"items": [{"type": "string"}]})),
        with("draft-07", json!({"$ref": "#", "propertyNames": {"pattern": "^a"}})),
        with("draft-04", json!({"minimum": 0, "exclusiveMinimum": true})),
    ] {
        assert_eq!(pruned(&schema), schema);
    }
}

#[tokio::test]
async fn a_widened_output_schema_takes_the_original_and_the_envelope_and_nothing_else() {
    let row = json!({"required": ["id"], "properties": {"id": {"$ref": "#/properties/total"}, "default": {"$ref": "#"}, "k": {"const": {"$ref": "#"}}}});
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#", "$id": "urn:example:rows", "type": "object", "required": ["total"],
        "properties": {"total": {"type": "integer"}, "items": {"items": {"$ref": "urn:example:rows#/definitions/row"}}},
        "additionalProperties": false, "definitions": {"row": row},
    });
    let widened = &advertised(Config::default(), &json!({"name": "get", "inputSchema": {}, "outputSchema": schema}))[0];
    assert_eq!(advertised(Config::default(), widened)[0], *widened);
    let accepts = |value: &Value| jsonschema::is_valid(&widened["outputSchema"], value);

    let original = json!({"total": 99, "items": tickets(99)});
    let page =
        Server::new(budget(600), ToolResult::json(&original).with_structured(original.to_string())).get("").await;
    let envelope: Value = serde_json::from_str(&page.structured.unwrap()).unwrap();
    assert!(widened["outputSchema"]["type"] == "object" && accepts(&original) && accepts(&envelope));
    assert!(accepts(&json!({"total": 1, "items": [{"id": 1, "k": {"$ref": "#"}}]})));
    assert!(
        !accepts(&json!({"total": 1, "items": [{"id": "x"}]}))
            && !accepts(&json!({"total": 1, "items": [{"id": 1, "default": envelope}]}))
    );
}

#[tokio::test]
async fn overrides_mend_a_definition_and_a_hidden_tool_cannot_be_called() {
    let config = toml(
        "prefix = 'x_'\n[tools.get]\ndescription = 'Gets \"it\".'\nannotations.readOnlyHint = true\n[tools.'drop*']\nhidden = true",
    );
    let tool =
        &advertised(config.clone(), &json!({"name": "get", "description": "?", "annotations": {"title": "Get"}}))[0];
    assert_eq!(
        *tool,
        json!({"name": "x_get", "description": "Gets \"it\".", "annotations": {"title": "Get", "readOnlyHint": true}})
    );
    assert_eq!(advertised(config.clone(), &json!({"name": "drop_all"})).len(), 1);

    let server = Server::text(config, "ok").with("drop_all", |_| ToolResult::text("dropped"));
    assert!(server.call("x_drop_all", json!({})).await.is_error && server.call("drop_all", json!({})).await.is_error);
    assert_eq!((data(&server.call("x_get", json!({})).await), server.calls().len()), (vec!["ok"], 1));
}
