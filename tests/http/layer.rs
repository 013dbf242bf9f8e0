use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use axum::{
    Json, Router,
    response::{IntoResponse, Response},
    routing::future::RouteFuture,
};
use http::{Request, StatusCode, request::Parts};
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use toolshape::{
    Caller, ShapeLayer, ToolCall,
    mcp::http::{Body, HttpLayer},
};
use tower::{Layer, Service};

use crate::{messages::*, site::*};

fn site(layer: HttpLayer) -> (Client, Seen) {
    let (endpoint, seen) = endpoint(|_, _| None);
    (Client::of(endpoint.layer(layer)), seen)
}

fn get() -> Value {
    call(1, "get", json!({}))
}

#[tokio::test]
async fn what_needs_nothing_passes_with_its_status_and_headers() {
    let body = r#"{ "id":1, "result": {"content":[{"type":"text","text":"\u00e9"}], "n":1.10} }"#;
    let headers = [("content-type", "application/json; charset=utf-8"), ("mcp-session-id", "s"), ("etag", "e")];
    let (endpoint, seen) = endpoint(move |_, _| Some((StatusCode::CREATED, headers, body).into_response()));
    let client = Client::of(endpoint.layer(layer(""))).with("mcp-session-id", "s");
    for (method, request) in
        [("POST", get().to_string()), ("POST", "{".into()), ("GET", "".into()), ("DELETE", "".into())]
    {
        let answer = Answer::of(client.send(method, "/mcp", request).await).await;
        assert_eq!((answer.status, &*answer.text), (StatusCode::CREATED, body));
        assert!(headers.iter().all(|(name, value)| answer.headers[*name] == *value));
        let (head, _) = seen.all().pop().unwrap();
        assert!(head.method == method && head.headers["mcp-session-id"] == "s");
    }
}

#[tokio::test]
async fn a_cursor_works_only_with_the_credentials_that_got_it() {
    let (nobody, seen) = site(layer(""));
    let ada = nobody.with("authorization", "Bearer ada");
    let eve = nobody.with("authorization", "Bearer eve");
    let page = ada.with("accept-encoding", "gzip").result(get()).await;
    assert_eq!(seen.calls_of("get")[0].0.headers["accept-encoding"], "identity");
    let unknown = ada.result(call(2, "read_result", json!({"cursor": "c1-1"}))).await;
    assert_eq!([&eve.result(read_on(2, &page)).await, &nobody.result(read_on(2, &page)).await], [&unknown; 2]);
    assert!(first_text(&ada.with("mcp-session-id", "later").result(read_on(2, &page)).await).starts_with("a line"));
    assert_eq!(seen.calls_of("get").len(), 1);
}

#[tokio::test]
async fn a_server_names_its_callers_checks_each_read_and_purges() {
    let shape = ShapeLayer::default().authorize(async |tool: String, call: ToolCall| {
        tool == "get" && !call.extensions().get::<Parts>().unwrap().headers.contains_key("x-revoked")
    });
    let by_user = |request: &Parts| Caller::new(request.headers["x-user"].to_str().unwrap());
    let ada = site(HttpLayer::new(shape.clone()).caller(by_user)).0.with("x-user", "ada");
    let read = read_on(2, &ada.with("authorization", "old").result(get()).await);
    assert!(ada.with("authorization", "new").result(read.clone()).await.get("isError").is_none());
    assert_eq!(ada.with("x-revoked", "1").result(read.clone()).await["isError"], true);
    shape.purge(&Caller::new("ada")).await.unwrap();
    assert_eq!(ada.result(read).await["isError"], true);
}

#[tokio::test]
async fn each_caller_has_their_own_list() {
    let (endpoint, seen) = endpoint(|head, body| {
        let own = json!({"name": "get", "inputSchema": {"properties": {"response_format": {}}}});
        let is_theirs = body["method"] == "tools/list" && head.headers["authorization"] == "admin";
        is_theirs.then(|| Json(reply(body, json!({"tools": [own]}))).into_response())
    });
    let client = Client::of(endpoint.layer(layer("")));
    for user in ["admin", "guest", "admin"] {
        client.with("authorization", user).result(call(1, "get", json!({"response_format": "detailed"}))).await;
    }
    let kept = seen.calls_of("get").into_iter().map(|(_, call)| call["params"]["arguments"] != json!({}));
    assert_eq!((kept.collect::<Vec<_>>(), seen.all().len()), (vec![true, false, true], 5));
}

