use serde_json::{Value, json};

use super::{Folder, number};
use crate::recorder::VERSION_1;

/// A tool with nothing wrong but what `changes` brings.
fn tool(name: &str, changes: Value) -> Value {
    let mut tool = json!({
        "name": name,
        "description": format!("Works as the manual says under {name}, and returns one record."),
        "inputSchema": {"type": "object"},
        "annotations": {"readOnlyHint": true, "openWorldHint": false},
    });
    tool.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    tool
}

fn taking(name: &str, properties: Value) -> Value {
    tool(name, json!({"inputSchema": {"type": "object", "properties": properties}}))
}

fn found(audit: &Value) -> Vec<String> {
    let describe =
        |finding: &Value| [&finding["rule"], &finding["tool"]].map(|text| text.as_str().unwrap_or("*")).join(" ");
    audit["findings"].as_array().unwrap().iter().map(describe).collect()
}

fn findings(tools: &[Value]) -> Vec<String> {
    found(&Folder::new().write("tools.json", json!(tools).to_string()).json("audit tools.json"))
}

#[test]
fn descriptions_are_judged() {
    let described = |name, description: &str| tool(name, json!({"description": description}));
    let tools = [
        described("crm_get_lead", "Get the lead for a CRM"),
        described("crm_fetch_lead", "Returns one lead with its owner and history."),
        described("crm_ping", "檢查伺服器是否正在運行"),
        described("crm_old", "Sums the deals. DEPRECATED: use crm_sum."),
        described("crm_sum", "Sums the deals, deprecated ones included."),
        described("crm_manual", &"word ".repeat(500)),
        described("crm_get_lead_views", "Counts how often someone opened it."),
        described("crm_get_leads", "Returns several by their numbers."),
        described("crm_get_deal", "Returns one deal from the cache."),
        described("crm_read_deal", "Like crm_get_deal, but never from the cache."),
    ];
    let expected = [
        "deprecated-tool crm_old",
        "similar-tools crm_fetch_lead",
        "thin-description crm_get_lead",
        "long-description crm_manual",
    ];
    assert_eq!(findings(&tools), expected);
}

#[test]
fn arguments_are_judged() {
    let text = |description| json!({"type": "string", "description": description});
    let tools = [
        taking("crm_a", json!({"user": text("The user")})),
        taking("crm_b", json!({"user": text("Their login"), "userId": text(""), "team": {"type": "object"}})),
        taking(
            "crm_c",
            json!({"rows": {"type": "array", "items": {"properties": {"state": text("'won' or 'lost'")}}}}),
        ),
        taking("crm_d", json!({"state": {"description": "'won' or 'lost'", "anyOf": [{"enum": ["won", "lost"]}]}})),
        taking("crm_list_leads", json!({"project_id": text(""), "sortBy": text("")})),
        taking("crm_e", json!({"body": text("Give 'body' or 'file'."), "file": text("Its path")})),
        taking("crm_list_orders", json!({"pageSize": {"type": "integer"}})),
        taking("crm_list_supported_currencies", json!({})),
    ];
    assert_eq!(findings(&tools), ["vague-argument crm_a", "choices-in-prose crm_c", "unbounded-list crm_list_leads"]);
}

#[test]
fn only_all_three_powers_together_are_a_risk() {
    let open = json!({"readOnlyHint": false, "destructiveHint": false, "idempotentHint": false, "openWorldHint": true});
    let tools = [
        tool("x_read_file", json!({})),
        tool("x_get_reviews", json!({})),
        tool("x_send_mail", json!({"annotations": open})),
    ];
    assert_eq!(findings(&tools), ["exfiltration-risk *"]);
    for left_out in 0..3 {
        assert!(findings(&[&tools[..left_out], &tools[left_out + 1..]].concat()).is_empty());
    }
}

