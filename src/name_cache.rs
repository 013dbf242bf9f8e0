//! Remembers looked-up names for each caller, and lets only one lookup of each be in flight.

use std::{collections::HashMap, num::NonZeroUsize, sync::Arc, time::Duration};

use lru::LruCache;
use parking_lot::Mutex;
use tokio::{
    sync::{Mutex as AsyncMutex, OwnedMutexGuard},
    time::Instant,
};

use crate::Caller;

#[derive(Debug)]
pub(crate) struct NameCache {
    /// `None` is an id that the source does not know.
    pub(crate) ids: Cache<Option<String>>,
    pub(crate) tables: Cache<Arc<HashMap<String, String>>>,
}

impl Default for NameCache {
    fn default() -> Self {
        Self { ids: Cache::new(CACHED_IDS), tables: Cache::new(CACHED_TABLES) }
    }
}

/// How many names, and how many whole listings, are kept for one kind of id.
const CACHED_IDS: usize = 20_000;
const CACHED_TABLES: usize = 256;

/// Whoever fetches a value holds its lock meanwhile, so a cancelled fetch frees the others by itself.
type Slot<V> = AsyncMutex<Option<Fetched<V>>>;
type Slots<V> = LruCache<(Caller, String), Arc<Slot<V>>>;

#[derive(Debug)]
struct Fetched<V> {
    value: V,
    at: Instant,
    expiry: Duration,
}

#[derive(Debug)]
pub(crate) struct Cache<V>(Mutex<Slots<V>>);

pub(crate) enum Claim<V> {
    Known(V),
    /// The claimant is to fetch the value.
    Mine(Vacancy<V>),
    /// Another call is fetching it.
    Theirs(Awaited<V>),
}

pub(crate) struct Vacancy<V>(OwnedMutexGuard<Option<Fetched<V>>>);

pub(crate) struct Awaited<V>(Arc<Slot<V>>);

impl<V: Clone> Cache<V> {
    fn new(capacity: usize) -> Self {
        Self(Mutex::new(LruCache::sparse(NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN))))
    }

    pub(crate) fn claim(&self, caller: &Caller, key: &str) -> Claim<V> {
        let mut slots = self.0.lock();
        // Anonymous callers cannot be told apart, so they share nothing.
        let slot = match caller.id() {
            Some(_) => slots.get_or_insert((caller.clone(), key.to_owned()), Arc::default).clone(),
            None => Arc::default(),
        };
        match slot.clone().try_lock_owned() {
            Ok(mut guard) => {
                guard.take_if(|fetched| fetched.at.elapsed() >= fetched.expiry);
                value_in(&guard).map_or(Claim::Mine(Vacancy(guard)), Claim::Known)
            }
            Err(_) => Claim::Theirs(Awaited(slot)),
        }
    }

    fn purge(&self, caller: &Caller) {
        let mut slots = self.0.lock();
        let keys: Vec<_> = slots.iter().map(|(key, _)| key).filter(|key| key.0 == *caller).cloned().collect();
        keys.iter().for_each(|key| drop(slots.pop(key)));
    }
}

impl NameCache {
    pub(crate) fn purge(&self, caller: &Caller) {
        self.ids.purge(caller);
        self.tables.purge(caller);
    }
}

fn value_in<V: Clone>(slot: &Option<Fetched<V>>) -> Option<V> {
    slot.as_ref().map(|fetched| fetched.value.clone())
}

impl<V> Vacancy<V> {
    pub(crate) fn fill(mut self, value: V, expiry: Duration) {
        *self.0 = Some(Fetched { value, at: Instant::now(), expiry });
    }
}

impl<V: Clone> Awaited<V> {
    /// `None` if the other fetch failed.
    pub(crate) async fn wait(self) -> Option<V> {
        value_in(&*self.0.lock().await)
    }
}
