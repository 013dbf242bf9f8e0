use serde_json::json;

use crate::{messages::*, process::*, redis_server::Redis, site::*};

#[tokio::test]
#[ignore = "needs redis-server"]
async fn two_proxies_on_one_redis_take_turns_and_outlive_it() {
    let mut redis = Redis::start(&[]);
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, format!("[defaults]\nmax_tokens = 2000\n[store]\nredis = '{}'", redis.url())).unwrap();
    let (endpoint, seen) = endpoint(|_, _| None);
    let upstream = Upstream::serve(endpoint).await;
    let start = async || Proxy::start(command(&upstream.url).arg("--config").arg(config.path())).await;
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

    redis.kill();
    for client in &ada {
        let first = client.result(call(3, "get", json!({}))).await;
        assert!(first_text(&first).starts_with("a line 0\n") && next_cursor(&first).is_none());
        assert_eq!(client.result(read_on(4, &pages[0])).await["isError"], true);
    }
}
