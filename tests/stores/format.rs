//! Entries that an earlier release stored must open in this one, or a rolling upgrade would break cursors.
//!
//! A new version of the format gets a new file: `WRITE_ENTRY=tests/stores/entry-v2.bin cargo test --test stores format`.

use std::sync::{Arc, Mutex};

use toolshape::store::{Entry, EntryId, StoreFuture};

use super::*;

pub(crate) const VERSION_1: &[u8] = include_bytes!("entry-v1.bin");

/// Leads to the first page of the entry whose id is 1.
pub(crate) const CURSOR_OF_ID_1: &str = "c233058535586094255314780276998449817102-0";

/// Holds the last entry as bytes, and gives it for any id.
#[derive(Clone, Debug, Default)]
struct Slot(Arc<Mutex<Vec<u8>>>);

impl Store for Slot {
    fn put<'a>(&'a self, _: &'a Caller, _: EntryId, entry: Arc<Entry>) -> StoreFuture<'a, ()> {
        *self.0.lock().unwrap() = entry.to_bytes();
        Box::pin(async { Ok(()) })
    }

    fn get<'a>(&'a self, _: &'a Caller, _: EntryId) -> StoreFuture<'a, Option<Arc<Entry>>> {
        Box::pin(async { Ok(Entry::from_bytes(self.0.lock().unwrap().clone()).map(Arc::new)) })
    }

    fn remember<'a>(&'a self, _: &'a Caller, _: Vec<(String, String)>) -> StoreFuture<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    fn recall<'a>(&'a self, _: &'a Caller, keys: &'a [String]) -> StoreFuture<'a, Vec<Option<String>>> {
        Box::pin(async { Ok(vec![None; keys.len()]) })
    }

    fn purge<'a>(&'a self, _: &'a Caller) -> StoreFuture<'a, ()> {
        Box::pin(async { Ok(()) })
    }
}

fn rows() -> Vec<Value> {
    (0..60).map(|id| json!({"id": id, "title": format!("Café {id}")})).collect()
}

async fn assert_all_rows_are_in(slot: Slot) {
    assert_all_rows_follow(&Replica::on(slot), CURSOR_OF_ID_1).await;
}

pub(crate) async fn assert_all_rows_follow(replica: &Replica, cursor: &str) {
    let mut cursor = Some(cursor.to_owned());
    let mut read = Vec::new();
    while let Some(at) = cursor {
        let page = replica.read("ada", &at).await;
        read.extend(first(&page).parse::<Value>().unwrap()["rows"].as_array().into_iter().flatten().cloned());
        cursor = next(&page);
    }
    assert_eq!(read, rows());
}

#[tokio::test]
async fn an_entry_survives_as_bytes() {
    let slot = Slot::default();
    let text = json!({"next_cursor": "n", "rows": rows(), "total": 60}).to_string();
    Replica::on(slot.clone()).call("ada", "echo", json!({"text": text, "response_format": "detailed"})).await;
    if let Some(path) = std::env::var_os("WRITE_ENTRY") {
        std::fs::write(path, &*slot.0.lock().unwrap()).unwrap();
    }
    assert_all_rows_are_in(slot).await;
}

#[tokio::test]
async fn a_version_1_entry_opens() {
    assert_all_rows_are_in(Slot(Arc::new(VERSION_1.to_vec().into()))).await;
}

#[test]
fn a_cut_entry_or_a_later_version_does_not_open() {
    assert!((0..VERSION_1.len()).all(|length| Entry::from_bytes(&VERSION_1[..length]).is_none()));
    assert!(Entry::from_bytes([b"toolshape9", &VERSION_1[10..]].concat()).is_none());
}
