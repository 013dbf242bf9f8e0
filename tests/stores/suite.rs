//! What every store must do. Each case is given a function that makes a replica on an empty store.

use std::time::Duration;

use tokio::time::sleep;

use super::*;

macro_rules! on_each_store {
    ($($case:ident),* $(,)?) => {
        mod in_memory {$(
            #[tokio::test(start_paused = true)]
            async fn $case() {
                super::$case(|bounds| crate::Replica::on(toolshape::store::MemoryStore::new(&bounds))).await;
            }
        )*}

        #[cfg(feature = "redis")]
        mod in_redis {$(
            #[tokio::test]
            #[ignore = "needs redis-server"]
            async fn $case() {
                let redis = crate::redis_server::Redis::start(&[]);
                super::$case(|bounds| redis.replica(&bounds)).await;
            }
        )*}
    };
}

on_each_store![
    pages_join_up_and_a_cursor_can_be_retried,
    callers_are_kept_apart,
    an_idle_result_expires,
    use_keeps_a_result_until_its_lifetime_ends,
    a_caller_over_its_share_evicts_its_own_results,
    the_result_used_longest_ago_goes_first,
    a_newcomer_takes_from_whoever_holds_most,
    expired_results_take_no_room,
    a_view_never_evicts_its_own_result,
    a_result_too_large_gets_a_first_page_and_evicts_nothing,
    a_purge_forgets_one_caller,
    notes_outlast_results_and_stay_with_their_caller,
];

const UUID: &str = "0b8f2c1e-5a4d-4e7b-9c3a-6f1d2e8b7a90";

async fn pages_join_up_and_a_cursor_can_be_retried(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(StoreConfig::default());
    let mut page = replica.echo("ada", &log(4_000)).await;
    let mut joined = first(&page).to_owned();
    while let Some(cursor) = next(&page) {
        page = replica.read("ada", &cursor).await;
        assert_eq!(replica.read("ada", &cursor).await.content, page.content);
        joined += first(&page);
    }
    assert_eq!(joined, log(4_000));
}

async fn callers_are_kept_apart(open: impl Fn(StoreConfig) -> Replica) {
    let (replica, callers) = (open(StoreConfig::default()), ["", "anonymous", "a", "a:b", "*", "{a} \"b\"\r\n", "é"]);
    for owner in callers {
        let cursor = replica.store(owner, 4_000).await;
        for caller in callers {
            assert_eq!(replica.has(caller, &cursor).await, caller == owner);
        }
    }
}

fn expiring(idle_ms: u64, lifetime_ms: u64) -> StoreConfig {
    let mut bounds = bounded(100_000);
    (bounds.idle, bounds.lifetime) = (Duration::from_millis(idle_ms), Duration::from_millis(lifetime_ms));
    bounds
}

async fn an_idle_result_expires(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(expiring(100, 60_000));
    let cursor = replica.store("ada", 4_000).await;
    sleep(Duration::from_millis(150)).await;
    assert!(!replica.has("ada", &cursor).await);
}

async fn use_keeps_a_result_until_its_lifetime_ends(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(expiring(3_000, 5_500));
    let cursor = replica.store("ada", 4_000).await;
    for (wait_ms, is_there) in [(1_600, true), (1_600, true), (2_400, false)] {
        sleep(Duration::from_millis(wait_ms)).await;
        assert_eq!(replica.has("ada", &cursor).await, is_there);
    }
}

async fn a_caller_over_its_share_evicts_its_own_results(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(100_000));
    let (modest, oldest) = (replica.store("ada", 30_000).await, replica.store("eve", 20_000).await);
    for _ in 0..20 {
        let latest = replica.store("eve", 20_000).await;
        assert!(replica.has("eve", &latest).await);
    }
    assert!(replica.has("ada", &modest).await && !replica.has("eve", &oldest).await);
    replica.assert_first_page_without_cursor("eve", 80_000).await;
}

async fn the_result_used_longest_ago_goes_first(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(100_000));
    let (older, newer) = (replica.store("ada", 40_000).await, replica.store("ada", 40_000).await);
    assert!(replica.has("ada", &older).await);
    replica.store("ada", 40_000).await;
    assert!(replica.has("ada", &older).await && !replica.has("ada", &newer).await);
}

async fn a_newcomer_takes_from_whoever_holds_most(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(100_000));
    let (small, large) = (replica.store("ada", 10_000).await, replica.store("eve", 70_000).await);
    let new = replica.store("bob", 30_000).await;
    assert!(replica.has("bob", &new).await && replica.has("ada", &small).await && !replica.has("eve", &large).await);
}

async fn expired_results_take_no_room(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(expiring(200, 60_000));
    replica.store("ada", 40_000).await;
    sleep(Duration::from_millis(250)).await;
    replica.store("eve", 90_000).await;
}

async fn a_view_never_evicts_its_own_result(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(100_000));
    let cursor = replica.store("ada", 70_000).await;
    for lines in ["1-3000", "2-3000"] {
        let view = replica.call("ada", "read_result", json!({"cursor": cursor, "lines": lines})).await;
        assert!(replica.has("ada", &next(&view).unwrap()).await && replica.has("ada", &cursor).await);
    }
}

async fn a_result_too_large_gets_a_first_page_and_evicts_nothing(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(100_000));
    let cursor = replica.store("ada", 4_000).await;
    replica.assert_first_page_without_cursor("ada", 110_000).await;
    assert!(replica.has("ada", &cursor).await);
}

async fn a_purge_forgets_one_caller(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(StoreConfig::default());
    let (ada, eve) = (replica.store("ada", 4_000).await, replica.store("eve", 4_000).await);
    let alias = replica.echo("ada", UUID).await;
    replica.0.purge(&Caller::new("ada")).await.unwrap();
    assert!(!replica.has("ada", &ada).await && replica.has("eve", &eve).await);
    assert!(replica.echo("ada", first(&alias)).await.is_error);
}

async fn notes_outlast_results_and_stay_with_their_caller(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(expiring(50, 50));
    let alias = replica.echo("ada", UUID).await;
    assert!(first(&alias).starts_with("id~"));
    sleep(Duration::from_millis(100)).await;
    let arguments = json!({"text": first(&alias), "response_format": "detailed"});
    assert_eq!(first(&replica.call("ada", "echo", arguments.clone()).await), UUID);
    assert!(replica.call("eve", "echo", arguments).await.is_error);
}
