use std::{io, time::Duration};

use axum::response::Response;
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::{sync::mpsc::UnboundedReceiver, time::timeout};
use toolshape::{ShapeLayer, ToolResult, mcp::http::HttpLayer};
use tower::{limit::ConcurrencyLimitLayer, util::MapResponseLayer};

use crate::{messages::*, site::*};

fn get() -> Value {
    call(1, "get", json!({}))
}

/// What has arrived once the endpoint has sent `chunk`.
async fn after(feed: &Feed, chunk: impl ToString, response: &mut Response) -> String {
    feed.send(Ok(chunk.to_string())).unwrap();
    let frame = response.body_mut().frame().await.unwrap().unwrap();
    String::from_utf8(frame.into_data().unwrap().into()).unwrap()
}

#[tokio::test]
async fn events_arrive_as_they_come_and_a_shaped_one_keeps_its_id() {
    let (endpoint, mut feeds) = streaming();
    let mut response = Client::of(endpoint.layer(layer(""))).send("POST", "/mcp", get()).await;
    let feed = feeds.recv().await.unwrap();
    let question = format!("event: message\r\ndata:{}\r\n\r\n", request(1, "elicitation/create", json!({})));
    for event in ["id: 0\nretry: 500\ndata:\n\n", ": still here\n", &question, "event: other\ndata: {\"id\":1}\n\n"] {
        assert_eq!(after(&feed, event, &mut response).await, event);
    }
    let pretty = format!("{:#}", reply(&get(), text(&log("a")))).replace('\n', "\ndata: ");
    let shaped = after(&feed, format!("id: 7\ndata: {pretty}\n\n"), &mut response).await;
    let data = shaped.strip_prefix("id: 7\ndata: ").unwrap().strip_suffix("\n\n").unwrap().replace("\ndata: ", "\n");
    assert!(next_cursor(&data.parse::<Value>().unwrap()["result"]).is_some());
}

#[tokio::test]
async fn a_reply_on_a_resumed_stream_is_shaped_once_and_only_for_its_session() {
    let (endpoint, mut feeds) = streaming();
    let client = Client::of(endpoint.layer(layer(""))).with("mcp-session-id", "s");
    let mut response = client.send("POST", "/mcp", get()).await;
    after(&feeds.recv().await.unwrap(), "id: 0\ndata:\n\n", &mut response).await;
    drop(response);

    let event = format!("id: 1\ndata: {}\n\n", reply(&get(), text(&log("a"))));
    let mut arrived = Vec::new();
    for session in ["other", "s", "s"] {
        let mut resumed =
            client.with("mcp-session-id", session).with("last-event-id", "0").send("GET", "/mcp", "").await;
        arrived.push(after(&feeds.recv().await.unwrap(), &event, &mut resumed).await);
    }
    assert!(arrived[0] == event && arrived[1].contains("next_cursor") && arrived[2] == arrived[1]);
}

#[tokio::test]
async fn a_result_is_redacted_even_on_a_resumed_stream_that_another_replica_began() {
    let (endpoint, mut feeds) = streaming();
    let client = Client::of(endpoint.layer(layer("tools.get.redact.patterns = ['hunter2']")));
    let mut resumed = client.with("mcp-session-id", "s").with("last-event-id", "0").send("GET", "/mcp", "").await;
    let feed = feeds.recv().await.unwrap();
    let secret = text("it is hunter2");
    let data = |event: &str| event.strip_prefix("id: 1\ndata: ").unwrap().parse::<Value>().unwrap();
    for result in [secret.clone(), json!({"taskId": "t", "status": "completed", "result": secret})] {
        let event = format!("id: 1\ndata: {}\n\n", reply(&get(), result));
        assert_eq!(data(&after(&feed, &event, &mut resumed).await), data(&event.replace("hunter2", "[redacted]")));
    }
    let of_another_method = format!("id: 2\ndata: {}\n\n", reply(&get(), json!({"prompts": []})));
    assert_eq!(after(&feed, &of_another_method, &mut resumed).await, of_another_method);
}

