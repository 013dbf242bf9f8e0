//! What every store must do. Each case is given a function that makes a replica on an empty store.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};
use toolshape::store::MemoryStore;

use super::*;

macro_rules! on_each_store {
    ($($case:ident),* $(,)?) => {
        mod in_memory {$(
            #[tokio::test(start_paused = true)]
            async fn $case() {
                super::$case(|bounds| crate::Replica::on(toolshape::store::MemoryStore::new(&bounds))).await;
            }
        )*}

        #[cfg(feature = "disk")]
        mod on_disk_across_restarts {$(
            #[tokio::test]
            async fn $case() {
                let folder = tempfile::tempdir().unwrap();
                super::$case(|bounds| crate::disk::restarting(folder.path(), bounds)).await;
            }
        )*}

        #[cfg(feature = "redis")]
        mod in_redis_cluster {$(
            #[tokio::test]
            #[ignore = "needs redis-server"]
            async fn $case() {
                let cluster = crate::redis_cluster::Cluster::start();
                super::$case(|bounds| cluster.replica(&bounds)).await;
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
    idle_callers_do_not_keep_a_new_one_out,
    a_crowd_of_new_callers_can_each_read_their_result,
    a_caller_among_a_crowd_keeps_several_results,
    several_floods_spare_a_modest_caller,
    expired_results_take_no_room,
    a_view_never_evicts_its_own_result,
    a_result_too_large_gets_a_first_page_and_evicts_nothing,
    a_purge_forgets_one_caller,
    notes_outlast_results_and_stay_with_their_caller,
];

async fn pages_join_up_and_a_cursor_can_be_retried(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(StoreConfig::default());
    let mut page = replica.echo_exactly("ada", &log(4_000)).await;
    let mut joined = first(&page).to_owned();
    while let Some(cursor) = next(&page) {
        page = replica.read("ada", &cursor).await;
        assert_eq!(replica.read("ada", &cursor).await.content, page.content);
        joined += first(&page);
    }
    assert_eq!(joined, log(4_000));
}

async fn callers_are_kept_apart(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(StoreConfig::default());
    let callers = ["", "anonymous", "a", "a:b", "*", "{a} \"b\"\r\n", "é", "../a"];
    for owner in callers {
        let cursor = replica.store(owner, 4_000).await;
        for caller in callers {
            assert_eq!(replica.has(caller, &cursor).await, caller == owner);
        }
    }
}

fn expiring(idle_ms: u64, lifetime_ms: u64) -> StoreConfig {
    let mut bounds = bounded(100_000);
    bounds.idle = Duration::from_millis(idle_ms);
    bounds.lifetime = Duration::from_millis(lifetime_ms);
    bounds
}

async fn an_idle_result_expires(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(expiring(100, 60_000));
    let cursor = replica.store("ada", 4_000).await;
    sleep(Duration::from_millis(150)).await;
    assert!(!replica.has("ada", &cursor).await);
}

async fn use_keeps_a_result_until_its_lifetime_ends(open: impl Fn(StoreConfig) -> Replica) {
    let bounds = expiring(2_000, 3_000);
    let replica = open(bounds.clone());
    let start = Instant::now();
    let cursor = replica.store("ada", 4_000).await;
    let stored = Instant::now();
    let mut last_use = start;
    for _ in 0..2 {
        sleep(Duration::from_millis(1_100)).await;
        let this_use = Instant::now();
        let is_there = replica.has("ada", &cursor).await;
        // A busy machine can oversleep, and the result has then expired by rights.
        if last_use.elapsed() < bounds.idle && start.elapsed() < bounds.lifetime {
            assert!(is_there);
        } else {
            break;
        }
        last_use = this_use;
    }
    sleep_until(stored + bounds.lifetime + Duration::from_millis(10)).await;
    assert!(!replica.has("ada", &cursor).await);
}

async fn a_caller_over_its_share_evicts_its_own_results(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(100_000));
    let modest = replica.store("ada", 30_000).await;
    let oldest = replica.store("eve", 20_000).await;
    for _ in 0..20 {
        let latest = replica.store("eve", 20_000).await;
        assert!(replica.has("eve", &latest).await);
    }
    assert!(replica.has("ada", &modest).await && !replica.has("eve", &oldest).await);
    replica.echo("eve", &log(80_000)).await;
    assert!(replica.has("ada", &modest).await);
}

/// A process of the disk store decides this by its own memory, so the case does not run across restarts.
async fn assert_a_result_that_needs_anothers_share_is_refused(replica: Replica) {
    replica.store("ada", 30_000).await;
    replica.assert_first_page_without_cursor("eve", 80_000).await;
    replica.store("eve", 60_000).await;
}

#[tokio::test]
async fn memory_refuses_a_result_that_needs_anothers_share() {
    assert_a_result_that_needs_anothers_share_is_refused(Replica::on(MemoryStore::new(&bounded(100_000)))).await;
}

#[cfg(feature = "redis")]
#[tokio::test]
#[ignore = "needs redis-server"]
async fn redis_refuses_a_result_that_needs_anothers_share() {
    let redis = redis_server::Redis::start(&[]);
    assert_a_result_that_needs_anothers_share_is_refused(redis.replica(&bounded(100_000))).await;
}

async fn the_result_used_longest_ago_goes_first(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(100_000));
    let older = replica.store("ada", 40_000).await;
    let newer = replica.store("ada", 40_000).await;
    assert!(replica.has("ada", &older).await);
    replica.store("ada", 40_000).await;
    assert!(replica.has("ada", &older).await && !replica.has("ada", &newer).await);
}

async fn a_newcomer_takes_from_whoever_holds_most(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(100_000));
    let small = replica.store("ada", 10_000).await;
    let large = replica.store("eve", 70_000).await;
    let new = replica.store("bob", 30_000).await;
    assert!(replica.has("bob", &new).await && replica.has("ada", &small).await && !replica.has("eve", &large).await);
}

async fn fill_with_idle_callers(replica: &Replica) {
    for token in 0..60 {
        replica.store(&format!("spent-{token}"), 8_000).await;
    }
}

async fn idle_callers_do_not_keep_a_new_one_out(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(300_000));
    fill_with_idle_callers(&replica).await;
    let recent = replica.store("recent", 8_000).await;
    let new = replica.store("new", 120_000).await;
    assert!(replica.has("new", &new).await && replica.has("recent", &recent).await);
}

