use serde_json::{Value, json};

use crate::{
    client::Client,
    messages::*,
    server::{Server, giving},
    site::{Transport, shape},
};

on_every_transport!(
    each_poll_gets_the_same_page,
    a_task_that_nobody_noted_still_fits,
    a_task_that_nobody_noted_is_redacted_by_the_rules_of_every_tool,
    a_finished_task_is_not_refused_for_a_page_that_came_after_it,
    two_sessions_may_give_their_tasks_the_same_id,
    the_result_of_a_programs_task_is_whole,
);

const RECORD: &str = r#"{"title":"Crash","etag":"W/1"}"#;

fn status(state: &str) -> Value {
    let time = "2026-01-01T00:00:00Z";
    json!({"resultType": "complete", "taskId": "1", "status": state, "createdAt": time, "lastUpdatedAt": time, "ttlMs": null})
}

/// The arguments that make the server start a task.
pub(crate) fn starting_a_task() -> Value {
    let mut task = status("working");
    task["resultType"] = json!("task");
    giving(task)
}

/// A server whose every task has finished with this text.
pub(crate) fn finishing_with(output: &str) -> Server {
    let mut done = status("completed");
    done["result"] = text(output);
    Server::default().scripted(move |request| (request["method"] == "tasks/get").then(|| json!({"result": done})))
}

pub(crate) async fn poll(client: &Client) -> Value {
    let status = client.request("tasks/get", json!({"taskId": "1"})).await;
    status.get("result").unwrap_or_else(|| panic!("no result in {status}")).clone()
}

async fn each_poll_gets_the_same_page(transport: Transport) {
    let client = transport.serve(shape(""), &finishing_with(&log("a"))).stateless("mcp");
    assert_eq!(client.call("get", detailed(starting_a_task())).await["resultType"], "task");
    let first = poll(&client).await;
    assert_eq!(poll(&client).await, first);
    let second = client.call("read_result", json!({"cursor": next_cursor(&first)})).await;
    assert!(log("a").starts_with(&[first_text(&first), first_text(&second)].concat()));
}

async fn a_task_that_nobody_noted_still_fits(transport: Transport) {
    let client = transport.serve(shape(""), &finishing_with(&log("a"))).stateless("mcp");
    assert!(next_cursor(&poll(&client).await).is_some());
}

async fn a_task_that_nobody_noted_is_redacted_by_the_rules_of_every_tool(transport: Transport) {
    let site = transport.serve(shape("tools.get.redact.paths = ['$.etag']"), &finishing_with(RECORD));
    assert_eq!(first_text(&poll(&site.stateless("mcp")).await), r#"{"title":"Crash","etag":"[redacted]"}"#);
}

async fn a_finished_task_is_not_refused_for_a_page_that_came_after_it(transport: Transport) {
    let config = "defaults.max_tokens = 500\ndefaults.redact.paths = ['$.etag']";
    let serve = || transport.serve(shape(config), &finishing_with("Saved.")).stateless("mcp");
    let read = || detailed(giving(text(&log("a"))));
    let mut save = starting_a_task();
    save["body"] = json!(first_text(&serve().call("get", read()).await));

    let client = serve();
    assert_eq!(client.call("get", save.clone()).await["resultType"], "task");
    client.call("get", read()).await;
    assert_eq!(first_text(&poll(&client).await), "Saved.");
    assert!(first_text(&client.call("get", save).await).starts_with("The tool was not run"));
}

async fn two_sessions_may_give_their_tasks_the_same_id(transport: Transport) {
    let site = transport.serve(shape("tools.get.concise.keep = ['$.title']"), &finishing_with(RECORD));
    let one = site.initialized("mcp").await;
    let other = site.initialized("mcp").await;
    one.call("get", starting_a_task()).await;
    other.call("users", starting_a_task()).await;
    assert_eq!(first_text(&poll(&one).await), r#"{"title":"Crash"}"#);
    assert_eq!(first_text(&poll(&other).await), RECORD);
}

async fn the_result_of_a_programs_task_is_whole(transport: Transport) {
    let client = transport.serve(shape(""), &finishing_with(&log("a"))).stateless("mcp");
    let params = json!({"name": "get", "arguments": starting_a_task(), "_meta": {"toolshape/whole": true}});
    client.request("tools/call", params).await;
    assert!(poll(&client).await == text(&log("a")));
}
