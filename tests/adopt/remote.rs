//! `toolshape proxy --upstream` on standard input and output.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    Json,
    response::{IntoResponse, Redirect},
};
use http::{StatusCode, request::Parts};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpSocket},
    time::{sleep, timeout},
};

use crate::{
    messages::*,
    process::Upstream,
    site::{endpoint, streaming, usual},
    user::{HANG, Launched, User},
};

fn launch(user: &User, upstream: &Upstream) -> Launched {
    Launched::new(&mut user.command(&["proxy", "--upstream", &upstream.url]))
}

fn header<'a>(head: &'a Parts, name: &str) -> &'a str {
    head.headers.get(name).map_or("", |value| value.to_str().unwrap())
}

fn initialize() -> Value {
    request(0, "initialize", json!({"protocolVersion": "2025-11-25"}))
}

fn initialized() -> Value {
    notification("notifications/initialized", json!({}))
}

#[tokio::test]
async fn a_session_is_kept_renewed_and_ended() {
    let session = Arc::new(AtomicUsize::new(0));
    let current = session.clone();
    let (endpoint, seen) = endpoint(move |head, body| {
        if body["method"] == "initialize" {
            let id = current.fetch_add(1, Relaxed) + 1;
            let greeting = format!("{:#}", reply(body, json!({"protocolVersion": "2025-06-18"})));
            return Some(([("mcp-session-id", id.to_string())], greeting).into_response());
        }
        if head.method == "GET" {
            return Some(StatusCode::METHOD_NOT_ALLOWED.into_response());
        }
        let is_current = header(head, "mcp-session-id") == current.load(Relaxed).to_string();
        (!is_current).then(|| StatusCode::NOT_FOUND.into_response())
    });
    let upstream = Upstream::serve(endpoint).await;
    let user = User::new();
    let arguments = ["proxy", "--upstream", &upstream.url, "--header", "Authorization: Bearer ${TOKEN}"];
    let mut client = Launched::new(user.command(&arguments).env("TOKEN", "t"));

    // A script sends all of these before it reads anything.
    for message in [initialize(), initialized(), call(1, "get", json!({}))] {
        client.send(&message).await;
    }
    assert_eq!(client.next().await["result"]["protocolVersion"], "2025-06-18");
    assert!(next_cursor(&client.next().await["result"]).is_some());
    session.fetch_add(1, Relaxed);
    assert_eq!(client.ask(&request(2, "ping", json!({}))).await["result"], json!({}));
    client.leave().await;
    // The proxy waits only a moment for the answer to its last request.
    let ended = async {
        while seen.all().iter().all(|(head, _)| head.method != "DELETE") {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(HANG, ended).await.expect("the session is ended");

    let sent = seen.all().into_iter().filter(|(head, _)| head.method != "GET").map(|(head, body)| {
        assert_eq!(header(&head, "authorization"), "Bearer t");
        let method = body["method"].as_str().unwrap_or(head.method.as_str());
        format!("{method} {} {}", header(&head, "mcp-session-id"), header(&head, "mcp-protocol-version"))
    });
    let due = [
        "initialize  ",
        "notifications/initialized 1 2025-06-18",
        "tools/call 1 2025-06-18",
        "tools/list 1 2025-06-18",
        "ping 1 2025-06-18",
        "initialize  ",
        "notifications/initialized 3 2025-06-18",
        "ping 3 2025-06-18",
        "DELETE 3 2025-06-18",
    ];
    assert_eq!(sent.collect::<Vec<_>>(), due);
}

#[tokio::test]
async fn the_servers_own_messages_arrive_within_a_call_and_outside_one() {
    let (endpoint, mut feeds) = streaming();
    let upstream = Upstream::serve(endpoint).await;
    let user = User::new();
    let mut client = launch(&user, &upstream);
    client.ask(&initialize()).await;
    client.send(&initialized()).await;
    let note = notification("notifications/message", json!({"data": "hello"}));
    let outside = feeds.recv().await.unwrap();
    outside.send(Ok(format!(": alive\n\ndata: {note}\n\n"))).unwrap();
    assert_eq!(client.next().await, note);

    let get = call(1, "get", json!({}));
    client.send(&get).await;
    let within = feeds.recv().await.unwrap();
    let question = request(1, "elicitation/create", json!({}));
    within.send(Ok(format!("data: {question}\n\n"))).unwrap();
    assert_eq!(client.next().await, question);
    client.send(&reply(&question, json!({}))).await;
    within.send(Ok(format!("data: {}\r\n\r\n", reply(&get, text("done"))))).unwrap();
    assert_eq!(client.next().await["result"], text("done"));
}

#[tokio::test]
async fn a_stream_that_ends_early_is_resumed_if_it_had_ids_and_else_fails_its_call() {
    let (endpoint, seen) = endpoint(|head, body| {
        let events = match (header(head, "last-event-id"), body["params"]["name"].as_str()) {
            ("e1", _) => format!("id: e2\ndata: {}\n\n", reply(&json!({"id": 1}), text("late"))),
            (_, Some("get")) => "id: e1\nretry: 1\ndata:\n\n".to_owned(),
            (_, Some("users")) => ": nothing more\n\n".to_owned(),
            _ => return None,
        };
        Some(([("content-type", "text/event-stream")], events).into_response())
    });
    let upstream = Upstream::serve(endpoint).await;
    let user = User::new();
    let mut client = launch(&user, &upstream);
    assert_eq!(client.ask(&call(1, "get", json!({}))).await["result"], text("late"));
    assert_eq!(seen.calls_of("get").len(), 1);
    assert_eq!(client.ask(&call(2, "users", json!({}))).await["error"]["code"], -32603);
}

#[tokio::test]
async fn stateless_requests_repeat_their_parts_in_headers() {
    let (endpoint, seen) = endpoint(|head, body| {
        let lacks_header = body["params"]["name"] == "users" && header(head, "mcp-param-team").is_empty();
        lacks_header.then(|| (StatusCode::BAD_REQUEST, Json(error(body, -32020, "Mismatch"))).into_response())
    });
    let upstream = Upstream::serve(endpoint).await;
    let user = User::new();
    let mut client = launch(&user, &upstream);
    client.ask(&stateless(call(1, "users", json!({"team": "Zoë"})))).await;
    client.ask(&stateless(request(2, "resources/read", json!({"uri": "file:///a"})))).await;
    let names = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-param-team"];
    let sent: Vec<_> = seen.all().iter().map(|(head, _)| names.map(|name| header(head, name)).join(" ")).collect();
    let due = [
        "2026-07-28 tools/call users ",
        "2026-07-28 tools/list  ",
        "2026-07-28 tools/call users =?base64?Wm/Dqw==?=",
        "2026-07-28 resources/read file:///a ",
    ];
    assert_eq!(sent, due);
}

#[tokio::test]
async fn a_cancelled_call_closes_its_stream() {
    let (endpoint, mut feeds) = streaming();
    let upstream = Upstream::serve(endpoint).await;
    let user = User::new();
    let mut client = launch(&user, &upstream);
    client.send(&stateless(call(1, "get", json!({})))).await;
    let feed = feeds.recv().await.unwrap();
    client.send(&notification("notifications/cancelled", json!({"requestId": 1}))).await;
    timeout(HANG, feed.closed()).await.expect("the stream stays open");
}

#[tokio::test]
async fn a_batch_is_answered_as_one() {
    let (endpoint, _) = endpoint(|head, body| {
        Some(Json(Vec::from_iter(body.as_array()?.iter().map(|request| usual(head, request)))).into_response())
    });
    let upstream = Upstream::serve(endpoint).await;
    let user = User::new();
    let batch = json!([request(1, "ping", json!({})), call(2, "get", json!({}))]);
    let replies = launch(&user, &upstream).ask(&batch).await;
    assert!(replies[0]["id"] == 1 && next_cursor(&replies[1]["result"]).is_some());
}

#[tokio::test]
async fn every_failure_is_an_error_for_its_request() {
    let (endpoint, _) = endpoint(|_, body| match body["method"].as_str()? {
        "locked" => Some(StatusCode::UNAUTHORIZED.into_response()),
        "version" => Some((StatusCode::BAD_REQUEST, Json(error(&Value::Null, -32022, "Too new"))).into_response()),
        "page" => Some("<html>".into_response()),
        _ => Some(Redirect::temporary("http://localhost:1/mcp?key=SECRET").into_response()),
    });
    let upstream = Upstream::serve(endpoint).await;
    let user = User::new();
    let mut client = launch(&user, &upstream);
    let mut error = async |method| client.ask(&request(1, method, json!({}))).await["error"].to_string();
    assert!(error("locked").await.contains("401 Unauthorized"));
    assert!(error("version").await.contains("-32022"));
    assert!(error("page").await.contains("held no reply"));
    let moved = error("moved").await;
    assert!(moved.contains("redirects to") && !moved.contains("SECRET"));
}

#[tokio::test]
async fn a_server_that_is_down_is_an_error_for_the_request() {
    // Nothing listens on this port, and no other test can take it.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/mcp", socket.local_addr().unwrap());
    let user = User::new();
    let reply =
        Launched::new(&mut user.command(&["proxy", "--upstream", &url])).ask(&request(1, "ping", json!({}))).await;
    assert!(reply["error"].to_string().contains("no answer from the upstream"), "{reply}");
}

#[tokio::test]
async fn a_redirect_within_the_origin_is_followed() {
    let (endpoint, _) =
        endpoint(|head, _| (head.uri.path() == "/api/mcp").then(|| Redirect::temporary("/api/mcp/").into_response()));
    let upstream = Upstream::serve(endpoint).await;
    let user = User::new();
    assert_eq!(launch(&user, &upstream).ask(&request(1, "ping", json!({}))).await["result"], json!({}));
}

#[test]
fn a_bad_header_is_named_without_its_value() {
    let user = User::new();
    for (flag, value, message) in [
        ("--header", "Bearer SECRET", "a name, a colon and a value"),
        ("--header", "Key: SECRET ${UNSET}", "UNSET is not set"),
        ("--header", "Key: SECRET\nOther: 1", "line break"),
        ("--header-env", "Key=SECRET", "the variable for Key is not set"),
    ] {
        let printed = user.fail(&["proxy", "--upstream", "http://127.0.0.1:1/mcp", flag, value]);
        assert!(printed.contains(message) && !printed.contains("SECRET"), "{printed}");
    }
}

#[tokio::test]
async fn https_goes_through_the_proxy_that_the_environment_names() {
    let tunnel = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let user = User::new();
    let mut command = user.command(&["proxy", "--upstream", "https://localhost:1/mcp"]);
    let mut client =
        Launched::new(command.env("HTTPS_PROXY", format!("http://me:pw@{}", tunnel.local_addr().unwrap())));
    client.send(&request(1, "ping", json!({}))).await;
    let mut connection = BufReader::new(tunnel.accept().await.unwrap().0);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert!(connection.read_line(&mut head).await.unwrap() > 0);
    }
    assert!(head.starts_with("CONNECT localhost:1 ") && head.contains("Basic bWU6cHc="), "{head}");
    connection.write_all(b"HTTP/1.1 403 Forbidden\r\n\r\n").await.unwrap();
    assert!(client.next().await["error"].to_string().contains("HTTPS_PROXY"));
}

#[tokio::test]
async fn a_cursor_outlives_the_process_for_the_same_environment_and_configuration_alone() {
    let upstream = Upstream::serve(endpoint(|_, _| None).0).await;
    let user = User::new();
    let result = async |config: &str, token: &str, request: Value| {
        user.write("c.toml", config);
        let mut command = user.command(&["proxy", "--config", "c.toml", "--upstream", &upstream.url]);
        let mut client = Launched::new(command.env("TOKEN", token));
        let result = client.ask(&request).await["result"].take();
        client.leave().await;
        result
    };
    let page = result("", "ada", call(1, "get", json!({}))).await;
    assert!(first_text(&result("", "ada", read_on(2, &page)).await).starts_with("a line"));
    assert_eq!(result("", "grace", read_on(2, &page)).await["isError"], true);
    assert_eq!(result("defaults.max_tokens = 900", "ada", read_on(2, &page)).await["isError"], true);
}
