//! Arguments that carry what a page showed: parts and names are refused, and short ids expanded.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use serde_json::{Value, json};
use toolshape::{
    Caller, Config, StoreConfig, ToolResult,
    store::{Entry, EntryId, MemoryStore, Store, StoreFuture},
};

use crate::{
    expansion::expand,
    support::{Server, all_data, budget, cursor, data, toml, value},
};

const UUIDS: [&str; 2] = ["0190f3a2-7c1e-7b3a-9d4f-1a2b3c4d5e6f", "0190f3a2-7c1e-7b3a-9d4f-1a2b3c4d5e70"];

fn reports() -> Value {
    (0..20).map(|n| json!({"id": n, "body": format!("Report {n}. {}", "The pump stalls. ".repeat(90)), "tags": Vec::from_iter(n..n + 90)})).collect()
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
async fn a_marker_proves_itself_to_any_process_and_is_always_refused() {
    let shown = expand(&value(&server(Config::default(), reports()).get("concise").await));
    let body = shown[3]["body"].as_str().unwrap();
    let restarted = server(Config::default(), reports());
    for _ in 0..2 {
        assert!(restarted.call("update", json!({"body": body})).await.is_error);
    }
    assert!(is_saved(&restarted, json!(body.replace("[+", "[+1"))).await);
    assert!(is_saved(&restarted, json!("See…[+12 chars, checksum 123456]")).await);
}

async fn is_saved(server: &Server, document: Value) -> bool {
    data(&server.call("update", json!({"id": 7, "document": document})).await) == ["saved"]
}

fn sentence(n: usize) -> String {
    const WORDS: [&str; 11] =
        ["pump", "valve", "stalls", "north", "tank", "seal", "leaks", "gauge", "cold", "bay", "hose"];
    let words: Vec<_> = (1..6).map(|place| WORDS[(n * place + n / (place + 2)) % WORDS.len()]).collect();
    format!("Step {n} {}.", words.join(" "))
}

fn lines(count: usize) -> String {
    (0..count).map(|n| sentence(n) + "\n").collect()
}

fn workflow() -> Value {
    let node =
        |n: usize| json!({"id": format!("n{:x}", n * 7_919), "note": sentence(n), "options": {}, "timeout": 1_000 + n});
    json!({"name": "Sync", "nodes": Vec::from_iter((0..300).map(node))})
}

#[tokio::test]
async fn a_page_of_a_document_is_refused_once_however_it_is_spelled() {
    for format in ["detailed", "concise"] {
        let server = server(budget(1_500), workflow());
        for page in &server.pages(format).await[..3] {
            let mut edited = value(page);
            edited["name"] = "Renamed".into();
            for sent in [json!(format!("{edited:#}")), json!(edited.to_string()), edited] {
                assert!(!is_saved(&server, sent.clone()).await, "{format}: {sent}");
                assert!(is_saved(&server, sent).await);
            }
        }
    }
}

#[tokio::test]
async fn pages_of_a_text_or_of_a_long_string_are_refused_with_the_way_to_the_rest() {
    let chinese: String = (0..6_000).filter_map(|n| char::from_u32(0x4e00 + n * n % 2_003)).collect();
    let escaped: String = chinese.chars().map(|character| format!("\\u{:04x}", u32::from(character))).collect();
    let in_json = |text: &str| json!({"title": "Manual", "body": text}).to_string();
    for (original, whole) in [
        (lines(900), lines(900)),
        ("the very same line\n".repeat(900), "the very same line\n".repeat(900)),
        (in_json(&lines(900)), lines(900)),
        (in_json(&lines(900).replace('\n', " ")), lines(900).replace('\n', " ")),
        (format!(r#"{{"body":"{escaped}"}}"#), chinese),
    ] {
        let server = Server::text(budget(1_500), &original).with("update", |_| ToolResult::text("saved"));
        let pages = server.pages("detailed").await;
        let text = |page| {
            if original.starts_with('{') {
                value(page)["body"].as_str().unwrap().to_owned()
            } else {
                data(page)[0].to_owned()
            }
        };
        let refusal =
            server.call("update", json!({"content": text(&pages[0]).replace("Step 7 ", "Step seven ")})).await;
        assert!(refusal.is_error && refusal.to_text().contains(cursor(&pages[0])), "{}", &original[..40]);
        assert!(is_saved(&server, json!(whole + "One more line.")).await, "{}", &original[..40]);
    }
    let server = Server::text(budget(1_500), lines(900)).with("update", |_| ToolResult::text("saved"));
    let pages = server.pages("detailed").await;
    assert!(!is_saved(&server, json!(all_data(&pages[..pages.len() / 2]).concat())).await);
}

#[tokio::test]
async fn whole_documents_excerpts_and_other_documents_are_saved() {
    let server = server(budget(1_500), workflow());
    server.pages("concise").await;
    server.pages("detailed").await;
    let nodes = workflow()["nodes"].as_array().unwrap().clone();
    let other = |n: usize| json!({"id": format!("m{n}"), "note": sentence(n + 900), "options": {}, "timeout": 5});
    for sent in [
        workflow(),
        json!(nodes),
        json!(nodes[..299]),
        json!(nodes[..5]),
        nodes[3].clone(),
        (0..45).map(other).collect(),
    ] {
        assert!(is_saved(&server, sent.clone()).await, "{sent}");
    }
}

#[derive(Debug)]
struct Shared(Arc<MemoryStore>, Arc<AtomicBool>);

impl Shared {
    fn unless_down<'a, T: Send + 'a>(&self, request: StoreFuture<'a, T>) -> StoreFuture<'a, T> {
        if self.1.load(Ordering::Relaxed) { Box::pin(std::future::pending()) } else { request }
    }
}

impl Store for Shared {
    fn put<'a>(&'a self, caller: &'a Caller, id: EntryId, entry: Arc<Entry>) -> StoreFuture<'a, ()> {
        self.unless_down(self.0.put(caller, id, entry))
    }

    fn get<'a>(&'a self, caller: &'a Caller, id: EntryId) -> StoreFuture<'a, Option<Arc<Entry>>> {
        self.unless_down(self.0.get(caller, id))
    }

    fn remember<'a>(&'a self, caller: &'a Caller, notes: Vec<(String, String)>) -> StoreFuture<'a, ()> {
        self.unless_down(self.0.remember(caller, notes))
    }

    fn recall<'a>(&'a self, caller: &'a Caller, keys: &'a [String]) -> StoreFuture<'a, Vec<Option<String>>> {
        self.unless_down(self.0.recall(caller, keys))
    }

    fn purge<'a>(&'a self, caller: &'a Caller) -> StoreFuture<'a, ()> {
        self.0.purge(caller)
    }
}

#[tokio::test(start_paused = true)]
async fn a_page_is_known_after_a_restart_a_new_token_or_a_pause_of_the_store() {
    let store = Arc::new(MemoryStore::new(&StoreConfig::default()));
    let is_paused = Arc::new(AtomicBool::new(false));
    let process = || {
        let mut server = server(budget(1_500), workflow());
        server.layer = server.layer.store(Shared(store.clone(), is_paused.clone()));
        server
    };
    let first = process();
    let page = value(&first.get("detailed").await);
    assert!(!is_saved(&process(), page.clone()).await);
    assert!(is_saved(&process(), page.clone()).await);

    let mut refreshed = first.clone();
    refreshed.caller = Caller::new("a new token");
    let refusal = refreshed.call("update", json!({"document": page})).await;
    assert!(refusal.is_error && !refusal.to_text().contains("cursor"));

    is_paused.store(true, Ordering::Relaxed);
    assert!(!is_saved(&first, page.clone()).await);
    assert!(is_saved(&first, page).await && is_saved(&first, workflow()).await);
}

#[tokio::test]
async fn names_that_a_page_added_are_not_saved() {
    let config =
        toml("[names.user]\nat = ['$.owner']\nin_text = '<@(U[0-9]+)>'\nfrom.map = { U1 = 'Ada', U2 = 'Grace' }");
    let server = server(config, json!({"owner": "U2", "text": "hi <@U1>"}));
    let shown = value(&server.get("").await);
    let refusal = server.call("update", json!({"text": shown["text"]})).await;
    assert!(refusal.is_error && refusal.to_text().contains(r#"The data has "<@U1>""#));
    assert!(!is_saved(&server, json!({"owner": shown["owner"]})).await);
    for sent in [json!("hi <@U1>"), json!("ask <@U1> (our lead)"), json!({"id": "U2", "name": "Grace Hopper"})] {
        assert!(is_saved(&server, sent).await);
    }
}

#[tokio::test]
async fn the_placeholder_of_a_secret_is_not_saved_over_it() {
    let redacting = server(toml("[tools.get]\nredact.paths = ['$.key']"), json!({"key": "hunter2", "retries": 3}));
    let shown = value(&redacting.get("").await);
    assert!(!is_saved(&redacting, shown.clone()).await);
    assert!(is_saved(&server(Config::default(), json!({})), shown).await);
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