#[tokio::test]
async fn lookups_carry_the_callers_credentials_and_their_own_headers() {
    let (client, seen) = site(layer(NAMES));
    for user in ["ada", "eve"] {
        let client = client.mirroring("history").with("authorization", user).with("mcp-param-region", "eu");
        let result = client.result(stateless(call(1, "history", json!({})))).await;
        assert_eq!(first_text(&result), format!(r#"{{"user":{{"id":"U1","name":"{user}"}}}}"#));
    }
    let mirrored = |(head, _): &(Parts, Value)| {
        let value = |name| head.headers.get(name).map_or("", |value| value.to_str().unwrap()).to_owned();
        ["mcp-method", "mcp-name", "mcp-param-region", "mcp-param-team"].map(value)
    };
    let expected = [
        ["tools/list", "", "", ""],
        ["tools/call", "history", "eu", ""],
        ["tools/call", "users", "", "=?base64?Wm/Dqydz?="],
    ];
    assert_eq!(seen.all()[..3].iter().map(mirrored).collect::<Vec<_>>(), expected);
}

#[tokio::test]
async fn mirrored_headers_follow_a_changed_call_unless_they_were_wrong() {
    const UUID: &str = "123e4567-e89b-12d3-a456-426614174000";
    let (endpoint, seen) = endpoint(|_, body| {
        let record = text(&json!({"team": UUID}).to_string());
        (body["params"]["name"] == "get").then(|| Json(reply(body, record)).into_response())
    });
    let client = Client::of(endpoint.layer(layer("prefix = 'my_'\n[defaults]\nshort_ids = true")));
    let record: Value = first_text(&client.result(call(1, "my_get", json!({}))).await).parse().unwrap();
    let alias = record["team"].as_str().filter(|alias| alias.starts_with("id~")).unwrap();
    for (sent, arrived) in [(["my_users", alias], ["users", UUID]), (["my_get", "other"], ["my_get", "other"])] {
        let client = client.mirroring(sent[0]).with("mcp-param-team", sent[1]);
        client.result(stateless(call(2, "my_users", json!({"team": alias})))).await;
        let (head, body) = seen.all().pop().unwrap();
        assert_eq!([&head.headers["mcp-name"], &head.headers["mcp-param-team"]], arrived);
        assert_eq!(body["params"]["arguments"]["team"], UUID);
    }
}

#[tokio::test]
async fn a_read_whose_headers_disagree_with_it_is_refused() {
    let (client, _) = site(layer(""));
    let read = stateless(read_on(2, &client.result(get()).await));
    let right = client.mirroring("read_result");
    assert_eq!(right.result(read.clone()).await["resultType"], "complete");
    for wrong in [client.mirroring("get"), right.with("mcp-protocol-version", "2025-11-25"), client] {
        let answer = wrong.post(&read).await;
        assert_eq!((answer.status, &answer.json()["error"]["code"]), (StatusCode::BAD_REQUEST, &json!(-32020)));
    }
}

#[tokio::test]
async fn failures_that_clients_act_on_keep_their_status() {
    for (status, code, shown) in [(401, -32602, 401), (400, -32022, 400), (404, -32601, 404), (400, -32602, 200)] {
        let (endpoint, _) = endpoint(move |_, body| {
            let response = (StatusCode::from_u16(status).unwrap(), Json(error(body, code, "no")));
            (body["method"] == "tools/call").then(|| response.into_response())
        });
        let answer = Client::of(endpoint.layer(layer(""))).post(get()).await;
        assert_eq!((answer.status.as_u16(), answer.json() == error(&get(), code, "no")), (shown, shown != 200));
    }
}

#[tokio::test]
async fn a_batch_gets_one_reply_with_our_answers_in_it() {
    let (endpoint, _) = endpoint(|head, body| {
        let requests = body.as_array()?.iter().filter(|message| message.get("id").is_some());
        let replies: Vec<_> = requests.map(|request| usual(head, request)).collect();
        Some(if replies.is_empty() { StatusCode::ACCEPTED.into_response() } else { Json(replies).into_response() })
    });
    let client = Client::of(endpoint.layer(layer("")));
    let replies = client.post(json!([call(2, "read_result", json!({})), get()])).await.json();
    assert_eq!([&replies[0]["id"], &replies[1]["id"]], [1, 2]);
    let answer = client.post(json!([read_on(3, &replies[0]["result"]), notification("hello", json!({}))])).await;
    assert!(answer.status == 200 && first_text(&answer.json()[0]["result"]).starts_with("a line"));
}

#[tokio::test]
async fn a_task_is_shaped_by_whichever_replica_is_polled() {
    let (endpoint, _) = endpoint(|_, body| {
        let result = match body["method"].as_str()? {
            "tools/call" => json!({"resultType": "task", "taskId": "t"}),
            "tasks/get" => json!({"taskId": "t", "status": "completed", "result": text(r#"{"a":1,"b":2}"#)}),
            _ => return None,
        };
        Some(Json(reply(body, result)).into_response())
    });
    let shape = ShapeLayer::new(toolshape::Config::from_toml("[tools.get]\nconcise.keep = ['$.a']").unwrap());
    let [one, other] = [(); 2].map(|()| Client::of(endpoint.clone().layer(HttpLayer::new(shape.clone()))));
    one.result(get()).await;
    assert_eq!(
        first_text(&other.result(request(2, "tasks/get", json!({"taskId": "t"}))).await["result"]),
        r#"{"a":1}"#
    );
}

#[cfg(feature = "disk")]
#[tokio::test]
async fn tasks_that_outlive_a_process_on_disk_keep_their_results_apart() {
    let (endpoint, _) = endpoint(|_, body| {
        let params = &body["params"];
        let result = match body["method"].as_str()? {
            "tools/call" => json!({"resultType": "task", "taskId": params["arguments"]["label"]}),
            "tasks/get" => json!({"status": "completed", "result": text(&log(params["taskId"].as_str()?))}),
            _ => return None,
        };
        Some(Json(reply(body, result)).into_response())
    });
    let folder = tempfile::tempdir().unwrap();
    let [earlier, later] = [(); 2].map(|()| {
        let store = toolshape::store::DiskStore::open(&folder, &Default::default()).unwrap();
        Client::of(endpoint.clone().layer(HttpLayer::new(ShapeLayer::default().store(store))))
    });
    let mut pages = Vec::new();
    for label in ["a", "b"] {
        earlier.result(call(1, "get", detailed(json!({"label": label})))).await;
        pages.push(later.result(request(2, "tasks/get", json!({"taskId": label}))).await["result"].take());
    }
    let rest = later.result(read_on(3, &pages[0])).await;
    assert!(log("a").starts_with(&[first_text(&pages[0]), first_text(&rest)].concat()));
}

#[tokio::test]
async fn messages_past_the_limits_get_errors_and_the_next_call_works() {
    let (client, seen) = site(layer("").max_request_bytes(1_000).max_reply_bytes(2_000));
    assert_eq!(client.post(call(1, "get", text(&log("a")))).await.status, 413);
    assert!(seen.all().is_empty());
    let reply = client.post(get()).await.json();
    assert!(reply["id"] == 1 && reply["error"]["message"].as_str().unwrap().contains("limit of 2000 bytes"));
    assert_eq!(first_text(&client.result(call(2, "history", json!({}))).await), r#"{"user":"U1"}"#);
}

/// Like tower's `ConcurrencyLimit`, it reserves its one place when it is polled, and its clones start without.
struct OneAtATime(Router, Arc<Semaphore>, Option<OwnedSemaphorePermit>);

impl Clone for OneAtATime {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1.clone(), None)
    }
}

impl Service<Request<Body>> for OneAtATime {
    type Response = Response;
    type Error = Infallible;
    type Future = RouteFuture<Infallible>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.2 = self.2.take().or_else(|| self.1.clone().try_acquire_owned().ok());
        context.waker().wake_by_ref();
        if self.2.is_some() { Poll::Ready(Ok(())) } else { Poll::Pending }
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        drop(self.2.take().expect("the instance that was polled"));
        self.0.call(request)
    }
}

#[tokio::test]
async fn fetching_the_list_does_not_wait_for_the_calls_own_reservation() {
    let (endpoint, seen) = endpoint(|_, _| None);
    let needs_list = call(1, "get", json!({"response_format": "detailed"}));
    let limited = layer("").layer(OneAtATime(endpoint, Semaphore::new(1).into(), None));
    Client::of(Router::new().fallback_service(limited)).result(needs_list).await;
    assert_eq!(seen.all()[0].1["method"], "tools/list");
}

#[tokio::test]
async fn a_key_in_the_query_is_a_credential_and_a_balancers_cookie_is_not() {
    let (client, _) = site(layer(""));
    let result = async |path, cookie, request: Value| {
        Answer::of(client.with("cookie", cookie).send("POST", path, request).await).await.json()["result"].take()
    };
    let read = read_on(2, &result("/mcp?api_key=ada", "AWSALB=1", get()).await);
    assert!(result("/mcp?api_key=ada", "AWSALB=2", read.clone()).await.get("isError").is_none());
    assert_eq!(result("/mcp?api_key=eve", "AWSALB=1", read).await["isError"], true);
}

#[tokio::test]
async fn a_reply_of_another_type_passes_only_if_no_users_layer_had_to_read_it() {
    let limited = ShapeLayer::default().inside(tower::limit::ConcurrencyLimitLayer::new(1));
    for (shape, passes) in [(ShapeLayer::default(), true), (limited, false)] {
        let as_plain_text = reply(&get(), text("the secret")).to_string();
        let (endpoint, _) = endpoint(move |_, _| Some(as_plain_text.clone().into_response()));
        let answer = Client::of(endpoint.layer(HttpLayer::new(shape))).post(get()).await;
        assert_eq!(answer.text.contains("the secret"), passes, "{}", answer.text);
    }
}
