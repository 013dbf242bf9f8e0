//! A store that replicas share.

mod connection;
mod fair_cache;
mod layout1;
mod link;

use std::{fmt, sync::Arc};

use futures_util::FutureExt;
use redis::{Cmd, FromRedisValue};
use tower::BoxError;

use self::{
    fair_cache::{FairCache, ITEMS_A_CALL, digest},
    link::Link,
};
use super::{Entry, EntryId, MemoryStore, Store, StoreFuture, too_large};
use crate::{Caller, ConfigError, StoreConfig, config::redis_client, limits, offload::offload};

/// The digit is the version of the keys' layout. Entries carry a version of their own.
const ENTRIES: &str = "toolshape:2:{entries}:";
const NOTES: &str = "toolshape:2:{notes}:";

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
    entries: FairCache,
    notes: FairCache,
    copies: MemoryStore,
}

impl RedisStore {
    /// A store at a `redis://`, `rediss://` or `unix://` URL, with the bounds in `config`. It connects at first use.
    ///
    /// For a cluster, give the URL of any of its nodes.
    pub fn new(url: &str, config: &StoreConfig) -> Result<Self, ConfigError> {
        Ok(Self {
            link: Link::new(redis_client(url).map_err(ConfigError::new)?),
            entries: FairCache {
                prefix: ENTRIES,
                capacity: config.max_bytes,
                idle: config.idle,
                lifetime: config.lifetime,
            },
            notes: FairCache {
                prefix: NOTES,
                capacity: limits::NOTE_BYTES,
                idle: limits::NOTE_LIFETIME,
                lifetime: limits::NOTE_LIFETIME,
            },
            copies: MemoryStore::new(config),
        })
    }

    /// Runs a command whose answer has about so many `bytes`.
    async fn query<T: FromRedisValue>(&self, bytes: usize, command: &Cmd) -> Result<T, BoxError> {
        self.link.run(bytes, |mut connection| async move { command.query_async(&mut connection).await }).await
    }

    async fn put_entry(&self, caller: &Caller, id: EntryId, entry: Arc<Entry>) -> Result<(), BoxError> {
        let text_bytes = entry.text_bytes();
        if text_bytes > self.entries.capacity {
            return Err(too_large(text_bytes, self.entries.capacity));
        }
        let mut call = self.entries.call("put", caller);
        for id in [id].iter().chain(&entry.origin) {
            call.key(self.entries.item_key(caller, &id.to_string()));
        }
        let written = entry.clone();
        let call = offload(text_bytes > limits::INLINE_BYTES, move || {
            call.arg(text_bytes).arg(written.to_bytes());
            call
        });
        let is_kept: bool = self.entries.run(&self.link, text_bytes, &call.await).await?;
        if !is_kept {
            return Err(too_large(text_bytes, self.entries.capacity));
        }
        // Without a copy, pages only take longer.
        drop(self.copies.put(caller, id, entry).await);
        Ok(())
    }

    async fn get_entry(&self, caller: &Caller, id: EntryId) -> Result<Option<Arc<Entry>>, BoxError> {
        // Only Redis knows whether the entry has expired, or been evicted or purged through another replica.
        let key = self.entries.item_key(caller, &id.to_string());
        let Some(size) = self.entries.run(&self.link, 0, self.entries.call("touch", caller).key(&key)).await? else {
            return self.copy_from_layout1(caller, id).await;
        };
        if let Some(copy) = self.copies.get(caller, id).await? {
            return Ok(Some(copy));
        }
        let entry = self.read_entry(size, &Cmd::get(key)).await?;
        if let Some(entry) = &entry {
            drop(self.copies.put(caller, id, entry.clone()).await);
        }
        Ok(entry)
    }

    async fn read_entry(&self, size: usize, read: &Cmd) -> Result<Option<Arc<Entry>>, BoxError> {
        let bytes: Option<Vec<u8>> = self.query(size, read).await?;
        Ok(offload(size > limits::INLINE_BYTES, || Entry::from_bytes(bytes?).map(Arc::new)).await)
    }

    /// The old item stays, for replicas that have not been upgraded yet.
    async fn copy_from_layout1(&self, caller: &Caller, id: EntryId) -> Result<Option<Arc<Entry>>, BoxError> {
        let key = layout1::entry_key(caller, id);
        let size = self.query(0, redis::cmd("HSTRLEN").arg(&key).arg(layout1::VALUE)).await?;
        if size == 0 {
            return Ok(None);
        }
        let entry = self.read_entry(size, &Cmd::hget(key, layout1::VALUE)).await?;
        if let Some(entry) = &entry {
            drop(self.put_entry(caller, id, entry.clone()).await);
        }
        Ok(entry)
    }

    async fn remember_notes(&self, caller: &Caller, notes: Vec<(String, String)>) -> Result<(), BoxError> {
        for notes in notes.chunks(ITEMS_A_CALL) {
            let mut call = self.notes.call("put", caller);
            // Notes are small, so there is always room for them.
            call.arg(0);
            for (key, value) in notes {
                call.key(self.notes.item_key(caller, &digest(key))).arg(value);
            }
            self.notes.run::<bool>(&self.link, 0, &call).await?;
        }
        Ok(())
    }

    async fn recall_notes(&self, caller: &Caller, keys: &[String]) -> Result<Vec<Option<String>>, BoxError> {
        let mut values = Vec::with_capacity(keys.len());
        for keys in keys.chunks(ITEMS_A_CALL) {
            let names: Vec<_> = keys.iter().map(|key| digest(key)).collect();
            let mut call = self.notes.call("get", caller);
            for name in &names {
                call.key(self.notes.item_key(caller, name));
            }
            let mut found: Vec<Option<String>> = self.notes.run(&self.link, 0, &call).await?;
            if found.contains(&None) {
                let older = self.link.run(0, |connection| layout1::notes(connection, caller, &names)).await?;
                found = found.into_iter().zip(older).map(|(value, older)| value.or(older)).collect();
            }
            values.extend(found);
        }
        Ok(values)
    }

    async fn purge_caller(&self, caller: &Caller) -> Result<(), BoxError> {
        self.copies.purge(caller).await?;
        self.link.run(0, |connection| layout1::purge(connection, caller)).await?;
        for cache in [&self.entries, &self.notes] {
            while cache.run(&self.link, 0, &cache.call("purge", caller)).await? {}
        }
        Ok(())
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
        self.remember_notes(caller, notes).boxed()
    }

    fn recall<'a>(&'a self, caller: &'a Caller, keys: &'a [String]) -> StoreFuture<'a, Vec<Option<String>>> {
        self.recall_notes(caller, keys).boxed()
    }

    fn purge<'a>(&'a self, caller: &'a Caller) -> StoreFuture<'a, ()> {
        self.purge_caller(caller).boxed()
    }
}

impl fmt::Debug for RedisStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RedisStore").field("entries", &self.entries).finish_non_exhaustive()
    }
}
