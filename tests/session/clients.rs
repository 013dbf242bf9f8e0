use serde_json::{Value, json};

use crate::{
    client::Client,
    messages::*,
    server::{Server, giving},
    site::{Site, Transport, shape},
};

on_every_transport!(
    only_a_client_without_prefixes_sees_the_servers_name_in_the_readers,
    servers_whose_names_say_little_still_have_readers_of_their_own,
    each_client_gets_pages_within_its_own_limits,
    the_configuration_wins_over_the_clients_name,
    a_program_gets_the_whole_result,
    gemini_cli_gets_no_json_but_an_object_without_structured_content,
);

/// The client in each revision.
async fn both(site: &Site, name: &str) -> [Client; 2] {
    [site.initialized(name).await, site.stateless(name)]
}

fn numbers(count: usize) -> Value {
    text(&(0..count).map(|number| format!("{}\n", number % 10)).collect::<String>())
}

async fn first_page_bytes(client: &Client) -> usize {
    texts(&client.call("get", detailed(giving(text(&log("a"))))).await).concat().len()
}

async fn only_a_client_without_prefixes_sees_the_servers_name_in_the_readers(transport: Transport) {
    let site = transport.serve(shape(""), &Server::default());
    for (name, reader) in [("claude-code", "read_result"), ("mcp", "read_result_issue_tracker")] {
        for client in both(&site, name).await {
            // The notice names the reader even before the client has listed it.
            let page = client.call("get", detailed(giving(text(&log("a"))))).await;
            assert!(texts(&page).pop().unwrap().contains(&format!("{reader} ")), "{:?}", texts(&page).pop());
            assert_eq!(client.reader().await, reader);
            for accepted in [reader, "read_result"] {
                let next = client.call(accepted, json!({"cursor": next_cursor(&page)})).await;
                assert!(first_text(&next).starts_with("a line"), "{next}");
            }
        }
    }
}