/// Each call has a token of its own, results differ in size, and others are stored before each is read.
async fn a_crowd_of_new_callers_can_each_read_their_result(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(300_000));
    for round in 0..12 {
        let mut cursors = Vec::new();
        for bytes in [60_000, 4_000, 20_000, 8_000] {
            let caller = format!("token-{round}-{bytes}");
            cursors.push((replica.store(&caller, bytes).await, caller));
        }
        for (cursor, caller) in cursors {
            assert!(replica.has(&caller, &cursor).await, "{caller}");
        }
    }
}

async fn a_caller_among_a_crowd_keeps_several_results(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(300_000));
    fill_with_idle_callers(&replica).await;
    let oldest = replica.store("ada", 6_000).await;
    for _ in 0..2 {
        replica.store("ada", 6_000).await;
    }
    assert!(replica.has("ada", &oldest).await);
}

async fn several_floods_spare_a_modest_caller(open: impl Fn(StoreConfig) -> Replica) {
    let replica = open(bounded(300_000));
    let modest = replica.store("ada", 20_000).await;
    for flooder in ["eve", "mallory", "trudy"].repeat(15) {
        replica.store(flooder, 20_000).await;
    }
    assert!(replica.has("ada", &modest).await);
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
    let ada = replica.store("ada", 4_000).await;
    let eve = replica.store("eve", 4_000).await;
    let alias = replica.echo("ada", UUID).await;
    replica.purge("ada").await;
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
