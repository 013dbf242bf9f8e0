//! Arguments that carry what a page showed: markers are refused, and short ids expanded.

use serde_json::{Value, json};
use toolshape::{Caller, Config, ToolResult};

use crate::{
    expansion::expand,
    support::{Server, data, toml, value},
};

const UUIDS: [&str; 2] = ["0190f3a2-7c1e-7b3a-9d4f-1a2b3c4d5e6f", "0190f3a2-7c1e-7b3a-9d4f-1a2b3c4d5e70"];

fn reports() -> Value {
    (0..20).map(|n| json!({"id": n, "body": format!("Report {n}. {}", "The pump stalls. ".repeat(90)), "tags": Vec::from_iter(n..n + 30)})).collect()
}

fn server(config: Config, reply: Value) -> Server {
    Server::text(config, reply).with("update", |_| ToolResult::text("saved"))
}

#[tokio::test]
async fn clipped_values_cannot_be_saved_and_the_refusal_reads_them_whole() {
    let server = server(Config::default(), reports());
    let shown = expand(&value(&server.get("concise").await));
    for field in ["body", "tags"] {
        let refusal = server.call("update", json!({"changes": [{field: shown[3][field]}]})).await;
        assert!(refusal.is_error);
        let call = data(&refusal)[0].split_once("read_result ").unwrap().1;
        let arguments = serde_json::Deserializer::from_str(call).into_iter().next().unwrap().unwrap();
        assert_eq!(value(&server.call("read_result", arguments).await), json!([reports()[3][field]]));
    }
    assert_eq!(server.calls().len(), 1);
}

#[tokio::test]
async fn text_that_merely_looks_like_a_marker_passes() {
    let mut server = server(Config::default(), reports());
    let shown = expand(&value(&server.get("concise").await));
    assert_eq!(data(&server.call("update", json!({"body": "See…[+12 chars #123456]"})).await), ["saved"]);
    server.caller = Caller::new("someone who never saw it");
    assert_eq!(data(&server.call("update", json!({"body": shown[3]["body"]})).await), ["saved"]);
}

#[tokio::test]
async fn short_ids_are_shown_and_expanded_again() {
    let link = format!("https://example.com/{}", UUIDS[0]);
    let server = server(toml("[tools.get]\nshort_ids = true"), json!({"ids": UUIDS, "link": link}));
    let shown = value(&server.get("").await);
    let [first, second] = [0, 1].map(|n| shown["ids"][n].as_str().unwrap());
    assert!(first != second && first.len() == "id~0123456789".len() && shown["link"] == link);

    server
        .call("update", json!({"id": first, "filter": {second: format!("parent = {}", second.to_uppercase())}}))
        .await;
    assert_eq!(server.calls()[1].1, json!({"id": UUIDS[0], "filter": {UUIDS[1]: format!("parent = {}", UUIDS[1])}}));
    assert_eq!(value(&server.get("detailed").await)["ids"], json!(UUIDS));
}

#[tokio::test]
async fn an_unknown_incomplete_or_foreign_alias_is_an_error_that_teaches() {
    let server = server(toml("[tools.get]\nshort_ids = true"), json!(UUIDS));
    let alias = value(&server.get("").await)[0].as_str().unwrap().to_owned();
    let mut stranger = server.clone();
    stranger.caller = Caller::new("eve");
    for (server, alias) in [(&server, "id~0000000000"), (&server, &alias[..9]), (&stranger, &alias)] {
        let refusal = server.call("update", json!({"id": alias})).await;
        assert!(refusal.is_error && data(&refusal)[0].contains(alias) && data(&refusal)[0].contains("detailed"));
    }
    assert_eq!(server.calls().len(), 1);
}
