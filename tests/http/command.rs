use axum::response::{IntoResponse, Redirect};
use serde_json::json;
use tokio::io::AsyncReadExt;

use crate::{messages::*, process::*, site::*};

#[tokio::test]
async fn a_bare_port_is_loopback_and_foreign_pages_are_kept_out() {
    let (endpoint, seen) = endpoint(|_, _| None);
    let upstream = Upstream::serve(endpoint).await;
    let allowed = ["--allow-origin", "https://app.example/", "--allow-host", "mcp.example"];
    let proxy = Proxy::start(command(&upstream.url).args(allowed)).await;
    assert!(proxy.url.starts_with("http://127.0.0.1:"));
    let client = proxy.client();
    let ping = request(1, "ping", json!({}));
    let foreign = ["https://evil.example", "http://localhost.evil.example", "http://app.example", "null"];
    for (header, value) in foreign.map(|origin| ("origin", origin)).into_iter().chain([("host", "evil.example")]) {
        assert_eq!(client.with(header, value).post(&ping).await.status, 403, "{value}");
    }
    assert!(seen.all().is_empty());
    for (header, value) in
        [("origin", "http://[::1]:6274"), ("origin", "https://app.example"), ("host", "mcp.example:443")]
    {
        assert_eq!(client.with(header, value).post(&ping).await.status, 200, "{value}");
    }
    let own = client.with("origin", "https://app.example").post(call(1, "read_result", json!({}))).await;
    assert_eq!(own.headers["access-control-allow-origin"], "https://app.example");
}

#[tokio::test]
async fn only_the_endpoint_and_its_metadata_are_reached() {
    let (endpoint, seen) = endpoint(|_, _| None);
    let upstream = Upstream::serve(endpoint).await;
    let proxy = Proxy::start(&mut command(&format!("{}?key=k", upstream.url))).await;
    let client = proxy.client().with("authorization", "Bearer t").with("proxy-authorization", "p");
    for path in ["/admin", "/mcp/../admin", "/.well-known/../admin", "/.well-known/%2e%2e/admin"] {
        assert_eq!(client.send("GET", path, "").await.status(), 404);
    }
    for path in ["/mcp?team=1", "/api/mcp", "/.well-known/oauth-protected-resource"] {
        client.send("GET", path, "").await;
    }
    let mut seen = seen.all();
    // The proxy looks for `/admin` among the endpoints of the sign-in, without the client's credentials.
    seen.retain(|(head, _)| {
        !head.uri.path().starts_with("/.well-known/") || head.headers.contains_key("authorization")
    });
    let paths: Vec<_> = seen.iter().map(|(head, _)| head.uri.to_string()).collect();
    assert_eq!(paths, ["/api/mcp?key=k&team=1", "/api/mcp?key=k", "/.well-known/oauth-protected-resource"]);
    let headers = &seen[0].0.headers;
    assert!(headers["authorization"] == "Bearer t" && !headers.contains_key("proxy-authorization"));
    assert!(upstream.url.contains(headers["host"].to_str().unwrap()));
}

#[tokio::test]
async fn a_sign_in_reaches_the_upstreams_own_endpoints() {
    let (endpoint, seen) = endpoint(|head, _| match head.uri.path() {
        "/authorize" => Some(Redirect::to("http://localhost:1/callback?code=c").into_response()),
        "/.well-known/oauth-authorization-server" => {
            Some(axum::Json(json!({"token_endpoint": "https://mcp.example/oauth/v2/token"})).into_response())
        }
        _ => None,
    });
    let upstream = Upstream::serve(endpoint).await;
    let proxy = Proxy::start(command(&format!("{}?key=k", upstream.url)).args(["--allow-path", "/login"])).await;
    let client = proxy.client();
    let redirect = client.send("GET", "/authorize?state=s", "").await;
    assert_eq!(redirect.headers()["location"], "http://localhost:1/callback?code=c");
    assert_eq!(seen.all()[0].0.uri, "/authorize?state=s");
    for path in ["/token", "/register", "/oauth/v2/token", "/login", "/login/form"] {
        assert_eq!(client.send("POST", path, "{}").await.status(), 200, "{path}");
    }
    for path in ["/oauth/v2/admin", "/logins", "/login/../admin"] {
        assert_eq!(client.send("POST", path, "{}").await.status(), 404, "{path}");
    }
}

