use serde_json::{Value, json};

use crate::{messages::*, wire::Wire};

const RULES: &str = "[tools.get]\nconcise.keep = ['$.title']";
const RECORD: &str = r#"{"title":"Crash","etag":"W/1"}"#;

fn about(task: &str, method: &str) -> Value {
    request(2, method, json!({"taskId": task}))
}

#[tokio::test(start_paused = true)]
async fn the_result_of_a_2025_task_is_shaped_as_its_call_asked() {
    let mut wire = Wire::new(RULES).listed([tool("get")]).await;
    for (task, arguments, shown) in
        [("a", json!({}), r#"{"title":"Crash"}"#), ("b", json!({"response_format": "detailed"}), RECORD)]
    {
        let handle = json!({"task": {"taskId": task, "status": "working"}});
        assert_eq!(wire.exchange(call(1, "get", arguments), handle.clone()).await, handle);
        let mut result = text(RECORD);
        result["_meta"]["io.modelcontextprotocol/related-task"] = json!({"taskId": task});
        let shaped = wire.exchange(about(task, "tasks/result"), result).await;
        assert_eq!(first_text(&shaped), shown);
        assert_eq!(shaped["_meta"]["io.modelcontextprotocol/related-task"]["taskId"], task);
    }
}

#[tokio::test(start_paused = true)]
async fn each_poll_of_a_2026_task_gets_the_same_page() {
    let mut wire = Wire::new("").listed([tool("get")]).await;
    let handle = json!({"resultType": "task", "taskId": "t", "status": "working"});
    assert_eq!(wire.exchange(stateless(call(1, "get", json!({}))), handle.clone()).await, handle);
    let working = json!({"resultType": "complete", "taskId": "t", "status": "working"});
    assert_eq!(wire.exchange(about("t", "tasks/get"), working.clone()).await, working);

    let done = json!({"taskId": "t", "status": "completed", "result": text(&log("a"))});
    let first = wire.exchange(about("t", "tasks/get"), done.clone()).await;
    assert_eq!(wire.exchange(about("t", "tasks/get"), done.clone()).await, first);
    wire.server.send(notification("notifications/tasks", done)).await;
    assert_eq!(wire.client.next().await["params"], first);
    let second = wire.ask(read_on(3, &first["result"])).await;
    assert!(log("a").starts_with(&[first_text(&first["result"]), first_text(&second)].concat()));
}
