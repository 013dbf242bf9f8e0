//! A Redis Cluster of three primaries on loopback, and what only a cluster can do to the store.

use std::{thread::sleep, time::Duration};

use super::{redis_server::Redis, *};

pub(crate) struct Cluster([Redis; 3]);

impl Cluster {
    /// The first node has a slot that none of our keys is in, so a client that stays with it fails.
    pub(crate) fn start() -> Self {
        let nodes = [(); 3].map(|()| Redis::start(&["--cluster-enabled", "yes", "--cluster-port", "FREE_PORT"]));
        // Nodes with the same epoch settle that later, and one of them could then claim back a slot that has moved.
        for (node, epoch) in nodes.iter().zip(["1", "2", "3"]) {
            node.ask::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", epoch]);
        }
        for (node, [low, high]) in nodes.iter().zip([["0", "0"], ["1", "8191"], ["8192", "16383"]]) {
            node.ask::<()>(&["CLUSTER", "ADDSLOTSRANGE", low, high]);
            let [_, bus_port] = node.ask::<[String; 2]>(&["CONFIG", "GET", "cluster-port"]);
            for other in &nodes {
                other.ask::<()>(&["CLUSTER", "MEET", "127.0.0.1", &node.port.to_string(), &bus_port]);
            }
        }
        let is_up = |node: &Redis| node.ask::<String>(&["CLUSTER", "INFO"]).contains("cluster_state:ok");
        for _ in 0..1_200 {
            if nodes.iter().all(is_up) {
                return Self(nodes);
            }
            sleep(Duration::from_millis(100));
        }
        panic!("the cluster did not form");
    }

    pub(crate) fn replica(&self, bounds: &StoreConfig) -> Replica {
        self.0[0].replica(bounds)
    }

    /// Moves a slot and its keys to the first node, as resharding does.
    fn move_slot(&self, slot: &str) {
        let target = &self.0[0];
        let source = self.0.iter().find(|node| node.ask::<usize>(&["CLUSTER", "COUNTKEYSINSLOT", slot]) > 0).unwrap();
        let id = |node: &Redis| node.ask::<String>(&["CLUSTER", "MYID"]);
        target.ask::<()>(&["CLUSTER", "SETSLOT", slot, "IMPORTING", &id(source)]);
        source.ask::<()>(&["CLUSTER", "SETSLOT", slot, "MIGRATING", &id(target)]);
        for key in source.ask::<Vec<String>>(&["CLUSTER", "GETKEYSINSLOT", slot, "1000"]) {
            source.ask::<()>(&["MIGRATE", "127.0.0.1", &target.port.to_string(), &key, "0", "60000"]);
        }
        for node in &self.0 {
            node.ask::<()>(&["CLUSTER", "SETSLOT", slot, "NODE", &id(target)]);
        }
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn replicas_that_name_different_nodes_share_results() {
    let cluster = Cluster::start();
    let cursor = cluster.replica(&StoreConfig::default()).store("ada", 3_000_000).await;
    for node in &cluster.0 {
        assert!(node.replica(&StoreConfig::default()).has("ada", &cursor).await);
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_cursor_works_after_its_slot_has_moved() {
    let cluster = Cluster::start();
    let replica = cluster.replica(&StoreConfig::default());
    let (page, cursor) = replica.start_reading("ada").await;
    cluster.move_slot(&cluster.0[0].ask::<usize>(&["CLUSTER", "KEYSLOT", "{entries}"]).to_string());
    assert_eq!(page + &replica.read_rest("ada", &cursor).await, log(4_000));
}
