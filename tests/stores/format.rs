//! Entries that an earlier release stored must open in this one, or a rolling upgrade would break cursors.
//!
//! A new version of the format gets new files: `WRITE_ENTRIES=tests/stores/entries-v3 cargo test --test stores format`.

use std::{
    env, fs,
    path::Path,
    sync::{Arc, Mutex},
};

use toolshape::store::{Entry, EntryId, StoreFuture};

use super::*;

pub(crate) const VERSION_1: &[u8] = include_bytes!("entries-v1/rows.bin");

/// Leads to the first page of the entry whose id is 1.
pub(crate) const CURSOR_OF_ID_1: &str = "c233058535586094255314780276998449817102-0";

/// Holds the last entry as bytes, and gives it as the entry whose id is 1.
#[derive(Clone, Debug, Default)]
struct Slot(Arc<Mutex<Vec<u8>>>);

impl Store for Slot {
    fn put<'a>(&'a self, _: &'a Caller, _: EntryId, entry: Arc<Entry>) -> StoreFuture<'a, ()> {
        *self.0.lock().unwrap() = entry.to_bytes();
        Box::pin(async { Ok(()) })
    }

    fn get<'a>(&'a self, _: &'a Caller, id: EntryId) -> StoreFuture<'a, Option<Arc<Entry>>> {
        let is_held = id == serde_json::from_str("1").unwrap();
        let entry = Entry::from_bytes(self.0.lock().unwrap().clone()).filter(|_| is_held);
        Box::pin(async { Ok(entry.map(Arc::new)) })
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
    assert_all_rows_are_in(slot).await;
}

#[tokio::test]
async fn a_version_1_entry_opens() {
    assert_all_rows_are_in(Slot(Arc::new(VERSION_1.to_vec().into()))).await;
}

/// Splits an entry into its header and what follows that.
fn sections(entry: &[u8]) -> (Value, &[u8]) {
    let (length, rest) = entry[b"toolshape1".len()..].split_first_chunk().unwrap();
    let (header, texts) = rest.split_at(u64::from_le_bytes(*length) as usize);
    (serde_json::from_slice(header).unwrap(), texts)
}

/// A later version may only have added members.
fn holds_all_of(later: &Value, earlier: &Value) -> bool {
    match (later, earlier) {
        (Value::Object(later), Value::Object(earlier)) => {
            earlier.iter().all(|(key, value)| later.get(key).is_some_and(|later| holds_all_of(later, value)))
        }
        (Value::Array(later), Value::Array(earlier)) => {
            later.len() == earlier.len()
                && later.iter().zip(earlier).all(|(later, earlier)| holds_all_of(later, earlier))
        }
        _ => later == earlier,
    }
}

/// Whatever the entry says must still be there when it has been read and written again, and it must give a page.
async fn assert_opens_whole(name: &str, entry: Vec<u8>) {
    let again = Entry::from_bytes(entry.clone()).expect(name).to_bytes();
    let (header, texts) = sections(&entry);
    let (header_again, texts_again) = sections(&again);
    assert!(holds_all_of(&header_again, &header) && texts_again == texts, "{name}: {header_again}");
    let page = Replica::on(Slot(Arc::new(entry.into()))).read("ada", CURSOR_OF_ID_1).await;
    assert!(!page.is_error && first(&page).len() > 50, "{name}: {}", first(&page));
}

#[tokio::test]
async fn every_kind_of_entry_of_every_version_opens_whole() {
    for version in ["entries-v1", "entries-v2"] {
        for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores").join(version)).unwrap() {
            let path = file.unwrap().path();
            assert_opens_whole(&path.display().to_string(), fs::read(&path).unwrap()).await;
        }
    }
}

#[tokio::test]
async fn every_kind_of_view_survives_as_bytes() {
    let posts: Vec<_> = (0..6).map(|id| json!({"id": id, "body": "A sentence of the post. ".repeat(30)})).collect();
    let posts = json!({"total": 6, "posts": posts}).to_string();
    let calls = [
        ("data-overview", "echo", json!({"text": posts})),
        ("text-overview", "echo", json!({"text": log(4_000)})),
        (
            "concise",
            "echo",
            json!({"text": "The same line, again and again.\n".repeat(50) + &log(2_000), "response_format": "concise"}),
        ),
        ("detailed", "echo", json!({"text": posts, "response_format": "detailed"})),
        ("jq", "read_result", json!({"cursor": CURSOR_OF_ID_1, "jq": ".posts[:2][]"})),
    ];
    let slot = Slot::default();
    for (name, tool, arguments) in calls {
        Replica::on(slot.clone()).call("ada", tool, arguments).await;
        let entry = slot.0.lock().unwrap().clone();
        if let Some(folder) = env::var_os("WRITE_ENTRIES") {
            fs::create_dir_all(&folder).unwrap();
            fs::write(Path::new(&folder).join(name).with_extension("bin"), &entry).unwrap();
        }
        assert_opens_whole(name, entry).await;
    }
}

#[test]
fn a_cut_entry_or_a_later_version_does_not_open() {
    assert!((0..VERSION_1.len()).all(|length| Entry::from_bytes(&VERSION_1[..length]).is_none()));
    assert!(Entry::from_bytes([b"toolshape9", &VERSION_1[10..]].concat()).is_none());
}
