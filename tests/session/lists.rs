use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{
    messages::*,
    server::{Server, giving},
    site::{Transport, shape},
};

on_every_transport!(
    the_reader_comes_once_on_the_last_page_under_a_free_name,
    a_list_is_fetched_again_when_it_is_old,
    a_list_that_fails_is_not_fetched_before_every_call,
);

/// Only the tool's definition tells whether `response_format` is ours or the tool's own.
fn needing_the_list() -> Value {
    detailed(giving(text("ok")))
}

async fn the_reader_comes_once_on_the_last_page_under_a_free_name(transport: Transport) {
    let server = Server::default().scripted(|request| {
        let page = match request["params"]["cursor"].as_str() {
            None => json!({"tools": [tool("read_result"), tool("secret")], "nextCursor": ""}),
            Some(_) => json!({"tools": [tool("get")]}),
        };
        (request["method"] == "tools/list").then(|| json!({"result": page}))
    });
    let site = transport.serve(shape("tools.secret.hidden = true"), &server);
    let first = site.initialized("opencode").await.request("tools/list", json!({})).await;
    assert_eq!(names(&first), ["read_result"]);
    // A session that sees only the last page comes to the same name.
    let last = site.initialized("opencode").await.request("tools/list", json!({"cursor": first["nextCursor"]})).await;
    assert_eq!(names(&last), ["get", "read_result_2"]);
}

async fn a_list_is_fetched_again_when_it_is_old(transport: Transport) {
    let server = Server::default();
    let client = transport.client_of(shape(""), &server).await;
    for lists in [1, 1, 1, 2] {
        client.call("get", needing_the_list()).await;
        assert_eq!(server.seen("tools/list").len(), lists);
        sleep(Duration::from_secs(110)).await;
    }
}

async fn a_list_that_fails_is_not_fetched_before_every_call(transport: Transport) {
    let failure = json!({"error": {"code": -32603, "message": "no list today"}});
    let server =
        Server::default().scripted(move |request| (request["method"] == "tools/list").then(|| failure.clone()));
    let client = transport.client_of(shape(""), &server).await;
    for lists in [1, 1, 1, 2] {
        assert_eq!(first_text(&client.call("get", needing_the_list()).await), "ok");
        assert_eq!(server.seen("tools/list").len(), lists);
        sleep(Duration::from_secs(11)).await;
    }
}
