//! What only a shared store must do.

use std::{env, net::TcpListener, process::Command, time::Duration};

use tokio::time::{Instant, sleep};
use toolshape::store::RedisStore;

use super::{redis_server::Redis, *};

impl Redis {
    pub(crate) fn replica(&self, bounds: &StoreConfig) -> Replica {
        Replica::on(RedisStore::new(&self.url(), bounds).unwrap())
    }
}

fn replicas(redis: &Redis) -> [Replica; 2] {
    [(); 2].map(|()| redis.replica(&StoreConfig::default()))
}

fn store(url: &str) -> RedisStore {
    RedisStore::new(url, &StoreConfig::default()).unwrap()
}

/// Reconnecting goes on in the background, so the very next call may not wait for it.
async fn once_it_is_back(replica: &Replica) {
    for _ in 0..1_200 {
        if next(&replica.echo("probe", &log(4_000)).await).is_some() {
            return;
        }
        sleep(Duration::from_millis(50)).await;
    }
    panic!("the store did not reconnect");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn replicas_from_one_configuration_serve_alternate_pages() {
    let redis = Redis::start(&[]);
    let toml = format!("[defaults]\nmax_tokens = 300\n[store]\nredis = \"{}/3\"", redis.url());
    let replicas = [(); 2].map(|()| Replica::of(ShapeLayer::new(Config::from_toml(&toml).unwrap())));
    let mut page = replicas[0].echo_exactly("ada", &log(4_000)).await;
    let mut joined = first(&page).to_owned();
    for replica in replicas.iter().cycle().skip(1) {
        let Some(cursor) = next(&page) else { break };
        assert!(!replica.has("eve", &cursor).await);
        page = replica.read("ada", &cursor).await;
        joined += first(&page);
    }
    assert_eq!(joined, log(4_000));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_result_travels_to_each_replica_once() {
    let redis = Redis::start(&[]);
    let [writer, reader] = replicas(&redis);
    let mut cursor = writer.store("ada", 3_000_000).await;
    for replica in [&reader, &writer].repeat(10) {
        cursor = next(&replica.read("ada", &cursor).await).unwrap();
    }
    for direction in ["total_net_input_bytes", "total_net_output_bytes"] {
        // The rest is the notes about each page.
        assert!((3_000_000..3_500_000).contains(&redis.statistic(direction)));
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_purge_holds_on_a_replica_that_has_a_copy() {
    let redis = Redis::start(&[]);
    let [one, other] = replicas(&redis);
    let cursor = one.store("ada", 4_000).await;
    other.purge("ada").await;
    assert!(!one.has("ada", &cursor).await);
    assert_eq!(redis.ask::<Vec<String>>(&["KEYS", "*:item:*"]), [""; 0]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn many_notes_keep_their_order_and_are_all_purged() {
    let redis = Redis::start(&[]);
    let store = store(&redis.url());
    let ada = Caller::new("ada");
    let keys = Vec::from_iter((0..2_500).map(|key| key.to_string()));
    store.remember(&ada, keys.iter().step_by(2).map(|key| (key.clone(), key.clone())).collect()).await.unwrap();
    let expected = keys.iter().enumerate().map(|(place, key)| (place % 2 == 0).then(|| key.clone()));
    assert_eq!(store.recall(&ada, &keys).await.unwrap(), Vec::from_iter(expected));
    store.purge(&ada).await.unwrap();
    assert_eq!(store.recall(&ada, &keys).await.unwrap(), vec![None; keys.len()]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn every_key_is_versioned_and_expires() {
    let redis = Redis::start(&[]);
    let [replica, _] = replicas(&redis);
    replica.store("ada lovelace", 4_000).await;
    replica.echo("ada lovelace", UUID).await;
    let keys: Vec<String> = redis.ask(&["KEYS", "*"]);
    assert!(
        keys.iter().any(|key| key.contains("{entries}:item")) && keys.iter().any(|key| key.contains("{notes}:item"))
    );
    assert!(keys.iter().all(|key| key.starts_with("toolshape:2:")
        && !key.contains("lovelace")
        && redis.ask::<i64>(&["TTL", key]) > 0));
}

/// Redis itself lets a script touch an undeclared key in the same slot, but managed services do not.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_script_touches_only_the_keys_that_it_declares() {
    let redis = Redis::start(&[]);
    let mut monitor = redis.connect();
    ::redis::cmd("MONITOR").exec(&mut monitor).unwrap();
    let replica = redis.replica(&bounded(100_000));
    for caller in ["ada", "eve", "bob", "eve"] {
        let cursor = replica.store(caller, 40_000).await;
        replica.call(caller, "read_result", json!({"cursor": cursor, "lines": "1-900"})).await;
        replica.echo(caller, UUID).await;
    }
    replica.purge("eve").await;
    redis.ask::<()>(&["ECHO", "the end"]);

    let mut declared = String::new();
    let mut touched = 0;
    let lines =
        std::iter::repeat_with(|| ::redis::from_redis_value::<String>(monitor.recv_response().unwrap()).unwrap());
    for line in lines.take_while(|line| !line.contains("the end")) {
        if !line.contains(" lua] ") {
            declared = line;
            continue;
        }
        for key in line.split(' ').filter(|word| word.starts_with("\"toolshape:")) {
            assert!(declared.contains(key), "{line}");
            touched += 1;
        }
    }
    assert!(touched > 100);
}

/// The keys are spelled as the first layout spelled them.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn what_the_first_layout_holds_opens_and_is_purged() {
    const ADA: &str = "fdee430d40bd57deeac186cd9790033d";
    const GREETING: &str = "18f6b0200b6fd32ce4e85b6c841f7224";
    const ENTRY: &str = "00000000000000000000000000000001";
    let redis = Redis::start(&[]);
    for (space, name, value) in [("entries", ENTRY, format::VERSION_1), ("notes", GREETING, b"hello")] {
        let mut writes = ::redis::pipe();
        writes.hset(format!("toolshape:1:{space}:item:{ADA}:{name}"), "value", value);
        writes.zadd(format!("toolshape:1:{space}:shelf:{ADA}"), format!("{ADA}:{name}:3000"), 1);
        writes.exec(&mut redis.connect()).unwrap();
    }
    let [replica, _] = replicas(&redis);
    assert!(!replica.has("eve", format::CURSOR_OF_ID_1).await);
    format::assert_all_rows_follow(&replica, format::CURSOR_OF_ID_1).await;
    let keys = ["greeting".to_owned(), "other".to_owned()];
    let notes = store(&redis.url()).recall(&Caller::new("ada"), &keys).await.unwrap();
    assert_eq!(notes, [Some("hello".to_owned()), None]);

    replica.purge("ada").await;
    assert_eq!(redis.ask::<Vec<String>>(&["KEYS", "*"]), [""; 0]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_bound_holds_again_after_redis_evicts_any_key() {
    let redis = Redis::start(&[]);
    let replica = redis.replica(&bounded(100_000));
    for pattern in
        ["records", "uses", "expiries", "holders", "callers", "item:*"].map(|key| format!("*{{entries}}:{key}"))
    {
        redis.ask::<()>(&["FLUSHALL"]);
        let cursor = next(&replica.echo_exactly("ada", &log(40_000)).await).unwrap();
        redis.ask::<()>(&["DEL", &redis.ask::<Vec<String>>(&["KEYS", &pattern])[0]]);
        for _ in 0..8 {
            replica.echo_exactly("ada", &log(40_000)).await;
        }
        assert!(redis.ask::<Vec<String>>(&["KEYS", "*{entries}:item:*"]).len() <= 3, "{pattern}");
        assert!(!replica.has("ada", &cursor).await, "{pattern}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn first_pages_come_while_redis_is_down_and_cursors_work_when_it_is_back() {
    let mut redis = Redis::start(&[]);
    let [replica, fresh] = replicas(&redis);
    let cursor = replica.store("ada", 4_000).await;
    redis.ask::<()>(&["SAVE"]);
    redis.kill();
    replica.assert_first_page_without_cursor("ada", 4_000).await;
    assert!(first(&replica.read("ada", &cursor).await).contains("cannot be reached"));
    redis.restart();
    once_it_is_back(&replica).await;
    assert!(replica.has("ada", &cursor).await && fresh.has("ada", &cursor).await);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_connection_lost_while_idle_costs_no_cursor() {
    let redis = Redis::start(&[]);
    let [replica, _] = replicas(&redis);
    replica.store("ada", 4_000).await;
    assert_eq!(redis.ask::<usize>(&["CLIENT", "KILL", "TYPE", "normal"]), 1);
    replica.store("ada", 4_000).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_redis_that_stalls_is_given_up_on_and_found_again() {
    let redis = Redis::start(&[]);
    let [replica, _] = replicas(&redis);
    replica.store("ada", 4_000).await;
    redis.signal("STOP");
    replica.assert_first_page_without_cursor("ada", 4_000).await;
    redis.signal("CONT");
    once_it_is_back(&replica).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_full_redis_takes_nothing_more_and_still_serves_pages() {
    let redis = Redis::start(&[]);
    let [replica, other] = replicas(&redis);
    let cursor = replica.store("ada", 4_000).await;
    redis.ask::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    replica.assert_first_page_without_cursor("ada", 4_000).await;
    assert!(other.has("ada", &cursor).await);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_password_is_used_and_never_shown() {
    let redis = Redis::start(&["--requirepass", "s3cret/"]);
    let url = |password| format!("redis://:{password}@127.0.0.1:{}", redis.port);
    Replica::on(store(&url("s3cret%2F"))).store("ada", 4_000).await;
    let refused = store(&url("s3cret"));
    let error = refused.purge(&Caller::default()).await.unwrap_err();
    assert!(!format!("{error} {error:?} {refused:?}").contains("s3cret"));
}

/// Trust is set through the environment, so the half that trusts the certificate runs in a process of its own.
#[tokio::test]
#[ignore = "needs redis-server and openssl"]
async fn tls_works_with_a_trusted_certificate_alone() {
    if let Ok(url) = env::var("TRUSTED_REDIS") {
        return drop(Replica::on(store(&url)).store("ada", 4_000).await);
    }
    let folder = tempfile::tempdir().unwrap();
    let [certificate, key] = ["certificate", "key"].map(|name| folder.path().join(name).display().to_string());
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let made =
        Command::new("openssl").args(request.split_whitespace()).args(["-out", &certificate, "-keyout", &key]).output();
    assert!(made.unwrap().status.success());
    let files = ["--tls-cert-file", &certificate, "--tls-key-file", &key];
    let redis =
        Redis::start(&[&["--port", "0", "--tls-port", "PORT", "--tls-auth-clients", "no"][..], &files].concat());
    let url = format!("rediss://127.0.0.1:{}", redis.port);

    assert!(store(&url).purge(&Caller::default()).await.unwrap_err().to_string().contains("certificate"));
    let mut trusting = Command::new(env::current_exe().unwrap());
    trusting.args(["--ignored", "tls_works"]).env("TRUSTED_REDIS", url).env("SSL_CERT_FILE", certificate);
    let report = String::from_utf8(trusting.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}

#[tokio::test(start_paused = true)]
async fn a_silent_redis_costs_one_timeout_and_not_one_a_call() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let replica = Replica::on(store(&format!("redis://{}", silent.local_addr().unwrap())));
    let start = Instant::now();
    for _ in 0..50 {
        replica.assert_first_page_without_cursor("ada", 4_000).await;
    }
    assert!(start.elapsed() < Duration::from_secs(3), "the paused clock moved by {:?}", start.elapsed());
}

#[test]
fn a_bad_url_fails_at_load_without_its_password() {
    for url in [
        "http://:s3cret@localhost",
        "redis://:s3cret@localhost/x",
        "redis://:s3cret/@localhost",
        "rediss://:s3cret@localhost/#insecure",
    ] {
        let error = Config::from_toml(&format!("[store]\nredis = \"{url}\"")).unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(shown.contains("line 2") && shown.contains("Redis URL") && !shown.contains("s3cret"), "{shown}");
    }
}
