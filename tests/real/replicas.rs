use std::{net::TcpListener, process::Stdio};

use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::{messages::*, process::*, site::*};

#[tokio::test]
#[ignore = "needs redis-server"]
async fn two_proxies_on_one_redis_take_turns_and_outlive_it() {
    let folder = tempfile::tempdir().unwrap();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let mut redis = Command::new("redis-server");
    redis.args(["--bind", "127.0.0.1", "--port", &port, "--save", ""]).current_dir(&folder);
    let mut redis = redis.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut said = BufReader::new(redis.stdout.take().unwrap()).lines();
    while !said.next_line().await.unwrap().expect("Redis starts").contains("Ready to accept") {}

    let config = folder.path().join("toolshape.toml");
    std::fs::write(&config, format!("[defaults]\nmax_tokens = 2000\n[store]\nredis = 'redis://127.0.0.1:{port}'"))
        .unwrap();
    let (endpoint, seen) = endpoint(|_, _| None);
    let upstream = Upstream::serve(endpoint).await;
    let start = async || Proxy::start(command(&upstream.url).arg("--config").arg(&config)).await;
    let proxies = [start().await, start().await];
    let ada = proxies.each_ref().map(|proxy| proxy.client().with("authorization", "Bearer ada"));

    let mut pages = vec![ada[0].result(call(1, "get", detailed(json!({})))).await];
    while let Some(last) = pages.last().filter(|page| next_cursor(page).is_some()) {
        pages.push(ada[pages.len() % 2].result(read_on(2, last)).await);
    }
    assert!(pages.len() > 4 && pages.iter().map(first_text).collect::<String>() == log("a"));
    assert_eq!(seen.calls_of("get").len(), 1);
    let unknown = ada[1].result(call(2, "read_result", json!({"cursor": "c1-1"}))).await;
    assert_eq!(ada[1].with("authorization", "Bearer eve").result(read_on(2, &pages[0])).await, unknown);

    redis.kill().await.unwrap();
    for client in &ada {
        let first = client.result(call(3, "get", json!({}))).await;
        assert!(first_text(&first).starts_with("a line 0\n") && next_cursor(&first).is_none());
        assert_eq!(client.result(read_on(4, &pages[0])).await["isError"], true);
    }
}
