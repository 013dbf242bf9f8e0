//! A store that replicas share.

mod link;

use std::{
    fmt,
    sync::{Arc, LazyLock},
    time::Duration,
};

use futures_util::FutureExt;
use redis::{FromRedisValue, Script, ScriptInvocation};
use sha2::{Digest, Sha256};
use tower::BoxError;

use self::link::Link;
use super::{Entry, EntryId, MemoryStore, Store, StoreFuture};
use crate::{Caller, ConfigError, StoreConfig, config::redis_client, limits, offload::offload};

/// The digit is the version of the keys' layout. Entries carry a version of their own.
const ENTRIES: &str = "toolshape:1:entries:";
const NOTES: &str = "toolshape:1:notes:";

/// About what Redis spends on an item beside its value.
const OVERHEAD: usize = 500;

/// Lua's numbers hold a time exactly only up to some two centuries from now.
const LONGEST_EXPIRY: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);

static SHELVES: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("shelves.lua")));

/// Keeps results in Redis, so that a cursor from one replica works on another, and after a restart.
///
/// Callers share [`max_bytes`](StoreConfig::max_bytes) of Redis as they would a [`MemoryStore`]. Each replica also keeps
/// a copy of what it has read or written, and for later pages only asks Redis whether the entry still stands.
///
/// ```
/// use toolshape::{ShapeLayer, StoreConfig, store::RedisStore};
///
/// let shape = ShapeLayer::default().store(RedisStore::new("redis://127.0.0.1:6379/2", &StoreConfig::default())?);
/// # Ok::<(), toolshape::ConfigError>(())
/// ```
pub struct RedisStore {
    link: Link,
    entries: Shelves,
    notes: Shelves,
    copies: MemoryStore,
}

/// One of the two spaces that `shelves.lua` manages.
#[derive(Debug)]
struct Shelves {
    prefix: &'static str,
    capacity: usize,
    idle: Duration,
    lifetime: Duration,
}

impl Shelves {
    fn call(&self, operation: &str, caller: &Caller) -> ScriptInvocation<'static> {
        let micros = |time: Duration| time.min(LONGEST_EXPIRY).as_micros() as u64;
        let mut call = SHELVES.arg((operation, self.prefix, owner(caller)));
        call.arg((self.capacity, micros(self.idle), micros(self.lifetime)));
        call
    }
}

/// Text from outside enters a key only as a digest, so no id can spell its way into another caller's keys.
fn digest(text: &str) -> String {
    Sha256::digest(text)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn owner(caller: &Caller) -> String {
    caller.id().map_or_else(|| "anonymous".to_owned(), digest)
}

impl RedisStore {
    /// A store at a `redis://`, `rediss://` or `unix://` URL, with the bounds in `config`. It connects at first use.
    pub fn new(url: &str, config: &StoreConfig) -> Result<Self, ConfigError> {
        let (idle, lifetime) = (limits::NOTE_LIFETIME, limits::NOTE_LIFETIME);
        Ok(Self {
            link: Link::new(redis_client(url).map_err(ConfigError::new)?),
            entries: Shelves {
                prefix: ENTRIES,
                capacity: config.max_bytes,
                idle: config.idle,
                lifetime: config.lifetime,
            },
            notes: Shelves { prefix: NOTES, capacity: limits::NOTE_BYTES, idle, lifetime },
            copies: MemoryStore::new(config),
        })
    }

    async fn run<T: FromRedisValue>(&self, bytes: usize, call: &ScriptInvocation<'_>) -> Result<T, BoxError> {
        self.link.run(bytes, |mut connection| async move { call.invoke_async(&mut connection).await }).await
    }

    async fn put_entry(&self, caller: &Caller, id: EntryId, entry: Arc<Entry>) -> Result<(), BoxError> {
        let (text_bytes, capacity) = (entry.text_bytes(), self.entries.capacity);
        let too_large = || format!("a result of {text_bytes} bytes exceeds its share of {capacity}").into();
        if text_bytes > capacity {
            return Err(too_large());
        }
        let (mut call, written) = (self.entries.call("put", caller), entry.clone());
        let call = offload(text_bytes > limits::INLINE_BYTES, move || {
            let (origin, bytes) = (written.origin.map(|id| id.to_string()).unwrap_or_default(), written.to_bytes());
            call.arg((text_bytes, origin, id.to_string(), bytes.len() + OVERHEAD)).arg(bytes);
            call
        });
        self.run::<bool>(text_bytes, &call.await).await?.then_some(()).ok_or_else(too_large)?;
        // Without a copy, pages only take longer.
        drop(self.copies.put(caller, id, entry).await);
        Ok(())
    }

    async fn get_entry(&self, caller: &Caller, id: EntryId) -> Result<Option<Arc<Entry>>, BoxError> {
        // Only Redis knows whether the entry has expired, or been evicted or purged through another replica.
        let Some(size) = self.run(0, self.entries.call("touch", caller).arg(id.to_string())).await? else {
            return Ok(None);
        };
        if let Some(copy) = self.copies.get(caller, id).await? {
            return Ok(Some(copy));
        }
        let mut read = redis::cmd("HGET");
        let read = &*read.arg(format!("{ENTRIES}item:{}:{id}", owner(caller))).arg("value");
        let bytes: Option<Vec<u8>> =
            self.link.run(size, |mut connection| async move { read.query_async(&mut connection).await }).await?;
        let entry = offload(size > limits::INLINE_BYTES, || Entry::from_bytes(bytes?).map(Arc::new)).await;
        if let Some(entry) = &entry {
            drop(self.copies.put(caller, id, entry.clone()).await);
        }
        Ok(entry)
    }
}

impl Store for RedisStore {
    fn put<'a>(&'a self, caller: &'a Caller, id: EntryId, entry: Arc<Entry>) -> StoreFuture<'a, ()> {
        self.put_entry(caller, id, entry).boxed()
    }

    fn get<'a>(&'a self, caller: &'a Caller, id: EntryId) -> StoreFuture<'a, Option<Arc<Entry>>> {
        self.get_entry(caller, id).boxed()
    }

    fn remember<'a>(&'a self, caller: &'a Caller, notes: Vec<(String, String)>) -> StoreFuture<'a, ()> {
        let mut call = self.notes.call("put", caller);
        call.arg((0, ""));
        for (key, value) in notes {
            call.arg((digest(&key), value.len() + OVERHEAD, value));
        }
        Box::pin(async move { self.run(0, &call).await })
    }

    fn recall<'a>(&'a self, caller: &'a Caller, keys: &'a [String]) -> StoreFuture<'a, Vec<Option<String>>> {
        Box::pin(async move {
            let mut values = Vec::with_capacity(keys.len());
            // A call's arguments decide how many keys there are, and Redis serves nobody else during a script.
            for keys in keys.chunks(limits::IDS_A_PAGE) {
                let names: Vec<_> = keys.iter().map(|key| digest(key)).collect();
                values.extend(self.run::<Vec<Option<String>>>(0, self.notes.call("get", caller).arg(names)).await?);
            }
            Ok(values)
        })
    }

    fn purge<'a>(&'a self, caller: &'a Caller) -> StoreFuture<'a, ()> {
        Box::pin(async move {
            self.copies.purge(caller).await?;
            for shelves in [&self.entries, &self.notes] {
                while self.run(0, &shelves.call("purge", caller)).await? {}
            }
            Ok(())
        })
    }
}

impl fmt::Debug for RedisStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RedisStore").field("entries", &self.entries).finish_non_exhaustive()
    }
}