async fn servers_whose_names_say_little_still_have_readers_of_their_own(transport: Transport) {
    let long = "a very long name that two servers have in common, but for";
    let names = [["rmcp", "rmcp"], ["天気", "地図"], [&format!("{long} this"), &format!("{long} that")]];
    for [one, other] in names {
        let list = json!({"result": {"tools": [tool("search")]}});
        let other =
            Server::named(other).scripted(move |request| (request["method"] == "tools/list").then(|| list.clone()));
        let one = transport.client_of(shape(""), &Server::named(one)).await.reader().await;
        assert_ne!(one, transport.client_of(shape(""), &other).await.reader().await);
        assert!(one.len() <= 64 && one.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'), "{one}");
    }
}

async fn each_client_gets_pages_within_its_own_limits(transport: Transport) {
    let site = transport.serve(shape(""), &Server::default());
    for client in both(&site, "Visual Studio Code").await {
        assert!(first_page_bytes(&client).await <= 8_000);
        assert!(next_cursor(&client.call("get", giving(text(&"word ".repeat(1_700)))).await).is_some());
    }
    for client in both(&site, "opencode").await {
        let page = client.call("get", giving(numbers(2_100))).await;
        assert!(texts(&page).join("\n\n").lines().count() <= 2_000 && next_cursor(&page).is_some());
    }
    for client in both(&site, "mcp").await {
        assert!(first_page_bytes(&client).await > 8_000);
        assert_eq!(texts(&client.call("get", giving(numbers(2_100))).await), texts(&numbers(2_100)));
    }
}

async fn the_configuration_wins_over_the_clients_name(transport: Transport) {
    for config in ["client = 'codex'", "defaults.max_bytes = 30000"] {
        let client = transport.serve(shape(config), &Server::default()).initialized("Visual Studio Code").await;
        assert!(first_page_bytes(&client).await > 8_000);
    }
    for (config, reader) in [("client = 'codex'", "read_result"), ("read_tool = 'more'", "more")] {
        assert_eq!(transport.client_of(shape(config), &Server::default()).await.reader().await, reader);
    }
}

async fn a_program_gets_the_whole_result(transport: Transport) {
    let site = transport.serve(shape(""), &Server::default());
    let records = json!({"items": Value::from_iter((0..5_000).map(|id| json!({"id": id, "state": "open"})))});
    let mut result = text(&records.to_string());
    result["structuredContent"] = records;
    let script = json!({"callId": "exec-190cad31", "itemId": "ctc_01"});
    let cases = [
        ("codex-mcp-client", script.clone(), None, true),
        ("codex-mcp-client", script.clone(), Some("detailed"), true),
        ("codex-mcp-client", script.clone(), Some("concise"), false),
        ("codex-mcp-client", json!({"callId": "call_1", "itemId": "fc_01"}), None, false),
        ("mcp", script, None, false),
        ("mcp", json!({"toolshape/whole": true}), None, true),
    ];
    for (name, meta, format, is_whole) in cases {
        let mut arguments = giving(result.clone());
        arguments["response_format"] = json!(format);
        let params = json!({"name": "get", "arguments": arguments, "_meta": meta});
        let got = site.initialized(name).await.request("tools/call", params).await;
        assert_eq!(got == result, is_whole, "{name} {meta} {format:?}");
    }
}

async fn gemini_cli_gets_no_json_but_an_object_without_structured_content(transport: Transport) {
    let site = transport.serve(shape(""), &Server::default());
    let list = json!(Vec::from_iter(0..20_000)).to_string();
    for client in both(&site, "gemini-cli-mcp-client").await {
        for (output, would_fail) in
            [("[1]", true), (" 724\n", true), ("null", true), ("{}", false), ("[info] ok", false)]
        {
            let result = client.call("get", giving(text(output))).await;
            assert_eq!((first_text(&result), result["structuredContent"].is_object()), (output, would_fail));
        }
        let page = client.call("get", detailed(giving(text(&list)))).await;
        let answer = client.call("read_result", json!({"cursor": next_cursor(&page), "select": "$[:3]"})).await;
        assert!(page["structuredContent"].is_object() && answer["structuredContent"].is_object());
        assert_eq!(first_text(&answer), "[0,1,2]");
    }
    assert_eq!(site.initialized("claude-code").await.call("get", giving(text("[1]"))).await, text("[1]"));
}

const OVER_HTTP: [Transport; 3] = [Transport::HttpJson, Transport::HttpEvents, Transport::RmcpHttp];

#[tokio::test(start_paused = true)]
async fn clients_without_sessions_are_told_apart_on_any_replica() {
    let _turn = crate::TURN.lock().await;
    for transport in OVER_HTTP {
        let shape = shape("");
        let [first, second] = [(); 2].map(|()| transport.serve(shape.clone(), &Server::default().without_sessions()));
        let connect = |agent| Client::over_http(first.router.clone().unwrap()).with_header("user-agent", agent);
        let mut editor = connect("node").initialize("Visual Studio Code").await;
        let mut agent = connect("python-httpx/0.28").initialize("mcp").await;
        for replica in [&first, &second] {
            editor.switch_to(replica.router.clone().unwrap());
            agent.switch_to(replica.router.clone().unwrap());
            assert!(first_page_bytes(&editor).await <= 8_000 && first_page_bytes(&agent).await > 8_000);
            assert_eq!([editor.reader().await, agent.reader().await], ["read_result", "read_result_issue_tracker"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_session_keeps_its_client_on_another_replica_and_with_a_new_token() {
    let _turn = crate::TURN.lock().await;
    let shape = shape("");
    let layer = || toolshape::mcp::http::HttpLayer::new(shape.clone());
    let [first, second] = [(); 2].map(|()| Server::default().endpoint(false).layer(layer()));
    let client = Client::over_http(first).with_header("authorization", "old").initialize("Visual Studio Code").await;
    let mut client = client.with_header("authorization", "new");
    client.switch_to(second);
    assert!(first_page_bytes(&client).await <= 8_000);
}

#[tokio::test(start_paused = true)]
async fn after_a_restart_the_user_agent_names_the_client() {
    let _turn = crate::TURN.lock().await;
    for transport in OVER_HTTP {
        let site = transport.serve(shape(""), &Server::default().without_sessions());
        let client = Client::over_http(site.router.unwrap()).with_header("user-agent", "claude-code/2.1.358 (cli)");
        assert_eq!(client.reader().await, "read_result");
    }
}