#[tokio::test]
async fn a_stream_that_breaks_or_never_ends_its_event_leaves_an_error() {
    let endings = [(Err(io::Error::other("reset")), "broke off"), (Ok("x".repeat(3_000)), "limit of 2000 bytes")];
    for (ending, reason) in endings {
        let (endpoint, mut feeds) = streaming();
        let response = Client::of(endpoint.layer(layer("").max_reply_bytes(2_000))).send("POST", "/mcp", get()).await;
        let feed = feeds.recv().await.unwrap();
        [Ok(r#"data: {"id":1,"res"#.to_owned()), ending].into_iter().for_each(|chunk| feed.send(chunk).unwrap());
        let reply = Answer::of(response).await.json();
        assert!(reply["id"] == 1 && reply["error"]["message"].as_str().unwrap().contains(reason), "{reply}");
    }
}

#[tokio::test]
async fn our_answers_to_a_batch_come_first_in_its_stream() {
    let (endpoint, mut feeds) = streaming();
    let batch = json!([get(), call(2, "read_result", json!({}))]);
    let response = Client::of(endpoint.layer(layer(""))).send("POST", "/mcp", batch).await;
    feeds.recv().await.unwrap().send(Ok(format!("data: {}\n\n", reply(&get(), text("ok"))))).unwrap();
    let answer = Answer::of(response).await;
    assert!(
        answer.text.starts_with(r#"data: [{"jsonrpc":"2.0","id":2,"#) && answer.json() == reply(&get(), text("ok"))
    );
}

#[tokio::test]
async fn a_caller_past_the_limit_is_refused_until_it_closes_a_stream() {
    let (endpoint, mut feeds) = streaming();
    let client = Client::of(endpoint.layer(layer("")));
    let mut open = Vec::new();
    for _ in 0..1_024 {
        open.push(client.send("POST", "/mcp", get()).await);
    }
    let ping = request(2, "ping", json!({}));
    assert_eq!(client.post(&ping).await.status, 429);
    assert_eq!(client.with("authorization", "another").post(&ping).await.status, 200);
    assert_eq!(client.post(notification("notifications/cancelled", json!({"requestId": 1}))).await.status, 200);
    drop(open.swap_remove(0));
    assert!(feeds.recv().await.unwrap().is_closed(), "closing a stream must cancel its call");
    assert_eq!(client.post(&ping).await.status, 200);
}

/// A client of a streaming endpoint, behind layers that run one call at a time and hide a word.
fn behind_user_layers() -> (Client, UnboundedReceiver<Feed>) {
    let hide = |result: ToolResult| ToolResult::text(result.texts().collect::<String>().replace("secret", "…"));
    let shape = ShapeLayer::default().inside(ConcurrencyLimitLayer::new(1)).inside(MapResponseLayer::new(hide));
    let (endpoint, feeds) = streaming();
    (Client::of(endpoint.layer(HttpLayer::new(shape))).with("mcp-session-id", "s"), feeds)
}

#[tokio::test(start_paused = true)]
async fn a_dropped_stream_frees_its_place_in_a_users_layer_and_its_resumed_reply_still_passes_that() {
    let (client, mut feeds) = behind_user_layers();
    for id in [1, 2] {
        let opened = timeout(Duration::from_secs(60), client.send("POST", "/mcp", call(id, "get", json!({})))).await;
        after(&feeds.recv().await.unwrap(), "id: 0\ndata:\n\n", &mut opened.expect("a free place")).await;
    }
    let mut resumed = client.with("last-event-id", "0").send("GET", "/mcp", "").await;
    let event = format!("id: 1\ndata: {}\n\n", reply(&get(), text("the secret")));
    assert!(after(&feeds.recv().await.unwrap(), event, &mut resumed).await.contains("the …"));
}

#[tokio::test]
async fn a_reply_that_a_users_layer_cannot_read_does_not_pass() {
    let (client, mut feeds) = behind_user_layers();
    let mut response = client.send("POST", "/mcp", get()).await;
    let event = "data: {\"id\": 1, \"result\": {\"structuredContent\": {\"secret\": NaN}}}\n\n";
    let arrived = after(&feeds.recv().await.unwrap(), event, &mut response).await;
    assert!(arrived.contains("not valid JSON") && !arrived.contains("secret"), "{arrived}");
}