#[tokio::test]
async fn a_cursor_works_on_every_connection_whichever_core_serves_it() {
    let upstream = Upstream::serve(endpoint(|_, _| None).0).await;
    let proxy = Proxy::start(&mut command(&upstream.url)).await;
    // Each client keeps its connection open, so the next one goes to a core that is less busy.
    let clients: Vec<_> = (0..4).map(|_| proxy.client()).collect();
    let page = clients[0].result(call(1, "get", json!({}))).await;
    for client in &clients {
        assert!(first_text(&client.result(read_on(2, &page)).await).starts_with("a line"));
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn memory_stays_near_the_store_when_the_load_moves_to_another_core() {
    const STORE_BYTES: usize = 40_000_000;
    let long = text(&"a line of a long log\n".repeat(10_000));
    let script = move |_: &_, request: &serde_json::Value| {
        (request["method"] == "tools/call").then(|| axum::Json(reply(request, long.clone())).into_response())
    };
    let upstream = Upstream::serve(endpoint(script).0).await;
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, format!("store.max_bytes = {STORE_BYTES}")).unwrap();
    let proxy = Proxy::start(command(&upstream.url).arg("--config").arg(config.path())).await;
    let mut held = Vec::new();
    for client in &[proxy.client(), proxy.client()] {
        for _ in 0..220 {
            assert!(next_cursor(&client.result(call(1, "get", json!({}))).await).is_some());
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", proxy.child.id().unwrap())).unwrap();
        let kilobytes = status.split_whitespace().skip_while(|word| *word != "VmRSS:").nth(1).unwrap();
        held.push(kilobytes.parse::<usize>().unwrap() * 1024);
    }
    assert!(held[1] < held[0] + STORE_BYTES / 2, "{held:?}");
}

#[tokio::test]
async fn a_redirect_is_neither_followed_nor_passed_on() {
    let (elsewhere, seen) = endpoint(|_, _| None);
    let elsewhere = Upstream::serve(elsewhere).await;
    let target = elsewhere.url.clone();
    let upstream = Upstream::serve(endpoint(move |_, _| Some(Redirect::temporary(&target).into_response())).0).await;
    let proxy = Proxy::start(&mut command(&upstream.url)).await;
    let answer = proxy.client().post(call(1, "get", json!({}))).await;
    assert!(answer.status == 502 && answer.text.contains(&elsewhere.url) && seen.all().is_empty());
}

#[tokio::test]
async fn a_dead_upstream_hangs_no_call_and_no_secret_is_logged() {
    let (endpoint, mut feeds) = streaming();
    let upstream = Upstream::serve(endpoint).await;
    let mut proxy = Proxy::start(command(&format!("{}?key=SECRET", upstream.url)).env("TOOLSHAPE_LOG", "trace")).await;
    let client = proxy.client().with("authorization", "Bearer SECRET");
    let get = call(1, "get", json!({}));
    let log = tokio::spawn(async move {
        let mut log = String::new();
        proxy.log.read_to_string(&mut log).await.map(|_| log)
    });
    let whole = client.send("POST", "/mcp", &get).await;
    feeds
        .recv()
        .await
        .unwrap()
        .send(Ok(format!("data: {}\n\n", reply(&get, text(&crate::messages::log("a"))))))
        .unwrap();
    let page = Answer::of(whole).await.json()["result"].take();
    let cut = client.send("POST", "/mcp", &get).await;

    drop(upstream);
    assert_eq!(Answer::of(cut).await.json()["error"]["code"], -32603);
    let refused = client.post(&get).await;
    assert!(refused.status == 502 && !refused.text.contains("SECRET"));
    assert!(first_text(&client.result(read_on(2, &page)).await).starts_with("a line"));
    proxy.child.kill().await.unwrap();
    let log = log.await.unwrap().unwrap();
    assert!(log.contains("no answer from the upstream") && !log.contains("SECRET"), "{log}");
}

#[tokio::test]
async fn a_bad_upstream_stops_start_up_without_being_repeated() {
    for url in ["mcp.example/SECRET", "https://user:SECRET@mcp.example/mcp"] {
        let output = command(url).output().await.unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains("--upstream") && !message.contains("SECRET"));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_signal_ends_idle_streams_and_lets_calls_finish() {
    use rustix::process::{Pid, Signal, kill_process};

    let (endpoint, mut feeds) = streaming();
    let upstream = Upstream::serve(endpoint).await;
    let mut proxy = Proxy::start(&mut command(&upstream.url)).await;
    let client = proxy.client();
    let get = call(1, "get", json!({}));
    let running = client.send("POST", "/mcp", &get).await;
    let idle = client.send("GET", "/mcp", "").await;
    kill_process(Pid::from_raw(proxy.child.id().unwrap() as i32).unwrap(), Signal::TERM).unwrap();
    assert_eq!(Answer::of(idle).await.text, "");
    feeds.recv().await.unwrap().send(Ok(format!("data: {}\n\n", reply(&get, text("done"))))).unwrap();
    assert_eq!(Answer::of(running).await.json()["result"], text("done"));
    assert!(proxy.child.wait().await.unwrap().success());
}