#[test]
fn a_power_goes_by_the_verb_and_the_subject_of_a_name() {
    let unannotated = |name: &str| json!({"name": name, "inputSchema": {"properties": {"url": {}}}});
    let is_risk = |names: [&str; 2]| findings(&names.map(unannotated)).contains(&"exfiltration-risk *".to_owned());
    assert!(is_risk(["x_get_issue", "x_add_comment"]) && is_risk(["x_read_file", "x_fetch"]));
    for harmless in ["x_get_resource", "x-post-search", "x_add_issue_label", "x_get_share_link"] {
        assert!(!is_risk(["x_get_issue", harmless]), "{harmless}");
    }
    assert!(!is_risk(["x_list_issue_types", "x_add_comment"]));
}

#[test]
fn what_pruning_saves_is_reported() {
    let schema = json!({"type": "object", "$defs": {"Unused": {"description": "word ".repeat(500)}}});
    let tools = json!([tool("x_ping", json!({"inputSchema": schema})), tool("x_pong", json!({}))]);
    let audit = Folder::new().write("tools.json", tools.to_string()).json("audit tools.json");
    let [tokens, prunable, shaped] = ["tokens", "prunable_tokens", "shaped_tokens"].map(|name| number(&audit[name]));
    assert!((500..520).contains(&prunable) && audit["tools"][1]["prunable_tokens"] == 0);
    assert!(tokens - prunable < shaped && shaped < tokens);
}

#[test]
fn the_offered_configuration_applies_the_fixes() {
    let bare = |name, description| json!({"name": name, "description": description, "inputSchema": {"type": "object"}});
    let tools = [
        bare("get_or_create_lead", "Upserts"),
        bare("get_commit", "Shows one commit with its diff."),
        bare("a.b*", "Deprecated."),
    ];
    let folder = Folder::new();
    let toml =
        folder.write("crm-tools.json", json!({"tools": tools}).to_string()).stdout("audit crm-tools.json --toml");
    assert!(toml.starts_with("# prefix = \"service_\"  # name it\n"), "a file's name is not the service's");
    let toml = toml.replace("# prefix = \"service_", "prefix = \"crm_");
    assert_eq!(toml.matches("# annotations.readOnlyHint = true").count(), 1);

    let edited = toml.replace("\n# ", "\n").replace("= \"\"", "= \"Finds a lead by its address, or makes one.\"");
    folder.write("offered.toml", toml).write("edited.toml", edited);
    let audit = |config| found(&folder.json(&format!("audit crm-tools.json --config {config}")));
    let left = [
        "missing-annotations crm_get_or_create_lead",
        "missing-annotations crm_get_commit",
        "thin-description crm_get_or_create_lead",
    ];
    assert_eq!((audit("offered.toml"), audit("edited.toml")), (left.map(String::from).into(), vec![]));
    assert_eq!(
        ["", " --config edited.toml"].map(|config| folder.run(&format!("audit crm-tools.json --strict{config}")).code),
        [1, 0]
    );

    let text = folder.stdout("audit crm-tools.json");
    assert!(text.contains("thin-description (a heuristic)\n") && text.contains("missing-annotations\n"));
    assert!(text.contains("so clients assume that it may change things and destroy data"));
}

#[test]
fn a_list_is_read_however_it_was_saved() {
    let line: Value = serde_json::from_str(VERSION_1.lines().next().unwrap()).unwrap();
    let folder = Folder::new();
    let tools = json!([line["tool"]]);
    let response = format!("\u{feff}{:#}\n\n", json!({"id": 1, "result": {"tools": tools}})).replace('\n', "\r\n");
    folder
        .write("array", tools.to_string())
        .write("response", response)
        .write("recording", VERSION_1)
        .write("other", "{}");
    let tokens = toolshape::Tokenizer::o200k().count(&line["tool"].to_string());
    for file in ["array", "response", "recording"] {
        assert_eq!(
            folder.json(&format!("audit {file}"))["tools"],
            json!([{"name": "greet", "tokens": tokens, "prunable_tokens": 0}])
        );
    }
    assert!(
        folder
            .error("audit other")
            .contains("other: not a list of tools, nor of a client's servers: there is no `tools` array")
    );
}
